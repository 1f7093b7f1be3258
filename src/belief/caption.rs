//! Writing a caption, and leaving in it only what the verifier is sure of.

use anyhow::Result;

use super::claims::{self, Part, Written};
use super::{Belief, Evidence, Origin, Verdict, presences};
use crate::api::answer::Description;
use crate::api::config::Config;
use crate::api::detail::Detail;
use crate::engine::{CaptionRequest, Scene, SharedScene, Vlm};
use crate::language::english::phrase;
use crate::language::wording::Wording;
use crate::language::{Concept, Pack};
use crate::nn::Yield;
use crate::sys::text;

/// How often a caption is written again without the claims that have failed.
const REWRITES: usize = 2;

/// The listener wants the scene, not talk about the picture of it.
#[rustfmt::skip]
const ABOUT_THE_PICTURE: &[&str] = &[
    "the image", "this image", "the video", "this video", "this picture", "this photo",
    "picture shows", "photo shows", "image shows", "video shows", "depicts",
    "view from", "view through", "camera looking",
];
/// What comes after these is lettering.
#[rustfmt::skip]
const QUOTING: &[&str] = &[
    "says", "saying", "that reads", "which reads", "sign reads", "sign reading", "text reads",
    "text reading", "labeled", "labelled", "titled", "named", "the word", "the letter", "the name",
    "the text", "the number", "the title", "the caption", "the phrase",
];

/// The words that the settings keep out of every caption.
pub struct CaptionRules {
    /// The user's own, which hold for answers too.
    pub wording: Wording,
    pub(super) quoting: Wording,
    all: Wording,
}

impl CaptionRules {
    pub fn new(config: &Config) -> Self {
        let (wording, mut quoting) = (Wording::new(&config.wording), Wording::default());
        let mut all = wording.clone();
        all.ban(ABOUT_THE_PICTURE);
        if !config.vlm.lettering {
            all.ban(QUOTING);
            quoting.ban(QUOTING);
        }
        Self { wording, quoting, all }
    }

    /// The first attempt at a caption, which is not verified.
    pub fn draft(
        &self,
        scene: &dyn Scene,
        request: CaptionRequest,
        yield_now: Yield,
    ) -> Result<String> {
        scene.writer(request, yield_now)?(&self.all, yield_now)
    }

    /// The caption that `request` asks for. `None` if not even its subject is likely. That of an engine with no
    /// `Vlm` is not verified, and has no claims.
    pub fn write(
        &self,
        scene: &dyn Scene,
        request: CaptionRequest,
        evidence: &mut dyn Evidence,
        yield_now: Yield,
    ) -> Result<Option<Description>> {
        let (mut writer, mut wording, given) =
            (scene.writer(request, yield_now)?, self.all.clone(), request.opening.len());
        for attempt in 0..=REWRITES {
            let text = Pack::english().without_comfort(&writer(&wording, yield_now)?);
            log::debug!("wrote: {text}");
            if text::words(&text).is_empty() {
                return Ok(None);
            }
            let Some(model) = scene.vlm() else {
                return Ok(Some(Description { text, ..Description::default() }));
            };
            let mut editor = Editor { given, wording: &self.all, model, evidence, yield_now };
            let (address, rest) =
                text.split_at(if given == 0 { Pack::english().address_length(&text) } else { 0 });
            let (text, claims) = editor.made_vaguer(rest.into())?;
            let failed: Vec<_> = claims
                .iter()
                .filter(|(claim, belief)| {
                    // To cut straight after a prompt would leave only the listener's own words.
                    let least = if given > 0 && claim.kept == given {
                        Verdict::Sure
                    } else {
                        Verdict::Likely
                    };
                    belief.verdict() < least && !guesses_the_contents(claim, &text)
                })
                .collect();
            if failed.is_empty() || attempt == REWRITES {
                return Ok(cut_at_the_first_doubt(text, claims).map(|rest| after(address, rest)));
            }
            for (Written { part, word, .. }, _) in failed {
                // Or the next attempt would only have another word for the same person.
                if matches!(part, Part::Noun(thing) if phrase::is_person(thing.head())) {
                    wording.ban(&phrase::words_for_people());
                }
                wording.ban(&[word]);
            }
        }
        Ok(None)
    }
}

/// The plain caption of `scene`, which is written only once for each level.
pub fn caption(
    scene: &SharedScene,
    detail: Detail,
    rules: &CaptionRules,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Option<Description>> {
    scene.memoised(detail, || {
        rules.write(&**scene, CaptionRequest::plain(detail), evidence, yield_now)
    })
}

fn after(address: &str, mut rest: Description) -> Description {
    if let Some(initial) = rest.text.get_mut(..1).filter(|_| !address.is_empty()) {
        initial.make_ascii_lowercase();
    }
    Description { text: format!("{address}{}", rest.text), ..rest }
}

type Verified = Vec<(Written, Belief)>;

/// Mends the claims of a caption that can be made vaguer where they stand.
struct Editor<'a, 'b> {
    /// How many of the caption's words are the listener's own.
    given: usize,
    wording: &'a Wording,
    model: &'a dyn Vlm,
    evidence: &'a mut dyn Evidence,
    yield_now: &'a mut (dyn FnMut() -> candle_core::Result<()> + 'b),
}

