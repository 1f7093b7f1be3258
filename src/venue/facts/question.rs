//! What a visitor's question asks for, as far as its words alone tell.

use super::names::is_a_common_thing;
use super::topics::{self, Topic};
use crate::api::intent::Intent;
use crate::language::Pack;
use crate::language::english::phrase;
use crate::language::understanding::{NOT_UNDERSTOOD, UNKNOWN_THING, UNTRANSLATABLE};
use crate::sys::text::has_any;
use crate::venue::label::Field;

/// An utterance of this many words may be a question about an exhibit, whatever it is taken for.
const LONG_FROM: usize = 4;
/// The topics that a field of the catalogue answers.
pub const FIELDS: [(&str, Field); 7] = [
    ("maker", Field::Maker),
    ("date", Field::Date),
    ("material", Field::Material),
    ("paint", Field::Material),
    ("size", Field::Size),
    ("room", Field::Room),
    ("number", Field::Number),
];

pub struct Question {
    pub words: Vec<String>,
    /// An answer speaks of them all.
    topics: Vec<&'static Topic>,
}

/// Whether `intent` is looked up in a venue's catalogue before any other skill gets it.
pub fn may_want_a_fact(intent: &Intent) -> bool {
    if let Some(original) = &intent.original {
        let is_a_request = original.words.len() > 1 && !intent.is("safety");
        let is_of_the_view = ["colour", "place", "holding", "read", "side", "count"]
            .contains(&original.intent.as_str());
        let names = [
            "knowledge",
            "other",
            "identity",
            "find",
            "presence",
            "describe",
            "read",
            UNTRANSLATABLE,
            UNKNOWN_THING,
            NOT_UNDERSTOOD,
        ];
        let is_long = original.words.len() > LONG_FROM
            && ["help", "recall", "recap"].contains(&intent.name.as_str());
        return is_a_request
            && !is_of_the_view
            && (is_long || names.contains(&intent.name.as_str()));
    }
    let question = Question::new(&intent.words);
    if question.words.is_empty() || Pack::english().is_command(&question.words) {
        return false;
    }
    match intent.name.as_str() {
        "read" => !has_any(&question.words, &["read"]),
        "knowledge" | "other" | "identity" | "ask" | "find" | "count" | "side"
        | "not_understood" | "language" | "presence" | "recall" | "recap" => true,
        "prompt" | "describe" | "more" | "repeat" | "help" => {
            question.has_a_topic()
                || question.is_a_guess()
                || ["knowledge", "search", "about"].iter().any(|form| question.has(form))
                || question.words.len() >= LONG_FROM
        }
        _ => false,
    }
}

/// The names of the topics that a question's `words` ask about, in the order of the alphabet.
pub fn topics_of(words: &[String]) -> Vec<&'static str> {
    let mut names = Vec::from_iter(Question::new(words).topics.iter().map(|topic| topic.name));
    names.sort_unstable();
    names
}

