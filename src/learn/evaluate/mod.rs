//! `docent eval`: an engine's captions and refinements of a data set, and their scores.

mod coco;
mod control;
mod page;
mod ranking;
mod scores;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

pub use coco::write as write_coco;
pub use control::Control;
use control::shown;
pub use page::page;
pub use scores::{Figure, Scores};

use super::dataset::{Item, Probe};
use super::features::{self, Extracted};
use super::metrics::{Pair, Words};
use super::specificity::WordCounts;
use crate::api::answer::Description;
use crate::api::config::{Config, EngineKind};
use crate::api::detail::Detail;
use crate::api::intent::Prompt;
use crate::belief::{self, CaptionRules, Detect, Refinement, Still, Verifier};
use crate::capture::{Footage, read_footage};
use crate::engine::scvc::ScvcCaptioner;
use crate::engine::{CaptionRequest, Captioner, Detector, Encoder, Engine, Scene};
use crate::language::Pack;
use crate::models::device;
use crate::nn::{Clip, Objective};
use crate::sys::progress::Progress;
use crate::sys::text;
use ranking::{Precisions, Ranker};

const PROMPT_WORDS: usize = Objective::PROMPT_WORDS;

/// What to ask of each file besides its captions.
pub struct EvalOptions {
    pub control: Control,
    /// How many of its references give their first words as a prompt.
    pub refinements: usize,
    pub probes: Vec<Probe>,
    /// Without it, rarity is judged from the references.
    pub word_counts: Option<PathBuf>,
    /// Whether the items are `.npy` files.
    pub is_precomputed: bool,
}

pub struct Evaluation {
    pub files: Vec<FileResult>,
    counts: WordCounts,
}

#[derive(Serialize)]
pub struct FileResult {
    file: PathBuf,
    references: Vec<String>,
    captions: BTreeMap<&'static str, String>,
    refinements: Vec<Answer>,
    answers: Vec<Answer>,
    #[serde(skip)]
    precisions: Option<Precisions>,
}

#[derive(Clone, Serialize)]
struct Answer {
    prompt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<String>,
    /// "sure", "unsure", "cannot_tell", "not_seen" or "refused". Only the first two have a text.
    verdict: &'static str,
    text: Option<String>,
    #[serde(skip)]
    is_present: Option<bool>,
}

/// Refinements are at the configured level, and always of the caption that the file's own features
/// give, so that a control changes the features and nothing else.
pub fn describe(
    items: Vec<Item>,
    options: &EvalOptions,
    config: &Config,
    cache: &Path,
) -> Result<Evaluation> {
    let counts = options.word_counts.as_deref().map(WordCounts::read).transpose()?;
    let Loaded { encoder, captioner, files } = load(items, options, config, cache)?;
    let references: Vec<Vec<Words>> = files.iter().map(|file| file.item.words()).collect();
    let counts = counts.unwrap_or_else(|| WordCounts::of(references.iter().flatten().flatten()));
    let unasked = options
        .probes
        .iter()
        .filter(|probe| files.iter().all(|file| file.item.path != probe.path))
        .count();
    if unasked > 0 {
        log::warn!(
            "{unasked} of the {} prompts are for files outside this split, and are not asked",
            options.probes.len()
        );
    }
    let ranker = Ranker::new(&references, &counts);
    let scene = |features| Arc::clone(&captioner).scene(Clip::evenly(features)?, &mut || Ok(()));
    let detail = config.detail.level(true);
    let (rules, verifier) = (CaptionRules::new(config), Verifier::load(config)?);
    let detector =
        (config.engine == EngineKind::Vlm).then(|| Detector::load(config)).transpose()?;
    let detect: Detect = &|picture, resolution, yield_now| {
        detector.as_ref().map(|one| one.detect(picture, resolution, None, yield_now)).transpose()
    };
    let mut progress = Progress::steps("captions", 0, files.len());
    let mut described = Vec::new();
    for (Extracted { item, features, .. }, shown) in
        files.iter().zip(shown(&files, options.control, encoder.as_deref())?)
    {
        log::debug!("describing {}", item.path.display());
        let shown = scene(shown)?;
        // With a control, the detector would see a picture that the engine does not.
        let picture = match (&encoder, &detector, options.control) {
            (Some(encoder), Some(_), Control::None) => {
                match read_footage(&item.path, encoder.side(), config.window, config.vlm.frames)? {
                    Footage::Frames(mut footage) => footage.pictures.pop(),
                    Footage::Blank(_) => None,
                }
            }
            _ => None,
        };
        let evidence = || Still {
            verifier: &verifier,
            scene: None,
            detector: picture.clone().map(|picture| (detect, picture)),
        };
        let write = |scene: &dyn Scene, level| {
            let written = rules.write(
                scene,
                CaptionRequest::plain(level),
                &mut evidence(),
                &mut || Ok(()),
            )?;
            anyhow::Ok(written.unwrap_or_default().text)
        };
        let captions =
            Detail::ALL.iter().map(|&level| Ok((level.into_str(), write(&*shown, level)?)));
        let captions: BTreeMap<_, _> = captions.collect::<Result<_>>()?;
        let caption = match options.control {
            Control::None => captions[detail.into_str()].clone(),
            _ => write(&*scene(features.clone())?, detail)?,
        };
        let mut asker = Asker {
            scene: shown.as_ref(),
            rules: &rules,
            evidence: evidence(),
            caption,
            detail,
            answers: HashMap::new(),
        };
        let references = item.captions.iter().map(|caption| (caption, text::words(caption)));
        let mut refinements = Vec::new();
        for (reference, words) in
            references.filter(|(_, words)| words.len() > PROMPT_WORDS).take(options.refinements)
        {
            let answer = asker.ask(
                Prompt::new(words[..PROMPT_WORDS].to_vec()).context("a prompt has no words")?,
            )?;
            refinements.push(Answer { reference: Some(reference.clone()), ..answer });
        }
        let probes = options.probes.iter().filter(|probe| probe.path == item.path);
        let answers = probes.map(|Probe { prompt, is_present, .. }| {
            let answer = asker.ask(Pack::english().prompt(prompt).map_err(|why| {
                anyhow::anyhow!("the prompt {prompt:?}: {}", Pack::english().text(why))
            })?)?;
            Ok(Answer { is_present: *is_present, ..answer })
        });
        let answers = answers.collect::<Result<_>>()?;
        let (file, references) = (item.path.clone(), item.captions.clone());
        let precisions = ranker.rank(described.len(), shown.as_ref())?;
        described.push(FileResult { file, references, captions, refinements, answers, precisions });
        progress.advance(1);
    }
    Ok(Evaluation { files: described, counts })
}

