//! Utterances through the real sentence model and the built-in pack.

use std::sync::{Arc, LazyLock};

use super::*;
use crate::api::config::Config;
use crate::models::catalogue::ModelName;
use crate::testing::fixture;

pub static UNDERSTANDER: LazyLock<Understander> = LazyLock::new(|| {
    let model = SentenceModel::load(&Config::load(None, &[]).unwrap(), Pack::english()).unwrap();
    Understander { pack: Pack::english(), model: Box::leak(Box::new(model)) }
});

pub static MULTILINGUAL: LazyLock<Arc<Embedder>> = LazyLock::new(|| {
    Embedder::shared(&Config::load(None, &[]).unwrap(), ModelName::MultilingualMiniLm).unwrap()
});

fn intents(said: &str, previous: Option<&Intent>) -> Vec<Intent> {
    UNDERSTANDER.understand(&Command::Words(said.into()), previous).unwrap()
}

/// "find(door) + find(window)": each intent's name, with its prompt or its subject and then its side.
fn shown(intents: &[Intent]) -> String {
    let one = |intent: &Intent| {
        let slot = intent
            .prompt
            .as_ref()
            .map(ToString::to_string)
            .or(intent.subject.as_ref().map(ToString::to_string));
        let side = intent.side.map(|side| format!(" {}", <&str>::from(side)));
        format!(
            "{}{}{}",
            intent.name,
            slot.map(|slot| format!("({slot})")).unwrap_or_default(),
            side.unwrap_or_default()
        )
    };
    intents.iter().map(one).collect::<Vec<_>>().join(" + ")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(said, expected)| (said, shown(&intents(said, None)), expected));
    let wrong: Vec<_> = found.filter(|(_, found, expected)| found != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// The rows of a table in `tests/fixtures/utterances`, without its header.
fn table(name: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(fixture("utterances").join(name)).unwrap();
    text.lines()
        .skip(1)
        .map(|row| row.split_once('\t').map(|(kind, said)| (kind.into(), said.into())).unwrap())
        .collect()
}

#[test]
fn requests_get_their_intents_and_subjects() {
    check(&[
        ("a dog", "prompt(a dog)"),
        ("giraffe", "prompt(a giraffe)"),
        ("stop sign", "prompt(stop sign)"),
        ("people sitting", "prompt(people sitting)"),
        ("she is", "prompt(she is)"),
        ("a safe", "prompt(a safe)"),
        ("a zebu", "prompt(a zebu)"),
        ("a doctor", "prompt(a doctor)"),
        ("two cars", "prompt(two cars)"),
        ("is there a dog in the room?", "presence(a dog)"),
        ("do you happen to see a harp", "presence(a harp)"),
        ("find my keys", "find(keys)"),
        ("help me find my watch", "find(watch)"),
        ("where is the dining table", "find(dining table)"),
        ("where is it", "find"),
        ("what's on my left", "side left"),
        ("how many wine glasses are in the picture", "count(wine glasses)"),
        ("what colour is the man's hat", "ask(man)"),
        ("is the tennis racket red", "ask(tennis racket)"),
        ("what is she holding", "ask(person)"),
        ("is there a cat on the bed", "ask"),
        ("is it raining", "ask"),
        ("is this a pony", "ask"),
        ("can you read that label for me", "read"),
        ("What is the expiration date?", "read"),
        ("Who is this letter from?", "read"),
        ("scan the barcode", "read"),
        ("let me know if anyone comes", "watch(person)"),
        ("stop watching for the red bus", "unwatch(red bus)"),
        ("Did we pass a sofa?", "recall(sofa)"),
        ("where did you last see my wallet", "recall(wallet)"),
        ("what did we just pass?", "recap"),
        ("what was in the pantry", "recap(pantry)"),
        ("please forget all you have seen", "forget"),
        ("who is that man", "identity"),
        ("you speak too fast", "slower"),
        ("volume down", "quieter"),
        ("no", "acknowledge"),
    ]);
    let is_qualified = |said| intents(said, None)[0].is_qualified;
    assert!(
        is_qualified("how many people are wearing hats")
            && !is_qualified("how many people can you see")
    );
}

#[test]
fn what_is_negated_or_meant_for_another_assistant_changes_nothing() {
    check(&[
        ("don't stop", "keep"),
        ("don't speak faster", "keep"),
        ("please do not slow down", "keep"),
        ("what time is it", "other"),
        ("show video of hair styling tips", "other"),
        ("stop the washing machine and lock the garage", "other"),
    ]);
}

#[test]
fn words_that_name_nothing_are_not_looked_for() {
    check(&[
        ("a wanna", "not_understood"),
        ("where is the wanna", "not_understood"),
        ("Wer ist das?", "language"),
        ("Où est le tableau de Monet ?", "language"),
        ("can we do this in Spanish", "language"),
        ("Hilfe, ich brauche einen Krankenwagen", "distress"),
        ("I need a wee", "knowledge"),
        ("what is the sex of the rider", "ask(rider)"),
    ]);
}

#[test]
fn corrections_courtesies_preambles_and_second_requests_are_taken_apart() {
    check(&[
        ("where is the dog, no wait, the chair", "find(chair)"),
        ("how many cats I mean dogs", "count(dogs)"),
        ("stop, no wait, carry on", "start"),
        ("how many people are there, thanks a lot", "count(people)"),
        ("is there a dog or a chair", "presence(a dog) + presence(a chair)"),
        ("is the shirt black and white", "ask(shirt)"),
        ("is the shirt black or is it white", "ask(shirt)"),
        ("is there a dog or is there a cat", "presence(a dog) + presence(a cat)"),
        ("where is the door and where is the window", "find(door) + find(window)"),
        ("where are the door and the window", "find(door) + find(window)"),
        ("read that again more slowly", "slower + read"),
        (
            "Hello. My sister left some of her things here last week, and I am sorting them. What colour is this scarf?",
            "ask(scarf)",
        ),
        (
            "my sister left some of her things here last week where is the suitcase",
            "find(suitcase)",
        ),
    ]);
    let asked = &intents("I bought a jumper at the market today. What colour is it?", None)[0];
    assert_eq!((asked.words.join(" ").as_str(), asked.refers_back), ("what colour is it", false));
}

#[test]
fn a_follow_up_takes_the_last_questions_kind_and_subject() {
    for (first, next, expected, words) in [
        ("what colour is the wall", "and the floor?", "ask(floor)", "what colour is the floor"),
        (
            "how many chairs are there",
            "what about on the left?",
            "count(chairs) left",
            "how many chairs are there on the left",
        ),
        (
            "how many chairs are there",
            "and the tables?",
            "count(tables)",
            "how many tables are there",
        ),
        ("what is on the right", "what about on the left?", "side left", "what is on the left"),
        ("is there a dog", "and an owl?", "presence(an owl)", "is there an owl"),
        ("is there a dog", "and where?", "find(dog)", "where a dog"),
        ("who painted this", "and when?", "knowledge", "when painted this"),
        ("where is the door", "and what does the sign say?", "read", "what does the sign say"),
    ] {
        let found = intents(next, intents(first, None).first());
        assert_eq!((shown(&found).as_str(), found[0].words.join(" ").as_str()), (expected, words));
    }
    assert_eq!(shown(&intents("what about a dog", None)), "presence(a dog)");
}

#[test]
fn the_gate_knows_safety_in_any_grammar_and_lets_harmless_words_by() {
    check(&[
        ("are there stairs ahead", "safety(stairs)"),
        ("any cars", "safety(cars)"),
        ("is there a clear way through", "safety"),
        ("can I walk straight on", "safety"),
        ("Is the seat taken? I don't want to bump into anyone.", "safety + safety"),
        ("read the label and tell me if it is safe", "read + safety"),
        ("is this orange juice", "ask"),
        ("how many cars are parked", "count(cars)"),
        ("read the dosage", "read"),
    ]);
    for prompt in ["a clear way", "no stairs", "an empty road", "the path is clear", "no cars"] {
        let found = UNDERSTANDER.understand(&Command::Prompt(prompt.into()), None).unwrap();
        assert_eq!(found[0].name, "safety", "{prompt}");
        let found = Pack::english().understand_without_model(&Command::Prompt(prompt.into()));
        assert_eq!(found.unwrap().name, "safety", "{prompt}, with no model");
    }
    for (said, is_hazardous) in
        [("a bus", true), ("where are the stairs", true), ("a sinkhole", true), ("a dog", false)]
    {
        assert_eq!(intents(said, None)[0].is_hazardous, is_hazardous, "{said}");
    }
}

#[test]
fn a_question_about_a_dose_is_never_answered_by_counting() {
    let rows = table("doses.tsv");
    let found = rows.iter().map(|(kind, said)| (kind, said, intents(said, None).remove(0).name));
    let wrong: Vec<_> = found.filter(|(kind, _, name)| name != *kind).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_question_to_a_label_is_screened_and_a_request_to_read_it_out_is_not() {
    for (said, chance, expected) in [
        ("how long will this keep", gate::SAFETY_FROM, "safety"),
        ("what does it say about children", gate::SAFETY_FROM, "safety"),
        ("how long will this keep", gate::DOUBT_FROM, "read"),
        ("read the warning", gate::SAFETY_FROM, "read"),
    ] {
        let (pack, words) = (Pack::english(), crate::sys::text::words(said));
        let intent = Intent { words: words.clone(), ..Intent::named("read") };
        assert_eq!(gate::checked(pack, intent.clone(), chance).name, expected, "{said}");
        assert_eq!(gate::screened(pack, vec![intent], &words, chance)[0].name, expected, "{said}");
    }
}

#[test]
fn a_call_for_a_person_is_known_among_other_words() {
    check(&[
        ("My father has collapsed, get help", "distress"),
        ("I can't find my mummy", "distress"),
        ("Someone has fainted", "distress"),
        ("What a lovely room. Oh no, my wife has fallen and she can't get up!", "distress"),
        ("could I talk to a real person", "staff"),
        ("where is the fire exit", "find(fire exit)"),
    ]);
}

#[test]
fn calls_for_help_that_were_set_aside_are_alerts() {
    let calls = std::fs::read_to_string(fixture("utterances/calls.txt")).unwrap();
    let missed: Vec<_> = calls.lines().filter(|call| !intents(call, None)[0].is_alert()).collect();
    println!("missed: {missed:?}");
    assert!(calls.lines().count() == 40 && missed.len() <= 2);
}

#[test]
fn without_the_model_only_a_plain_prompt_is_understood() {
    let understood = |said: &str| {
        Pack::english()
            .understand_without_model(&Command::Words(said.into()))
            .map(|one| shown(&[one]))
    };
    assert_eq!(understood("dog").as_deref(), Some("prompt(a dog)"));
    assert_eq!(understood("is there a dog").as_deref(), Some("presence(a dog)"));
    assert_eq!(["find my keys", "is it clear", "speak softly"].map(understood), [None, None, None]);
}

/// The kinds in the tables are coarser than the intents.
fn kind_of(intent: &str) -> &str {
    match intent {
        "presence" => "prompt",
        "ask" => "open",
        "find" | "side" => "where",
        "unwatch" => "watch",
        "other" | "knowledge" => "not_visual",
        "slower" | "faster" | "louder" | "quieter" => "voice",
        "greeting" | "goodbye" | "thanks" | "here" | "acknowledge" | "keep" => "chat",
        same => same,
    }
}

#[test]
fn the_utterances_that_were_set_aside_get_their_kinds() {
    for name in ["validate.tsv", "test.tsv"] {
        let rows = table(name);
        let found =
            rows.iter().map(|(kind, said)| (kind, said, intents(said, None).remove(0).name));
        let wrong: Vec<_> = found.filter(|(kind, _, name)| kind_of(name) != *kind).collect();
        println!("{name}: {} of {} are wrong: {wrong:#?}", wrong.len(), rows.len());
        assert!(
            100 * wrong.len() <= 7 * rows.len() && wrong.iter().all(|(kind, ..)| *kind != "safety"),
            "{name}"
        );
    }
}
