//! Both models against transformers. `scripts/make_vlm_fixtures.py` made the expected values.

use candle_core::{DType, Tensor};
use serde::Deserialize;

use super::*;
use crate::capture::Picture;
use crate::detail::Detail;
use crate::engine::search::Writing;
use crate::nn::{Clip, Film, Task};
use crate::question::Question;
use crate::testing::{fixture, largest_difference, relative_error, uniform};

const KEEP_EVERY: usize = 97;

#[derive(Deserialize)]
struct Case {
    model: VlmSize,
    image_tokens: Vec<f32>,
    /// After the colon and after each token of `caption`, for the picture shown twice.
    caption: String,
    logits: Vec<f32>,
    /// Of Yes over No, when asked for a dog.
    odds: f32,
}

/// Large tiles of random colours.
fn picture() -> Picture {
    let colours: Vec<u8> = uniform(0, 48).map(|value| (value * 256.0) as u8).collect();
    let value = |at: usize| colours[(at / 3 / 512 / 128 * 4 + at / 3 % 512 / 128) * 3 + at % 3];
    Picture::new(512, 512, (0..512 * 512 * 3).map(value).collect()).unwrap()
}

fn error(found: &Tensor, expected: &[f32]) -> Result<f32> {
    let found = found.flatten_all()?.to_vec1::<f32>()?.into_iter().step_by(KEEP_EVERY);
    let found = Tensor::from_iter(found, &Device::Cpu)?;
    Ok(relative_error(&found, &Tensor::new(expected, &Device::Cpu)?))
}

#[test]
fn both_models_match_transformers() -> Result<()> {
    let cases = std::fs::read_to_string(fixture("smolvlm.jsonl"))?;
    assert_eq!(cases.lines().count(), 2);
    for line in cases.lines() {
        let case: Case = serde_json::from_str(line)?;
        for (precision, tolerance) in [("f32", 1e-3), ("f16", 0.03), ("int8", 0.15)] {
            let settings =
                [format!("vlm.model={}", case.model), format!("vlm.precision={precision}")];
            let config = Config::load(None, &settings)?;
            let device = crate::engine::device::open(config.device)?;
            let base = Base::open(&config, &device)?;
            let tokens = base.tower()?.features(&[&picture()], &mut || Ok(()))?;
            let dialogue = base.dialogue()?;
            let shown = dialogue.show(&tokens.repeat((2, 1))?, &mut || Ok(()))?;
            let shape = &dialogue.shape;
            let film = Film::new(shape, |_| {
                Tensor::zeros((Task::COUNT, shape.width), DType::F32, &device)
            })?;
            let caption = dialogue.encode(&case.caption)?;
            let (logits, odds) =
                dialogue.answer(&shown, &film, &[(Detail::Low, &caption)], &["a dog".into()])?;
            let (logits, odds) = (logits.unwrap(), odds.unwrap().to_vec1::<f32>()?[0]);

            let errors = [
                error(&tokens, &case.image_tokens)?,
                error(&logits, &case.logits)?,
                (odds - case.odds).abs() / 10.0,
            ];
            println!("{} {precision}: {errors:?}", case.model);
            assert!(
                errors.iter().all(|&error| error < tolerance),
                "{} {precision}: {errors:?}",
                case.model
            );

            // Beams that part and swap places see what one pass over the caption sees.
            let pause = &mut || Ok(());
            let mut writing = dialogue.writing(&shown, &film, Detail::Low, pause);
            let mut stepped = Vec::new();
            writing.start(1, &[dialogue.opening], &mut stepped)?;
            writing.step(&[0, 0], &[caption[1], caption[0]], &mut stepped)?;
            writing.step(&[1, 0], &[caption[1], caption[2]], &mut stepped)?;
            let stepped = Tensor::new(&stepped[..shape.tokens], &device)?;
            assert!(largest_difference(&stepped, &logits.get(2)?) < f64::from(10.0 * tolerance));
        }
    }
    Ok(())
}

#[test]
fn an_old_scene_is_read_again_and_answers_as_it_would_have() -> Result<()> {
    let (tower, captioner) = load(&Config::load(None, &["vlm.model=256m".into()])?, &Device::Cpu)?;
    let features = tower.features(&[&picture()], &mut || Ok(()))?;
    let scene = |features: &Tensor| {
        Arc::clone(&captioner).scene(Clip::evenly(features.clone())?, &mut || Ok(()))
    };
    let (old, question) = (scene(&features)?, Question::Caption(Detail::High));
    let expected = scene(&features)?.ask(&question, &mut || Ok(()))?.into_sentence();
    for _ in 0..3 {
        assert_ne!(
            scene(&features.neg()?)?.ask(&question, &mut || Ok(()))?.into_sentence(),
            expected
        );
    }
    assert_eq!(old.ask(&question, &mut || Ok(()))?.into_sentence(), expected);
    Ok(())
}
