//! The one answer to "is it there?", for captions, narration, prompts, questions, counts, watches and recall.

use anyhow::Result;

use super::{Belief, Evidence, Support, Verdict, Verifier, detected};
use crate::api::intent::Subject;
use crate::engine::categories::Category;
use crate::engine::{Resolution, Vlm};
use crate::nn::Yield;
use crate::sys::text;

/// Who has made a claim. That is evidence too, since a model seldom names what is not there.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Listener,
    Caption,
    /// With how well the claim fits the picture.
    Glance(f32),
}

impl Origin {
    /// The evidence for a claim of this origin, given the belief that the other evidence gives.
    pub fn support(self, belief: Belief) -> Option<Support> {
        match self {
            Self::Listener => None,
            Self::Caption => Some(Support::Written(belief)),
            Self::Glance(fit) => Some(Support::Proposed(belief, fit)),
        }
    }

    /// What a listener's own question would be told is absent is never said to be there.
    fn weigh(self, support: Support, verifier: &Verifier) -> Belief {
        let belief = verifier.verify(support);
        let support = self.support(belief).filter(|_| belief.verdict() != Verdict::Denied);
        support.map_or(belief, |support| verifier.verify(support))
    }
}

/// The belief that `claim`, such as "a dog", which a listener has asked after, is in view.
pub fn presence(
    claim: &str,
    model: &dyn Vlm,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Belief> {
    Ok(presences(&[(claim.into(), Origin::Listener)], model, evidence, yield_now)?[0])
}

/// The same for several claims, which share their passes through the model.
pub fn presences(
    claims: &[(String, Origin)],
    model: &dyn Vlm,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Vec<Belief>> {
    let phrases: Vec<String> = claims.iter().map(|(phrase, _)| phrase.clone()).collect();
    let checks = model.log_odds(&phrases, yield_now)?;
    let verify = |((claim, origin), log_odds): (&(String, Origin), f32)| {
        let weigh = |support| origin.weigh(support, evidence.verifier());
        let checked = weigh(Support::Checked(log_odds));
        // A model's claim is dropped alike whether it is denied or unknown.
        let floor =
            if matches!(origin, Origin::Listener) { Verdict::Denied } else { Verdict::Unknown };
        let changes_nothing = |best_box| {
            weigh(Support::Detected(log_odds, best_box)).verdict().max(floor)
                == checked.verdict().max(floor)
        };
        // The detector is slow, so it is run only if what it finds could change the verdict.
        if [None, Some(1.0)].into_iter().all(changes_nothing) {
            return Ok(checked);
        }
        let mut belief_at = |resolution| -> Result<Belief> {
            let support = presence_support(claim, log_odds, resolution, evidence, yield_now)?;
            Ok(origin.weigh(support, evidence.verifier()))
        };
        // What the check is sure of needs only a second witness, and is mostly large enough for a coarse look.
        if checked.verdict() == Verdict::Sure {
            let coarse = belief_at(Resolution::Coarse)?;
            if coarse.verdict() == Verdict::Sure {
                return Ok(coarse);
            }
        }
        belief_at(Resolution::Full)
    };
    claims.iter().zip(checks).map(verify).collect()
}

/// All the evidence that `claim`, to which the check gives `log_odds`, is in view. It waits for no download.
pub fn presence_support(
    claim: &str,
    log_odds: f32,
    resolution: Resolution,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Support> {
    let Some(category) = category_of(claim).filter(|_| evidence.has_detector()) else {
        return Ok(Support::Checked(log_odds));
    };
    Ok(match detected(&category, resolution, evidence, yield_now)?.as_deref() {
        Some([]) => Support::Detected(log_odds, None),
        // A person does not show that there is a woman.
        Some([best, ..]) if category.is_exact => {
            Support::Detected(log_odds, Some(best.probability))
        }
        _ => Support::Checked(log_odds),
    })
}

/// Only if the noun is all of the claim: the last word of "a car orange" or "a toilet seat" names something else.
fn category_of(claim: &str) -> Option<Category> {
    let mut words = text::words(claim);
    words.retain(|word| !["a", "an"].contains(&word.as_str()));
    let is_one_word = words.len() == 1;
    Category::of(&Subject(words)).filter(|category| category.is_exact || is_one_word)
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::ops::ControlFlow;
    use std::sync::Arc;

    use super::*;
    use crate::api::answer::{Detection, Side};
    use crate::api::config::Config;
    use crate::belief::{Detect, Still};
    use crate::engine::Piece;
    use crate::testing::view;

    /// It gives every claim these log-odds.
    struct Check(f32);

    impl Vlm for Check {
        fn log_odds(&self, subjects: &[String], _: Yield) -> Result<Vec<f32>> {
            Ok(vec![self.0; subjects.len()])
        }

        fn reply(
            &self,
            _: &str,
            _: usize,
            _: &mut dyn FnMut(Piece) -> ControlFlow<()>,
            _: Yield,
        ) -> Result<bool> {
            anyhow::bail!("it only checks")
        }
    }

    #[test]
    fn a_coarse_look_can_only_confirm_what_the_check_is_sure_of() -> Result<()> {
        use Resolution::{Coarse, Full};
        let verifier = &Verifier::load(&Config::load(None, &["vlm.model=500m".into()])?)?;
        for (log_odds, found_at, looks, verdict) in [
            (9.0, &[][..], &[][..], Verdict::Sure),
            (3.5, &[Coarse, Full], &[Coarse], Verdict::Sure),
            (3.5, &[Full], &[Coarse, Full], Verdict::Sure),
            (3.5, &[], &[Coarse, Full], Verdict::Likely),
            (1.0, &[Coarse], &[Full], Verdict::Unknown),
        ] {
            let looked = RefCell::new(Vec::new());
            let detect: Detect = &|_, resolution, _| {
                looked.borrow_mut().push(resolution);
                let bounds = [0.0, 0.0, 1.0, 1.0];
                let dog = Detection { name: "dog", side: Side::Ahead, bounds, probability: 0.97 };
                Ok(Some(Vec::from_iter(found_at.contains(&resolution).then_some(dog))))
            };
            let detector = Some((detect, Arc::new(view(1, 0))));
            let mut evidence = Still { verifier, scene: None, detector };
            let belief = presence("a dog", &Check(log_odds), &mut evidence, &mut || Ok(()))?;
            assert_eq!((&looked.take()[..], belief.verdict()), (looks, verdict), "{found_at:?}");
        }
        Ok(())
    }

    #[test]
    fn the_detector_judges_only_a_claim_that_is_one_of_its_kinds() {
        for (claim, kind) in [
            ("a hot dog", Some("hot dog")),
            ("a woman", Some("person")),
            ("a man wearing orange", None),
            ("a trash bag", None),
        ] {
            assert_eq!(category_of(claim).map(|found| found.names[0]), kind, "{claim}");
        }
    }
}
