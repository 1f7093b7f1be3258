//! The one table that says at what probability a claim is stated, hedged, left out or denied.

use crate::api::answer::Claim;

/// A denial needs as much evidence as a statement, so a claim is denied once its opposite has this probability.
const STATED_FROM: f32 = 0.88;
const HEDGED_FROM: f32 = 0.62;
/// People seldom ask about a thing that is not there, which adds this to its log-odds.
const TAKEN_FOR_GRANTED: f32 = 1.5;

/// How likely a claim is, as log-odds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Belief(f32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Denied,
    /// It is little better than a coin, so nothing is said either way.
    Unknown,
    /// It is said with a mark of doubt.
    Likely,
    Sure,
}

/// The log-odds of `probability`. They are finite even for 0 and 1.
pub(super) fn logit(probability: f32) -> f32 {
    let probability = probability.clamp(1e-3, 1.0 - 1e-3);
    (probability / (1.0 - probability)).ln()
}

impl Belief {
    pub fn from_log_odds(log_odds: f32) -> Self {
        Self(log_odds)
    }

    pub fn from_probability(probability: f32) -> Self {
        Self(logit(probability))
    }

    pub fn log_odds(self) -> f32 {
        self.0
    }

    /// `phrase` is such as "a dog".
    pub fn claim(self, phrase: &str) -> Claim {
        let name = phrase.strip_prefix("a ").or(phrase.strip_prefix("an ")).unwrap_or(phrase);
        Claim { name: name.into(), confidence: self.probability(), side: None }
    }

    pub fn of(claim: &Claim) -> Self {
        Self::from_probability(claim.confidence)
    }

    /// The same, but at most likely.
    pub fn hedged(self) -> Self {
        self.and(Self::from_probability((STATED_FROM + HEDGED_FROM) / 2.0))
    }

    /// The same, but neither sure nor denied.
    pub fn never_sure(self) -> Self {
        Self(-Self(-self.hedged().0).hedged().0)
    }

    /// Of a claim that needs both this and `other` to be true.
    pub fn and(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    /// Of a claim that follows from either.
    pub fn or(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    pub fn probability(self) -> f32 {
        1.0 / (1.0 + (-self.0).exp())
    }

    /// Of a thing that a question takes for granted, as "what colour is the dog" does a dog.
    pub fn presupposed(self) -> Self {
        Self(self.0 + TAKEN_FOR_GRANTED)
    }

    /// Of a thing that was looked for in `count` pictures, each of which was a chance to be wrong.
    pub fn among(self, count: usize) -> Self {
        Self(self.0 - (count as f32).ln())
    }

    /// Of a thing that was looked for in several pictures, with these results: the mean of their odds.
    pub fn in_any(looks: &[Self]) -> Self {
        Self(looks.iter().map(|look| look.0.exp()).sum::<f32>().ln()).among(looks.len())
    }

    pub fn verdict(self) -> Verdict {
        match self.probability() {
            STATED_FROM.. => Verdict::Sure,
            HEDGED_FROM.. => Verdict::Likely,
            probability if 1.0 - probability >= STATED_FROM => Verdict::Denied,
            _ => Verdict::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_needs_as_much_as_a_statement_and_no_question_makes_a_denied_thing_likely() {
        for log_odds in (-100..100).map(|tenths| tenths as f32 / 10.0) {
            let (belief, opposite) = (Belief(log_odds), Belief(-log_odds));
            let is_denied = belief.verdict() == Verdict::Denied;
            assert_eq!(is_denied, opposite.verdict() == Verdict::Sure, "{log_odds}");
            assert!(!is_denied || belief.presupposed().verdict() < Verdict::Likely, "{log_odds}");
        }
    }
}
