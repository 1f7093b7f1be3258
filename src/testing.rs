//! Made-up inputs for unit tests.

use std::path::{Path, PathBuf};

pub use docent_kernel::testing::*;
use fastrand::Rng;

use crate::capture::Picture;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// From 0 to 1, by a formula that `scripts/fixtures/make_fixtures.py` repeats.
pub fn uniform(seed: u32, count: usize) -> impl Iterator<Item = f32> {
    let mix = |x: u32| (x ^ (x >> 16)).wrapping_mul(0x45d9f3b);
    (0..count as u32).map(move |at| {
        (mix(mix(at.wrapping_add(seed.wrapping_mul(0x9e3779b9)))) >> 8) as f32 / 16_777_216.0
    })
}

/// A grey picture, from the shade at each x and y.
pub fn picture((width, height): (u32, u32), mut shade: impl FnMut(u32, u32) -> u8) -> Picture {
    let rgb = (0..width * height).flat_map(|at| [shade(at % width, at / width); 3]);
    Picture::new(width, height, rgb.collect()).unwrap()
}

/// One of many unlike places, with a small white visitor at one of 64 spots.
pub fn view(place: u64, spot: u32) -> Picture {
    let mut rng = Rng::with_seed(place);
    let tiles: Vec<u8> = (0..64).map(|_| rng.u8(20..200)).collect();
    picture((64, 64), |x, y| match y / 8 * 8 + x / 8 {
        tile if tile == spot % 64 => 255,
        tile => tiles[tile as usize],
    })
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// Property tests draw the same cases every time, unless `PROPTEST_RNG_SEED` names others.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let usual = Config::default();
    let rng_seed =
        if usual.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { usual.rng_seed };
    Config { cases, rng_seed, failure_persistence: None, ..usual }
}

/// Broad bands with no edge to them, as a fast turn leaves.
pub fn blurred() -> Picture {
    picture((192, 192), |x, _| (128.0 + 100.0 * (x as f32 / 12.0).sin()) as u8)
}
