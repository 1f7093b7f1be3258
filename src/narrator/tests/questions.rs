use super::*;

#[test]
fn a_question_uses_the_scene_that_is_encoded_unless_the_view_has_changed() {
    let mut room = Room::in_the_hall();
    room.say("stop").wait(30.0);
    assert_eq!(
        (room.say("find my keys").wait(1.0), room.looks()),
        (vec!["I don't see keys.".into()], 1)
    );
    room.show(2, 0, "keys").wait(0.1);
    assert_eq!(
        (room.say("find my keys").wait(1.0), room.looks()),
        (vec!["I see keys on the left.".into()], 2)
    );
}

#[test]
fn it_is_what_was_last_asked_after_or_else_what_was_narrated() {
    let mut room = Room::new(&[]);
    room.show(1, 0, "a cat on a mat").wait(1.0);
    assert!(room.say("where is it").wait(1.0)[0].contains("a cat"));
    room.say("a dog").wait(1.0);
    assert!(room.say("where is it").wait(1.0)[0].contains("a dog"));
    room.wait(30.0);
    room.show(2, 0, "a bus in a street").wait(2.0);
    assert!(room.say("where is it").wait(1.0)[0].contains("a bus"));
}

#[test]
fn two_requests_get_one_event_that_answers_both() {
    let mut room = Room::aloud();
    room.show(1, 0, "a chair").say("stop").spoken(1.0);
    let events = room.say("where are my keys and where is the chair").listen(9.0);
    let [Event { kind: Kind::Answer(answer), text, .. }] = &events[..] else {
        panic!("{events:?}")
    };
    assert_eq!(
        (answer.short.as_str(), text.as_str()),
        ("right", "I see a chair on the right. I don't see keys.")
    );
    assert_eq!(room.aloud, ["I don't see keys.", "I see a chair on the right."]);
}

#[test]
fn a_follow_up_leans_on_the_last_question() {
    let mut room = Room::new(&[]);
    room.show(1, 0, "a chair, a cat and a cat").wait(1.0);
    assert_eq!(
        room.say("how many chairs").say("and cats?").wait(1.0),
        ["I see one chair.", "I see two cats."]
    );
}

#[test]
fn a_refusal_needs_no_picture_and_a_question_in_the_dark_gets_the_fault() {
    let mut room = Room::new(&[]);
    assert!(room.say("is it safe").wait(0.0)[0].starts_with("I can't judge what is safe"));
    room.darken().wait(1.0);
    assert_eq!(room.say("how many chairs").wait(1.0), [DARK]);
}

#[test]
fn repeat_says_the_last_answer_and_marks_it_once_the_view_has_changed() {
    let mut room = Room::in_the_hall();
    let answer = room.say("stop").say("find my keys").wait(1.0).remove(1);
    assert_eq!(room.say("repeat").wait(0.1), [answer.as_str()]);
    room.show(2, 0, "garden").wait(0.1);
    assert_eq!(room.say("repeat").wait(0.1), [format!("Earlier: {answer}")]);
}

#[test]
fn a_stop_in_other_words_does_not_wait_for_the_reading_that_it_ends() {
    let mut room = Room::aloud();
    room.show(1, 0, "Way out\nLifts\nStairs").spoken(9.0);
    assert_eq!(room.say("read this").say("that will do").wait(9.0), ["Stopped."; 2]);
}