impl Editor<'_, '_> {
    fn verify(&mut self, phrases: impl Iterator<Item = String>) -> Result<Vec<Belief>> {
        let claims: Vec<_> = phrases.map(|phrase| (phrase, Origin::Caption)).collect();
        presences(&claims, self.model, self.evidence, self.yield_now)
    }

    /// `text` with no doubtful adjective, number or verb, and with a broader noun for each doubtful one that has a sure
    /// one. Its claims come with it.
    fn made_vaguer(&mut self, mut text: String) -> Result<(String, Verified)> {
        'edit: loop {
            let claims = claims::of_caption(&phrase::words(&text), self.given);
            let beliefs = self.verify(claims.iter().map(|claim| claim.phrase.clone()))?;
            let mut verified: Verified = claims.into_iter().zip(beliefs).collect();
            verified
                .iter_mut()
                .filter(|(claim, _)| {
                    describes_the_ground(claim, &text) || guesses_the_contents(claim, &text)
                })
                .for_each(|(_, belief)| *belief = Belief::from_probability(0.5));
            for (claim, _) in verified.iter().filter(|(_, belief)| belief.verdict() < Verdict::Sure)
            {
                if let Some(vaguer) = self.without(claim, &text)?.filter(|vaguer| *vaguer != text) {
                    text = vaguer;
                    continue 'edit;
                }
            }
            return Ok((text, verified));
        }
    }

    /// `text` with no word that makes `claim`, if the sentence allows that.
    fn without(&mut self, claim: &Written, text: &str) -> Result<Option<String>> {
        let Part::Noun(thing) = &claim.part else {
            let mut parts = text
                .split(' ')
                .enumerate()
                .skip(claim.kept.saturating_sub(text.matches([',', '-']).count()).max(self.given));
            let at = parts
                .find(|(_, part)| text::words(part) == [claim.word.as_str()])
                .map(|(at, _)| at);
            return Ok(at.and_then(|at| match claim.part {
                Part::Action => phrase::without_verb(text, at),
                _ => Some(phrase::without_adjective(text, at)),
            }));
        };
        if guesses_the_contents(claim, text) && thing.nouns() != thing.head() {
            return Ok(Some(phrase::replaced(text, &thing.nouns(), thing.head())));
        }
        // A depicted thing's phrase names the picture too, and is not made vaguer.
        for noun in claims::broader(thing).into_iter().filter(|_| claim.phrase == thing.to_string())
        {
            let words = text::words(&noun);
            if self.wording.allows_all(&words)
                && self.verify([phrase::with_article(&words)].into_iter())?[0].verdict()
                    == Verdict::Sure
            {
                return Ok(Some(phrase::replaced(text, &thing.nouns(), &noun)));
            }
        }
        Ok(None)
    }
}

/// Stairs that are seen from above look like a patterned floor, so nothing that is said of a floor is believed.
/// Something may still lie on it.
fn describes_the_ground(claim: &Written, text: &str) -> bool {
    let Part::Noun(thing) = &claim.part else { return false };
    let words = phrase::words(text);
    Pack::english().is_a_ground(thing.head())
        && !words[claim.kept.min(words.len())..]
            .iter()
            .take_while(|word| **word != claim.word)
            .any(|word| word == "on")
}

/// Only its label tells what is in a package, so neither "a carton of milk" nor "a milk carton" is believed.
fn guesses_the_contents(claim: &Written, text: &str) -> bool {
    let (Part::Noun(thing), words) = (&claim.part, phrase::words(text)) else { return false };
    let is_a_package = |noun: &str| Concept::named(noun).is_some_and(|one| one.is_a("package"));
    let follows_one = matches!(words.get(claim.kept.saturating_sub(1)..), Some([before, of, ..]) if of == "of" && is_a_package(before));
    follows_one || (is_a_package(thing.head()) && Concept::named(&thing.nouns()).is_none())
}

/// A doubtful subject is hedged, since nothing would be left without it.
fn cut_at_the_first_doubt(text: String, mut claims: Verified) -> Option<Description> {
    let doubtful = || claims.iter().filter(|(_, belief)| belief.verdict() < Verdict::Sure);
    let of_subject =
        doubtful().filter(|(claim, _)| claim.kept == 0).map(|(_, belief)| belief.verdict()).min();
    let cut = doubtful().map(|(claim, _)| claim.kept).filter(|&kept| kept > 0).min();
    claims.retain(|(claim, _)| cut.is_none_or(|cut| claim.kept < cut));
    of_subject.is_none_or(|verdict| verdict == Verdict::Likely).then(|| Description {
        text: cut.map_or(text.clone(), |cut| phrase::cut_after(&text, cut)),
        claims: claims.iter().map(|(claim, belief)| belief.claim(&claim.phrase)).collect(),
        unsure: of_subject.is_some(),
    })
}
