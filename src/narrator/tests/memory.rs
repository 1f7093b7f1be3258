use super::*;

/// It has passed a unicorn, and has stood in a hall for 20 s since.
fn after_a_unicorn(settings: &[&str]) -> Room {
    let mut room = Room::new(settings);
    room.models.script.lock().has_glance = true;
    room.say("stop").show(1, 0, "unicorn").wait(5.0);
    room.show(2, 0, "hall").wait(20.0);
    room
}

/// The scripted model cannot tell one remembered frame from another, and sees the unicorn in each.
fn recall(room: &mut Room, question: &str) -> Event {
    room.models.script.lock().scene = "unicorn".into();
    room.showing = None;
    room.say(question).listen(0.5).remove(0)
}

#[test]
fn what_was_passed_is_recalled_with_its_age_and_place_and_is_not_stale() {
    let mut room = after_a_unicorn(&[]);
    let moments = room.narrator.situation.memory.recollections(room.now);
    assert_eq!(Vec::from_iter(moments.iter().map(|one| one.age.as_secs())), [0, 20]);
    let event = recall(&mut room, "what did we just pass");
    assert!(event.sentence.starts_with("20 seconds ago: unicorn"), "{event:?}");
    room.unplug().wait(100.0);
    let event = recall(&mut room, "did we pass a unicorn");
    let Kind::Answer(answer) = &event.kind else { panic!("{event:?}") };
    assert!(answer.short == "yes" && answer.seconds_ago >= Some(100), "{answer:?}");
    assert_eq!(event.sentence, "I saw a unicorn 2 minutes ago, in a corridor.");
    assert!(room.records.is_empty());
}

#[test]
fn with_no_sighting_it_did_not_notice_one_and_never_says_that_of_a_hazard() {
    let mut room = after_a_unicorn(&[]);
    assert_eq!(recall(&mut room, "did we pass any keys").sentence, "I didn't notice keys.");
    assert!(recall(&mut room, "did we pass any stairs").sentence.contains("can't rule that out"));
}

#[test]
fn a_sighting_that_is_only_likely_is_recalled_with_a_hedge() {
    for (log_odds, start) in [(1.0, "Possibly: I saw a unicorn"), (0.0, "I didn't notice")] {
        let mut room = after_a_unicorn(&[]);
        room.models.script.lock().log_odds = Some(log_odds);
        let said = recall(&mut room, "did we pass a unicorn").sentence;
        assert!(said.starts_with(start), "{said}");
    }
}

#[test]
fn it_forgets_when_told_to_and_after_its_minutes() {
    for (settings, command) in [(&[][..], "forget that"), (&["memory.minutes=0.5"], "thank you")] {
        let mut room = after_a_unicorn(settings);
        room.unplug().say(command).wait(31.0);
        assert_eq!(
            recall(&mut room, "did we pass a unicorn").sentence,
            "I didn't notice a unicorn."
        );
    }
}

#[test]
fn with_no_memory_nothing_is_kept_and_the_present_view_does_not_answer_for_the_past() {
    let mut room = after_a_unicorn(&["memory.minutes=0"]);
    assert!(room.narrator.situation.memory.recollections(room.now).is_empty());
    assert!(recall(&mut room, "did we pass a unicorn").sentence.contains("keeping no memory"));
}
