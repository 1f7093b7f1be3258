//! What a visitor's question asks for, as far as its words alone tell.

use super::topics::{self, Topic};
use crate::api::answer::Reason;
use crate::api::command::{Command, Query};
use crate::language::{asks_yes_or_no, is_command, is_question, parse_command};
use crate::sys::text::{self, has_any};

/// An utterance of this many words may be a question about an exhibit, whatever it is taken for.
const LONG_FROM: usize = 4;

pub struct Question {
    words: Vec<String>,
    /// An answer speaks of them all.
    topics: Vec<&'static Topic>,
}

/// Whether `question`, which anywhere else would mean `command`, is looked up in a venue's facts.
pub fn may_want_a_fact(question: &str, command: &Command) -> bool {
    let question = Question::new(question);
    if question.words.is_empty() || is_command(&question.words) || question.is_visible() {
        return false;
    }
    match command {
        Command::Refuse(Reason::Safety) => question.only_sounds_unsafe(),
        Command::Ask(Query::Side(_)) => false,
        Command::Ask(Query::Read) => !has_any(&question.words, &["read"]),
        Command::Ask(_) | Command::Refuse(_) | Command::Reject(_) => true,
        Command::Watch(_) | Command::Unwatch(_) => false,
        Command::Stop | Command::Voice(_) | Command::Less => question.wants_knowledge(),
        _ => {
            question.has_a_topic()
                || question.is_a_guess()
                || question.has("knowledge")
                || question.words.len() >= LONG_FROM
        }
    }
}

impl Question {
    pub fn new(question: &str) -> Self {
        let words = text::words(question);
        let topics = Topic::all().filter(|topic| !topic.asked_in(&words).is_empty()).collect();
        let mut question = Self { words, topics };
        if question.asks("age of a person") && question.has("exhibit") {
            question.topics.retain(|topic| topic.name != "date");
        }
        let is_of_origin = question.asks("date") || question.asks("maker");
        if is_of_origin
            && !question.topics.iter().any(|topic| topic.is_event() || topic.is_service())
        {
            question.topics.extend(Topic::named("making"));
        } else if question.asks("material") && !is_of_origin {
            question.topics.retain(|topic| topic.name != "making");
        }
        question
    }

    /// As the cross-encoder was trained on them.
    pub fn text(&self) -> String {
        self.words.join(" ") + "?"
    }

    pub fn has_a_topic(&self) -> bool {
        !self.topics.is_empty()
    }

    pub fn asks_for_the_title(&self) -> bool {
        self.has("title") && !self.has_a_topic()
    }

    pub fn could_be_answered_by(&self, fact: &str) -> bool {
        let terms = topics::terms(fact);
        self.topics.iter().all(|topic| topic.is_stated_in(&terms))
    }

    /// "How old is it" is never answered by a fact about the building.
    pub fn is_only_about_an_exhibit(&self) -> bool {
        self.has("exhibit") && !self.has("place") && !self.asks_for_a_service()
    }

    /// Whether `fact` is about a service that was not named.
    pub fn is_beside(&self, fact: &str) -> bool {
        let terms = topics::terms(fact);
        !self.asks_for_a_service()
            && Topic::all().any(|topic| topic.is_service() && topic.is_stated_in(&terms))
    }

    /// Whether the listener, or the place, is a part of it.
    pub fn is_about_the_visit(&self) -> bool {
        self.has("place")
    }

    /// Whether few facts speak of its topics by chance.
    pub fn has_a_narrow_topic(&self) -> bool {
        !self.is_exact() && self.topics.iter().any(|topic| topic.name != "making")
    }

    /// Whether a fact on its topics may still lack the name, place, number or reason that it wants.
    pub fn is_exact(&self) -> bool {
        let wants_a_place_or_reason =
            has_any(&self.words, &["where", "where's", "why"]) && self.has_a_topic();
        !self.asks_for_a_service()
            && ((self.has("exact") && !self.asks("maker")) || wants_a_place_or_reason)
    }

    /// Whether its topics are all that it asks, as in "how big is it".
    pub fn is_plain(&self) -> bool {
        let lists = Topic::all().chain(Topic::named("filler"));
        let covered: Vec<_> = lists.flat_map(|topic| topic.asked_in(&self.words)).collect();
        self.has_a_narrow_topic()
            && (0..self.words.len()).all(|at| covered.iter().any(|place| place.contains(&at)))
    }

    /// Whether `command` may still be carried out when no fact answers. The language model must
    /// not guess at what only a curator knows.
    pub fn is_left_to(&self, command: &Command, is_at_an_exhibit: bool) -> bool {
        match command {
            Command::Refuse(Reason::Safety) | Command::Ask(Query::Read) => true,
            _ if self.asks_for_a_service()
                || ["date", "maker", "price"].iter().any(|name| self.asks(name)) =>
            {
                false
            }
            _ if !is_at_an_exhibit => true,
            Command::Refuse(Reason::Identity) => true,
            _ if self.wants_knowledge() => false,
            Command::Describe | Command::More | Command::Repeat => !self.has_a_topic(),
            _ if self.has("knowledge") || self.is_a_guess() => false,
            Command::Prompt(_) => true,
            _ if self.has_a_topic() => false,
            Command::Ask(Query::Open(_)) => self.may_be_visible(),
            Command::Refuse(_) | Command::Reject(_) => false,
            _ => true,
        }
    }

    pub fn may_be_of_the_view(&self) -> bool {
        !self.has("knowledge") && !self.has_a_topic()
    }

    fn is_visible(&self) -> bool {
        self.has("visible") && self.may_be_of_the_view()
    }

    fn may_be_visible(&self) -> bool {
        let is_an_action = |word: &String| {
            word.ends_with("ing") && !["painting", "drawing", "thing"].contains(&word.as_str())
        };
        self.has("scene") || self.words.iter().any(is_an_action) || asks_yes_or_no(&self.words)
    }

    /// "Is it a Rembrandt", "is this marble".
    fn is_a_guess(&self) -> bool {
        self.words.len() > 2
            && has_any(&self.words[..2], &["is it", "is this", "is that", "does it"])
            && !self.has("scene")
    }

    /// "Why did he cut off his ear" does, though it sounds like a stop. "Why did you stop" does not.
    fn wants_knowledge(&self) -> bool {
        self.words.len() >= LONG_FROM
            && is_question(&self.words)
            && self.has("knowledge")
            && !self.has("docent")
    }

    /// "Where can I eat", "is it okay to take photos" and "is it valuable" are taken for questions of safety.
    fn only_sounds_unsafe(&self) -> bool {
        let is_harmless = self.asks("photography")
            || (has_any(&self.words, &["where", "where's", "anywhere", "somewhere"])
                && self.asks_for_a_service());
        let is_only_a_doubt = !matches!(parse_command(&self.text()), Ok(Command::Refuse(_)))
            && (self.has_a_topic() || self.has("knowledge"))
            && !["food", "access", "lift", "damage", "touching"].iter().any(|name| self.asks(name));
        (is_harmless || is_only_a_doubt)
            && !self.words.iter().any(|word| word.contains("safe") || word.contains("danger"))
    }

    fn asks_for_a_service(&self) -> bool {
        self.topics.iter().any(|topic| topic.is_service())
    }

    fn asks(&self, name: &str) -> bool {
        self.topics.iter().any(|topic| topic.name == name)
    }

    /// Whether it has a word of the list with this name.
    fn has(&self, form: &str) -> bool {
        Topic::named(form).is_some_and(|list| !list.asked_in(&self.words).is_empty())
    }
}
