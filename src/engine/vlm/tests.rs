//! Both models against transformers. `scripts/fixtures/make_vlm_fixtures.py` made the expected values.

use candle_core::{DType, Tensor};
use serde::Deserialize;

use super::tower::FULL_SIDE;
use super::*;
use crate::api::detail::Detail;
use crate::capture::Picture;
use crate::engine::search::BeamDecoder;
use crate::engine::{CaptionRequest, Scene};
use crate::nn::{Clip, Film, Task};
use crate::testing::{fixture, largest_difference, relative_error, uniform};

const KEEP_EVERY: usize = 97;

#[derive(Deserialize)]
struct Case {
    #[serde(with = "crate::api::choice")]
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
fn both_models_match_transformers_with_smolvlm() -> Result<()> {
    let cases = std::fs::read_to_string(fixture("smolvlm.jsonl"))?;
    assert_eq!(cases.lines().count(), 2);
    for line in cases.lines() {
        let case: Case = serde_json::from_str(line)?;
        for (precision, tolerance) in [("f32", 1e-3), ("f16", 0.03), ("int8", 0.15)] {
            let settings =
                [format!("vlm.model={}", case.model), format!("vlm.precision={precision}")];
            let config = Config::load(None, &settings)?;
            let device = crate::models::device::open(config.device)?;
            let base = Base::open(&config, &device)?;
            let tokens = base.tower(FULL_SIDE)?.features(&[&picture()], &mut || Ok(()))?;
            let chat = base.chat()?;
            let prefix = chat.prefill(&tokens.repeat((2, 1))?, &mut || Ok(()))?;
            let shape = &chat.shape;
            let film = Film::new(shape, |_| {
                Tensor::zeros((Task::COUNT, shape.width), DType::F32, &device)
            })?;
            let reply = |request| {
                let mut take = |_: crate::engine::Piece| std::ops::ControlFlow::Break(());
                chat.reply(&prefix, &film, request, 1, &mut take, &mut || Ok(()))
            };
            assert!(reply("What is the <image>?").is_err() && reply("What is the image?").is_ok());
            let caption = chat.encode(&case.caption)?;
            let (logits, odds) =
                chat.answer(&prefix, &film, &[(Detail::Low, &caption)], &["a dog".into()])?;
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
            let yield_now = &mut || Ok(());
            let guesses = chat.guesses();
            let mut decoder = prefix.decoder(&film, Detail::Low, &guesses);
            let mut decoder = decoder.beams(yield_now);
            let mut stepped = Vec::new();
            decoder.start(1, &[chat.opening], &mut stepped)?;
            decoder.step(&[0, 0], &[caption[1], caption[0]], &mut stepped)?;
            decoder.step(&[1, 0], &[caption[1], caption[2]], &mut stepped)?;
            let stepped = Tensor::new(&stepped[..shape.tokens], &device)?;
            assert!(largest_difference(&stepped, &logits.get(2)?) < f64::from(10.0 * tolerance));
        }
    }
    Ok(())
}

#[test]
fn an_old_scene_is_read_again_and_answers_as_it_would_have_with_smolvlm() -> Result<()> {
    let (tower, captioner) = load(&Config::load(None, &["vlm.model=256m".into()])?, &Device::Cpu)?;
    let features = tower.features(&[&picture()], &mut || Ok(()))?;
    let scene = |features: &Tensor| {
        Arc::clone(&captioner).scene(Clip::evenly(features.clone())?, &mut || Ok(()))
    };
    let caption = |scene: Arc<dyn Scene>| {
        scene.writer(CaptionRequest::plain(Detail::High), &mut || Ok(()))?(
            &Default::default(),
            &mut || Ok(()),
        )
    };
    let (old, expected) = (scene(&features)?, caption(scene(&features)?)?);
    for _ in 0..3 {
        assert_ne!(caption(scene(&features.neg()?)?)?, expected);
    }
    assert_eq!(caption(old)?, expected);
    Ok(())
}
