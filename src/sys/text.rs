//! Words and sentences.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// In lower case, and with each accent composed with its letter, which macOS stores apart.
pub fn folded(text: &str) -> String {
    text.to_lowercase().nfc().collect()
}

/// "Tur" of "Tür".
pub fn unaccented(word: &str) -> String {
    word.replace('ß', "ss").replace('œ', "oe").nfd().filter(|&c| !is_combining_mark(c)).collect()
}

/// With one space between its words.
pub fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Lower-case words without punctuation. An apostrophe inside a word stays.
pub fn words(text: &str) -> Vec<String> {
    folded(text)
        .replace('\u{2019}', "'")
        .split(|c: char| !c.is_alphanumeric() && c != '\'')
        .map(|word| word.trim_matches('\''))
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Whether one of `phrases`, each of one or more words, is among `words`.
pub fn has_any(words: &[String], phrases: &[&str]) -> bool {
    let has = |phrase: &&str| {
        words.windows(phrase.split(' ').count()).any(|run| run.iter().eq(phrase.split(' ')))
    };
    phrases.iter().any(has)
}

/// Words as a sentence: a capital first, a full stop last.
pub fn sentence(words: &[impl AsRef<str>]) -> String {
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    capitalised(&words.join(" ")) + "."
}

pub fn capitalised(text: &str) -> String {
    let mut rest = text.chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).collect()
}

/// "1 picture", "2 pictures".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` with its control characters escaped, so that it is one line and cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_lose_case_and_punctuation() {
        assert_eq!(words(" A man\u{2019}s 'T-shirt' ."), ["a", "man's", "t", "shirt"]);
        assert_eq!(words("Cre\u{300}me bru\u{302}le\u{301}e"), ["crème", "brûlée"]);
        assert_eq!(sentence(&["élan", "runs"]), "Élan runs.");
    }

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(printable("café\n\x1b[2J"), "café\\n\\u{1b}[2J");
    }
}
