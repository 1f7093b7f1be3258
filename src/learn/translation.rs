//! Fitting a translated pack's classifiers. The sentence model puts a sentence near its translations, so the English
//! pack's many examples teach them too.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;

use super::language::{self, Utterance};
use super::regression::{self, Example};
use super::themes::{self, Theme};
use crate::api::config::Config;
use crate::language::translation::{Classifiers, Thing};
use crate::language::understanding::Embedder;
use crate::language::{Classifier, Features, Pack, PackFolder, Translation};
use crate::models::catalogue::ModelName;
use crate::sys::files;

/// How many ways an example with a placeholder is filled in.
const FILLINGS: usize = 6;
/// The weight of an English example, where one of the pack's own has 1.
const ENGLISH_WEIGHT: f32 = 0.4;
/// That of a question in its themes, which outnumber the examples of any intent.
const THEME_WEIGHT: f32 = 0.3;
/// English has no intent for a question of presence, and its `language` is mostly words of other languages.
const AS_WELL: [(&str, &str); 3] =
    [("prompt", "presence"), ("describe", "holding"), ("describe", "place")];
const ENGLISH_ONLY: [&str; 2] = ["language", "nonsense"];

/// What every translated pack learns from English.
pub struct Teacher {
    embedder: Embedder,
    /// Each with its meaning.
    english: Vec<(Utterance, Vec<f32>)>,
    themes: Vec<String>,
    of_themes: Vec<Example>,
}

/// Of all in a pack that its classifiers depend on.
pub fn checksum(folder: &PackFolder) -> String {
    let texts = folder
        .lists("examples/")
        .flat_map(|(name, text)| [name, text])
        .chain(folder.text(themes::FILE_NAME));
    files::sha256(texts.flat_map(PackFolder::entries).collect::<Vec<_>>().join("\n"))
}

impl Teacher {
    pub fn load(config: &Config) -> Result<Self> {
        let (embedder, folder) =
            (Embedder::load(config, ModelName::MultilingualMiniLm)?, PackFolder::built_in("en"));
        let mut utterances = language::utterances(&folder)?;
        utterances.retain(|one| !ENGLISH_ONLY.contains(&one.intents[0].as_str()));
        let embedded = |one: Utterance| {
            Ok((embedder.embed(&one.words)?.sentence, one)).map(|(meaning, one)| (one, meaning))
        };
        let english = utterances.into_par_iter().map(embedded).collect::<Result<_>>()?;
        let themes = themes::parse(folder.required(themes::FILE_NAME)?)?;
        let of_themes = themes::examples(&themes, &embedder, Features::of_translated)?;
        Ok(Self {
            embedder,
            english,
            of_themes,
            themes: themes.iter().map(|theme| theme.name.into()).collect(),
        })
    }

    /// On the English themes, and on any that the pack has under the same names.
    fn fit_themes(&self, own: &[Theme]) -> Result<Classifier> {
        let mut examples = themes::examples(own, &self.embedder, Features::of_translated)?;
        for class in examples.iter_mut().flat_map(|example| &mut example.classes) {
            let name = own[*class].name;
            let number = self.themes.iter().position(|theme| theme == name);
            *class = number.with_context(|| format!("the English pack has no theme [{name}]"))?;
        }
        examples.extend(self.of_themes.iter().cloned());
        Ok(regression::fit(self.themes.clone(), &examples))
    }

