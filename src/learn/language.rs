//! Fitting the English pack's classifiers to its examples, and to real wordings.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;

use super::regression::{self, Example};
use super::themes;
use crate::api::config::Config;
use crate::language::english::inflection::plural;
use crate::language::english::phrase;
use crate::language::understanding::{Classifiers, Embedder};
use crate::language::{Features, Language, NounKind, Pack, PackFiles, PackFolder};
use crate::sys::{files, text};

const MAX_FILE_BYTES: u64 = 16 << 20;
/// How many ways an example with `{thing}` is filled in.
const FILLINGS: usize = 4;
/// The intents whose examples mark their subjects.
const WITH_SUBJECTS: [&str; 9] =
    ["prompt", "ask", "find", "count", "recall", "recap", "watch", "unwatch", "safety"];

/// Some words, and what they mean.
pub struct Utterance {
    /// It is one of these intents. A real wording may not say which.
    pub intents: Vec<String>,
    pub words: Vec<String>,
    /// For each word, whether it is in the subject. `None` if that is not known.
    subject: Option<Vec<bool>>,
    pub weight: f32,
}

impl Utterance {
    pub fn new(intents: Vec<String>, words: Vec<String>, weight: f32) -> Self {
        Self { intents, words, subject: None, weight }
    }
}

/// Of all in a pack that its classifiers depend on.
fn checksum(folder: &PackFolder) -> Result<String> {
    let (files, themes) = (PackFiles::of(folder)?, folder.required(themes::FILE_NAME)?);
    let texts = folder.lists("examples/").flat_map(|(name, text)| [name, text]);
    let texts = texts.chain(files.nouns.iter().map(String::as_str)).chain([themes]);
    Ok(files::sha256(texts.flat_map(PackFolder::entries).collect::<Vec<_>>().join("\n")))
}

/// Each line has intents with commas between them, a tab, and what somebody said.
pub fn read_wordings(path: &Path, language: &Language) -> Result<Vec<Utterance>> {
    let table = files::read_text(path, MAX_FILE_BYTES)?;
    let rows = table.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let read = |(line, number): (&str, usize)| {
        let (intents, said) = line
            .split_once('\t')
            .with_context(|| format!("{}, line {number}: there is no tab", path.display()))?;
        let intents = intents.split(',').map(|intent| intent.trim().to_lowercase()).collect();
        Ok(Utterance { intents, words: language.plain_words(said), subject: None, weight: 1.0 })
    };
    rows.map(read).collect()
}

/// The nouns of each kind.
fn listed_nouns(files: &PackFiles) -> Result<[Vec<Vec<String>>; 3]> {
    let nouns = files
        .nouns
        .each_ref()
        .map(|list| Vec::from_iter(PackFolder::entries(list).map(text::words)));
    ensure!(
        nouns.iter().all(|list| !list.is_empty()),
        "each file in the pack's `words` needs an entry"
    );
    Ok(nouns)
}

/// The pack's examples, and the questions of its themes.
pub fn utterances(folder: &PackFolder) -> Result<Vec<Utterance>> {
    let files = PackFiles::of(folder)?;
    let (things, pack) = (&listed_nouns(&files)?[NounKind::Things as usize], Pack::new(files)?);
    let mut utterances = filled(folder, &pack, things, &mut Rng::with_seed(1))?;
    for theme in themes::parse(folder.required(themes::FILE_NAME)?)? {
        utterances.extend(theme.questions.iter().map(|question| Utterance {
            intents: theme.intents.iter().map(|&intent| intent.to_owned()).collect(),
            words: pack.plain_words(question),
            subject: None,
            weight: 1.0,
        }));
    }
    Ok(utterances)
}

