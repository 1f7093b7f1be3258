//! From a clause to a voice's input. espeak-ng runs as a child process, so none of its code is linked.

use std::collections::HashMap;

use anyhow::Result;
use unicode_normalization::UnicodeNormalization;

use crate::voice::synthesiser::Synthesiser;

/// The network's memory grows with its input, and a number can have many phonemes to a character.
const LONGEST_RUN: usize = 130;

/// In the International Phonetic Alphabet, with the punctuation from which a voice takes its tune.
pub fn of(clause: &str, language: &str) -> Result<String> {
    let arguments = ["espeak-ng", "-b", "1", "-q", "--ipa", "-v", language];
    let written = String::from_utf8(Synthesiser::start(&arguments, clause)?.output()?)?;
    // It writes a line for each of its own clauses, and a change of language in brackets.
    let words = |line: &str| String::from_iter(line.trim().split(['(', ')']).step_by(2));
    let lines = Vec::from_iter(written.lines().map(words).filter(|line| !line.is_empty()));
    let end = clause.trim_end_matches(['"', '\'', ')']).chars().next_back();
    let end = end.filter(|mark| ".,;:!?".contains(*mark) && !lines.is_empty());
    Ok(lines.join(", ").nfd().chain(end).collect())
}

/// `phonemes`, cut between words into runs of like length.
pub fn runs(phonemes: &str) -> Vec<String> {
    let length = phonemes.chars().count();
    let (mut runs, enough) =
        (Vec::<String>::new(), length.div_ceil(length.div_ceil(LONGEST_RUN).max(1)));
    for word in phonemes.split_whitespace() {
        match runs.last_mut().filter(|run| run.chars().count() < enough) {
            Some(run) => run.extend([" ", word]),
            None => runs.push(word.into()),
        }
    }
    runs
}

/// Between a start mark and an end mark, with a pad after each. One that the voice lacks is left out.
pub fn ids(phonemes: &str, table: &HashMap<String, Vec<i32>>) -> Vec<i32> {
    let of = |symbol: char| table.get(symbol.encode_utf8(&mut [0; 4]) as &str);
    let padded = ['^']
        .into_iter()
        .chain(phonemes.chars())
        .filter_map(of)
        .flat_map(|own| [Some(own), of('_')]);
    padded.chain([of('$')]).flatten().flatten().copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clause_keeps_its_punctuation_and_every_id_is_padded() {
        assert_eq!(of("No, no?", "en-us").unwrap(), "nˈoʊ, nˈoʊ?");
        assert_eq!(runs(&of("...", "en-us").unwrap()), [""; 0]);
        let table = [("_", 0), ("^", 1), ("$", 2), ("n", 26), ("?", 13)];
        let table = HashMap::from(table.map(|(symbol, id)| (symbol.to_owned(), vec![id])));
        assert_eq!(ids("nʊ?", &table), [1, 0, 26, 0, 13, 0, 2]);
        let lengths = runs(&"nˈaɪn ".repeat(50)).into_iter().map(|run| run.chars().count());
        assert_eq!(Vec::from_iter(lengths), [101, 101, 95]);
    }
}
