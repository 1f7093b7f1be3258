//! What can be told of an utterance with no model: whether it can be read at all, and the fixed commands.

use serde::Serialize;

use crate::api::intent::{Intent, Prompt};
use crate::api::message::Message;
use crate::api::request::Command;
use crate::language::Pack;
use crate::language::english::phrase;
use crate::sys::text;

const MAX_WORDS: usize = 60;
const MAX_WORD_CHARS: usize = 40;

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    NothingAsked,
    ControlCharacter,
    OtherScript,
    TooManyWords { most: usize },
    WordTooLong { most: usize },
    PromptLength,
    WhichLevel,
}

impl Pack {
    /// What `command` means, or why it is refused. `None` if that takes the sentence model.
    pub fn understand_at_once(&self, command: &Command) -> Option<Result<Intent, Message>> {
        let typed = match command {
            Command::Intent(intent) => return Some(Ok(intent.clone())),
            Command::Unreadable(why) => return Some(Err(why.clone())),
            Command::Prompt(typed) => {
                let listed = || self.listed_prompt(&self.plain_words(typed)).map(Ok);
                return self.prompt(typed).err().map(Err).or_else(listed);
            }
            Command::Words(typed) => typed,
        };
        if let Err(why) = check(typed) {
            return Some(Err(why.into()));
        }
        if is_in_another_script(typed) {
            return Some(Ok(Intent { words: text::words(typed), ..Intent::named("language") }));
        }
        let words = self.plain_words(typed);
        if words.is_empty() {
            let is_thanks = self.words.thanks.are_in(&text::words(typed));
            return Some(
                is_thanks.then(|| Intent::named("thanks")).ok_or(Says::NothingAsked.into()),
            );
        }
        self.fixed_command(&words)
            .or_else(|| self.listed_prompt(&words))
            .map(Ok)
            .or_else(|| self.is_half_a_level(&words).then(|| Err(Says::WhichLevel.into())))
    }

    /// Reads a prompt as people say it: "dog" and "is there a dog?" are both "a dog".
    pub fn prompt(&self, typed: &str) -> Result<Prompt, Message> {
        check(typed)?;
        if is_in_another_script(typed) {
            return Err(Says::OtherScript.into());
        }
        self.prompt_in(&self.plain_words(typed)).ok_or(Says::PromptLength.into())
    }

    /// Whether `words` are a whole command that needs no model.
    pub fn is_command(&self, words: &[String]) -> bool {
        self.fixed_command(&self.plain_words(&words.join(" "))).is_some()
    }

    pub(super) fn prompt_in(&self, words: &[String]) -> Option<Prompt> {
        match self.asked_after(words).unwrap_or(words) {
            word @ [_] => Prompt::new(text::words(&phrase::with_article(word))),
            several => Prompt::new(several.to_vec()),
        }
    }

    /// "A dog" of "is there a dog in here". `None` for words that are no such question.
    pub(super) fn asked_after<'a>(&self, words: &'a [String]) -> Option<&'a [String]> {
        let is_some = |rest: &&[String]| !rest.is_empty();
        let rest = self.words.presence_questions.after(words).filter(is_some)?;
        let rest = self.words.any.after(rest).filter(is_some).unwrap_or(rest);
        Some(self.words.anywhere.before(rest).filter(is_some).unwrap_or(rest))
    }

    pub(super) fn fixed_command(&self, words: &[String]) -> Option<Intent> {
        let listed = self.commands.iter().find(|(_, phrases)| phrases.contains(words));
        let name = listed
            .map(|(name, _)| name.as_str())
            .or(self.is_stop(words).then_some("stop"))
            .or(self.names_a_part_of_a_text(words))?;
        Some(Intent { words: words.to_vec(), ..Intent::named(name) })
    }

    /// In lower case, and without punctuation or courtesies.
    pub fn plain_words(&self, typed: &str) -> Vec<String> {
        self.words.thanks.removed_from(&self.words.courtesies.removed_from(&text::words(typed)))
    }

    /// "Spell Baroody", whose word no model knows, and "find the date", which names nothing that can be seen.
    fn names_a_part_of_a_text(&self, words: &[String]) -> Option<&'static str> {
        let is_field = |rest: &[String]| {
            self.reading
                .fields
                .values()
                .any(|field| field.asked.contains(&self.words.definite.removed_from(rest)))
        };
        let spelt = self.reading.spell.after(words).filter(|rest| (1..=3).contains(&rest.len()));
        spelt.map(|_| "spell").or(self
            .reading
            .find
            .after(words)
            .filter(|rest| is_field(rest) && !self.names_a_thing(rest))
            .map(|_| "read"))
    }

    fn is_stop(&self, words: &[String]) -> bool {
        let rest = self.words.stops.removed_from(words);
        rest.len() < words.len() && self.words.around_a_stop.removed_from(&rest).is_empty()
    }

    /// "Detail", or "detail huge".
    fn is_half_a_level(&self, words: &[String]) -> bool {
        words.len() <= 2 && words[0] == self.words.detail
    }
}

