//! Captions and refinements of a data set's files, beside their references, for a scorer to read.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use candle_core::{Device, Tensor};
use fastrand::Rng;
use serde::Serialize;

use super::dataset::Item;
use super::features::{self, Extracted};
use crate::choice::choice;
use crate::command::Prompt;
use crate::config::Config;
use crate::detail::Detail;
use crate::engine::{Engine, Scene};
use crate::nn::Clip;
use crate::progress::Progress;
use crate::question::{Question, Reply};
use crate::text;

const PROMPT_WORDS: usize = 2;

choice! {
    /// What the networks are shown in place of a file's own features.
    Control { None = "none", Random = "random", OtherFile = "other-file" }
}

/// What to ask of each file besides its captions.
pub struct Trial {
    pub control: Control,
    /// How many of its references give their first words as a prompt.
    pub refinements: usize,
    /// Files with prompts in place of captions.
    pub prompts: Vec<Item>,
}

#[derive(Serialize)]
pub struct Described {
    file: PathBuf,
    references: Vec<String>,
    captions: BTreeMap<&'static str, String>,
    refinements: Vec<Answer>,
    answers: Vec<Answer>,
}

#[derive(Clone, Serialize)]
struct Answer {
    prompt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<String>,
    /// "sure", "unsure", "not_seen" or "refused". Only the first two have a text.
    verdict: &'static str,
    text: Option<String>,
}

/// Refinements are at the configured level, and always of the caption that the file's own features
/// give, so that a control changes the features and nothing else.
pub fn describe(
    items: Vec<Item>,
    trial: &Trial,
    config: &Config,
    cache: &Path,
) -> Result<Vec<Described>> {
    let engine = Engine::load(config)?;
    let files =
        features::extract(items, engine.encoder.as_ref(), engine.frames, config.window, cache)?;
    let scene = |features| engine.scene(Clip::evenly(features)?, &mut || Ok(()));
    let detail = config.detail.level(true);
    let mut progress = Progress::steps("captions", 0, files.len());
    let mut described = Vec::new();
    for (Extracted { item, features, .. }, shown) in files.iter().zip(shown(&files, trial.control)?)
    {
        log::debug!("describing {}", item.path.display());
        let shown = scene(shown)?;
        let captions = Detail::ALL.iter().map(|&level| Ok((level.name(), shown.caption(level)?)));
        let captions: BTreeMap<_, _> = captions.collect::<Result<_>>()?;
        let caption = match trial.control {
            Control::None => captions[detail.name()].clone(),
            _ => scene(features.clone())?.caption(detail)?,
        };
        let mut asker = Asker { scene: shown.as_ref(), caption, detail, answers: HashMap::new() };
        let references = item.captions.iter().map(|caption| (caption, text::words(caption)));
        let mut refinements = Vec::new();
        for (reference, words) in
            references.filter(|(_, words)| words.len() > PROMPT_WORDS).take(trial.refinements)
        {
            let answer = asker.ask(Prompt::exactly(words[..PROMPT_WORDS].to_vec())?)?;
            refinements.push(Answer { reference: Some(reference.clone()), ..answer });
        }
        let prompts = trial.prompts.iter().filter(|other| other.path == item.path);
        let answers = prompts.flat_map(|other| &other.captions).map(|typed| {
            asker.ask(Prompt::parse(typed).with_context(|| format!("the prompt {typed:?}"))?)
        });
        let answers = answers.collect::<Result<_>>()?;
        let (file, references) = (item.path.clone(), item.captions.clone());
        described.push(Described { file, references, captions, refinements, answers });
        progress.advance(1);
    }
    Ok(described)
}

struct Asker<'a> {
    scene: &'a dyn Scene,
    caption: String,
    detail: Detail,
    answers: HashMap<String, Answer>,
}

impl Asker<'_> {
    fn ask(&mut self, prompt: Prompt) -> Result<Answer> {
        let words = prompt.to_string();
        if let Some(answer) = self.answers.get(&words) {
            return Ok(answer.clone());
        }
        let question =
            Question::Refine { caption: self.caption.clone(), prompt, detail: self.detail };
        let (verdict, text) = match self.scene.ask(&question, &mut || Ok(()))? {
            Reply::Sentence { text, unsure } => {
                (if unsure { "unsure" } else { "sure" }, Some(text))
            }
            Reply::NotSeen(_) => ("not_seen", None),
            Reply::UnknownWord(_) | Reply::Declined(_) => ("refused", None),
        };
        let answer = Answer { prompt: words.clone(), reference: None, verdict, text };
        Ok(self.answers.entry(words).or_insert(answer).clone())
    }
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
