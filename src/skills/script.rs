//! Scripted models for tests. A scene is simply the words for what the camera shows.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use candle_core::{Device, Tensor};
use parking_lot::Mutex;

use super::Models;
use crate::api::answer::{Detection, Side};
use crate::api::config::Config;
use crate::api::intent::{Intent, Subject};
use crate::belief::{CaptionRules, Verifier};
use crate::capture::Picture;
use crate::engine::categories::Category;
use crate::engine::reader::{Extent, Reader, Region, Scan, Span, Word};
use crate::engine::{
    CaptionRequest, Captioner, Embedding, Encoder, Engine, Glance, Impression, Piece, Resolution,
    Scene, UnknownWord, Vlm, Writer, prompts,
};
use crate::language::english::{inflection::singular, phrase};
use crate::language::{Concept, ConceptKind};
use crate::nn::{Clip, Yield};
use crate::page::Products;
use crate::sys::text;
use crate::venue::{Exhibit, Found, Label, Lookup, Recognised, Surroundings};

/// The check confirms anything but these, which it confirms only in a scene that names them.
const ONLY_IF_NAMED: [&str; 16] = [
    "yeti", "door", "carton", "bottle", "can", "jar", "box", "packet", "tube", "book", "bus",
    "stair", "key", "sinkhole", "unicorn", "nut",
];

/// With these, an answer or a count is as likely as its model says, and "perhaps" is likely but not sure.
const COEFFICIENTS: [(&str, &[f32]); 11] = [
    ("checked", &[0.0, 1.0]),
    ("written", &[0.0, 1.0]),
    ("proposed", &[0.0, 1.0, 0.0]),
    ("place", &[0.0, 1.0]),
    ("on_side", &[0.0, 0.0, 1.0]),
    ("in_box", &[0.3, 1.0, 0.0, 0.0]),
    ("detected", &[-2.0, 1.0, 1.0, 1.0]),
    ("yes_or_no", &[0.0, 1.0, 0.0, 0.0]),
    ("number", &[0.0, 1.0, 0.0]),
    ("open", &[0.0, 1.0, 0.0]),
    ("boxes", &[0.0, 0.0, 1.0, -2.0]),
];

/// What the models will say.
#[derive(Clone, Default)]
pub struct Script {
    /// The detector sees each thing that this names, on the right, and is unsure of one after "perhaps a".
    /// Each word with a capital is an exhibit, and each line after the first is a line of a sign.
    pub scene: String,
    /// The reply to an open question, and its probability.
    pub reply: (&'static str, f32),
    /// In place of what the detector would see in `scene`.
    pub detections: Option<Vec<Detection>>,
    /// In place of what the check would say of any thing in `scene`.
    pub log_odds: Option<f32>,
    /// The same for these claims alone.
    pub doubted: &'static [(&'static str, f32)],
    pub lacks_detector: bool,
    pub lacks_reader: bool,
    /// Without a glance, nothing is remembered.
    pub has_glance: bool,
    /// Whether every look fails.
    pub is_broken: bool,
    /// How many scenes have been made.
    pub looks: usize,
}

pub struct ScriptedModels {
    pub script: Arc<Mutex<Script>>,
    engine: Engine,
    rules: CaptionRules,
    verifier: Verifier,
    products: Products,
}

struct Eye(Arc<Mutex<Script>>);

impl ScriptedModels {
    pub fn new(config: &Config) -> Self {
        let script = Arc::<Mutex<Script>>::default();
        let engine = Engine::new(
            config,
            Box::new(Eye(script.clone())),
            Arc::new(Eye(script.clone())),
            "cpu",
        );
        let mut verifier = Verifier::load(config).unwrap();
        verifier.coefficients = COEFFICIENTS.map(|(kind, all)| (kind.into(), all.into())).into();
        Self {
            script,
            engine,
            rules: CaptionRules::new(config),
            verifier,
            products: Products::default(),
        }
    }
}

pub fn detection(name: &'static str, side: Side, probability: f32) -> Detection {
    Detection { name, side, bounds: [0.0, 0.0, 0.3, 0.3], probability }
}

impl Models for ScriptedModels {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn rules(&self) -> &CaptionRules {
        &self.rules
    }

    fn verifier(&self) -> &Verifier {
        &self.verifier
    }

