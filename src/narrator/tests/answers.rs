use super::*;

#[test]
fn levels_and_prompts_need_no_new_look() {
    let mut room = Room::in_the_hall();
    room.say("more").say("more").say("less").say("dog").say("less").say("repeat");
    let refined = ["a dog in hall, medium", "a dog in hall, low", "a dog in hall, low"];
    assert_eq!(room.wait(9.0), [["hall, high", "hall, high", "hall, medium"], refined].concat());
    assert_eq!(room.looks(), 1);
    assert_eq!(room.show(2, 0, "garden").wait(1.0), ["garden, low"]);
    assert_eq!(room.say("more").wait(1.0), ["garden, medium"]);
}

#[test]
fn a_prompt_is_about_what_was_heard_when_it_began() {
    let mut room = Room::in_the_hall();
    let began = room.now;
    assert_eq!(room.show(2, 0, "garden").wait(3.0), ["garden, medium"]);
    let events = room.began_saying("a dog", began).listen(0.5);
    let [Event { kind: Kind::Refined(refined), text, .. }] = &events[..] else {
        panic!("{events:?}")
    };
    assert_eq!((text.as_str(), refined.refines, refined.stale), ("a dog in hall, medium", 1, true));
}

#[test]
fn a_changed_view_makes_answers_stale_and_then_calls_for_a_new_look() {
    let mut room = Room::in_the_hall();
    assert_eq!(room.say("stop").wait(60.0), ["Stopped."]);
    assert_eq!(room.say("more").wait(1.0), ["hall, high"]);
    assert_eq!(room.show(2, 0, "garden").wait(10.0), SILENCE);
    assert_eq!(
        room.say("less").say("dog").wait(10.0),
        ["Earlier: hall, medium", "Earlier: a dog in hall, medium"]
    );
    assert_eq!(room.say("repeat").wait(1.0), ["Earlier: a dog in hall, medium"]);
    assert_eq!(room.say("cat").wait(1.0), ["garden, medium", "a cat in garden, medium"]);
}

#[test]
fn a_command_before_the_first_frame_waits_for_it() {
    let mut room = Room::new(&[]);
    assert_eq!(room.say("more").wait(3.0), SILENCE);
    assert_eq!(room.show(1, 0, "hall").wait(9.0), ["hall, high"]);
}

#[test]
fn stop_silences_what_is_under_way() {
    let mut room = Room::in_the_hall();
    room.show(2, 0, "garden").wait(1.2);
    assert_eq!(room.say("more").say("stop").wait(9.0), ["Stopped.", "Stopped."]);
    assert_eq!(room.say("describe").wait(1.0), ["garden, high"]);
    assert_eq!(room.show(3, 0, "shop").wait(9.0), SILENCE);
    assert_eq!(room.say("start").wait(1.0), ["Ready.", "shop, high"]);
}

#[test]
fn during_a_fault_the_answer_is_the_fault() {
    let mut room = Room::in_the_hall();
    room.darken().wait(1.0);
    assert_eq!(room.say("more").say("dog").say("describe").say("repeat").wait(1.0), [DARK; 4]);
}

#[test]
fn an_unknown_word_is_named_and_is_not_kept() {
    let mut room = Room::in_the_hall();
    assert_eq!(
        room.say("a zebu").say("more").wait(1.0),
        ["I don't know the word \"zebu\".", "hall, high"]
    );
}

#[test]
fn a_flood_is_told_that_docent_is_busy() {
    let mut room = Room::in_the_hall();
    for _ in 0..100 {
        room.say("more");
    }
    let events = room.listen(9.0);
    let busy =
        events.iter().filter(|event| matches!(event.kind, Kind::Error { code: ErrorCode::Busy }));
    assert_eq!((events.len(), busy.count()), (100, 100 - MAX_WAITING));
}

