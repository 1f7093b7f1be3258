//! The tuned path against the plain one, on a small model with random weights.

use super::*;
use crate::detail::Detail;
use crate::kernel::{Form, Forms, Isa, Packed};
use crate::testing::{allocations, noise, relative_error, source};

const SMALL: LlamaConfig =
    LlamaConfig { layers: 2, width: 256, hidden: 320, kv_heads: 2, tokens: 192 };

fn film() -> Film {
    Film::new(&SMALL, |name| noise(name.len() as u64, &[Task::COUNT, SMALL.width]) * 0.5).unwrap()
}

fn token(word: u32, parent: usize) -> Token {
    Token { word, parent, task: [Task::Check, Task::Caption(Detail::High)][parent % 2] }
}

#[test]
fn tuned_matches_plain_across_pages_and_forks() -> Result<()> {
    for trunk in [1, 63, 128, 250] {
        let [tuned, plain] = [Arithmetic::Tuned, Arithmetic::F32].map(|arithmetic| {
            let words = noise(1, &[trunk, SMALL.width]);
            let shown = SMALL.load(&source(arithmetic))?.begin(&words, &mut || Ok(()))?;
            // What another fork read must leave no trace.
            shown.fork().read(&[token(9, 0), token(9, trunk)], &film())?;
            let mut reading = shown.fork();
            reading.read(&[token(5, trunk - 1), token(6, trunk), token(7, trunk / 2)], &film())?;
            let first = reading.logits(&[2, 1])?;
            reading.read(&[token(191, trunk + 2), token(0, trunk + 1)], &film())?;
            let logits = reading.logits(&[0, 1])?;
            let odds = (logits.narrow(1, 3, 1)? - logits.narrow(1, 130, 1)?)?.squeeze(1)?;
            assert!(relative_error(&reading.odds(&[0, 1], [3, 130])?, &odds) < 1e-6);
            Tensor::cat(&[first, logits], 0)
        });
        let error = relative_error(&tuned?, &plain?);
        // With 7-bit weights, one of the two roundings in each product is twice as coarse.
        let most = if Isa::chosen().largest_weight() == i8::MAX { 0.06 } else { 0.095 };
        assert!(error < most, "a trunk of {trunk}: {error}");
    }
    Ok(())
}

#[test]
fn a_word_allocates_nothing() -> Result<()> {
    let random = crate::nn::Random::default();
    SMALL.load(&random.source(&candle_core::Device::Cpu, Arithmetic::F32))?;
    let (checkpoint, file) = (tempfile::NamedTempFile::new()?, tempfile::tempfile()?);
    candle_core::safetensors::save(&random.tensors(), &checkpoint)?;
    let form: Forms = |name, shape| match shape.len() {
        1 => &[Form::Floats],
        _ if name.contains("embed") => &[Form::Table],
        _ => &[Form::Matrix],
    };
    Packed::write(checkpoint.path(), "", form, &file)?;
    let llama = SMALL.load(&Source::packed(Packed::open(file, "")?)?)?;
    let (film, mut logits) = (film(), Vec::new());
    // With one thread in the pool, that thread's count is all of them.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let mut reading = llama.begin(&noise(1, &[70, SMALL.width]), &mut || Ok(()))?;
        let mut counts = Vec::with_capacity(16);
        for word in 0..16 {
            let before = allocations();
            reading
                .read(&[0, 1, 2].map(|beam| token(word, 67 + 3 * word as usize + beam)), &film)?;
            reading.write_logits(&[0, 1, 2], &mut logits)?;
            counts.push(allocations() - before);
        }
        // The buffers grow at the start.
        assert!(counts[0] > 0 && counts[2..] == [0; 14], "{counts:?}");
        Ok(())
    })
}
