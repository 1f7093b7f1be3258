use super::*;

#[test]
fn a_question_uses_the_scene_that_is_encoded_unless_the_view_has_changed() {
    let mut room = Room::in_the_hall();
    room.say("stop").wait(30.0);
    assert_eq!(room.say("find my keys").wait(1.0), ["Where(Subject([keys])) of hall"]);
    room.show(2, 0, "garden").wait(0.1);
    assert_eq!(room.say("find my keys").wait(1.0), ["Where(Subject([keys])) of a new look"]);
}

#[test]
fn it_is_what_was_last_asked_after_or_else_what_was_narrated() {
    let mut room = Room::new(&[]);
    room.show(1, 0, "a cat on a mat").wait(1.0);
    assert!(room.say("where is it").wait(1.0)[0].contains("[cat]"));
    room.say("a dog").wait(1.0);
    assert!(room.say("where is it").wait(1.0)[0].contains("[dog]"));
    room.wait(30.0);
    room.show(2, 0, "a bus in a street").wait(2.0);
    assert!(room.say("where is it").wait(1.0)[0].contains("[bus]"));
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
fn a_sign_is_spoken_from_its_first_line_and_only_once() {
    let mut room = Room::aloud();
    room.show(1, 0, "Way out\nLifts").spoken(9.0);
    assert_eq!(room.say("read this").spoken(0.6), ["Way out"]);
    assert_eq!(room.spoken(9.0), ["Lifts"]);
    assert_eq!(room.say("read this").spoken(1.2), ["Way out"]);
    assert_eq!(room.say("stop").spoken(9.0), ["(hush)"]);
}
