//! Captions and refinements of a data set's files, beside their references, for a scorer to read.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use candle_core::{Device, Tensor};
use fastrand::Rng;
use serde::Serialize;

use super::dataset::Item;
use super::features::{self, Extracted};
use crate::choice::choice;
use crate::command::Prompt;
use crate::config::Config;
use crate::detail::Detail;
use crate::engine::scvc::{Backbone, Captioner};
use crate::engine::{Scene, device};
use crate::nn::Clip;
use crate::progress::Progress;
use crate::question::Question;

const PROMPT_WORDS: usize = 2;
const PROMPTS_PER_FILE: usize = 5;

choice! {
    /// What the networks are shown in place of a file's own features.
    Control { None = "none", Random = "random", OtherFile = "other-file" }
}

#[derive(Serialize)]
pub struct Described {
    file: PathBuf,
    references: Vec<String>,
    captions: BTreeMap<&'static str, String>,
    refinements: Vec<Refined>,
}

#[derive(Serialize)]
struct Refined {
    prompt: String,
    reference: String,
    /// `None` if the prompt has a word that the network does not know.
    text: Option<String>,
}

/// Refinements are at the configured level, and always of the caption that the file's own features
/// give, so that a control changes the features and nothing else.
pub fn describe(
    items: Vec<Item>,
    control: Control,
    config: &Config,
    cache: &Path,
) -> Result<Vec<Described>> {
    let device = device::open(config.device)?;
    let captioner = Captioner::load(&config.scvc, &device)?;
    let backbone = Backbone::load(config, &device)?;
    captioner.check(&backbone.id)?;
    let files = features::extract(items, &backbone, config, cache)?;
    let detail = config.detail.level(true);
    let mut progress = Progress::steps("captions", 0, files.len());
    let mut described = Vec::new();
    for (Extracted { item, features, .. }, shown) in files.iter().zip(shown(&files, control)?) {
        let initial = captioner.scene(Clip::evenly(features.clone())?)?.caption(detail)?;
        let scene = captioner.scene(Clip::evenly(shown)?)?;
        let captions = Detail::ALL.iter().map(|&level| Ok((level.name(), scene.caption(level)?)));
        described.push(Described {
            file: item.path.clone(),
            references: item.captions.iter().map(|words| words.join(" ")).collect(),
            captions: captions.collect::<Result<_>>()?,
            refinements: refinements(scene.as_ref(), &initial, &item.captions, detail)?,
        });
        progress.advance(1);
    }
    Ok(described)
}

fn refinements(
    scene: &dyn Scene,
    initial: &str,
    references: &[Vec<String>],
    detail: Detail,
) -> Result<Vec<Refined>> {
    let mut answers: HashMap<&[String], Option<String>> = HashMap::new();
    let mut refinements = Vec::new();
    for reference in
        references.iter().filter(|words| words.len() > PROMPT_WORDS).take(PROMPTS_PER_FILE)
    {
        let start = &reference[..PROMPT_WORDS];
        if !answers.contains_key(start) {
            let prompt = Prompt::exactly(start.to_vec())?;
            let question = Question::Refine { caption: initial.to_owned(), prompt, detail };
            answers.insert(start, scene.ask(&question)?.into_sentence());
        }
        refinements.push(Refined {
            prompt: start.join(" "),
            reference: reference.join(" "),
            text: answers[start].clone(),
        });
    }
    Ok(refinements)
}

fn shown(files: &[Extracted], control: Control) -> Result<Vec<Tensor>> {
    let mut features: Vec<Tensor> = files.iter().map(|file| file.features.clone()).collect();
    match control {
        Control::None => {}
        Control::OtherFile => features.rotate_left(files.len() / 2),
        // Each number is that feature of some random frame: the usual range, and no content.
        Control::Random => {
            let frames = Tensor::cat(&features, 0)?.to_vec2::<f32>()?;
            let mut rng = Rng::with_seed(0);
            for own in &mut features {
                let width = own.dim(1)?;
                let values =
                    (0..own.elem_count()).map(|at| frames[rng.usize(..frames.len())][at % width]);
                *own = Tensor::from_vec(values.collect(), own.shape(), &Device::Cpu)?;
            }
        }
    }
    Ok(features)
}
