//! The tuned and the fused paths against the plain one, on a small model with random weights.

use super::*;
use crate::api::detail::Detail;
use crate::testing::{allocations, noise, relative_error, source};
use docent_kernel::{Encoding, Encodings, Isa, Packed};

const SMALL: LlamaConfig =
    LlamaConfig { layers: 2, width: 256, hidden: 320, kv_heads: 2, tokens: 192 };

fn film() -> Film {
    Film::new(&SMALL, |name| noise(name.len() as u64, &[Task::COUNT, SMALL.width]) * 0.5).unwrap()
}

fn token(word: u32, parent: usize) -> Token {
    Token { word, parent, task: [Task::Check, Task::Caption(Detail::High)][parent % 2] }
}

#[test]
fn tuned_and_fused_match_plain_across_pages_and_forks() -> Result<()> {
    for trunk in [1, 63, 128, 250] {
        let [tuned, fused, plain] =
            [Arithmetic::Tuned, Arithmetic::F16, Arithmetic::F32].map(|arithmetic| {
                let words = noise(1, &[trunk, SMALL.width]);
                let shown = SMALL.load(&source(arithmetic))?.begin(&words, &mut || Ok(()))?;
                // What another fork read must leave no trace.
                shown.fork().read(&[token(9, 0), token(9, trunk)], &film())?;
                let mut cache = shown.fork();
                cache
                    .read(&[token(5, trunk - 1), token(6, trunk), token(7, trunk / 2)], &film())?;
                let first = cache.logits(&[2, 1])?;
                cache.read(&[token(191, trunk + 2), token(0, trunk + 1)], &film())?;
                let logits = cache.logits(&[0, 1])?;
                let odds = (logits.narrow(1, 3, 1)? - logits.narrow(1, 130, 1)?)?.squeeze(1)?;
                assert!(relative_error(&cache.odds(&[0, 1], [3, 130])?, &odds) < 1e-6);
                Tensor::cat(&[first, logits], 0)
            });
        let plain = plain?;
        assert!(relative_error(&fused?, &plain) < 0.005, "a trunk of {trunk}");
        let error = relative_error(&tuned?, &plain);
        // With narrow sums, one of the two roundings in each product is up to twice as coarse.
        let most = if Isa::chosen().has_narrow_sums { 0.095 } else { 0.06 };
        assert!(error < most, "a trunk of {trunk}: {error}");
    }
    Ok(())
}

#[test]
fn a_trunk_may_be_read_in_parts_and_its_start_shared() -> Result<()> {
    for arithmetic in [Arithmetic::Tuned, Arithmetic::F16, Arithmetic::F32] {
        let (llama, go_on) = (SMALL.load(&source(arithmetic))?, &mut || Ok(()));
        let words = noise(1, &[85, SMALL.width]);
        let start = Arc::clone(&llama).begin(&words.narrow(0, 0, 5)?, go_on)?;
        start.fork().lengthen(&noise(2, &[9, SMALL.width]), go_on)?;
        let mut in_parts = start.fork();
        in_parts.lengthen(&words.narrow(0, 5, 80)?, go_on)?;
        let [in_parts, whole] = [in_parts, llama.begin(&words, go_on)?].map(|mut cache| {
            cache.read(&[token(5, 84)], &film())?;
            cache.logits(&[0])
        });
        assert!(relative_error(&in_parts?, &whole?) < 1e-3, "{arithmetic:?}");
    }
    Ok(())
}

#[test]
fn a_hidden_token_has_no_effect_on_later_ones() -> Result<()> {
    for arithmetic in [Arithmetic::Tuned, Arithmetic::F16, Arithmetic::F32] {
        let logits = |last: u64, hidden: &[usize]| {
            let words =
                Tensor::cat(&[noise(1, &[5, SMALL.width]), noise(last, &[1, SMALL.width])], 0)?;
            let mut cache = SMALL.load(&source(arithmetic))?.begin(&words, &mut || Ok(()))?;
            cache.hide(hidden.into());
            cache.read(&[token(5, 5), token(6, 6)], &film())?;
            cache.logits(&[1])
        };
        assert!(relative_error(&logits(2, &[5])?, &logits(3, &[5])?) < 1e-6);
        assert!(relative_error(&logits(2, &[4])?, &logits(3, &[4])?) > 0.01);
    }
    Ok(())
}

#[test]
fn a_word_allocates_nothing() -> Result<()> {
    let random = docent_kernel::Random::default();
    SMALL.load(&random.source(&candle_core::Device::Cpu, Arithmetic::F32))?;
    let (checkpoint, file) = (tempfile::NamedTempFile::new()?, tempfile::tempfile()?);
    candle_core::safetensors::save(&random.tensors(), &checkpoint)?;
    let encodings: Encodings = |name, shape| match shape.len() {
        1 => &[Encoding::Floats],
        _ if name.contains("embed") => &[Encoding::Table],
        _ => &[Encoding::Matrix],
    };
    Packed::write(checkpoint.path(), "", encodings, &file)?;
    let llama = SMALL.load(&WeightSource::packed(Packed::open(file, "")?))?;
    let (film, mut logits) = (film(), Vec::new());
    // With one thread in the pool, that thread's count is all of them.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let mut cache = llama.begin(&noise(1, &[70, SMALL.width]), &mut || Ok(()))?;
        let mut counts = Vec::with_capacity(16);
        for word in 0..16 {
            let before = allocations();
            cache.read(&[0, 1, 2].map(|beam| token(word, 67 + 3 * word as usize + beam)), &film)?;
            cache.write_logits(&[0, 1, 2], &mut logits)?;
            counts.push(allocations() - before);
        }
        // The buffers grow at the start.
        assert!(counts[0] > 0 && counts[2..] == [0; 14], "{counts:?}");
        Ok(())
    })
}

#[test]
fn a_fused_cache_outgrows_its_room_and_leaves_its_forks_alone() -> Result<()> {
    let [fused, plain] = [Arithmetic::F16, Arithmetic::F32].map(|arithmetic| {
        let llama = SMALL.load(&source(arithmetic))?;
        let mut cache = llama.begin(&noise(1, &[5, SMALL.width]), &mut || Ok(()))?;
        cache.read(&[token(1, 4)], &film())?;
        let mut fork = cache.fork();
        fork.read(&[token(2, 5)], &film())?;
        for first in [5, 45, 85] {
            cache.read(&Vec::from_iter((first..first + 40).map(|at| token(7, at))), &film())?;
        }
        fork.read(&[token(3, 6)], &film())?;
        Tensor::cat(&[cache.logits(&[39])?, fork.logits(&[0])?], 0)
    });
    assert!(relative_error(&fused?, &plain?) < 0.005);
    Ok(())
}

#[test]
fn three_beams_take_nine_launches_in_each_layer() -> Result<()> {
    let llama = SMALL.load(&source(Arithmetic::F16))?;
    let mut cache = llama.begin(&noise(1, &[70, SMALL.width]), &mut || Ok(()))?;
    let before = docent_kernel::fused::launches();
    cache.read(&[1, 2, 3].map(|word| token(word, 69)), &film())?;
    cache.logits(&[0, 1, 2])?;
    assert_eq!(docent_kernel::fused::launches() - before, 9 * SMALL.layers + 2);
    Ok(())
}
