//! From an utterance in another language to the English request that means the same.
//!
//! A classifier gives its intent, and the lexicon its subject. Each answer names the thing that it is about, so a
//! word that is passed over cannot make one false.

use anyhow::Result;

use super::embedder::Embedder;
use super::model::Reading;
use super::{NOT_UNDERSTOOD, Says, fixed, gate, slots};
use crate::api::answer::Side;
use crate::api::intent::{Intent, Original, Prompt, Subject};
use crate::api::message::Message;
use crate::api::request::Command;
use crate::language::Pack;
use crate::language::classifier::Features;
use crate::language::english::inflection::plural;
use crate::language::english::phrase;
use crate::language::translation::{Mention, Translation, WordClasses};
use crate::sys::text;

/// A question that cannot be put to the models, and one about a thing that the lexicon lacks.
pub const UNTRANSLATABLE: &str = "untranslatable";
pub const UNKNOWN_THING: &str = "unknown_thing";
/// The intents that are about a thing, and that a follow-up can ask again of another.
const WITH_SUBJECTS: &[&str] =
    &["prompt", "presence", "find", "count", "watch", "unwatch", "recall", "colour", "safety"];
/// Those of them that only look, and so cost little if they are tried in vain.
const LOOKING: &[&str] = &["prompt", "presence", "find", "count", "recall", "colour"];
/// An adjective or two may stand between an article and its noun.
const NOUN_WITHIN: usize = 2;
/// A follow-up has at most this many words after its opening: "und die rote Tür".
const LONGEST_FOLLOW_UP: usize = 4;

impl Translation {
    /// As `Pack::understand_at_once`.
    pub(in crate::language) fn understand_at_once(
        &self,
        typed: &str,
    ) -> Option<Result<Intent, Message>> {
        if let Err(why) = fixed::check(typed) {
            return Some(Err(why.into()));
        }
        let words = self.plain_words(typed);
        if words.is_empty() {
            let is_thanks = self.words.thanks.are_in(&self.words(typed));
            return Some(
                is_thanks.then(|| Intent::named("thanks")).ok_or(Says::NothingAsked.into()),
            );
        }
        Some(Ok(self.request(self.fixed_command(typed)?, &words, None)))
    }

    pub(in crate::language) fn fixed_command(&self, typed: &str) -> Option<&str> {
        let (WordClasses { stops, around_a_stop, .. }, words) =
            (&self.words, self.plain_words(typed));
        let listed = self.commands.iter().find(|(_, phrases)| phrases.contains(&words));
        let rest = stops.removed_from(&words);
        let is_stop = rest.len() < words.len() && around_a_stop.removed_from(&rest).is_empty();
        listed.map(|(name, _)| name.as_str()).or(is_stop.then_some("stop"))
    }

    /// With no classifier, only a bare noun phrase can be told from the rest.
    pub(in crate::language) fn understand_without_model(&self, typed: &str) -> Option<Intent> {
        let words = self.plain_words(typed);
        let bare = self.words.articles.removed_from(&words);
        let is_whole =
            |noun: &Mention| noun.place.len() + self.lexicon.colours_in(&bare).len() >= bare.len();
        self.lexicon.nouns_in(&bare).first().filter(|noun| is_whole(noun))?;
        Some(gate::checked(Pack::english(), self.about_things("prompt", &words).pop()?, 0.0))
    }