    pub fn fit(
        &self,
        folder: &PackFolder,
        pack: &Translation,
        real: Vec<Utterance>,
    ) -> Result<Classifiers> {
        let (mut own, mut rng) = (real, Rng::with_seed(1));
        for (intent, file) in folder.lists("examples/") {
            for line in PackFolder::entries(file) {
                let count = if line.contains('{') { FILLINGS } else { 1 };
                for _ in 0..count {
                    let typed = filled(line, pack, &mut rng)
                        .with_context(|| format!("examples/{intent}.txt: {line:?}"))?;
                    own.push(Utterance::new(
                        vec![intent.into()],
                        pack.plain_words(&typed),
                        1.0 / (count as f32).sqrt(),
                    ));
                }
            }
        }
        let english = PackFolder::built_in("en");
        let asked_as = themes::parse(english.required(themes::FILE_NAME)?)?;
        let themes = folder.text(themes::FILE_NAME).map_or(Ok(Vec::new()), themes::parse)?;
        for theme in &themes {
            let intents = asked_as
                .iter()
                .find(|one| one.name == theme.name)
                .map_or(&theme.intents, |one| &one.intents);
            own.extend(theme.questions.iter().map(|question| {
                Utterance::new(widened(intents), pack.plain_words(question), THEME_WEIGHT)
            }));
        }
        own.retain(|utterance| !utterance.words.is_empty());
        log::info!(
            "fitting {} to {} utterances, and {} English ones",
            pack.code,
            own.len(),
            self.english.len()
        );

        // An intent with no examples of its own is still learnt from English, so a small pack has the safety gate.
        let mut names = Vec::from_iter(folder.lists("examples/").map(|(name, _)| name.to_owned()));
        names.extend(
            self.english.iter().flat_map(|(one, _)| one.intents.clone()).chain(["presence".into()]),
        );
        names.sort();
        names.dedup();
        let numbers: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
        let classes = |intents: &[String]| {
            let classes = Vec::from_iter(
                intents.iter().filter_map(|name| numbers.get(name.as_str()).copied()),
            );
            ensure!(!classes.is_empty(), "none of {intents:?} is an intent");
            Ok(classes)
        };
        let of_own = |Utterance { intents, words, weight, .. }: &Utterance| {
            let features = Features::of_translated(words, &self.embedder.embed(words)?.sentence);
            Ok(Example { features, classes: classes(intents)?, weight: *weight })
        };
        let mut examples = own.par_iter().map(of_own).collect::<Result<Vec<_>>>()?;
        for (Utterance { intents, weight, .. }, meaning) in &self.english {
            let (features, classes) =
                (Features::of_embedding(meaning.clone()), classes(&widened(intents))?);
            examples.push(Example { features, classes, weight: weight * ENGLISH_WEIGHT });
        }
        Ok(Classifiers::new(
            checksum(folder),
            regression::fit(names.clone(), &examples),
            self.fit_themes(&themes)?,
        ))
    }
}

/// English `intents`, with each that a translated pack has for a kind of one of them.
fn widened(intents: &[impl AsRef<str>]) -> Vec<String> {
    let own = || intents.iter().map(AsRef::as_ref);
    let kinds = Pack::english()
        .narrower_intents()
        .chain(AS_WELL)
        .filter(|(english, _)| own().any(|one| one == *english));
    let all = BTreeSet::from_iter(own().chain(kinds.map(|(_, name)| name)));
    all.into_iter().map(str::to_owned).collect()
}

/// `line`, with a noun in that form for each `{FORM}` and `{FORM:plural}`.
fn filled(line: &str, pack: &Translation, rng: &mut Rng) -> Result<String> {
    let names = Vec::from_iter(pack.lexicon.names());
    let part = |(at, part): (usize, &str)| {
        if at % 2 == 0 {
            return Ok(part.to_owned());
        }
        let (form, number) = part.split_once(':').unwrap_or((part, ""));
        let name = rng.choice(&names).context("nouns.tsv has no nouns")?;
        let colour = rng.choice(["red", "black", "white", "blue"]).filter(|_| rng.u8(..8) == 0);
        let colour = colour.and_then(|colour| pack.lexicon.colour(colour));
        pack.lexicon
            .inflected(Thing { name, colour, count: None, is_plural: number == "plural" }, form)
    };
    line.split(['{', '}']).enumerate().map(part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::Language;

    #[test]
    fn the_built_in_classifiers_are_fitted_to_the_examples_as_they_are() {
        for code in PackFolder::built_in_codes().filter(|code| *code != "en") {
            let language = Language::built_in(code).unwrap();
            let fitted = language
                .translation()
                .unwrap()
                .classifiers
                .as_ref()
                .map(|fitted| fitted.sha256.clone());
            assert_eq!(
                fitted,
                Some(checksum(&PackFolder::built_in(code))),
                "{code}: run scripts/train/language"
            );
        }
    }
}