struct Loaded {
    encoder: Option<Box<dyn Encoder>>,
    captioner: Arc<dyn Captioner>,
    files: Vec<Extracted>,
}

fn load(items: Vec<Item>, options: &EvalOptions, config: &Config, cache: &Path) -> Result<Loaded> {
    if options.is_precomputed {
        ensure!(config.engine == EngineKind::Scvc, "only --engine scvc takes precomputed features");
        let captioner = ScvcCaptioner::load(config, &device::open(config.device)?)?;
        let files = features::precomputed(items, config.scvc.frames)?;
        captioner.check_features(files[0].features.dim(1)?)?;
        return Ok(Loaded { encoder: None, captioner: Arc::new(captioner), files });
    }
    let engine = Engine::load(config)?;
    let files =
        features::extract(items, engine.encoder.as_ref(), engine.frames, config.window, cache)?;
    Ok(Loaded { encoder: Some(engine.encoder), captioner: engine.captioner, files })
}

impl FileResult {
    fn pair(&self, level: Detail) -> Pair {
        (
            text::words(&self.captions[level.into_str()]),
            self.references.iter().map(|caption| text::words(caption)).collect(),
        )
    }

    /// Each against the reference that gave its prompt, and both without the prompt. No answer is no words.
    fn refined_pairs(&self) -> Vec<Pair> {
        let rest = |text: &Option<String>| {
            text::words(text.as_deref().unwrap_or_default())
                .into_iter()
                .skip(PROMPT_WORDS)
                .collect()
        };
        self.refinements
            .iter()
            .map(|answer| (rest(&answer.text), vec![rest(&answer.reference)]))
            .collect()
    }
}

struct Asker<'a> {
    scene: &'a dyn Scene,
    rules: &'a CaptionRules,
    evidence: Still<'a>,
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
        let scene = (self.scene, self.detail, self.caption.as_str());
        let verdict = |unsure| if unsure { "unsure" } else { "sure" };
        let (verdict, text) =
            match belief::refine(&prompt, scene, self.rules, &mut self.evidence, &mut || Ok(()))? {
                Refinement::Caption(Description { text, unsure, .. }) => {
                    (verdict(unsure), Some(text))
                }
                Refinement::None(_) => ("sure", Some(text::sentence(prompt.words()))),
                Refinement::Unknown(_) => ("cannot_tell", None),
                Refinement::NotSeen(_) | Refinement::Seen(_) => ("not_seen", None),
                Refinement::UnknownWord(_) | Refinement::Quotes => ("refused", None),
            };
        let answer =
            Answer { prompt: words.clone(), reference: None, verdict, text, is_present: None };
        Ok(self.answers.entry(words).or_insert(answer).clone())
    }
}