    /// As `Understander::understand`. `embedder` is the multilingual one, which only its classifiers need.
    pub fn understand(
        &self,
        embedder: Option<&Embedder>,
        command: &Command,
        previous: Option<&Intent>,
    ) -> Result<Vec<Intent>> {
        let (Command::Words(typed) | Command::Prompt(typed)) = command else {
            return Ok(vec![Intent::named(NOT_UNDERSTOOD)]);
        };
        let words = self.plain_words(typed);
        if let (Some(name), Command::Words(_)) = (self.fixed_command(typed), command) {
            return Ok(vec![self.request(name, &words, None)]);
        }
        let Some((classifiers, embedder)) = self.classifiers.as_ref().zip(embedder) else {
            let intent = self.understand_without_model(typed);
            return Ok(vec![intent.unwrap_or_else(|| self.request(NOT_UNDERSTOOD, &words, None))]);
        };
        let features = Features::of_translated(&words, &embedder.embed(&words)?.sentence);
        let reading = Reading { intents: classifiers.intents.ranked(&features), subject: None };
        log::debug!("intents: {:.2?}", &reading.intents[..reading.intents.len().min(3)]);
        if let Some(alert) = gate::alert(&reading) {
            return Ok(vec![alert]);
        }
        let chance = reading.probability(&["safety"]);
        let leaned_on =
            previous.and_then(|previous| previous.original.as_ref()).filter(|original| {
                let rest = self
                    .words
                    .follow_ups
                    .after(&words)
                    .filter(|rest| rest.len() <= LONGEST_FOLLOW_UP);
                rest.is_some_and(|rest| {
                    self.words.openings.after(rest).is_none()
                        && !self.lexicon.nouns_in(rest).is_empty()
                }) && WITH_SUBJECTS.contains(&original.intent.as_str())
            });
        let (likeliest, probability) = reading.intents[0];
        // The venue is asked about a search too, so to take a question about a thing for one loses nothing.
        let nouns = self.lexicon.nouns_in(&words);
        let is_worth_trying = (slots::DISMISSING.contains(&likeliest)
            || (likeliest == "knowledge" && !nouns.is_empty()))
            && slots::DISMISSAL_COST * reading.probability(&[reading.likeliest_of(LOOKING)])
                >= probability;
        let likeliest = if is_worth_trying { reading.likeliest_of(LOOKING) } else { likeliest };
        let has_a_hazard =
            nouns.iter().any(|noun| Pack::english().names_a_hazard(&text::words(noun.english)));
        let name = match ((likeliest, probability), leaned_on) {
            (_, Some(original)) => &original.intent,
            _ if chance >= gate::SAFETY_FROM => "safety",
            _ if matches!(command, Command::Prompt(_)) => "prompt",
            ((name, probability), _) if slots::is_too_bold(name, probability) => NOT_UNDERSTOOD,
            (("nonsense" | "statement" | "distress" | "staff", _), _) => NOT_UNDERSTOOD,
            // It is refused either way, and this refusal says why.
            (("ask", _), _) if has_a_hazard && chance >= gate::DOUBT_FROM => "safety",
            (("ask", _), _) => UNTRANSLATABLE,
            ((name, _), _) => name,
        };
        let mut intents = match WITH_SUBJECTS.contains(&name) {
            true => self.about_things(name, &words),
            false => vec![self.request(name, &words, None)],
        };
        for intent in intents.iter_mut().filter(|intent| intent.is(UNTRANSLATABLE)) {
            intent.is_hazardous = has_a_hazard || chance >= gate::DOUBT_FROM;
        }
        Ok(intents
            .into_iter()
            .map(|intent| gate::checked(Pack::english(), intent, chance))
            .collect())
    }