pub fn fit(folder: &PackFolder, real: Vec<Utterance>, config: &Config) -> Result<Classifiers> {
    let files = PackFiles::of(folder)?;
    let (nouns, themes) =
        (listed_nouns(&files)?, themes::parse(folder.required(themes::FILE_NAME)?)?);
    let embedder = Embedder::load(config, Pack::new(files)?.sentence_model)?;
    let mut utterances = utterances(folder)?;
    utterances.extend(real);
    utterances.retain(|utterance| !utterance.words.is_empty());
    log::info!("fitting to {} utterances", utterances.len());

    let names: Vec<String> = folder.lists("examples/").map(|(name, _)| name.to_owned()).collect();
    let numbers: HashMap<&String, usize> = names.iter().zip(0..).collect();
    let embeddings =
        utterances.par_iter().map(|one| embedder.embed(&one.words)).collect::<Result<Vec<_>>>()?;
    let (mut sentences, mut words) = (Vec::new(), Vec::new());
    for (utterance, embedding) in utterances.iter().zip(embeddings) {
        let number = |intent| {
            numbers
                .get(intent)
                .copied()
                .with_context(|| format!("the pack has no examples/{intent}.txt"))
        };
        let (classes, weight) =
            (utterance.intents.iter().map(number).collect::<Result<_>>()?, utterance.weight);
        sentences.push(Example {
            features: Features::of_sentence(&utterance.words, &embedding.sentence),
            classes,
            weight,
        });
        for (at, &is_inside) in utterance.subject.iter().flatten().enumerate() {
            let features = Features::of_word(&utterance.words, at, &embedding.words[at]);
            words.push(Example { features, classes: vec![is_inside.into()], weight });
        }
    }
    let listed: Vec<_> = nouns
        .iter()
        .enumerate()
        .flat_map(|(kind, list)| list.iter().map(move |noun| (kind, noun)))
        .collect();
    let noun_example = |&(kind, noun): &(usize, &Vec<String>)| {
        // It is used only for a noun that is not listed, so the words themselves would tell it nothing.
        let features = Features::of_embedding(embedder.embed(noun)?.sentence);
        Ok(Example { features, classes: vec![kind], weight: 1.0 })
    };
    let nouns = listed.par_iter().map(noun_example).collect::<Result<Vec<_>>>()?;
    let kinds = NounKind::ALL.map(|kind| <&str>::from(kind).to_owned()).into();
    let fitted = [
        (names, sentences),
        (vec!["outside".into(), "inside".into()], words),
        (kinds, nouns),
        (
            themes.iter().map(|theme| theme.name.into()).collect(),
            themes::examples(&themes, &embedder, Features::of_sentence)?,
        ),
    ];
    Ok(Classifiers::new(
        checksum(folder)?,
        fitted.map(|(classes, examples)| regression::fit(classes, &examples)),
    ))
}

/// The examples, with nouns in place of `{thing}` and `{things}`, so that no noun stands for an intent.
fn filled(
    folder: &PackFolder,
    pack: &Pack,
    things: &[Vec<String>],
    rng: &mut Rng,
) -> Result<Vec<Utterance>> {
    let mut utterances = Vec::new();
    for (intent, file) in folder.lists("examples/") {
        for line in PackFolder::entries(file) {
            let count = if line.contains('{') { FILLINGS } else { 1 };
            for typed in (0..count).map(|_| with_nouns(line, things, rng)).collect::<BTreeSet<_>>()
            {
                let parts: Vec<&str> = typed.split(['[', ']']).collect();
                ensure!(
                    matches!(parts.len(), 1 | 3),
                    "examples/{intent}.txt: {line:?} needs one pair of brackets, or none"
                );
                let [start, end] = [1, 2]
                    .map(|count| pack.plain_words(&parts[..count.min(parts.len())].concat()).len());
                let words = pack.plain_words(&parts.concat());
                let subject = (0..words.len()).map(|at| (start..end).contains(&at)).collect();
                let subject = WITH_SUBJECTS.contains(&intent).then_some(subject);
                utterances.push(Utterance {
                    intents: vec![intent.into()],
                    words,
                    subject,
                    weight: 1.0 / (count as f32).sqrt(),
                });
            }
        }
    }
    Ok(utterances)
}

fn with_nouns(line: &str, things: &[Vec<String>], rng: &mut Rng) -> String {
    let mut filled = line.to_owned();
    for (place, is_plural) in [("{things}", true), ("{thing}", false)] {
        while filled.contains(place) {
            let mut noun = things[rng.usize(..things.len())].clone();
            noun.last_mut().filter(|_| is_plural).into_iter().for_each(|last| *last = plural(last));
            let adjective = (noun.len() == 1 && rng.u8(..4) == 0)
                .then(|| rng.choice(phrase::ADJECTIVES))
                .flatten();
            noun.splice(..0, adjective.map(|&adjective| adjective.to_owned()));
            filled = filled.replacen(place, &noun.join(" "), 1);
        }
    }
    filled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_english_classifiers_are_fitted_to_the_examples_as_they_are() -> Result<()> {
        let fitted = Classifiers::of(Pack::english())?.sha256;
        assert_eq!(fitted, checksum(&PackFolder::built_in("en"))?, "run scripts/train/language");
        Ok(())
    }
}
