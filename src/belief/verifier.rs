//! From the evidence for a claim to the probability that it is true, by a logistic regression for each kind of
//! evidence. `learn::calibration` fits them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::verdict::{Belief, logit};
use crate::api::choice;
use crate::api::config::{Config, VlmSize};
use crate::engine::server::Server;
use crate::sys::files;

const VERSION: u32 = 2;
/// An adapter that has learnt its check from captions alone gives log-odds that are too large. They count for this much.
const UNCALIBRATED: f32 = 0.6;
/// A box whose middle is this share of the picture's width from the next side gains nothing by being further.
const CLEAR_FROM: f32 = 0.1;
const MAX_BYTES: u64 = 1 << 16;
const BUILT_IN_256M: &str = include_str!("../../weights/verifier-256m.json");
const BUILT_IN_500M: &str = include_str!("../../weights/verifier-500m.json");

/// The evidence for one claim.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Support {
    /// That a thing is in view, or is as a phrase says: the log-odds of the presence check.
    Checked(f32),
    /// The same for a kind of thing that the detector knows, with the probability of its likeliest box.
    Detected(f32, Option<f32>),
    /// The belief that one of those two gives, for a claim that a caption makes.
    Written(Belief),
    /// The same for a landmark that the glance proposes, with how well it fits the picture.
    Proposed(Belief, f32),
    /// That the camera is in the kind of place to which the glance gives this probability.
    Place(f32),
    /// That a thing which is in view is on one side: the check's log-odds there, and their lead over the next side's.
    OnSide {
        own: f32,
        lead: f32,
    },
    /// The same, from a box with this probability and this share of the picture, whose middle is `clearance` of the width from the next side.
    InBox {
        probability: f32,
        area: f32,
        clearance: f32,
    },
    /// That the language model's answer is right, for each kind of answer. The flag is for a yes, to which it leans.
    YesOrNo(Fluency, bool),
    Number(Fluency),
    Open(Fluency),
    /// That there are as many things as boxes, of which the least likely has the probability `least`.
    /// `uncounted` is that of the likeliest box that was left out, or 0.
    Boxes {
        count: usize,
        least: f32,
        uncounted: f32,
    },
}

/// How readily the language model wrote an answer.
#[derive(Clone, Copy, Debug)]
pub struct Fluency {
    pub probability: f32,
    /// The least by which one of its tokens led the next likeliest, as the logarithm of their ratio.
    pub margin: f32,
}

/// It is stored beside the adapter that it was fitted to. `docs/training.md` describes the format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Verifier {
    version: u32,
    #[serde(with = "choice")]
    model: VlmSize,
    /// By the kind of evidence, one for each of its features.
    pub coefficients: Coefficients,
    /// The same for each model on a server that has been calibrated, by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub servers: BTreeMap<String, Coefficients>,
    /// The server whose claims it weighs, if it is not for the local model.
    #[serde(skip)]
    server: Option<Arc<Server>>,
}

type Coefficients = BTreeMap<String, Vec<f32>>;

impl Support {
    pub fn kind(self) -> &'static str {
        self.into()
    }

    /// The first is always 1, and its coefficient is the bias.
    pub fn features(self) -> Vec<f32> {
        match self {
            Self::Checked(log_odds) => vec![1.0, log_odds],
            Self::Detected(log_odds, best_box) => {
                vec![1.0, log_odds, f32::from(best_box.is_some()), best_box.map_or(0.0, logit)]
            }
            Self::Written(belief) => vec![1.0, belief.log_odds()],
            Self::Proposed(belief, fit) => vec![1.0, belief.log_odds(), fit],
            Self::Place(probability) => vec![1.0, logit(probability)],
            Self::OnSide { own, lead } => vec![1.0, own, lead],
            Self::InBox { probability, area, clearance } => {
                vec![1.0, logit(probability), logit(area), (clearance / CLEAR_FROM).min(1.0)]
            }
            Self::YesOrNo(answer, is_yes) => {
                vec![1.0, logit(answer.probability), answer.margin, f32::from(is_yes)]
            }
            Self::Number(answer) | Self::Open(answer) => {
                vec![1.0, logit(answer.probability), answer.margin]
            }
            Self::Boxes { count, least, uncounted } => {
                vec![1.0, (count as f32).ln(), logit(least), uncounted]
            }
        }
    }
}

impl Verifier {
    pub const FILE_NAME: &str = "verifier.json";

    /// The one in `vlm.weights`. An adapter that has none of its own gets the built-in one, made more cautious.
    pub fn load(config: &Config) -> Result<Self> {
        let model = config.vlm.model;
        let built_in: Self = serde_json::from_str(match model {
            VlmSize::Small => BUILT_IN_256M,
            VlmSize::Large => BUILT_IN_500M,
        })?;
        let path = config.vlm.weights().map(|folder| folder.join(Self::FILE_NAME));
        let Some(path) = path else { return Ok(built_in) };
        if !path.exists() {
            return Ok(built_in.for_another_adapter());
        }
        built_in.replaced_by(&path).with_context(|| {
            format!("cannot use {} (`docent calibrate` writes it)", path.display())
        })
    }