    /// The request of this name, for each thing that `words` ask it of.
    fn about_things(&self, name: &str, all: &[String]) -> Vec<Intent> {
        let WordClasses { anywhere, left, right, articles, openings, conjunctions, .. } =
            &self.words;
        let words = [anywhere, left, right]
            .iter()
            .fold(all.to_vec(), |rest, list| list.removed_from(&rest));
        let (mut nouns, after_articles) =
            (self.lexicon.nouns_in(&words), articles.find_all(&words));
        let is_led = |article: &std::ops::Range<usize>, noun: &Mention| {
            (article.start..=article.end + NOUN_WITHIN).contains(&noun.place.start)
                && !after_articles
                    .iter()
                    .any(|other| (article.end..noun.place.start).contains(&other.start))
        };
        // A preamble names things too, so the request starts at the last opening that a noun follows. But a noun
        // straight after an opening, as in "how many pictures are on the wall", is what is asked about.
        let found = openings.find_all(&words);
        let adjoined =
            found.iter().find(|opening| nouns.iter().any(|noun| noun.place.start == opening.end));
        let followed =
            found.iter().rfind(|opening| nouns.iter().any(|noun| noun.place.start > opening.start));
        let start = adjoined.or(followed).map(|opening| opening.start);
        nouns.retain(|noun| noun.place.start >= start.unwrap_or_default());
        // Some nouns are also verbs or colours, and an article tells them apart.
        let is_plain =
            |noun: &Mention| after_articles.iter().any(|article| article.end == noun.place.start);
        let colours = self.lexicon.colours_in(&words);
        if nouns.len() > 1 {
            nouns.retain(|noun| {
                is_plain(noun) || !colours.iter().any(|colour| colour.place == noun.place)
            });
        }
        if name != "count" && nouns.iter().any(is_plain) {
            let is_listed =
                |noun: &Mention| conjunctions.before(&words[..noun.place.start]).is_some();
            nouns.retain(|noun| {
                is_listed(noun) || after_articles.iter().any(|article| is_led(article, noun))
            });
        }

        let first = nouns.first().map_or(words.len(), |noun| noun.place.start);
        let is_unknown = after_articles.iter().any(|article| {
            (start.unwrap_or_default()..first).contains(&article.end)
                && !self.knows(&words[article.end])
                && !nouns.iter().any(|noun| is_led(article, noun))
        });
        let needs_one =
            ["prompt", "presence"].contains(&name) || words.iter().any(|word| !self.knows(word));
        let are_joined =
            |pair: &[Mention]| conjunctions.are_in(&words[pair[0].place.end..pair[1].place.start]);
        let listed = nouns.windows(2).take_while(|pair| are_joined(pair)).count() + 1;
        match name {
            "safety" if nouns.len() != 1 => return vec![self.request(name, all, None)],
            "safety" => {}
            "unwatch" if nouns.is_empty() => return vec![self.request(name, all, None)],
            _ if is_unknown || (nouns.is_empty() && needs_one) => {
                return vec![self.request(UNKNOWN_THING, all, None)];
            }
            _ if nouns.is_empty() => return vec![self.request(name, all, None)],
            // To count them all would not answer "how many people wear hats".
            "count" if listed < nouns.len() => {
                return vec![self.request(UNTRANSLATABLE, all, None)];
            }
            _ => {}
        }
        let request = |noun: &Mention| {
            let is_beside = |colour: &&Mention| {
                colour.place.end == noun.place.start || colour.place.start == noun.place.end
            };
            let colour =
                colours.iter().find(is_beside).filter(|_| !["colour", "safety"].contains(&name));
            let english = if name == "count" { plural(noun.english) } else { noun.english.into() };
            let colour = colour.map(|colour| colour.english.to_owned());
            self.request(
                name,
                all,
                Some(Subject(colour.into_iter().chain(text::words(&english)).collect())),
            )
        };
        nouns[..listed].iter().map(request).collect()
    }

    /// The English intent for the one of this name.
    fn request(&self, name: &str, said: &[String], subject: Option<Subject>) -> Intent {
        let english = Pack::english();
        let side = match (self.words.left.are_in(said), self.words.right.are_in(said)) {
            (true, false) => Some(Side::Left),
            (false, true) => Some(Side::Right),
            _ => None,
        };
        let key = match name {
            "read" if self.words.whole.are_in(said) => "read_whole",
            // "Is there a door on the left" is best answered by where the door is.
            "presence" | "prompt" if side.is_some() => "find",
            name => name,
        };
        let (intent, words) = english.requests.get(key).map_or((key, String::new()), |request| {
            let about = request.about.as_ref().zip(subject.as_ref());
            let words =
                about.map(|(words, subject)| words.replace("{thing}", &subject.to_string()));
            (&request.intent, words.unwrap_or(request.alone.clone()))
        });
        let with_article =
            subject.as_ref().map(|subject| text::words(&phrase::with_article(&subject.0)));
        Intent {
            name: intent.into(),
            words: text::words(&words),
            side,
            prompt: with_article
                .filter(|_| ["prompt", "presence"].contains(&intent))
                .and_then(Prompt::new),
            refers_back: true,
            is_hazardous: subject
                .as_ref()
                .is_some_and(|subject| english.names_a_hazard(&subject.0)),
            subject,
            is_qualified: false,
            original: Some(Original {
                language: self.code.clone(),
                intent: name.into(),
                words: said.to_vec(),
            }),
        }
    }
}
