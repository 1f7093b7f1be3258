//! A pack's `themes.txt`: visitors' questions, and sentences that answer them, by what they are about.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::regression::Example;
use crate::language::understanding::Embedder;
use crate::language::{Features, PackFolder};
use crate::sys::text;

pub const FILE_NAME: &str = "themes.txt";

#[derive(Default)]
pub struct Theme<'a> {
    pub name: &'a str,
    /// Each of its questions has one of these.
    pub intents: Vec<&'a str>,
    pub questions: Vec<&'a str>,
    sentences: Vec<&'a str>,
}

pub fn parse(file: &str) -> Result<Vec<Theme<'_>>> {
    let mut themes = Vec::new();
    for line in PackFolder::entries(file) {
        if let Some((name, more)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let intents = more.split_whitespace().chain(["knowledge"]).collect();
            themes.push(Theme { name, intents, ..Theme::default() });
            continue;
        }
        let misplaced =
            || format!("{FILE_NAME}: {line:?} needs a [theme] above it, and ? or = first");
        let (theme, texts) =
            themes.last_mut().zip(line.strip_prefix(['?', '='])).with_context(misplaced)?;
        let list = if line.starts_with('?') { &mut theme.questions } else { &mut theme.sentences };
        list.extend(texts.split('|').map(str::trim).filter(|text| !text.is_empty()));
    }
    ensure!(!themes.is_empty(), "{FILE_NAME} has no theme");
    Ok(themes)
}

/// Questions and sentences are examples for one classifier, so that each kind teaches it of the other.
pub fn examples(
    themes: &[Theme],
    embedder: &Embedder,
    features: fn(&[String], &[f32]) -> Features,
) -> Result<Vec<Example>> {
    let texts = themes.iter().enumerate().flat_map(|(class, theme)| {
        let questions = theme.questions.iter().map(|question| format!("{question}?"));
        questions
            .chain(theme.sentences.iter().map(|&one| one.to_owned()))
            .map(move |text| (class, text))
    });
    let example = |(class, text): (usize, String)| {
        let embedding = embedder.embed_text(&text)?.sentence;
        let features = features(&text::words(&text), &embedding);
        Ok(Example { features, classes: vec![class], weight: 1.0 })
    };
    Vec::from_iter(texts).into_par_iter().map(example).collect()
}
