use super::*;

/// Stopped, and looking at `scene`.
fn polyglot(scene: &str, settings: &[&str]) -> Room {
    let mut room = Room::new(&[&["languages=en,de,fr,es,it"], settings].concat());
    room.say("stop").show(1, 0, scene).wait(3.0);
    room.aloud.clear();
    room
}

impl Room {
    /// The language of the last event that `words` lead to, and its sentence.
    fn answer_to(&mut self, words: &str) -> String {
        let event = self.say(words).listen(1.0).pop().unwrap();
        format!("{}: {}", event.language, event.sentence)
    }
}

#[test]
fn each_question_is_answered_in_its_own_language() {
    let mut room = polyglot("a chair, a cat and a cat", &[]);
    let asked = [
        "Wo ist der Stuhl?",
        "Combien de chats y a-t-il ?",
        "¿Dónde están mis llaves?",
        "Avvisami quando vedi un autobus",
        "Kann ich jetzt gefahrlos weitergehen?",
        "where is the chair",
    ];
    assert_eq!(
        asked.map(|words| room.answer_to(words)),
        [
            "de: Ich sehe rechts einen Stuhl.",
            "fr: Je vois deux chats.",
            "es: No veo ninguna llave.",
            "it: La avviso se vedo un autobus, ma potrei non accorgermene e non posso giudicare che cosa è sicuro.",
            "de: Ich kann nicht beurteilen, was sicher ist, aber ich kann die Umgebung beschreiben oder ein Schild vorlesen.",
            "en: I see a chair on the right."
        ]
    );
}

#[test]
fn a_language_is_kept_until_another_is_asked_for_or_the_visitor_has_gone() {
    let mut room = polyglot("hall", &[]);
    assert_eq!(room.answer_to("auf Deutsch, bitte"), "de: Ich spreche ab jetzt Deutsch.");
    assert_eq!(room.answer_to("stop"), "de: Angehalten.");
    assert!(room.answer_to("Can you speak French?").starts_with("fr: "));
    room.wait(55.0);
    assert_eq!(room.unplug().listen(1.0)[0].language, "fr");
    room.wait(10.0);
    assert_eq!(room.show(1, 0, "hall").listen(1.0)[0].language, "en");
}

#[test]
fn narration_and_a_watch_follow_the_visitor() {
    let mut room = polyglot("hall", &[]);
    room.answer_to("Sag mir Bescheid, wenn du einen Bus siehst");
    assert_eq!(room.show(1, 1, "a bus").wait(1.0), ["Ein Bus, rechts."]);
    room.answer_to("weiter");
    assert_eq!(room.show(2, 0, "a dog and a chair").wait(3.0), ["Ein Hund und ein Stuhl."]);
}

#[test]
fn a_call_for_help_is_an_alert_in_every_language() {
    let dutch = "help, mijn man is gevallen en ademt niet meer";
    for (words, code) in [
        ("Hilfe!", "de"),
        ("au secours", "fr"),
        ("socorro", "es"),
        ("aiuto", "it"),
        ("help me", "en"),
        (dutch, "en"),
    ] {
        let event = polyglot("hall", &[]).say(words).listen(1.0).remove(0);
        assert!(
            matches!(event.kind, Kind::Alert { .. }) && event.language == code,
            "{words}: {event:?}"
        );
    }
}

#[test]
fn what_it_cannot_word_or_read_is_refused_and_never_said_in_english() {
    let mut room = polyglot("hall", &[]);
    assert_eq!(
        room.answer_to("Warum lacht der Mann so laut?"),
        "de: Das kann ich auf Deutsch nicht beantworten."
    );
    assert_eq!(
        room.answer_to("где выход"),
        "de: Ich verstehe und spreche nur Englisch, Deutsch, Französisch, Spanisch und Italienisch."
    );
}

#[test]
fn a_sign_is_spoken_in_the_voice_of_its_own_language() {
    let mut room = polyglot("wall\nPlease do not touch the paintings", &["speech.output=auto"]);
    assert_eq!(
        room.say("lies das vor").spoken(9.0),
        ["[de] Da steht:", "Please do not touch the paintings."]
    );
}

#[test]
fn a_curators_text_is_never_translated_and_it_says_when_it_has_only_that() {
    let mut room = polyglot("Eve", &["venue.dir=gallery"]);
    assert!(room.answer_to("Wer hat das gemalt?").contains("Dürer"));
    assert_eq!(room.answer_to("beschreiben"), "de: Das habe ich nur auf Englisch: Eve, in full.");
}
