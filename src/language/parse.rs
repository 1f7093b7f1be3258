//! The fixed words for commands, and prompts as people say them.

use anyhow::{Result, bail};

use super::phrase;
use crate::api::command::{Command, Prompt};
use crate::api::detail::DetailMode;
use crate::sys::text;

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

/// Whether `words` are a command other than a prompt.
pub fn is_command(words: &[String]) -> bool {
    parse_command(&words.join(" ")).is_ok_and(|command| !matches!(command, Command::Prompt(_)))
}

pub fn parse_command(typed: &str) -> Result<Command> {
    let words = plain_words(typed);
    let phrase = words.join(" ");
    Ok(match phrase.as_str() {
        "more" | "more detail" | "more details" | "tell me more" | "say more" | "longer" => {
            Command::More
        }
        "less" | "less detail" | "less details" | "say less" | "shorter" => Command::Less,
        "describe" | "describe it" | "describe this" | "describe the scene" | "look"
        | "what is this" | "what's this" | "what is that" | "what's that" | "what do you see"
        | "what can you see" => Command::Describe,
        "repeat" | "repeat that" | "again" | "say again" | "say that again" => Command::Repeat,
        "stop" | "stop it" | "stop talking" | "quiet" | "be quiet" | "silence" | "pause"
        | "shut up" => Command::Stop,
        "start" | "start talking" | "resume" | "continue" | "go on" => Command::Start,
        "help" | "commands" | "what can i say" => Command::Help,
        "listen" => Command::Listen,
        "" => bail!("Say a command or a prompt, or say help."),
        _ => match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["detail", level] | [level, "detail"] | [level]
                if level.parse::<DetailMode>().is_ok() =>
            {
                Command::Detail(level.parse().map_err(anyhow::Error::msg)?)
            }
            ["detail", ..] => bail!("Say detail low, medium, high or auto."),
            _ => Command::Prompt(parse_prompt(typed)?),
        },
    })
}

/// Reads a prompt as people say it: "dog" and "is there a dog?" are both "a dog".
pub fn parse_prompt(typed: &str) -> Result<Prompt> {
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
    Prompt::exactly(words)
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
        fn case_marks_and_courtesy_change_nothing(words in prop::collection::vec(WORD, 0..6), mark in "[ ,.!?\\t-]{1,3}") {
            let fancy = format!("Please{mark}{}{mark}thanks", words.join(&mark).to_uppercase());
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
        ] {
            assert_eq!(parse_command(typed).unwrap(), command, "{typed}");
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
            let Command::Prompt(parsed) = parse_command(typed).unwrap() else { panic!("{typed}") };
            assert_eq!(parsed.to_string(), prompt);
        }
        assert_eq!(parse_prompt("stop").unwrap().to_string(), "a stop");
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
            assert!(parse_command(typed).is_err(), "{typed}");
        }
    }
}