    fn for_another_adapter(mut self) -> Self {
        for kind in ["checked", "detected", "on_side"] {
            let features = self.coefficients.get_mut(kind).into_iter().flatten();
            let checks = if kind == "on_side" { 2 } else { 1 };
            features.skip(1).take(checks).for_each(|slope| *slope *= UNCALIBRATED);
        }
        self
    }

    /// For the claims of `server`. Until its model has been calibrated, its probabilities count for less.
    pub fn for_server(&self, server: &Arc<Server>) -> Self {
        let mut own = self.clone();
        for kind in ["checked", "yes_or_no", "number", "open"] {
            own.coefficients
                .get_mut(kind)
                .into_iter()
                .flatten()
                .for_each(|one| *one *= UNCALIBRATED);
        }
        Self { server: Some(Arc::clone(server)), ..own }
    }

    fn replaced_by(&self, path: &Path) -> Result<Self> {
        let json: serde_json::Value = serde_json::from_str(&files::read_text(path, MAX_BYTES)?)?;
        let version = &json["version"];
        ensure!(version == VERSION, "it has version {version}, and this docent reads {VERSION}");
        let own: Self = serde_json::from_value(json)?;
        ensure!(
            own.model == self.model,
            "it is for {}, but the model is {}",
            own.model,
            self.model
        );
        let sets = own.servers.values().chain([&own.coefficients]);
        for (set, (kind, usual)) in
            sets.flat_map(|set| self.coefficients.iter().map(move |entry| (set, entry)))
        {
            let is_sound = |own: &Vec<f32>| {
                own.len() == usual.len() && own.iter().all(|number| number.is_finite())
            };
            let count = usual.len();
            ensure!(set.get(kind).is_some_and(is_sound), "{kind:?} needs {count} numbers");
        }
        Ok(own)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let json = serde_json::to_string_pretty(self)? + "\n";
        files::write_atomically(&folder.join(Self::FILE_NAME), json.as_bytes())
    }

    pub fn verify(&self, support: Support) -> Belief {
        let calibrated = self.server.as_ref().and_then(|server| self.servers.get(&server.model()));
        let coefficients =
            calibrated.unwrap_or(&self.coefficients).get(support.kind()).into_iter().flatten();
        let belief =
            Belief::from_log_odds(coefficients.zip(support.features()).map(|(a, b)| a * b).sum());
        match &self.server {
            Some(server) if !server.gives_probabilities() => belief.never_sure(),
            _ => belief,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::belief::Verdict;

    fn load(folder: &Path, model: &str) -> Result<Verifier> {
        let settings = [format!("vlm.weights={}", folder.display()), format!("vlm.model={model}")];
        Verifier::load(&Config::load(None, &settings)?)
    }

    #[test]
    fn stronger_evidence_never_lowers_a_built_in_belief() -> Result<()> {
        let fluent = |probability, margin| Fluency { probability, margin };
        let (halting, ready) = (fluent(0.3, 0.1), fluent(0.99, 6.0));
        for model in ["256m", "500m"] {
            let verifier = load(Path::new(""), model)?;
            for (weak, strong) in [
                (Support::Checked(-6.0), Support::Checked(6.0)),
                (
                    Support::Written(Belief::from_log_odds(-3.0)),
                    Support::Written(Belief::from_log_odds(3.0)),
                ),
                (
                    Support::Proposed(Belief::from_log_odds(0.0), 4.0),
                    Support::Proposed(Belief::from_log_odds(3.0), 9.0),
                ),
                (Support::Place(0.2), Support::Place(0.99)),
                (Support::OnSide { own: -1.0, lead: 0.1 }, Support::OnSide { own: 4.0, lead: 5.0 }),
                (Support::Detected(1.0, None), Support::Detected(1.0, Some(0.99))),
                (Support::YesOrNo(halting, false), Support::YesOrNo(ready, false)),
                (Support::Number(halting), Support::Number(ready)),
                (Support::Open(halting), Support::Open(ready)),
                (
                    Support::Boxes { count: 5, least: 0.7, uncounted: 0.6 },
                    Support::Boxes { count: 1, least: 0.99, uncounted: 0.0 },
                ),
            ] {
                let [weak, strong] = [weak, strong].map(|one| verifier.verify(one).verdict());
                assert!(weak < Verdict::Sure && weak < strong, "{model}: {weak:?}, {strong:?}");
            }
        }
        Ok(())
    }

    #[test]
    fn a_stored_verifier_comes_back_and_a_wrong_one_is_refused_with_the_reason() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let mut own = load(folder.path(), "256m")?;
        own.coefficients.insert("checked".into(), vec![0.5, 2.0]);
        own.write(folder.path())?;
        assert_eq!(load(folder.path(), "256m")?.coefficients, own.coefficients);
        let refusal = |model| format!("{:#}", load(folder.path(), model).err().unwrap());
        assert!(refusal("500m").contains("it is for 256m"));
        own.coefficients.insert("checked".into(), vec![0.5]);
        own.write(folder.path())?;
        assert!(refusal("256m").contains("\"checked\" needs 2 numbers"));
        Verifier { version: 9, ..own }.write(folder.path())?;
        assert!(refusal("256m").contains("version 9"));
        Ok(())
    }
}
