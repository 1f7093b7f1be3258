//! What is believed of the places and landmarks lately passed, and which of them the listener has been told.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use super::survey::{MOST_TOLD, VITAL};
use super::{Belief, Verdict};
use crate::api::answer::Claim;
use crate::language::{Concept, ConceptKind};
use crate::sys::text;

/// A thing is not told again for this long after it was last seen.
const KNOWN_FOR: Duration = Duration::from_secs(60);
/// After this long out of sight, stairs, a person or a door is another one, and a place is entered again.
const GONE_AFTER: Duration = Duration::from_secs(10);
/// The share of an earlier look's log-odds that adds to the next one's. It is not all, since a model tends to make
/// the same mistake from another viewpoint.
const CARRIED_OVER: f32 = 0.5;
const ADDS_UP_WITHIN: Duration = Duration::from_secs(5);
/// A walk looks for a thing in about this many views before it has passed, and each is a chance to be wrong.
/// Stairs, people and doors cost more to miss, and are told as readily as a question about them is answered.
const CHANCES: usize = 3;

/// Past this many signs, the oldest is forgotten.
const MOST_SIGNS: usize = 256;

#[derive(Default)]
pub struct Beliefs {
    /// By the names of concepts, so it is bounded by their number.
    known: HashMap<&'static str, Sighted>,
    /// The last place that the listener was told.
    place: Option<&'static str>,
    /// What each sign says and when it was read, the newest first.
    signs: VecDeque<(String, Instant)>,
}

struct Sighted {
    /// Of the last look alone.
    belief: Belief,
    at: Instant,
    is_told: bool,
    surely_at: Option<(Instant, Belief)>,
}

impl Beliefs {
    /// Adds the claims of a look from a new viewpoint, and returns those that are now sure and have not been told.
    pub fn add(&mut self, claims: &[Claim], now: Instant) -> Vec<Claim> {
        let mut news = Vec::new();
        for claim in claims {
            let Some(Concept { name, .. }) = Concept::named(&claim.name) else { continue };
            let belief = Belief::of(claim).among(if VITAL.contains(name) { 1 } else { CHANCES });
            let is_told = self.is_told(name, now);
            let before = self.known.remove(name);
            let recent = before.as_ref().filter(|before| now < before.at + ADDS_UP_WITHIN);
            let sum = Belief::from_log_odds(
                belief.log_odds()
                    + recent.map_or(0.0, |before| CARRIED_OVER * before.belief.log_odds()),
            );
            let is_sure = sum.verdict() == Verdict::Sure;
            let surely_at =
                is_sure.then_some((now, sum)).or(before.and_then(|before| before.surely_at));
            self.known.insert(name, Sighted { belief, at: now, is_told, surely_at });
            news.extend(
                (is_sure && !is_told)
                    .then(|| Claim { confidence: sum.probability(), ..claim.clone() }),
            );
        }
        news.truncate(MOST_TOLD);
        news
    }

    /// Takes note of what the listener has been told. "A red sofa" counts as a sofa, and "a woman" as a person.
    pub fn tell(&mut self, claims: &[Claim], now: Instant) {
        for claim in claims {
            let (own, belief) = (Concept::ending(&text::words(&claim.name)), Belief::of(claim));
            for Concept { name, .. } in
                std::iter::successors(own, |one| one.parent().filter(|_| one.is_a("person")))
            {
                let surely_at = (belief.verdict() == Verdict::Sure).then_some((now, belief));
                self.known.insert(name, Sighted { belief, at: now, is_told: true, surely_at });
            }
            self.place =
                own.filter(|one| one.kind == ConceptKind::Place).map(|one| one.name).or(self.place);
        }
    }

    /// The names of all that is no news.
    pub fn told(&self, now: Instant) -> Vec<String> {
        let mut told: Vec<String> = self
            .known
            .keys()
            .filter(|name| self.is_told(name, now))
            .map(|&name| name.into())
            .collect();
        told.sort();
        told
    }

