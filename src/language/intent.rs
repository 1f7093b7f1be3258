//! From an utterance to the command that it means.

use anyhow::Result;

use super::classifier::{Intent, IntentClassifier};
use super::{is_question, parse_prompt, subject};
use crate::api::answer::{Reason, Side};
use crate::api::command::{Command, Query, Subject, VoiceChange};
use crate::api::config::Config;
use crate::sys::text::{self, has_any};

/// An utterance that is this likely to be about safety is taken to be, whatever is likelier.
const SAFETY_FROM: f32 = 0.2;
/// A few words that could start a caption are a prompt, unless another intent is this likely.
const NOT_A_PROMPT_FROM: f32 = 0.6;
const NO_SUBJECT: &str = "Say what I should look for.";

pub struct Interpreter(IntentClassifier);

impl Interpreter {
    pub fn load(config: &Config) -> Result<Self> {
        IntentClassifier::load(config).map(Self)
    }

    /// `topic` is what "it" or "they" would mean.
    pub fn interpret(&self, words: &[String], topic: Option<&Subject>) -> Result<Command> {
        let ranked = self.0.classify(words)?;
        let (likeliest, probability) = ranked[0];
        let is_about_safety = ranked
            .iter()
            .any(|&(intent, chance)| intent == Intent::Safety && chance >= SAFETY_FROM);
        log::debug!("intents: {:.2?}", &ranked[..3]);
        let intent = match likeliest {
            _ if could_start_a_caption(words) && probability < NOT_A_PROMPT_FROM => Intent::Prompt,
            Intent::Prompt if could_start_a_caption(words) => Intent::Prompt,
            _ if is_about_safety => Intent::Safety,
            // The model knows too few nouns to be trusted over the form of the question.
            Intent::Open | Intent::NotVisual if asks_where_a_thing_is(words) => Intent::Where,
            _ => likeliest,
        };
        Ok(command(intent, words, topic))
    }
}

/// Whatever the model might take `words` for, with the sentence of an answer to them.
#[cfg(test)]
pub fn read_in_every_way(words: &[String]) {
    for &intent in <Intent as strum::VariantArray>::VARIANTS {
        command(intent, words, None);
        command(intent, words, Some(&Subject(vec!["dog".into()])));
    }
    without_model(words);
    subject::presupposed(words).iter().for_each(|subject| drop(subject::indefinite(subject)));
    ["yes", "red", "2"].iter().for_each(|short| drop(super::sentence::answer(words, short)));
}

/// Without the model, only a prompt can be told from the rest.
pub fn without_model(words: &[String]) -> Command {
    match could_start_a_caption(words) && words.iter().any(|word| super::phrase::is_content(word)) {
        true => command(Intent::Prompt, words, None),
        false => Command::Unavailable(
            "I can't understand questions, because my language model is missing. Say describe, or name a thing.",
        ),
    }
}

fn asks_where_a_thing_is(words: &[String]) -> bool {
    let openings = ["where is the", "where are the", "where is my", "where are my"];
    has_any(&words[..words.len().min(3)], &openings)
        && subject::find(words).is_some_and(|(_, is_qualified)| !is_qualified)
}

fn could_start_a_caption(words: &[String]) -> bool {
    const TALK: &[&str] = &[
        "i", "i'm", "me", "you", "you're", "your", "we", "it", "it's", "that's", "too", "not",
        "so", "bit", "speak", "talk", "say", "turn", "keep", "go",
    ];
    words.len() <= 4 && !is_question(words) && !has_any(words, TALK)
}

