//! What a listener can ask for, in the same words on every input.

use std::fmt;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

use crate::detail::DetailMode;
use crate::event::Event;
use crate::{phrase, text};

const MAX_PROMPT_WORDS: usize = 4;
const MAX_WORD_CHARS: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    More,
    Less,
    Detail(DetailMode),
    Describe,
    Repeat,
    Stop,
    Start,
    Help,
    /// Push to talk.
    Listen,
    Prompt(Prompt),
}

/// A command, with what is needed to answer it.
#[derive(Clone, Debug)]
pub struct Request {
    /// Why it could not be understood, if it could not.
    pub command: Result<Command, String>,
    /// Echoed in the answer.
    pub id: Option<serde_json::Value>,
    /// When the listener began to ask, which settles the caption that they meant.
    pub began: Instant,
    /// For a sender who waits for the answer, which every listener gets too.
    pub answer_to: Option<Answers>,
}

pub type Answers = tokio::sync::mpsc::Sender<Event>;

/// The first one to four words of a refined caption.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt(Vec<String>);

const COURTESIES: &[&str] = &["please", "thank you", "thanks"];

/// Ways of asking after a thing, which are dropped from before it.
const QUESTIONS: &[&str] = &[
    "is there",
    "are there",
    "do you see",
    "can you see",
    "is that",
    "is this",
    "is it",
    "what about",
];

impl Request {
    pub fn new(command: Result<Command, String>, began: Instant) -> Self {
        Self { command, id: None, began, answer_to: None }
    }
}

impl Command {
    /// Whether `words` are a command other than a prompt.
    pub fn is_named_by(words: &[String]) -> bool {
        Self::parse(&words.join(" ")).is_ok_and(|command| !matches!(command, Self::Prompt(_)))
    }

    pub fn parse(typed: &str) -> Result<Self> {
        let words = plain_words(typed);
        let phrase = words.join(" ");
        Ok(match phrase.as_str() {
            "more" | "more detail" | "more details" | "tell me more" | "say more" | "longer" => {
                Self::More
            }
            "less" | "less detail" | "less details" | "say less" | "shorter" => Self::Less,
            "describe" | "describe it" | "describe this" | "describe the scene" | "look"
            | "what is this" | "what's this" | "what is that" | "what's that"
            | "what do you see" | "what can you see" => Self::Describe,
            "repeat" | "repeat that" | "again" | "say again" | "say that again" => Self::Repeat,
            "stop" | "stop it" | "stop talking" | "quiet" | "be quiet" | "silence" | "pause"
            | "shut up" => Self::Stop,
            "start" | "start talking" | "resume" | "continue" | "go on" => Self::Start,
            "help" | "commands" | "what can i say" => Self::Help,
            "listen" => Self::Listen,
            "" => bail!("Say a command or a prompt, or say help."),
            _ => match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                ["detail", level] | [level, "detail"] | [level]
                    if level.parse::<DetailMode>().is_ok() =>
                {
                    Self::Detail(level.parse().map_err(anyhow::Error::msg)?)
                }
                ["detail", ..] => bail!("Say detail low, medium, high or auto."),
                _ => Self::Prompt(Prompt::parse(typed)?),
            },
        })
    }
}

impl Prompt {
    /// Reads a prompt as people say it: "dog" and "is there a dog?" are both "a dog".
    pub fn parse(typed: &str) -> Result<Self> {
        let mut words = plain_words(typed);
        let question = QUESTIONS.iter().map(|question| text::words(question));
        if let Some(question) =
            question.into_iter().find(|q| words.len() > q.len() && words.starts_with(q))
        {
            words.drain(..question.len());
            if words.len() > 1 && words[0] == "any" {
                words.remove(0);
            }
        }
        if let [word] = &words[..]
            && let Some(article) = phrase::article(word)
        {
            words.insert(0, article.to_owned());
        }
        Self::exactly(words)
    }

    pub fn exactly(words: Vec<String>) -> Result<Self> {
        ensure!((1..=MAX_PROMPT_WORDS).contains(&words.len()), "A prompt is one to four words.");
        ensure!(
            words.iter().all(|word| word.chars().count() <= MAX_WORD_CHARS),
            "A word of a prompt has at most {MAX_WORD_CHARS} letters."
        );
        Ok(Self(words))
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }
}

impl fmt::Display for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.join(" "))
    }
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
            if let Ok(Command::Prompt(prompt)) = Command::parse(&typed) {
                prop_assert!((1..=MAX_PROMPT_WORDS).contains(&prompt.words().len()));
                prop_assert!(prompt.words().concat().chars().all(|c| c.is_alphanumeric() || c == '\''));
            }
        }

        #[test]
        fn case_marks_and_courtesy_change_nothing(words in prop::collection::vec(WORD, 0..6), mark in "[ ,.!?\\t-]{1,3}") {
            let fancy = format!("Please{mark}{}{mark}thanks", words.join(&mark).to_uppercase());
            prop_assert_eq!(Command::parse(&fancy).ok(), Command::parse(&words.join(" ")).ok());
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
        ] {
            assert_eq!(Command::parse(typed).unwrap(), command, "{typed}");
        }
    }

    #[test]
    fn anything_else_is_a_prompt() {
        for (typed, prompt) in [
            ("dog", "a dog"),
            ("Is there a dog?", "a dog"),
            ("do you see a small brown dog, please", "a small brown dog"),
            ("are there any cars", "cars"),
            ("elephant", "an elephant"),
            ("uniform", "a uniform"),
            ("bus", "a bus"),
            ("people", "people"),
            ("there is", "there is"),
            ("stop sign", "stop sign"),
        ] {
            let Command::Prompt(parsed) = Command::parse(typed).unwrap() else { panic!("{typed}") };
            assert_eq!(parsed.to_string(), prompt);
        }
        assert_eq!(Prompt::parse("stop").unwrap().to_string(), "a stop");
    }

    #[test]
    fn the_rest_is_refused() {
        for typed in [
            "",
            "?!",
            "thank you",
            "detail",
            "detail huge",
            "one two three four five",
            &"x".repeat(41),
        ] {
            assert!(Command::parse(typed).is_err(), "{typed}");
        }
    }
}
