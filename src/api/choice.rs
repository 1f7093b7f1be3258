//! Settings that are one word from a fixed list, and the hint given for a misspelt one.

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

/// Declares an enum that is spelt the same in flags, the config and events, in any letter case.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String", into = "String")]
        pub enum $name { $($(#[$each])* $variant),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(typed: &str) -> std::result::Result<Self, String> {
                let found = Self::ALL.iter().find(|c| c.name().eq_ignore_ascii_case(typed.trim()));
                found.copied().ok_or_else(|| $crate::api::choice::refusal(typed, &[$($word),+]))
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(typed: String) -> std::result::Result<Self, String> {
                typed.parse()
            }
        }

        impl From<$name> for String {
            fn from(choice: $name) -> String {
                choice.name().to_owned()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}
pub(crate) use choice;

/// For serde: a choice, or "auto" for `None`.
pub mod or_auto {
    use serde::de::{Deserialize, Deserializer, Error};
    use serde::{Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        choice: &Option<impl Serialize>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        match choice {
            Some(choice) => choice.serialize(serializer),
            None => serializer.serialize_str("auto"),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: std::str::FromStr<Err = String>>(
        deserializer: D,
    ) -> Result<Option<T>, D::Error> {
        let typed = String::deserialize(deserializer)?;
        (!typed.trim().eq_ignore_ascii_case("auto"))
            .then(|| typed.parse())
            .transpose()
            .map_err(D::Error::custom)
    }
}
