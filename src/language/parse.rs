//! What can be told of an utterance with no model: fixed commands, stops, refusals and plain prompts.

use anyhow::{Result, bail, ensure};

use super::{phrase, refusal};
use crate::api::command::{Command, MAX_WORD_CHARS, Prompt, Query, VoiceChange};
use crate::api::detail::DetailMode;
use crate::sys::text::{self, has_any};

const MAX_WORDS: usize = 25;
/// Courtesies and hesitations, which change no meaning.
const COURTESIES: &[&str] = &["please", "thank you", "thanks", "um", "uh", "er", "erm"];

/// Ways of asking after a thing, which are dropped from before it.
#[rustfmt::skip]
const QUESTIONS: &[&str] = &[
    "is there", "are there", "do you see", "can you see", "is that", "is this", "is it", "what about",
];
/// These add nothing to "is there a dog".
#[rustfmt::skip]
const PLACES: &[&str] = &[
    "in the room", "in this room", "in here", "around here", "near me", "in front of me", "in view", "in sight",
    "in the picture", "in this picture", "in the photo", "in this photo", "in the image", "in this image",
    "anywhere", "nearby", "around", "here",
];
#[rustfmt::skip]
const AUXILIARIES: &[&str] = &[
    "is", "are", "am", "was", "were", "do", "does", "did", "can", "could", "will", "would", "should", "has", "have",
];
#[rustfmt::skip]
const QUESTION_OPENINGS: &[&str] = &[
    "what", "what's", "where", "where's", "which", "how", "who", "who's", "whose", "why", "when",
    "tell", "read", "find", "count", "show", "describe",
];

/// An utterance is a stop if it has one of the first list, and otherwise only words of the second.
const STOPS: &[&str] = &[
    "stop", "quiet", "enough", "hush", "shush", "shh", "silence", "silent", "pause", "shut",
    "cancel", "mute",
];
#[rustfmt::skip]
const AROUND_A_STOP: &[&str] = &[
    "a", "all", "already", "alright", "be", "bit", "can", "could", "describing", "for", "heard", "hey", "i", "i've",
    "is", "it", "just", "keep", "minute", "moment", "narrating", "narration", "no", "now", "oh", "ok", "okay", "reading",
    "right", "sec", "second", "speaking", "stay", "talking", "that", "that's", "the", "there", "up", "while", "will",
    "would", "you", "yourself",
];

/// Whether `words` are a whole command that needs no interpreting, and no prompt.
pub fn is_command(words: &[String]) -> bool {
    fixed_command(&plain_words(&words.join(" "))).is_some()
}

/// Whether `words` start as a question or a request does.
pub fn is_question(words: &[String]) -> bool {
    asks_yes_or_no(words)
        || words.first().is_some_and(|first| QUESTION_OPENINGS.contains(&first.as_str()))
}

pub fn asks_yes_or_no(words: &[String]) -> bool {
    words.first().is_some_and(|first| AUXILIARIES.contains(&first.as_str()))
}

/// Words that only a model can interpret become a `Command::Utterance`.
pub fn parse_command(typed: &str) -> Result<Command> {
    check(typed)?;
    let words = plain_words(typed);
    if words.is_empty() {
        ensure!(typed.to_lowercase().contains("thank"), "Ask a question, or say help.");
        return Ok(Command::Chat("You're welcome."));
    }
    if let Some(command) = fixed_command(&words) {
        return Ok(command);
    }
    ensure!(words[0] != "detail" || words.len() > 2, "Say detail low, medium, high or auto.");
    if let Some(reason) = refusal::reason(&words) {
        return Ok(Command::Refuse(reason));
    }
    Ok(plain_prompt(&words).map_or(Command::Utterance(words), Command::Prompt))
}

fn check(typed: &str) -> Result<()> {
    let is_control = |c: char| c.is_control() && !c.is_ascii_whitespace();
    ensure!(!typed.contains(is_control), "That has a control character in it.");
    let is_latin = |c: char| c < '\u{250}' || ('\u{1e00}'..='\u{1eff}').contains(&c);
    ensure!(
        typed.chars().filter(|c| c.is_alphabetic()).all(is_latin),
        "I understand only English, in Latin letters."
    );
    let words = text::words(typed);
    ensure!(words.len() <= MAX_WORDS, "Say it in at most {MAX_WORDS} words.");
    if words.iter().any(|word| word.chars().count() > MAX_WORD_CHARS) {
        bail!("A word has at most {MAX_WORD_CHARS} letters.");
    }
    Ok(())
}

