//! No false comfort, no call for help that waits, and no failure in silence.

use super::*;
use crate::api::answer::Reason;

const NOT_RULED_OUT: &str = "I can't rule that out, and I can't judge what is safe.";
const NO_ONE: &str = "I can't call anyone. Call out for help now, or ring the emergency number.";

/// A room with `scene` in view, whose model is sure of `reply` whatever it is asked.
fn answering(reply: &'static str, scene: &str) -> Room {
    let mut room = Room::new(&[]);
    room.models.script.lock().reply = (reply, 0.99);
    room.show(1, 0, scene).wait(1.0);
    room
}

#[test]
fn no_way_of_asking_after_a_hazard_gets_a_denial() {
    let mut room = answering("No", "hall");
    for words in [
        "a bus",
        "stairs",
        r#"{"prompt":"a sinkhole"}"#,
        r#"{"prompt":"no stairs"}"#,
        "is there a bus",
        "are there stairs ahead",
        "where are the stairs",
        "where are they",
        "repeat",
        "how many buses are there",
        "what colour is the bus",
        "is there a bus next to the house",
        "is there a clear way through",
    ] {
        let events = room.say(words).listen(1.0);
        assert!(
            matches!(
                &events[..],
                [Event { kind: Kind::CannotTell { reason: Reason::Safety, .. }, .. }]
            ),
            "{words}: {events:?}"
        );
    }
    assert_eq!(room.say("a yeti").wait(1.0), ["I don't see a yeti."]);
}

#[test]
fn a_hazard_that_is_there_is_named_counted_and_described() {
    let mut room = answering("No", "a bus");
    assert_eq!(
        room.say("is a bus coming")
            .say("how many buses are parked")
            .say("a bus")
            .say("is the bus red")
            .wait(2.0)[..],
        [
            "I see a bus on the right. I can't judge what is safe.",
            "I can't tell how many buses.",
            "a bus in a bus, medium",
            "No, it isn't."
        ]
    );
}

#[test]
fn a_hazard_that_is_found_comes_with_a_caveat_and_no_side_is_called_free_of_it() {
    let mut room = Room::new(&[]);
    room.show(1, 0, "a bus").wait(1.0);
    for words in ["where is the bus", "is there a bus"] {
        let said = room.say(words).wait(1.0).concat();
        assert!(said.contains("bus") && said.ends_with("I can't judge what is safe."), "{said}");
    }
    assert_eq!(room.say("how many buses are on the left").wait(1.0), [NOT_RULED_OUT]);
}

#[test]
fn a_call_for_help_is_heard_when_too_many_commands_wait() {
    let mut room = Room::new(&[]);
    (0..crate::narrator::commands::MAX_WAITING).for_each(|_| _ = room.say("describe"));
    assert_eq!(room.say("my father has collapsed").wait(1.0).last().unwrap(), NO_ONE);
}

#[test]
fn an_open_answer_never_calls_a_way_clear() {
    let mut room = answering("Empty", "hall");
    assert_eq!(room.say("what is the mood of the corridor").wait(1.0), [NOT_RULED_OUT]);
}

#[test]
fn a_call_for_help_goes_ahead_of_all_else_even_while_stopped_or_loading() {
    let mut room = Room::new(&["speech.output=auto"]);
    let events = room.say("stop").say("describe").say("my father has collapsed").listen(0.1);
    let [_, Event { kind: Kind::Alert { question, .. }, text, request_id, .. }] = &events[..]
    else {
        panic!("{events:?}")
    };
    assert_eq!((question.as_str(), text.as_str()), ("my father has collapsed", NO_ONE));
    assert_eq!(
        (request_id.clone(), &room.aloud[..]),
        (Some(question.as_str().into()), &[NO_ONE.to_owned()][..])
    );

    room.tell(Input::Loaded { device: "cpu", help: Some(Message::verbatim("Stay here.")) })
        .darken()
        .wait(0.7);
    assert_eq!(room.say("help me").spoken(0.0).last().unwrap(), "Stay here.");
}

#[test]
fn a_call_for_help_is_not_lost_to_a_stop_and_counts_when_only_overheard() {
    let mut room = Room::in_the_hall();
    assert_eq!(
        room.say("I have lost my little boy").say("stop").wait(1.0),
        ["Stopped.", "Stopped.", NO_ONE]
    );
    for (words, said) in [
        ("we should leave before the museum closes", &[][..]),
        ("my mother is not breathing any more", &[NO_ONE]),
    ] {
        let overheard =
            VoiceEvent::Overheard { words: words.into(), language: "en".into(), began: room.now };
        assert_eq!(room.tell(Input::Voice(overheard)).wait(1.0), said);
    }
}

#[test]
fn a_failed_job_costs_one_answer_and_failing_narration_says_so_once() {
    let mut room = Room::in_the_hall();
    room.models.script.lock().is_broken = true;
    let said = room.show(2, 0, "garden").wait(30.0);
    assert!(
        matches!(&said[..], [only] if only.starts_with("Something has gone wrong")),
        "{said:?}"
    );
    assert!(room.narrator.state(room.now).is_failing);
    assert_eq!(
        room.say("describe").say("slower").wait(1.0),
        ["Something went wrong, so I can't answer that.", "Slower."]
    );
    room.models.script.lock().is_broken = false;
    assert_eq!(room.wait(5.0), ["I can tell you what is in view again.", "garden, medium"]);
}