    fn has_glance(&self) -> bool {
        self.script.lock().has_glance
    }

    fn glance(&self, _: Yield) -> Result<Option<&dyn Glance>> {
        Ok(self.has_glance().then_some(self as &dyn Glance))
    }

    fn has_reader(&self) -> bool {
        !self.script.lock().lacks_reader
    }

    fn reader(&self, _: Yield) -> Result<Option<&dyn Reader>> {
        Ok(self.has_reader().then_some(self as &dyn Reader))
    }

    fn products(&self) -> &Products {
        &self.products
    }

    fn budget(&self) -> Duration {
        Duration::ZERO
    }

    fn has_detector(&self) -> bool {
        !self.script.lock().lacks_detector
    }

    fn detect(&self, _: &Arc<Picture>, _: Resolution, _: Yield) -> Result<Option<Vec<Detection>>> {
        let Script { scene, detections, lacks_detector, .. } = self.script.lock().clone();
        let seen = text::words(&scene).into_iter().filter_map(|word| {
            let probability = if scene.contains(&format!("perhaps a {word}")) { 0.6 } else { 0.95 };
            Some(detection(Category::of(&Subject(vec![word]))?.names[0], Side::Right, probability))
        });
        Ok((!lacks_detector).then(|| detections.unwrap_or(seen.collect())))
    }

    /// Each exhibit is half as prominent as the one before.
    fn recognise(&self, _: &Picture, _: Yield) -> Result<Vec<Recognised>> {
        let recognised = |(name, place): (&str, i32)| {
            let text = |level| Some(format!("{name}, {level}."));
            let long = (1..=30).map(|number| format!("This is sentence {number} of the story."));
            let (low, medium, high) =
                (text("briefly"), text("in full"), Some(long.collect::<Vec<_>>().join("\n")));
            let label = Label { low, medium, high, ..Label::default() };
            let (exhibit, half) = (
                Exhibit { name: name.into(), label, pictures: Vec::new() },
                0.4 * 0.5f32.powi(place),
            );
            Recognised {
                exhibit: Arc::new(exhibit),
                bounds: [0.5 - half, 0.5 - half, 0.5 + half, 0.5 + half],
                is_sure: true,
            }
        };
        let scene = self.script.lock().scene.clone();
        Ok(scene
            .split(' ')
            .filter(|word| word.starts_with(char::is_uppercase))
            .zip(0..)
            .map(recognised)
            .collect())
    }

    fn look_up(&self, _: &Intent, around: &Surroundings, _: Yield) -> Result<Found> {
        let fact = |name| Lookup::Fact(format!("{name} is by Dürer."));
        Ok(around.exhibit.as_ref().map_or(Lookup::NoFact, fact).into())
    }
}

/// A picture's vector stands for the first word of its scene. It proposes what the scene names, and is of a hall
/// unless that names a place.
impl Glance for ScriptedModels {
    fn of_picture(&self, _: &Arc<Picture>, yield_now: Yield) -> Result<Impression> {
        let words = text::words(&self.script.lock().scene);
        let named = |kind| {
            words.iter().filter_map(|word| Concept::named(word)).filter(move |one| one.kind == kind)
        };
        Ok(Impression {
            embedding: self.of_thing(&words[0], yield_now)?,
            place: named(ConceptKind::Place)
                .chain(Concept::named("hall"))
                .next()
                .map(|place| (place, 1.0)),
            landmarks: named(ConceptKind::Landmark).map(|landmark| (landmark, 9.0)).collect(),
            depiction: 0.0,
        })
    }

    fn of_thing(&self, thing: &str, _: Yield) -> Result<Embedding> {
        let initial = thing.rsplit(' ').next().and_then(|noun| noun.bytes().next());
        Ok(Embedding((b'a'..=b'z').map(|letter| f32::from(Some(letter) == initial)).collect()))
    }
}