fn command(intent: Intent, words: &[String], topic: Option<&Subject>) -> Command {
    let named = subject::find(words);
    let is_subset = named.as_ref().is_some_and(|(_, is_qualified)| *is_qualified);
    let named = named.map(|(subject, _)| subject);
    let about = |make: &dyn Fn(Subject) -> Command| {
        named.clone().or(topic.cloned()).map_or(Command::Reject(NO_SUBJECT), make)
    };
    // A noun phrase that is too long for a prompt asks whether its thing is there.
    let opening = if has_any(&words[..1], &["a", "an"]) { "is there" } else { "" };
    let question = [text::words(opening), subject::resolve_pronouns(words, topic)].concat();
    let open = || Command::Ask(Query::Open(question.clone()));
    match intent {
        Intent::Prompt => {
            let whole = could_start_a_caption(words).then(|| words.join(" "));
            let phrase =
                whole.or(named.filter(|_| !is_subset).map(|subject| subject::indefinite(&subject)));
            phrase.and_then(|phrase| parse_prompt(&phrase).ok()).map_or_else(open, Command::Prompt)
        }
        Intent::Describe => {
            side(words).map_or(Command::Describe, |side| Command::Ask(Query::Side(side)))
        }
        Intent::More => Command::More,
        Intent::Less => Command::Less,
        Intent::Repeat => Command::Repeat,
        Intent::Stop => Command::Stop,
        Intent::Start => Command::Start,
        Intent::Help => Command::Help,
        Intent::Open => open(),
        Intent::Where if has_any(words, &["headed", "heading", "going", "from"]) => open(),
        Intent::Where => match side(words) {
            Some(side) if named.is_none() && !has_any(words, &["it", "they"]) => {
                Command::Ask(Query::Side(side))
            }
            _ if named.is_none()
                && has_any(words, &["am i", "are we", "i am", "we are", "is this"]) =>
            {
                open()
            }
            _ => about(&|subject| Command::Ask(Query::Where(subject))),
        },
        Intent::Count => about(&|subject| {
            Command::Ask(Query::Count { subject, subset: is_subset.then(|| words.to_vec()) })
        }),
        Intent::Read => Command::Ask(Query::Read),
        Intent::Safety => Command::Refuse(Reason::Safety),
        Intent::Identity => Command::Refuse(Reason::Identity),
        Intent::NotVisual => Command::Refuse(Reason::NotVisual),
        Intent::Watch => about(&Command::Watch),
        Intent::Unwatch => Command::Unwatch(named),
        Intent::Voice => voice_change(words)
            .map_or(Command::Reject("Say slower, faster, louder or quieter."), Command::Voice),
        Intent::Chat => Command::Chat(small_talk(words)),
    }
}

fn side(words: &[String]) -> Option<Side> {
    let has = |phrases| has_any(words, phrases);
    match (has(&["my left", "the left", "our left"]), has(&["my right", "the right", "our right"]))
    {
        (true, false) => Some(Side::Left),
        (false, true) => Some(Side::Right),
        _ => None,
    }
}

/// Opposites have almost the same embedding, so the words decide the direction.
fn voice_change(words: &[String]) -> Option<VoiceChange> {
    use VoiceChange::{Faster, Louder, Quieter, Slower};
    let has = |phrases: &[&str]| has_any(words, phrases);
    let asked = [
        (Slower, &["slower", "half"][..]),
        (Faster, &["faster", "quicker", "hurry"]),
        (Louder, &["louder", "hear"]),
        (Quieter, &["quieter", "softer", "whisper"]),
    ];
    // "Too fast" asks for the opposite of "fast".
    let described = [
        (Slower, Faster, &["slow", "slowly"][..]),
        (Faster, Slower, &["fast", "quick", "quickly", "rushing"]),
        (Louder, Quieter, &["loud", "loudly", "shouting", "shout", "yelling"]),
        (Quieter, Louder, &["quiet", "quietly", "soft", "softly", "faint"]),
    ];
    let is_complaint = has(&["too", "so", "less", "don't", "stop", "no need", "you're", "you are"])
        && !has(&["slow down"]);
    let (up, down) =
        if has(&["speed", "rate", "pace"]) { (Faster, Slower) } else { (Louder, Quieter) };
    let asked = asked.iter().find(|(_, words)| has(words)).map(|&(change, _)| change);
    asked
        .or(described
            .iter()
            .find(|(.., words)| has(words))
            .map(|&(same, opposite, _)| if is_complaint { opposite } else { same }))
        .or(has(&["down", "lower", "reduce", "decrease", "less"]).then_some(down))
        .or(has(&["up", "raise", "increase", "higher", "more", "boost"]).then_some(up))
}

fn small_talk(words: &[String]) -> &'static str {
    let replies = [
        (&["bye", "goodbye", "night", "later"][..], "Goodbye."),
        (&["hello", "hi", "hey", "morning", "afternoon", "evening", "meet"], "Hello."),
        (&["are you", "you there", "hear me"], "I'm here."),
    ];
    replies.iter().find(|(heard, _)| has_any(words, heard)).map_or("Okay.", |(_, reply)| reply)
}

#[cfg(test)]
mod tests;
