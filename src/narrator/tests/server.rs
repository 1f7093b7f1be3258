//! The room's server always stalls.

use super::*;

fn with_a_server(reply: (&'static str, f32)) -> Room {
    let mut room = Room::new(&["server.url=box:8000"]);
    room.models.script.lock().reply = reply;
    assert_eq!(room.show(1, 0, "hall").wait(1.0), ["hall, medium"]);
    room
}

#[test]
fn a_sure_answer_is_not_put_to_the_server() {
    let mut room = with_a_server(("Red.", 0.99));
    assert_eq!(room.say("what colour is the wall").wait(0.5).len(), 1);
}

#[test]
fn narration_goes_on_while_the_server_stalls_and_then_the_local_answer_is_given() {
    let mut room = with_a_server(("Red.", 0.2));
    assert_eq!(room.say("what colour is the wall").wait(0.5), SILENCE);
    assert_eq!(room.show(2, 0, "stairs").wait(3.0), ["stairs, medium"]);
    let answer = room.listen(1.0).remove(0);
    assert!(matches!(answer.kind, Kind::CannotTell { .. }) && !room.narrator.is_server_working);
}

#[test]
fn stop_does_not_wait_for_the_server_and_drops_the_request() {
    let mut room = with_a_server(("Red.", 0.2));
    room.say("what colour is the wall").wait(0.5);
    let before = room.cancelled;
    assert_eq!(room.say("stop").wait(0.05).last().unwrap(), "Stopped.");
    assert_eq!((room.cancelled - before, room.wait(9.0).len()), (1, 0));
}
