use super::*;

/// It has been told of a hall, and is about to set off.
fn setting_off(has_glance: bool) -> Room {
    let mut room = Room::in_the_hall();
    room.models.script.lock().has_glance = has_glance;
    room.wait(3.0);
    room
}

impl Room {
    /// Shows `words` for `seconds`, in frames of which no two are alike, as a slow camera's are.
    fn walk(&mut self, words: &str, seconds: u32) -> Vec<Event> {
        let step = |_| {
            let place = (self.now - self.start).as_millis() as u64;
            self.show(place, 0, words).listen(0.5)
        };
        (0..2 * seconds).flat_map(step).collect()
    }

    fn walk_and_hear(&mut self, words: &str, seconds: u32) -> Vec<String> {
        self.walk(words, seconds).into_iter().map(|event| event.sentence).collect()
    }
}

#[test]
fn a_walk_is_told_each_place_and_then_what_is_new_in_it_once() {
    let mut room = setting_off(true);
    room.narration_takes = Duration::from_secs(1);
    assert_eq!(room.walk_and_hear("hall", 4), SILENCE);
    let events = room.walk("kitchen with a fridge and stairs", 30);
    let [place, things] = &events[..] else { panic!("{events:?}") };
    assert_eq!(
        (&*place.sentence, &*things.text),
        ("A kitchen.", "Stairs on the left and a fridge on the left.")
    );
    let Kind::Caption(caption) = &things.kind else { panic!("{things:?}") };
    assert_eq!(
        Vec::from_iter(caption.claims.iter().map(|claim| &*claim.name)),
        ["stairs", "fridge"]
    );
    assert!(!caption.stale);
    assert_eq!(room.walk_and_hear("hall with a fridge", 9), ["A corridor again."]);
    assert_eq!(room.wait(9.0), ["hall with a fridge, medium"]);
}

#[test]
fn a_thing_is_stale_once_it_has_gone_and_not_while_only_the_pixels_change() {
    for (next, told) in
        [("hall with a sofa", "A sofa on the left."), ("garden", "Earlier: A sofa.")]
    {
        let mut room = setting_off(true);
        room.walk("hall", 4);
        room.narration_takes = Duration::from_secs(2);
        while !room.narrator.running.iter().any(|job| job.is_encoding) {
            let place = (room.now - room.start).as_millis() as u64 / 500;
            room.show(place, 0, "hall with a sofa").listen(0.05);
        }
        assert_eq!(room.walk_and_hear(next, 3).last().unwrap(), told);
    }
}

#[test]
fn with_no_glance_a_caption_proposes_what_is_told() {
    let mut room = setting_off(false);
    room.narration_takes = Duration::from_secs(1);
    room.walk("hall", 4);
    assert_eq!(room.walk_and_hear("hall with a sofa and a yeti", 20), ["Earlier: A sofa."]);
}

#[test]
fn a_sign_is_told_once_two_frames_agree_on_it_and_is_remembered() {
    let mut room = setting_off(true);
    room.walk("hall", 4);
    let wavering = ["Exlt", "Exil", "Fxit", "Exlt"].map(|sign| {
        let place = (room.now - room.start).as_millis() as u64;
        room.show(place, 0, &format!("hall\n{sign}")).wait(0.5)
    });
    assert_eq!(wavering.concat(), SILENCE);
    assert_eq!(room.walk_and_hear("hall\nExit", 10), ["A sign says Exit, ahead."]);
    let said = room.say("did we pass an exit sign").wait(1.0).concat();
    assert!(said.starts_with("I saw a sign that says Exit, "), "{said}");
}