impl Question {
    pub fn new(words: &[String]) -> Self {
        let words = words.to_vec();
        let topics = Topic::all().filter(|topic| !topic.asked_in(&words).is_empty()).collect();
        let mut question = Self { words, topics };
        if question.asks("age of a person") && question.has("exhibit") {
            question.topics.retain(|topic| !["date", "making"].contains(&topic.name));
        }
        let is_of_origin = question.asks("date") || question.asks("maker");
        if is_of_origin
            && !question.topics.iter().any(|topic| topic.is_event() || topic.is_service())
        {
            question.topics.extend(Topic::named("making"));
        } else if question.asks("material") && !is_of_origin {
            question.topics.retain(|topic| topic.name != "making");
        }
        // "Who is the lady" asks who is portrayed.
        let is_of_a_person =
            question.content().iter().any(|&at| phrase::is_person(&question.words[at]));
        if is_of_a_person
            && !question.has_a_topic()
            && has_any(&question.words, &["who is", "who's", "who was"])
        {
            question.topics.extend(Topic::named("sitter"));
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

    /// The places of the words that are neither filler nor one of its topics.
    pub fn content(&self) -> Vec<usize> {
        let mut forms = vec!["filler", "title", "about", "any work", "flat work", "solid work"];
        forms.extend(
            (self.asks_for_a_service() || self.fields_asked().is_empty()).then_some("errand"),
        );
        let forms = forms.into_iter().filter_map(Topic::named);
        let mut content = topics::outside(Topic::all().chain(forms), &self.words);
        content.retain(|&at| self.words[at] != "why");
        content
    }

    /// The fields that it asks for, if it asks for nothing else.
    pub fn fields(&self) -> Vec<Field> {
        let is_of_a_field = |topic: &&Topic| {
            topic.name == "making" || FIELDS.iter().any(|(name, _)| *name == topic.name)
        };
        let content: Vec<String> =
            self.content().into_iter().map(|at| self.words[at].clone()).collect();
        let is_a_material = |word: &String| {
            Topic::named("material")
                .is_some_and(|topic| topic.is_stated_in(std::slice::from_ref(word)))
                || word == "paint"
        };
        match self.fields_asked() {
            _ if !self.topics.iter().all(is_of_a_field) || has_any(&self.words, &["why"]) => {
                Vec::new()
            }
            fields if content.is_empty() => fields,
            // "Is it marble", "what kind of wood is it".
            fields
                if (fields.is_empty() && self.is_a_guess() || fields == [Field::Material])
                    && content.iter().all(is_a_material) =>
            {
                vec![Field::Material]
            }
            _ => Vec::new(),
        }
    }

    /// The fields that are among its topics.
    pub fn fields_asked(&self) -> Vec<Field> {
        let mut fields: Vec<Field> =
            FIELDS.iter().filter(|(name, _)| self.asks(name)).map(|&(_, field)| field).collect();
        fields.dedup();
        fields.extend((self.has("title") && !self.has_a_topic()).then_some(Field::Title));
        fields
    }

    /// "Who is it", "who was that".
    pub fn asks_only_who(&self) -> bool {
        has_any(&self.words, &["who", "who's"]) && self.is_bare() && !has_any(&self.words, &["by"])
    }

    /// "Where is it", "where can I find it".
    pub fn asks_only_where(&self) -> bool {
        self.has("search") && !self.has("origin") && self.is_bare()
    }

    /// "Tell me about it", "what is it".
    pub fn asks_for_an_introduction(&self) -> bool {
        let lists = ["about", "exhibit", "article"].into_iter().filter_map(Topic::named);
        let is_a_courtesy = |&at: &usize| {
            ["can", "could", "you", "do", "what", "about"].contains(&&*self.words[at])
        };
        self.has("about") && topics::outside(lists, &self.words).iter().all(is_a_courtesy)
    }

    /// The term of "what is sfumato" or "what does sfumato mean".
    pub fn term(&self) -> Option<Vec<String>> {
        let mut term: Vec<String> =
            self.content().into_iter().map(|at| self.words[at].clone()).collect();
        term.retain(|word| !word.starts_with("mean"));
        let is_general =
            !self.has("exhibit") && !has_any(&self.words, &["the"]) && !self.has_a_topic();
        (self.has("definition") && is_general && (1..=3).contains(&term.len())).then_some(term)
    }

    /// Whether `sentence` speaks of all its topics.
    pub fn is_spoken_of_in(&self, sentence: &str) -> bool {
        let terms = topics::terms(sentence);
        self.topics.iter().all(|topic| topic.is_stated_in(&terms))
    }

    /// Whether `sentence` has the name, place, reason or number that it asks for. `None` if it asks for none.
    pub fn finds_its_kind_of_answer_in(&self, sentence: &str) -> Option<bool> {
        let kind = Topic::question_words().find(|kind| !kind.asked_in(&self.words).is_empty())?;
        (!self.asks_for_a_service()).then(|| kind.is_stated_in(&topics::terms(sentence)))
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

    /// Whether few sentences speak of its topics by chance.
    pub fn has_a_narrow_topic(&self) -> bool {
        self.topics.iter().any(|topic| topic.name != "making")
    }

    /// Whether a sentence on its topics may still lack the name, place, number or reason that it wants.
    pub fn is_exact(&self) -> bool {
        let wants_a_place_or_reason =
            has_any(&self.words, &["where", "where's", "why"]) && self.has_a_topic();
        !self.asks_for_a_service()
            && ((self.has("exact") && !self.asks("maker")) || wants_a_place_or_reason)
    }

    /// Whether its topics are all that it asks, as in "how big is it".
    pub fn is_plain(&self) -> bool {
        self.has_a_narrow_topic() && !self.is_exact() && self.content().is_empty()
    }

    /// Whether another skill may serve `intent` when the catalogue has no answer. The language model
    /// must not guess at what only a curator knows.
    pub fn is_left_to(&self, intent: &Intent, is_at_an_exhibit: bool) -> bool {
        let is_yes_or_no = Pack::english().asks_yes_or_no(&self.words);
        match intent.name.as_str() {
            "read" => !is_at_an_exhibit || self.fields().is_empty(),
            "not_understood" | "language" | "recall" | "recap" => true,
            "knowledge" => false,
            _ if self.asks_for_a_service()
                || ["date", "maker", "price"].iter().any(|name| self.asks(name)) =>
            {
                false
            }
            // The picture would give a sure "no" to whatever it does not show.
            "ask" if is_yes_or_no && self.has("search in view") && !self.may_be_visible() => false,
            _ if !is_at_an_exhibit => true,
            "identity" => true,
            _ if self.wants_knowledge() => false,
            "describe" | "more" | "repeat" => !self.has_a_topic(),
            _ if self.has("knowledge") || self.is_a_guess() => false,
            "prompt" | "presence" => true,
            _ if self.has_a_topic() => false,
            "ask" => self.may_be_visible(),
            // "I don't see a Mona Lisa" would not say whether the venue has it.
            "find" => intent
                .subject
                .as_ref()
                .is_none_or(|subject| is_a_common_thing(&[subject.noun().to_owned()])),
            other => other != "other",
        }
    }

    pub fn may_be_of_the_view(&self) -> bool {
        !self.has("knowledge") && !self.has_a_topic()
    }

    pub fn is_visible(&self) -> bool {
        self.has("visible") && self.may_be_of_the_view()
    }

    /// "Is it a Rembrandt", "is this marble".
    pub fn is_a_guess(&self) -> bool {
        self.words.len() > 2
            && has_any(&self.words[..2], &["is it", "is this", "is that", "does it"])
            && !self.has("scene")
    }

    /// Whether it has a word of the list with this name.
    pub fn has(&self, form: &str) -> bool {
        topics::has(form, &self.words)
    }

    pub fn asks_for_a_service(&self) -> bool {
        self.topics.iter().any(|topic| topic.is_service())
    }

    /// It is if it speaks of a place in the picture or of an action, or only of things and their looks.
    fn may_be_visible(&self) -> bool {
        let is_an_action = |word: &String| {
            word.ends_with("ing")
                && !word.ends_with("thing")
                && !["painting", "drawing"].contains(&word.as_str())
        };
        let is_seen = |&at: &usize| {
            let word = &self.words[at];
            phrase::is_adjective(word)
                || topics::is("looks", word)
                || is_a_common_thing(std::slice::from_ref(word))
        };
        // "Are there cakes" may ask what the café has, and only "are there cakes on the table" is of the view.
        let is_of_looks = Pack::english().asks_yes_or_no(&self.words)
            && !self.has("search in view")
            && !self.has("search")
            && self.content().iter().all(is_seen);
        self.has("scene") || self.words.iter().any(is_an_action) || is_of_looks
    }

    fn is_bare(&self) -> bool {
        !self.has_a_topic() && self.content().is_empty()
    }

    /// "Why did he cut off his ear" does. "Why did you stop" does not.
    fn wants_knowledge(&self) -> bool {
        self.words.len() >= LONG_FROM
            && Pack::english().is_question(&self.words)
            && self.has("knowledge")
            && !self.has("docent")
    }

    fn asks(&self, name: &str) -> bool {
        self.topics.iter().any(|topic| topic.name == name)
    }
}
