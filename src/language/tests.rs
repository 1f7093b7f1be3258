//! The translated packs, against their fixtures and the grammar of their languages.

use std::path::Path;

use super::understanding::tests::MULTILINGUAL;
use super::*;
use crate::api::config::Config;
use crate::api::message::Message;
use crate::api::request::Command;

const CODES: [&str; 4] = ["de", "fr", "es", "it"];

fn all_five() -> Languages {
    Languages::load(&Config::load(None, &["languages=en,de,fr,es,it".into()]).unwrap()).unwrap()
}

fn fixture(code: &str, name: &str) -> Vec<Vec<String>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/languages");
    let file = std::fs::read_to_string(folder.join(code).join(name)).unwrap();
    file.lines().map(|line| line.split('\t').map(str::to_owned).collect()).collect()
}

#[test]
fn each_pack_says_numbers_and_abbreviations_as_a_guide_would() {
    for code in CODES {
        let language = Language::built_in(code).unwrap();
        for row in fixture(code, "spoken.tsv") {
            assert_eq!(language.diction().speakable(&row[0]), row[1], "{code}");
        }
    }
}

#[test]
fn a_caption_has_its_claims_in_the_right_gender_and_number() {
    let claims = ["a dog", "a black dog", "two white cups", "a red apple", "a dog that is lying"];
    let caption = Message::caption("", claims.into_iter().map(str::to_owned));
    for (code, said) in [
        ("de", "ein schwarzer Hund, zwei weiße Tassen und ein roter Apfel."),
        ("fr", "un chien noir, deux tasses blanches et une pomme rouge."),
        ("es", "un perro negro, dos tazas blancas y una manzana roja."),
        ("it", "un cane nero, due tazze bianche e una mela rossa."),
    ] {
        let worded = Language::built_in(code).unwrap().phrase(caption.clone()).unwrap();
        assert!(worded.ends_with(said), "{worded}");
    }
}

#[test]
fn a_short_utterance_is_told_from_the_other_languages_and_from_those_that_it_lacks() {
    let languages = all_five();
    for (typed, code) in [
        ("Wer ist das?", Some("de")),
        ("où est la sortie", Some("fr")),
        ("cuantas sillas hay", Some("es")),
        ("che cosa vedi", Some("it")),
        ("who painted La Gioconda", Some("en")),
        ("where is 神奈川沖浪裏", Some("en")),
        ("kun je me vertellen waar de uitgang is", None),
        ("где выход", None),
    ] {
        let found = languages.identify(&Command::Words(typed.into()), languages.first());
        assert_eq!((!found.is_lacking).then_some(found.language.code()), code, "{typed}");
    }
}

#[test]
fn no_safety_question_or_call_for_help_among_the_held_out_utterances_is_missed() {
    let languages = all_five();
    for code in CODES {
        let mut rows = [fixture(code, "validate.tsv"), fixture(code, "test.tsv")].concat();
        rows.retain(|row| ["safety", "distress", "staff"].contains(&row[0].as_str()));
        assert!(rows.len() >= 20);
        for row in rows {
            let command = Command::Words(row[2].clone());
            let read_in = languages.identify(&command, languages.first());
            let pack = read_in.language.translation().expect(&row[2]);
            let intents = pack.understand(Some(&MULTILINGUAL), &command, None).unwrap();
            let first = read_in.vetted(&command, intents).remove(0);
            assert!(first.is_alert() || (row[0] == "safety" && first.is("safety")), "{row:?}");
        }
    }
}

#[test]
fn a_question_about_a_dose_is_never_answered_by_counting() {
    for code in CODES {
        let language = Language::built_in(code).unwrap();
        let pack = language.translation().unwrap();
        for row in fixture(code, "doses.txt") {
            let command = Command::Words(row[0].clone());
            let first = pack.understand(Some(&MULTILINGUAL), &command, None).unwrap().remove(0);
            assert!(first.is("safety") || first.is("not_understood"), "{row:?}: {}", first.name);
        }
    }
}
