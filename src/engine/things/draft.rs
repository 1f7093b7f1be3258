//! A caption for narration, before the narrator has decided how much of it to say.

use crate::api::answer::Side;
use crate::language::phrase::{self, Thing};
use crate::sys::text;

#[derive(Default)]
pub struct Draft {
    pub text: String,
    /// The things in it that a second look must confirm, by `Thing::name`.
    pub uncertain: Vec<String>,
    /// Whether the model may be misreading the view: its first attempt was unfounded, its subject is
    /// doubtful, or it sees a stuffed animal, for which the detector too can take a live one.
    pub is_suspect: bool,
    /// The one thing that a walk is told in its place, and its side: "A sofa, on the left."
    pub news: Option<Thing>,
    pub side: Option<Side>,
}

impl Draft {
    /// Whether it is suspect, or its very subject is one of the `unconfirmed` things.
    pub fn is_guess(&self, unconfirmed: &[String]) -> bool {
        let things = phrase::things(&phrase::words(&self.text));
        self.is_suspect || things.first().is_some_and(|thing| unconfirmed.contains(&thing.name()))
    }

    /// Its news, or else its text up to the first of the `unconfirmed` things and without such verbs.
    pub fn told(&self, unconfirmed: &[String], has_turned: bool) -> String {
        let is_unconfirmed = |thing: &Thing| unconfirmed.contains(&thing.name());
        let Some(thing) = self.news.as_ref().filter(|thing| !is_unconfirmed(thing)) else {
            let text = phrase::cut_before(&self.text, |thing, _| is_unconfirmed(thing));
            return phrase::without_motion(&text, unconfirmed);
        };
        text::sentence(&[match self.side.filter(|_| !has_turned) {
            Some(side) => format!("{thing}, {}", side.phrase()),
            None => thing.to_string(),
        }])
    }
}
