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

/// Gives `parse` each of `seeds`, and then seeded mutations of them. It must neither panic nor hang.
/// Under `scripts/check/fuzz`, libFuzzer makes the mutations instead.
pub fn fuzz(seeds: &[impl AsRef<[u8]>], parse: fn(&[u8])) {
    use proptest::prelude::*;
    use proptest::sample::Index;

    seeds.iter().for_each(|seed| parse(seed.as_ref()));
    #[cfg(fuzzing)]
    if let Ok(line) = std::env::var("DOCENT_LIBFUZZER") {
        let arguments: Vec<String> = line.lines().map(str::to_owned).collect();
        for (number, seed) in seeds.iter().enumerate() {
            std::fs::write(Path::new(&arguments[1]).join(number.to_string()), seed).unwrap();
        }
        return run_libfuzzer(&arguments, parse);
    }
    let edits = prop::collection::vec((any::<(Index, Index)>(), 0..4u8, any::<u8>()), 1..6);
    proptest!(seeded(2000), |(seed in any::<Index>(), edits in edits)| {
        let mut bytes = seed.get(seeds).as_ref().to_vec();
        for ((at, from), kind, byte) in edits {
            let [at, from] = [at, from].map(|place| place.index(bytes.len() + 1));
            let end = |start: usize, length: u8| (start + usize::from(length)).min(bytes.len());
            let (replaced, new) = match kind {
                0 => (at..end(at, 1), vec![byte]),
                1 => (at..end(at, 4), vec![0xff; 4]),
                2 => (at..end(at, byte % 16), Vec::new()),
                _ => (at..at, bytes[from..end(from, byte)].to_vec()),
            };
            bytes.splice(replaced, new);
        }
        parse(&bytes);
    });
}
