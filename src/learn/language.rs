//! Fitting a language pack's classifiers to its examples, and to real wordings.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;

use super::regression::{self, Example};
use super::themes;
use crate::api::config::Config;
use crate::language::english::inflection::plural;
use crate::language::english::phrase;
use crate::language::understanding::{Classifiers, Embedder, Features};
use crate::language::{NounKind, Pack, PackFiles};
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
    intents: Vec<String>,
    words: Vec<String>,
    /// For each word, whether it is in the subject. `None` if that is not known.
    subject: Option<Vec<bool>>,
    weight: f32,
}

/// The files of a pack that are read only to fit its classifiers.
pub struct Examples {
    /// Those in `examples`, by their intents.
    intents: BTreeMap<String, String>,
    themes: String,
}

pub fn read_examples(folder: &Path) -> Result<Examples> {
    let themes = files::read_text(&folder.join(themes::FILE_NAME), MAX_FILE_BYTES)?;
    let folder = folder.join("examples");
    let found = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
    let paths = found
        .flatten()
        .map(|file| file.path())
        .filter(|path| path.extension().is_some_and(|end| end == "txt"));
    let read = |path: std::path::PathBuf| {
        Ok((
            path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            files::read_text(&path, MAX_FILE_BYTES)?,
        ))
    };
    Ok(Examples { intents: paths.map(read).collect::<Result<_>>()?, themes })
}

/// Of all in a pack that its classifiers depend on.
pub fn checksum(files: &PackFiles, examples: &Examples) -> String {
    let texts = examples.intents.iter().flat_map(|(name, text)| [name, text]);
    let texts = texts.chain(&files.nouns).chain([&examples.themes]);
    files::sha256(texts.flat_map(|text| PackFiles::entries(text)).collect::<Vec<_>>().join("\n"))
}

/// Each line has intents with commas between them, a tab, and what somebody said.
pub fn read_wordings(path: &Path, pack: &Pack) -> Result<Vec<Utterance>> {
    let table = files::read_text(path, MAX_FILE_BYTES)?;
    let rows = table.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let read = |(line, number): (&str, usize)| {
        let (intents, said) = line
            .split_once('\t')
            .with_context(|| format!("{}, line {number}: there is no tab", path.display()))?;
        let intents = intents.split(',').map(|intent| intent.trim().to_lowercase()).collect();
        Ok(Utterance { intents, words: pack.plain_words(said), subject: None, weight: 1.0 })
    };
    rows.map(read).collect()
}

pub fn fit(
    files: &PackFiles,
    examples: &Examples,
    real: Vec<Utterance>,
    config: &Config,
) -> Result<Classifiers> {
    let (pack, mut rng) = (Pack::new(files.clone())?, Rng::with_seed(1));
    let embedder = Embedder::load(config, pack.sentence_model)?;
    let nouns = files
        .nouns
        .each_ref()
        .map(|list| PackFiles::entries(list).map(text::words).collect::<Vec<_>>());
    ensure!(
        nouns.iter().all(|list| !list.is_empty()),
        "each file in the pack's `words` needs an entry"
    );
    let mut utterances =
        filled(&examples.intents, &pack, &nouns[NounKind::Things as usize], &mut rng)?;
    let themes = themes::parse(&examples.themes)?;
    for theme in &themes {
        utterances.extend(theme.questions.iter().map(|question| Utterance {
            intents: theme.intents.iter().map(|&intent| intent.to_owned()).collect(),
            words: pack.plain_words(question),
            subject: None,
            weight: 1.0,
        }));
    }
    utterances.extend(real);
    utterances.retain(|utterance| !utterance.words.is_empty());
    log::info!("fitting to {} utterances", utterances.len());

    let names: Vec<String> = examples.intents.keys().cloned().collect();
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
        let features =
            Features { terms: vec![String::new()], embedding: embedder.embed(noun)?.sentence };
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
            themes::examples(&themes, &embedder)?,
        ),
    ];
    Ok(Classifiers::new(
        checksum(files, examples),
        fitted.map(|(classes, examples)| regression::fit(classes, &examples)),
    ))
}

/// The examples, with nouns in place of `{thing}` and `{things}`, so that no noun stands for an intent.
fn filled(
    examples: &BTreeMap<String, String>,
    pack: &Pack,
    things: &[Vec<String>],
    rng: &mut Rng,
) -> Result<Vec<Utterance>> {
    let mut utterances = Vec::new();
    for (intent, file) in examples {
        for line in PackFiles::entries(file) {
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
                let subject = WITH_SUBJECTS.contains(&intent.as_str()).then_some(subject);
                utterances.push(Utterance {
                    intents: vec![intent.clone()],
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
        let examples =
            read_examples(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/languages/en")))?;
        let fitted = Classifiers::of(Pack::english())?.sha256;
        assert_eq!(
            fitted,
            checksum(&PackFiles::english(), &examples),
            "run scripts/train/language"
        );
        Ok(())
    }
}
