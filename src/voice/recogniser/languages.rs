//! Which language is being spoken, and what Whisper is then told.

use anyhow::Result;

use super::decoder::Decoder;
use crate::language::{Language, Languages};
use crate::sys::text;

/// The prior log-odds of the language that is expected, and of one that is not in force, against any other.
const EXPECTED: f32 = 1.5;
const LACKING: f32 = -3.0;

/// A language that Whisper can write.
pub struct SpokenLanguage {
    pub code: String,
    /// `None` if it is not in force.
    pub language: Option<Language>,
    /// What follows the start token, to ask for its text with no times.
    pub task: Vec<u32>,
    /// Its own word for the wake word comes first, if it has one.
    pub wake_words: Vec<String>,
}

/// With English alone, that is all that is listened for.
pub fn spoken_languages(
    decoder: &Decoder,
    languages: &Languages,
    wake_word: &str,
) -> Result<Vec<SpokenLanguage>> {
    let wake_word = text::words(wake_word).join(" ");
    let codes =
        if languages.is_english_alone() { vec!["en".into()] } else { decoder.language_codes() };
    let spoken = |code: String| {
        let language = languages.get(&code).cloned();
        let own = language.as_ref().and_then(|one| one.translation()?.lexicon.singular(&wake_word));
        let mut wake_words = Vec::from_iter(
            own.map(|own| text::words(own).join(" ")).into_iter().chain([wake_word.clone()]),
        );
        wake_words.dedup();
        Ok(SpokenLanguage { task: decoder.task(&code)?, code, language, wake_words })
    };
    codes.into_iter().map(spoken).collect()
}

/// `scores` are the log-probabilities of the token after the start, and `all` is not empty.
pub fn likeliest<'a>(
    all: &'a [SpokenLanguage],
    scores: &[f32],
    expected: &str,
) -> &'a SpokenLanguage {
    let score = |spoken: &SpokenLanguage| {
        scores[spoken.task[0] as usize]
            + match &spoken.language {
                Some(_) if spoken.code == expected => EXPECTED,
                Some(_) => 0.0,
                None => LACKING,
            }
    };
    let likely = all
        .iter()
        .map(|one| (&one.code, scores[one.task[0] as usize]))
        .filter(|&(_, score)| score > -6.0);
    log::trace!("languages: {:.1?}", Vec::from_iter(likely));
    all.iter().max_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or(&all[0])
}

impl SpokenLanguage {
    pub fn is_english(&self) -> bool {
        self.code == "en"
    }

    /// English stands in for one that is not in force.
    pub fn nearest(&self) -> Language {
        self.language.clone().unwrap_or_default()
    }
}
