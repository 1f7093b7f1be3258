//! The language that a column's heading names, as in `description_de` or "Text (French)".

/// Each one's code, and its names in English and in itself. Indonesian and Norwegian are known by
/// their names alone, since "id" and "no" end many headings that are in no other language.
#[rustfmt::skip]
const LANGUAGES: &[(&str, &[&str])] = &[
    ("ar", &["ar", "arabic"]), ("bg", &["bg", "bulgarian"]), ("ca", &["ca", "catalan", "català"]),
    ("cs", &["cs", "czech"]), ("cy", &["cy", "welsh", "cymraeg"]), ("da", &["da", "danish", "dansk"]),
    ("de", &["de", "deu", "ger", "german", "deutsch"]), ("el", &["el", "greek"]),
    ("en", &["en", "eng", "english"]), ("es", &["es", "spa", "spanish", "español"]),
    ("fi", &["fi", "finnish", "suomi"]), ("fr", &["fr", "fra", "fre", "french", "français"]),
    ("he", &["he", "hebrew"]), ("hi", &["hi", "hindi"]), ("hu", &["hu", "hungarian", "magyar"]),
    ("id", &["indonesian"]), ("it", &["it", "ita", "italian", "italiano"]), ("ja", &["ja", "japanese"]),
    ("ko", &["ko", "korean"]), ("nl", &["nl", "nld", "dut", "dutch", "nederlands"]),
    ("no", &["norwegian", "norsk"]), ("pl", &["pl", "polish", "polski"]),
    ("pt", &["pt", "por", "portuguese", "português"]), ("ro", &["ro", "romanian"]),
    ("ru", &["ru", "russian"]), ("sv", &["sv", "swedish", "svenska"]), ("tr", &["tr", "turkish"]),
    ("uk", &["uk", "ukrainian"]), ("zh", &["zh", "chinese"]),
];
/// The language of a label's own texts.
const OWN: &str = "en";

/// A heading's words less the language that they end or start with, and that language's code.
/// The code is `None` if they name no language, or the label's own.
pub fn split(words: &[String]) -> (&[String], Option<&'static str>) {
    let code = |word: &String| {
        LANGUAGES.iter().find(|(_, names)| names.contains(&word.as_str())).map(|&(code, _)| code)
    };
    let mut ends = [words.split_last(), words.split_first()].into_iter().flatten();
    let found =
        ends.find_map(|(word, rest)| Some((rest, code(word)?)).filter(|_| !rest.is_empty()));
    found.map_or((words, None), |(rest, code)| (rest, (code != OWN).then_some(code)))
}
