//! Settings that are one word from a fixed list, and the hint given for a misspelt one.

use std::fmt::Display;

use serde::Serializer;
use serde::de::{Deserialize, Deserializer, Error};
use strum::VariantArray;

/// The candidate that is spelt most like `typed`.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |word: &str| {
        strsim::jaro_winkler(&typed, word) + strsim::normalized_damerau_levenshtein(&typed, word)
    };
    candidates.into_iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
}

/// Why `typed` was refused, with the nearest of `choices`.
pub fn refusal(typed: &str, choices: &[&str]) -> String {
    let guess = nearest(typed, choices.iter().copied()).unwrap_or_default();
    format!("{typed:?} is not one of {}; did you mean {guess:?}?", choices.join(", "))
}

/// The variant that `typed` names, in any letter case.
pub fn parse<T: VariantArray + Display + Copy>(typed: &str) -> Result<T, String> {
    let names: Vec<String> = T::VARIANTS.iter().map(T::to_string).collect();
    let found = names.iter().position(|name| name.eq_ignore_ascii_case(typed.trim()));
    let names = || Vec::from_iter(names.iter().map(String::as_str));
    found.map(|at| T::VARIANTS[at]).ok_or_else(|| refusal(typed, &names()))
}

/// With `deserialize`, this serves `#[serde(with = "choice")]`.
pub fn serialize<S: Serializer>(choice: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(choice)
}

pub fn deserialize<'de, D: Deserializer<'de>, T: VariantArray + Display + Copy>(
    deserializer: D,
) -> Result<T, D::Error> {
    parse(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}

/// For serde: a choice, or "auto" for `None`.
pub mod or_auto {
    use super::*;

    pub fn serialize<S: Serializer>(
        choice: &Option<impl Display>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        match choice {
            Some(choice) => serializer.collect_str(choice),
            None => serializer.serialize_str("auto"),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: VariantArray + Display + Copy>(
        deserializer: D,
    ) -> Result<Option<T>, D::Error> {
        let typed = String::deserialize(deserializer)?;
        (!typed.trim().eq_ignore_ascii_case("auto"))
            .then(|| parse(&typed))
            .transpose()
            .map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::config::SpeechOutput;

    #[test]
    fn case_and_spaces_do_not_matter_and_a_refusal_lists_the_choices() {
        assert_eq!(parse(" Espeak-NG "), Ok(SpeechOutput::Espeak));
        assert_eq!(
            parse::<SpeechOutput>("espeak").unwrap_err(),
            r#""espeak" is not one of auto, speech-dispatcher, piper, espeak-ng, off; did you mean "espeak-ng"?"#
        );
    }
}