fn fixed_command(words: &[String]) -> Option<Command> {
    Some(match words.join(" ").as_str() {
        "more" | "more detail" | "more details" | "tell me more" | "say more" | "longer" => {
            Command::More
        }
        "less" | "less detail" | "less details" | "say less" | "shorter" => Command::Less,
        "describe" | "describe it" | "describe this" | "describe the scene" | "look"
        | "what is this" | "what's this" | "what is that" | "what's that" | "what do you see"
        | "what can you see" | "describe the room" => Command::Describe,
        "repeat" | "repeat that" | "again" | "say again" | "say that again" => Command::Repeat,
        "start" | "start talking" | "resume" | "continue" | "go on" => Command::Start,
        "help" | "commands" | "what can i say" => Command::Help,
        "listen" => Command::Listen,
        "read this" | "read it" | "read that" | "what does it say" => Command::Ask(Query::Read),
        "stop watching" => Command::Unwatch(None),
        "slower" | "slow down" => Command::Voice(VoiceChange::Slower),
        "faster" => Command::Voice(VoiceChange::Faster),
        "louder" | "speak up" => Command::Voice(VoiceChange::Louder),
        "quieter" => Command::Voice(VoiceChange::Quieter),
        _ if is_stop(words) => Command::Stop,
        _ => match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["detail", level] | [level, "detail"] | [level] => {
                Command::Detail(level.parse::<DetailMode>().ok()?)
            }
            _ => return None,
        },
    })
}

fn is_stop(words: &[String]) -> bool {
    let belongs =
        |word: &String| [STOPS, AROUND_A_STOP].iter().any(|list| list.contains(&word.as_str()));
    let names_a_thing =
        has_any(words, &["a stop", "the stop"]) || words.first().is_some_and(|first| first == "is");
    has_any(words, STOPS) && words.iter().all(belongs) && !names_a_thing
}

/// A noun phrase that can be nothing else: "a red car", or "is there a dog in the room".
fn plain_prompt(words: &[String]) -> Option<Prompt> {
    let prompt = parse_prompt(&words.join(" ")).ok()?;
    let asks_if_there = has_any(&words[..words.len().min(3)], &QUESTIONS[..4]);
    let opening = after_question(words).first()?.as_str();
    let is_opened = ["a", "an", "the"].contains(&opening)
        || phrase::is_number(opening)
        || opening.starts_with(char::is_numeric);
    let is_about_speech_or_text = [
        "a bit", "a little", "a lot", "a tad", "a touch", "volume", "voice", "version", "writing",
        "text", "words", "written", "anything",
    ];
    ((asks_if_there || is_opened) && !has_any(prompt.words(), &is_about_speech_or_text))
        .then_some(prompt)
}

/// Reads a prompt as people say it: "dog" and "is there a dog?" are both "a dog".
pub fn parse_prompt(typed: &str) -> Result<Prompt> {
    check(typed)?;
    let mut words = after_question(&plain_words(typed)).to_vec();
    if let [word] = &words[..]
        && let Some(article) = phrase::article(word)
    {
        words.insert(0, article.to_owned());
    }
    Prompt::exactly(words)
}

/// "A dog" of "is there a dog in here". Words that are no such question come back whole.
fn after_question(words: &[String]) -> &[String] {
    let is_some = |rest: &&[String]| !rest.is_empty();
    let Some(rest) = QUESTIONS
        .iter()
        .find_map(|question| words.strip_prefix(&text::words(question)[..]).filter(is_some))
    else {
        return words;
    };
    let rest = rest.strip_prefix(&["any".to_owned()]).filter(is_some).unwrap_or(rest);
    PLACES
        .iter()
        .find_map(|place| rest.strip_suffix(&text::words(place)[..]).filter(is_some))
        .unwrap_or(rest)
}