/// Whether half of its words are, and it does not start in Latin letters. A name in a question may be in any script.
fn is_in_another_script(typed: &str) -> bool {
    let is_latin = |c: char| c < '\u{250}' || ('\u{1e00}'..='\u{1eff}').contains(&c);
    let words = text::words(typed);
    let latin = words.iter().take_while(|word| word.chars().all(is_latin)).count();
    let others = words.iter().filter(|word| !word.chars().all(is_latin)).count();
    latin < 2 && 2 * others >= words.len().max(1)
}

pub(super) fn check(typed: &str) -> Result<(), Says> {
    let words = text::words(typed);
    if typed.contains(|c: char| c.is_control() && !c.is_ascii_whitespace()) {
        Err(Says::ControlCharacter)
    } else if words.len() > MAX_WORDS {
        Err(Says::TooManyWords { most: MAX_WORDS })
    } else if words.iter().any(|word| word.chars().count() > MAX_WORD_CHARS) {
        Err(Says::WordTooLong { most: MAX_WORD_CHARS })
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const WORD: &str = "more|less|stop|detail|high|is there|any|a|the|dog|please|[a-zé0-9']{1,45}";

    /// The intent's name, the refusal, or nothing.
    fn at_once(typed: &str) -> String {
        match Pack::english().understand_at_once(&Command::Words(typed.into())) {
            Some(Ok(intent)) => intent.name,
            Some(Err(why)) => Pack::english().text(why),
            None => String::new(),
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2048))]

        #[test]
        fn any_prompt_is_a_few_plain_words(typed in "(?s).{0,60}") {
            if let Ok(prompt) = Pack::english().prompt(&typed) {
                prop_assert!(prompt.words().concat().chars().all(|c| c.is_alphanumeric() || c == '\''));
            }
        }

        #[test]
        fn case_marks_and_courtesy_change_nothing(words in prop::collection::vec(WORD, 1..6), mark in "[ ,.!?\\t-]{1,3}") {
            let fancy = format!("Please{mark}{}{mark}thanks a lot", words.join(&mark).to_uppercase());
            // Thanks alone are small talk.
            prop_assume!(!Pack::english().plain_words(&fancy).is_empty());
            prop_assert_eq!(at_once(&fancy), at_once(&words.join(" ")));
        }
    }

    #[test]
    fn commands_need_no_model_as_people_say_them() {
        for (typed, name) in [
            ("MORE!", "more"),
            ("more detail, please", "more"),
            ("Less. Thank you.", "less"),
            ("detail: High", "high"),
            ("low detail", "low"),
            ("What\u{2019}s this?", "describe"),
            ("please be quiet", "stop"),
            ("start\r", "start"),
            ("OK, that is enough for now", "stop"),
            ("could you stop reading", "stop"),
            ("stop for a second", "stop"),
            ("stop watching", "unwatch"),
            ("thank you very much", "thanks"),
            ("help", "help"),
            ("a dog", "prompt"),
            ("help me!", "distress"),
            ("где дверь", "language"),
        ] {
            assert_eq!(at_once(typed), name, "{typed}");
        }
        for typed in [
            "stop sign",
            "a stop",
            "don't stop",
            "is it quiet",
            "is the door shut",
            "a bus",
            "who is 北斎",
        ] {
            assert_eq!(at_once(typed), "", "{typed}");
        }
    }

    #[test]
    fn a_prompt_gets_its_article_and_loses_its_question() {
        for (typed, prompt) in [
            ("Is there a dog in the room?", "a dog"),
            ("do you see a small brown dog, please", "a small brown dog"),
            ("are there any cars", "cars"),
            ("ten people", "ten people"),
            ("stop", "a stop"),
            ("elephant", "an elephant"),
            ("uniform", "a uniform"),
            ("people", "people"),
        ] {
            assert_eq!(Pack::english().prompt(typed).unwrap().to_string(), prompt);
        }
    }

    #[test]
    fn bad_input_is_refused_with_its_cause() {
        for (typed, cause) in [
            ("", "Ask a question"),
            ("?!", "Ask a question"),
            ("detail", "low, medium"),
            ("detail huge", "low, medium"),
            (&"dog ".repeat(61), "60 words"),
            (&"x".repeat(41), "40 letters"),
            ("a\u{1b}[2J dog", "control character"),
        ] {
            assert!(at_once(typed).contains(cause), "{typed}");
        }
    }
}
