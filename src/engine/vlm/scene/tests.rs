//! A scene under pre-emption and rewrites, on a small language model with seeded weights. Its words mean nothing.

use docent_kernel::Arithmetic;

use super::*;
use crate::engine::vlm::BaseId;
use crate::nn::{LlamaConfig, Siglip};
use crate::testing::{noise, source};

const SMALL: LlamaConfig =
    LlamaConfig { layers: 2, width: 128, hidden: 128, kv_heads: 1, tokens: 64 };

/// With the features of one frame.
fn captioner() -> Result<(Arc<VlmCaptioner>, Tensor)> {
    let words = "? : . ĠYes ĠNo Ġdog Ġcat Ġtree Ġroad Ġhouse Ġcar Ġbird Ġboat Ġlamp Ġdoor Ġchair";
    let vocabulary: HashMap<&str, usize> = words.split(' ').zip(0..).collect();
    let bytes =
        serde_json::json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false});
    let tokenizer = serde_json::json!({
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"},
        "pre_tokenizer": bytes, "decoder": bytes,
    });
    let chat =
        Chat::new(SMALL, &source(Arithmetic::Tuned), tokenizer.to_string().parse().unwrap())?;
    let config = Config::load(None, &[])?;
    let table = |name: String| (name, noise(1, &[Task::COUNT, SMALL.width]));
    let adapter = Adapter::of(
        BaseId { name: config.vlm.model, sha256: String::new() },
        super::super::USUAL_SIDE,
        Film::names(&SMALL).map(table).collect(),
    );
    let features = noise(2, &[1, Siglip::TOKENS * SMALL.width]);
    Ok((Arc::new(VlmCaptioner::new(chat, &adapter, &config)?), features))
}

fn scene() -> Result<Arc<dyn Scene>> {
    let (captioner, features) = captioner()?;
    captioner.scene(Clip::evenly(features)?, &mut || Ok(()))
}

#[test]
fn a_caption_can_be_preempted_on_its_own_scene_or_cancelled_and_says_the_same() -> Result<()> {
    let expected =
        [Detail::Low, Detail::High].map(|detail| scene().unwrap().caption(detail).unwrap());
    let (scene, question, mut answers) = (scene()?, Question::Caption(Detail::Low), Vec::new());
    assert!(scene.ask(&question, &mut || candle_core::bail!("cancelled")).is_err());
    let reply = scene.ask(&question, &mut || {
        answers.push(scene.caption(Detail::High).unwrap());
        Ok(())
    })?;
    assert_eq!(reply.into_sentence().as_ref(), Some(&expected[0]));
    assert!(
        answers.len() > 1 && answers.iter().all(|answer| *answer == expected[1]),
        "{answers:?}"
    );
    Ok(())
}

#[test]
fn a_caption_that_is_written_again_is_the_one_that_a_fresh_search_finds() -> Result<()> {
    let (captioner, features) = captioner()?;
    let (prefix, checked, captions, banned) = Default::default();
    let scene = VlmScene { captioner, frames: features, prefix, checked, captions, banned };
    let (VlmCaptioner { chat, film, .. }, go_on) = (scene.captioner.as_ref(), &mut || Ok(()));
    let prefix = scene.prefix(go_on)?;
    let fresh = || chat.decoder(&prefix, film, Detail::Medium);
    let (mut kept, mut wording) = (fresh(), Wording::default());
    for _ in 0..3 {
        let again = scene.write(&mut kept, &[], &wording, go_on)?;
        assert_eq!(again, scene.write(&mut fresh(), &[], &wording, go_on)?);
        let last = text::words(&again).pop().unwrap();
        assert!(wording.allows(std::slice::from_ref(&last)));
        wording.ban(&[last.as_str()]);
    }
    Ok(())
}