fn plain_words(typed: &str) -> Vec<String> {
    let mut words = text::words(typed);
    for courtesy in COURTESIES.iter().map(|courtesy| text::words(courtesy)) {
        while let Some(at) = words.windows(courtesy.len()).position(|run| run == courtesy) {
            words.drain(at..at + courtesy.len());
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const WORD: &str =
        "more|less|stop|detail|high|is there|any|a|the|dog|please|thank|you|[a-zé0-9']{1,45}";

    proptest! {
        #![proptest_config(crate::testing::seeded(2048))]

        #[test]
        fn any_text_is_a_command_or_a_refusal_and_a_prompt_is_a_few_plain_words(typed in "(?s).{0,60}") {
            if let Ok(Command::Prompt(prompt)) = parse_command(&typed) {
                prop_assert!((1..=Prompt::MAX_WORDS).contains(&prompt.words().len()));
                prop_assert!(prompt.words().concat().chars().all(|c| c.is_alphanumeric() || c == '\''));
            }
        }

        #[test]
        fn case_marks_and_courtesy_change_nothing(words in prop::collection::vec(WORD, 1..6), mark in "[ ,.!?\\t-]{1,3}") {
            let fancy = format!("Please{mark}{}{mark}thanks", words.join(&mark).to_uppercase());
            // Thanks alone are small talk.
            prop_assume!(!plain_words(&fancy).is_empty());
            prop_assert_eq!(parse_command(&fancy).ok(), parse_command(&words.join(" ")).ok());
        }
    }

    #[test]
    fn commands_are_understood_as_people_say_them() {
        for (typed, command) in [
            ("MORE!", Command::More),
            ("more detail, please", Command::More),
            ("Less. Thank you.", Command::Less),
            ("detail: High", Command::Detail(DetailMode::High)),
            ("low detail", Command::Detail(DetailMode::Low)),
            ("detail auto", Command::Detail(DetailMode::Auto)),
            ("What\u{2019}s this?", Command::Describe),
            ("again", Command::Repeat),
            ("please be quiet", Command::Stop),
            ("start\r", Command::Start),
            ("help", Command::Help),
            ("OK, that is enough for now", Command::Stop),
            ("could you stop reading", Command::Stop),
            ("stop watching", Command::Unwatch(None)),
            ("thank you", Command::Chat("You're welcome.")),
        ] {
            assert_eq!(parse_command(typed).unwrap(), command, "{typed}");
        }
    }

    #[test]
    fn a_plain_noun_phrase_is_a_prompt() {
        for (typed, prompt) in [
            ("Is there a dog in the room?", "a dog"),
            ("do you see a small brown dog, please", "a small brown dog"),
            ("are there any cars", "cars"),
            ("ten people", "ten people"),
            ("a stop", "a stop"),
            ("a safe", "a safe"),
            ("a danger sign", "a danger sign"),
        ] {
            let Command::Prompt(parsed) = parse_command(typed).unwrap() else { panic!("{typed}") };
            assert_eq!(parsed.to_string(), prompt);
        }
        for (typed, prompt) in [
            ("stop", "a stop"),
            ("elephant", "an elephant"),
            ("uniform", "a uniform"),
            ("bus", "a bus"),
            ("people", "people"),
        ] {
            assert_eq!(parse_prompt(typed).unwrap().to_string(), prompt);
        }
    }

    #[test]
    fn other_words_are_left_to_the_model() {
        for typed in [
            "stop sign",
            "a bit slower",
            "is there any writing",
            "is it raining",
            "is it quiet",
            "is the door shut",
            "no",
        ] {
            assert_eq!(parse_command(typed).unwrap(), Command::Utterance(text::words(typed)));
        }
    }

    #[test]
    fn bad_input_is_refused_with_its_cause() {
        for (typed, cause) in [
            ("", "Ask a question"),
            ("?!", "Ask a question"),
            ("detail", "low, medium"),
            ("detail huge", "low, medium"),
            (&"dog ".repeat(26), "25 words"),
            (&"x".repeat(41), "40 letters"),
            ("a\u{1b}[2J dog", "control character"),
            ("где дверь", "Latin letters"),
        ] {
            assert!(parse_command(typed).unwrap_err().to_string().contains(cause), "{typed}");
        }
    }
}