#[test]
fn whatever_happens_each_command_gets_one_answer_in_order() {
    let commands = [
        "more",
        "less",
        "dog",
        "a zebu",
        "describe",
        "repeat",
        "stop",
        "start",
        "help",
        "auto",
        "?",
        "read this",
        "is it safe",
    ];
    for seed in 0..100 {
        let (mut rng, mut room) = (fastrand::Rng::with_seed(seed), Room::new(&[]));
        room.models.script.lock().has_glance = true;
        let (mut asked, mut events) = (Vec::new(), Vec::new());
        for _ in 0..50 {
            match rng.u8(..10) {
                0 => room.darken(),
                1 => room.unplug(),
                2..5 => room.show(rng.u64(..3), rng.u32(..3), "view"),
                _ => {
                    asked.extend(rng.choice(commands));
                    room.say(asked[asked.len() - 1])
                }
            };
            events.extend(room.listen(rng.f64().powi(3) * 2.0));
        }
        room.show(1, 0, "view").tell(Input::Tick);
        events.extend(room.listen(9.0));
        assert!(room.tell(Input::Ended).narrator.is_done(), "seed {seed}");
        assert!(!events.iter().any(|event| event.sentence.contains("nonsense")), "seed {seed}");
        let answered: Vec<_> = events.into_iter().filter_map(|event| event.request_id).collect();
        assert_eq!(answered, asked, "seed {seed}");
    }
}

#[test]
fn a_prompt_that_is_not_seen_is_not_kept_and_says_if_the_view_has_changed() {
    let mut room = Room::in_the_hall();
    assert_eq!(room.say("a yeti").say("more").wait(1.0), ["I don't see a yeti.", "hall, high"]);
    room.show(2, 0, "garden").wait(0.1);
    assert_eq!(room.say("a yeti").wait(0.1), ["Earlier: I don't see a yeti."]);
}

#[test]
fn a_prompt_is_held_to_the_wording() {
    let mut room = Room::new(&["wording.neutral_people=true", "wording.never_say=gun"]);
    room.show(1, 0, "hall of people").wait(1.0);
    assert_eq!(
        room.say("a woman").say("guns").wait(1.0),
        ["a person in hall of people, medium", "I am set not to use those words."]
    );
}

#[test]
fn an_answer_does_not_wait_for_a_caption_that_is_being_written() {
    let mut room = Room::in_the_hall();
    room.narration_takes = Duration::from_secs(3);
    assert_eq!(room.show(1, 1, "hall with a cat").wait(2.5), SILENCE);
    assert!(room.narrator.is_running(|owner| matches!(owner, Owner::Chore(_))));
    assert_eq!(room.say("dog").wait(0.1), ["a dog in hall, medium"]);
    assert_eq!(room.wait(9.0), ["hall with a cat, medium"]);
}

#[test]
fn stop_cancels_each_kind_of_job() {
    for (seconds, command) in [(1.2, "help"), (2.5, "help"), (0.0, "more")] {
        let mut room = Room::in_the_hall();
        room.narration_takes = Duration::from_secs(3);
        room.show(2, 0, "garden").wait(seconds);
        assert_eq!(room.say(command).say("stop").cancelled, 1, "{seconds}");
        assert!(room.work.is_empty());
    }
}

#[test]
fn a_question_means_the_present_view_and_a_prompt_the_caption_that_was_heard() {
    let mut room = Room::in_the_hall();
    room.say("stop").show(1, 1, "hall with a yeti").wait(3.0);
    assert_eq!(room.say("a yeti").wait(1.0), ["I don't see a yeti."]);
    assert_eq!(
        room.say("is there a yeti").say("more").wait(1.0),
        ["a yeti in hall with a yeti, medium", "a yeti in hall with a yeti, high"]
    );
}

#[test]
fn a_description_uses_the_look_that_narration_has_begun() {
    let mut room = Room::new(&[]);
    room.show(1, 0, "hall").wait(0.1);
    assert_eq!((room.say("describe").wait(9.0), room.looks()), (vec!["hall, medium".into()], 1));
}

#[test]
fn a_claim_that_fails_stays_out_of_every_caption_of_its_scene() {
    let mut room = Room::new(&[]);
    room.models.script.lock().detections = Some(Vec::new());
    assert_eq!(
        room.show(1, 0, "hall near perhaps a man").wait(1.0),
        ["hall near perhaps a, medium"]
    );
    assert_eq!(room.say("more").say("describe").wait(1.0), ["hall near perhaps a, high"; 2]);
}

#[test]
fn a_change_to_the_venue_alone_does_not_bring_the_caption_again() {
    let mut room = Room::in_the_hall();
    assert_eq!(room.reload_more_than_the_venue(false).wait(9.0), SILENCE);
    assert_eq!(room.reload().wait(9.0), ["hall, medium"]);
}
