use super::*;

#[test]
fn a_still_view_is_looked_at_once() {
    let mut room = Room::in_the_hall();
    assert_eq!(room.wait(60.0), SILENCE);
    assert_eq!(room.looks(), 1);
}

#[test]
fn movement_that_changes_no_word_is_not_mentioned() {
    let mut room = Room::in_the_hall();
    assert_eq!(room.show(1, 1, "hall").wait(30.0), SILENCE);
    // Once for the movement, and once when it has left the window.
    assert_eq!(room.looks(), 3);
}

#[test]
fn a_wavering_caption_is_not_repeated_but_the_last_word_is_the_true_one() {
    let mut room = Room::in_the_hall();
    let mut said = Vec::new();
    for (spot, words) in (1..).zip(["lobby", "hall", "lobby", "hall"]) {
        said.extend(room.show(1, spot, words).wait(2.0));
    }
    assert_eq!(said, ["lobby, medium"]);
    assert_eq!(room.wait(10.0), ["hall, medium"]);
}

#[test]
fn a_slow_device_skips_frames_and_does_not_fall_behind() {
    let mut room = Room::new(&[]);
    room.look_takes = Duration::from_secs(5);
    let events: Vec<_> =
        (0..600).flat_map(|spot| room.show(1, spot, &format!("spot {spot}")).listen(0.2)).collect();
    assert!(events.len() > 20);
    for event in events {
        let Kind::Caption(caption) = event.kind else { panic!("{event:?}") };
        assert!(caption.timing.latency < Duration::from_millis(5200), "{caption:?}");
    }
}

#[test]
fn a_place_already_passed_is_marked() {
    let mut room = Room::new(&[]);
    room.show(1, 0, "hall").wait(0.1);
    assert_eq!(room.show(2, 0, "garden").wait(5.0), ["Earlier: hall, medium", "garden, medium"]);
}

#[test]
fn auto_is_brief_at_first_and_fuller_once_the_view_holds() {
    let mut room = Room::new(&["detail=auto"]);
    assert_eq!(room.show(1, 0, "hall").wait(20.0), ["hall, low", "hall, high"]);
    assert_eq!(room.looks(), 1);
    assert_eq!(room.show(2, 0, "garden").wait(1.0), ["garden, low"]);
    assert_eq!(room.say("more").wait(20.0), ["garden, medium"]);
}

#[test]
fn darkness_is_announced_once_and_a_blink_not_at_all() {
    let mut room = Room::in_the_hall();
    assert_eq!(room.darken().wait(0.3), SILENCE);
    assert_eq!(room.show(1, 0, "hall").wait(5.0), SILENCE);
    assert_eq!(room.darken().wait(30.0), [DARK]);
    assert_eq!(room.show(1, 0, "hall").wait(5.0), ["Ready.", "hall, medium"]);
}

#[test]
fn nothing_seen_before_a_fault_is_said_after_it() {
    let mut room = Room::new(&[]);
    room.show(1, 0, "hall").wait(0.1);
    assert_eq!(room.unplug().unplug().wait(0.1), ["The camera is not sending pictures."]);
    assert_eq!(room.show(2, 0, "garden").wait(5.0), ["The camera is back.", "garden, medium"]);
}

#[test]
fn the_end_of_a_file_is_described_before_it_is_done() {
    let mut room = Room::in_the_hall();
    room.show(2, 0, "garden").wait(0.1);
    assert!(!room.tell(Input::Ended).narrator.is_done());
    assert_eq!(room.wait(0.5), ["garden, medium"]);
    assert!(room.narrator.is_done());

    let mut room = Room::new(&[]);
    room.darken().wait(0.1);
    assert_eq!(room.tell(Input::Ended).wait(0.0), [DARK]);
    assert!(room.narrator.is_done());
}

#[test]
fn a_rewording_is_not_said_and_keeps_the_caption_current() {
    let mut room = Room::new(&[]);
    assert_eq!(room.show(1, 0, "a man on a street").wait(1.0), ["a man on a street, medium"]);
    assert_eq!(room.show(1, 1, "the man is in the road").wait(30.0), SILENCE);
    assert_eq!(room.say("a car").wait(1.0), ["a car in the man is in the road, medium"]);
    assert_eq!(room.show(1, 2, "two men on a street").wait(5.0), ["two men on a street, medium"]);
}

#[test]
fn a_rewording_does_not_keep_a_side_current() {
    let mut room = Room::new(&[]);
    assert_eq!(room.show(1, 0, "a sofa on the left").wait(1.0), ["a sofa on the left, medium"]);
    assert_eq!(room.show(2, 0, "a sofa on the left").wait(5.0), SILENCE);
    assert_eq!(room.say("repeat").wait(1.0), ["Earlier: a sofa on the left, medium"]);
}

#[test]
fn a_thing_is_not_described_until_it_has_come_in() {
    let mut room = Room::in_the_hall();
    room.wait(10.0);
    assert_eq!(room.show(1, 1, "the top of a head").wait(0.5), SILENCE);
    assert_eq!(room.show(1, 2, "a visitor").wait(1.0), ["a visitor, medium"]);
}

#[test]
fn a_view_whose_frames_have_stopped_is_not_the_present() {
    let mut room = Room::in_the_hall();
    room.showing = None;
    room.wait(2.0);
    assert_eq!(room.say("repeat").say("describe").wait(2.0), ["Earlier: hall, medium"]);
    assert_eq!(room.show(2, 0, "garden").wait(1.0), ["garden, medium"]);
}

#[test]
fn a_blurred_view_is_not_described_and_is_announced_once_it_lasts() {
    let mut room = Room::in_the_hall();
    room.showing = Some((crate::testing::blurred(), "nonsense".into()));
    assert_eq!(room.wait(2.5), SILENCE);
    assert_eq!(room.wait(20.0), ["The picture is too blurred. Hold still, or check the lens."]);
    assert_eq!(room.show(2, 0, "garden").wait(5.0), ["Ready.", "garden, medium"]);
}