/// It reads the lines of the scene after its first, in the middle of the picture.
impl Reader for ScriptedModels {
    fn read(&self, picture: &Picture, _: Extent, _: Yield) -> Result<Scan> {
        let (scene, (width, height)) = (self.script.lock().scene.clone(), picture.size());
        let (count, middle) = (scene.lines().count() as f32, width as f32 / 2.0);
        let span = |(row, line): (usize, &str)| {
            let word = |text: &str| Word {
                text: text.trim_end_matches('?').into(),
                probability: if text.ends_with('?') { 0.5 } else { 1.0 },
            };
            let step = height as f32 / count;
            Span {
                words: line.split(' ').map(word).collect(),
                region: Region {
                    centre: [middle, step * row as f32],
                    width: middle,
                    height: step / 2.0,
                    angle: 0.0,
                },
            }
        };
        Ok(Scan { spans: scene.lines().enumerate().skip(1).map(span).collect(), ..Scan::default() })
    }
}

impl Encoder for Eye {
    fn side(&self) -> u32 {
        crate::engine::vlm::USUAL_SIDE
    }

    fn identity(&self) -> String {
        String::new()
    }

    fn batch(&self) -> usize {
        1
    }

    fn features(&self, pictures: &[&Picture], _: Yield) -> Result<Tensor> {
        Ok(Tensor::zeros((pictures.len(), 1), candle_core::DType::F32, &Device::Cpu)?)
    }
}

impl Captioner for Eye {
    fn scene(self: Arc<Self>, _: Clip, _: Yield) -> Result<Arc<dyn Scene>> {
        let mut script = self.0.lock();
        ensure!(!script.is_broken, "the network's output is not a number");
        script.looks += 1;
        Ok(Arc::new(script.clone()))
    }
}

impl Scene for Script {
    fn encoded(&self) -> usize {
        1
    }

    /// A caption ends before the first word that its wording forbids.
    fn writer<'a>(&'a self, request: CaptionRequest<'a>, _: Yield) -> Result<Writer<'a>> {
        let CaptionRequest { detail, opening, .. } = request;
        if opening.iter().any(|word| word == "zebu") {
            bail!(UnknownWord("zebu".into()));
        }
        let scene = if opening.is_empty() {
            self.scene.clone()
        } else {
            format!("{} in {}", opening.join(" "), self.scene)
        };
        Ok(Box::new(move |wording, _| {
            let allowed =
                scene.split(' ').take_while(|word| wording.allows_all(&text::words(word)));
            Ok(format!("{}, {detail}", allowed.collect::<Vec<_>>().join(" ")))
        }))
    }

    fn vlm(&self) -> Option<&dyn Vlm> {
        Some(self)
    }
}

impl Vlm for Script {
    fn log_odds(&self, subjects: &[String], _: Yield) -> Result<Vec<f32>> {
        let of_one =
            |subject: &String| match &*singular(subject.rsplit(' ').next().unwrap_or_default()) {
                noun if self.scene.contains(&format!("perhaps a {noun}")) => 1.4,
                "person" if self.scene.contains("perhaps a man") => 1.4,
                noun if ONLY_IF_NAMED.contains(&noun) && !self.scene.contains(noun) => -9.0,
                "person" if !phrase::has_people(&text::words(&self.scene)) => -9.0,
                _ => 9.0,
            };
        Ok(subjects
            .iter()
            .map(|subject| {
                let own = self
                    .doubted
                    .iter()
                    .find(|(claim, _)| claim == subject)
                    .map(|&(_, log_odds)| log_odds);
                // A scripted caption ends in its level, which claims nothing.
                let is_a_level =
                    ["low", "medium", "high"].iter().any(|level| subject.ends_with(level));
                is_a_level
                    .then_some(9.0)
                    .or(own)
                    .or(self.log_odds)
                    .unwrap_or_else(|| of_one(subject))
            })
            .collect())
    }

    fn log_odds_by_side(&self, subjects: &[String], _: Yield) -> Result<Option<Vec<[f32; 3]>>> {
        Ok(Some(vec![[9.0, -9.0, -9.0]; subjects.len()]))
    }

    fn reply(
        &self,
        request: &str,
        _: usize,
        take: &mut dyn FnMut(Piece) -> ControlFlow<()>,
        _: Yield,
    ) -> Result<bool> {
        let (text, probability) =
            if request == prompts::TRANSCRIBE { (self.scene.as_str(), 1.0) } else { self.reply };
        let (text, in_any_case) = (&format!(" {text}"), probability);
        Ok(take(Piece { text, probability, in_any_case, runner_up: 0.1 }).is_continue())
    }
}