    /// Takes note that the camera is surely in `place`. `None` unless that is news, and otherwise whether the
    /// listener has lately been there before.
    pub fn enter(&mut self, place: &Claim, now: Instant) -> Option<bool> {
        let name = Concept::named(&place.name)?.name;
        let Some(before) = self.known.get_mut(name) else {
            return (self.place != Some(name)).then_some(false);
        };
        // Where two places meet, the glance wavers between them.
        if self.place == Some(name) || now < before.at + GONE_AFTER {
            before.at = now;
            return None;
        }
        Some(now < before.at + KNOWN_FOR)
    }

    /// When the concept with this name, or a kind of it, was last surely seen.
    pub fn last_sure_of(&self, name: &str) -> Option<(Instant, Belief)> {
        let is_meant = |own: &str| Concept::named(own).is_some_and(|own| own.is_a(name));
        self.known
            .iter()
            .filter(|(own, _)| is_meant(own))
            .filter_map(|(_, sighted)| sighted.surely_at)
            .max_by_key(|&(at, _)| at)
    }

    pub fn read(&mut self, sign: &str, now: Instant) {
        self.signs.truncate(MOST_SIGNS - 1);
        self.signs.push_front((sign.into(), now));
    }

    pub fn has_read(&self, sign: &str, now: Instant) -> bool {
        self.signs
            .iter()
            .any(|(known, at)| text::words(known) == text::words(sign) && now < *at + KNOWN_FOR)
    }

    /// The last sign that has all of `words`, with when it was read.
    pub fn last_sign_with(&self, words: &[String]) -> Option<&(String, Instant)> {
        self.signs
            .iter()
            .find(|(sign, _)| words.iter().all(|word| text::words(sign).contains(word)))
    }

    /// Forgets the signs that are older than the memory may be.
    pub fn forget_signs_older_than(&mut self, span: Duration, now: Instant) {
        self.signs.retain(|(_, at)| now < *at + span.max(KNOWN_FOR));
    }

    fn is_told(&self, name: &str, now: Instant) -> bool {
        let lasts = if VITAL.contains(&name) { GONE_AFTER } else { KNOWN_FOR };
        self.known.get(name).is_some_and(|sighted| sighted.is_told && now < sighted.at + lasts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claim(name: &str, confidence: f32) -> Claim {
        Claim { name: name.into(), confidence, side: None }
    }

    #[test]
    fn a_thing_is_news_once_it_is_sure_and_again_only_after_it_has_gone() {
        let (mut beliefs, start) = (Beliefs::default(), Instant::now());
        for (second, name, confidence, is_news) in [
            (0, "sofa", 0.94, false),
            (0, "door", 0.94, true),
            (9, "sofa", 0.94, false),
            (11, "sofa", 0.94, true),
            (40, "sofa", 0.99, false),
            (110, "sofa", 0.99, true),
            (110, "stairs", 0.99, true),
            (118, "stairs", 0.7, false),
            (126, "stairs", 0.99, false),
            (140, "stairs", 0.99, true),
        ] {
            let now = start + Duration::from_secs(second);
            let news = beliefs.add(&[claim(name, confidence)], now);
            assert_eq!(!news.is_empty(), is_news, "{name} at {second}");
            beliefs.tell(&news, now);
        }
    }

    #[test]
    fn a_place_is_news_when_it_is_entered_but_not_while_the_glance_wavers() {
        let (mut beliefs, start) = (Beliefs::default(), Instant::now());
        for (second, name, news) in [
            (0, "kitchen", Some(false)),
            (2, "corridor", Some(false)),
            (4, "kitchen", None),
            (90, "corridor", None),
            (91, "kitchen", Some(false)),
            (120, "corridor", Some(true)),
        ] {
            let (place, now) = (claim(name, 0.99), start + Duration::from_secs(second));
            assert_eq!(beliefs.enter(&place, now), news, "{name} at {second}");
            news.into_iter().for_each(|_| beliefs.tell(std::slice::from_ref(&place), now));
        }
    }
}
