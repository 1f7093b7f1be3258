use super::*;

impl Room {
    /// The hall's caption has just begun to be spoken.
    pub(super) fn aloud() -> Self {
        let mut room = Self::new(&["speech.output=auto"]);
        assert_eq!(room.show(1, 0, "hall").spoken(0.5), ["hall, medium"]);
        room
    }

    pub(super) fn spoken(&mut self, seconds: f64) -> Vec<String> {
        self.listen(seconds);
        std::mem::take(&mut self.aloud)
    }

    fn voice(&mut self, event: VoiceEvent) -> &mut Self {
        self.tell(Input::Voice(event))
    }
}

#[test]
fn narration_leaves_quiet_and_then_tells_of_the_present() {
    let mut room = Room::aloud();
    assert_eq!(room.show(2, 0, "stairs").spoken(3.0), SILENCE);
    assert_eq!(room.show(3, 0, "garden").spoken(1.5), SILENCE);
    assert_eq!(room.spoken(1.0), ["A garden."]);
}

#[test]
fn an_answer_cuts_in_and_stop_is_silent() {
    let mut room = Room::aloud();
    assert_eq!(room.say("more").spoken(0.2), ["hall, high"]);
    assert_eq!(room.say("a dog").spoken(0.2), ["a dog in hall, high"]);
    assert_eq!(room.say("stop").aloud, ["(hush)"]);
    assert_eq!(room.show(2, 0, "stairs").spoken(9.0), ["(hush)"]);
}

#[test]
fn a_caption_waits_while_someone_speaks_and_is_dropped_if_it_goes_stale() {
    for (place, words, told) in [(2, "stairs", "stairs, medium"), (3, "garden", "A garden.")] {
        let mut room = Room::aloud();
        room.spoken(6.0);
        room.show(2, 0, "stairs").spoken(0.1);
        assert_eq!(room.voice(VoiceEvent::Addressed(true)).wait(3.0), SILENCE);
        assert_eq!(room.show(place, 0, words).wait(1.0), SILENCE);
        assert_eq!(room.voice(VoiceEvent::Addressed(false)).spoken(1.0), [told]);
        assert_eq!(room.looks(), place as usize);
    }
}

#[test]
fn the_wake_word_cuts_it_off_and_a_push_sounds_the_tone() {
    let mut room = Room::aloud();
    assert_eq!(
        room.voice(VoiceEvent::Woke).voice(VoiceEvent::Waiting).spoken(0.1),
        ["(hush)", "(tone)"]
    );
    let began = room.now;
    room.voice(VoiceEvent::Heard { words: "more".into(), language: "en".into(), began });
    assert_eq!(room.wait(0.2), ["more", "hall, high"]);
    assert_eq!(room.say("listen").spoken(0.1), ["hall, high", "(tone)"]);
    assert_eq!(room.voice(VoiceEvent::NotCaught).spoken(0.1), ["I didn't catch that."]);
}

#[test]
fn a_fault_is_spoken_once_and_heard_out() {
    let mut room = Room::aloud();
    assert_eq!(room.darken().spoken(0.6), [DARK]);
    room.voice(VoiceEvent::Microphone { is_working: false });
    assert_eq!(room.say("help").spoken(1.0), SILENCE);
    let later = room.spoken(30.0);
    assert!(
        later.len() == 2 && later[0].contains("microphone") && later[1].starts_with("Ask me"),
        "{later:?}"
    );
    assert!(room.say("listen").wait(0.1)[0].contains("microphone"));
}

#[test]
fn with_no_speaker_it_says_so_once_and_leaves_no_quiet() {
    let mut room = Room::new(&["speech.output=auto"]);
    room.speaking_takes = None;
    let first = room.show(1, 0, "hall").wait(2.0);
    assert!(first.len() == 2 && first[1].starts_with("I can't speak"), "{first:?}");
    assert_eq!(room.show(2, 0, "stairs").wait(2.0), ["stairs, medium"]);
    room.speaking_takes = Some(Duration::ZERO);
    assert_eq!(room.say("more").wait(1.0), ["stairs, high", "I can speak again."]);
}

#[test]
fn at_the_end_of_a_file_the_last_caption_is_heard_out() {
    let mut room = Room::aloud();
    room.show(2, 0, "stairs").spoken(0.1);
    assert!(!room.tell(Input::Ended).narrator.is_done());
    assert_eq!(room.spoken(2.5), ["stairs, medium"]);
    assert!(!room.narrator.is_done());
    assert!(room.spoken(2.0).is_empty() && room.narrator.is_done());
}

#[test]
fn another_programs_text_waits_its_turn_and_starts_again_if_it_is_cut_off() {
    let mut room = Room::aloud();
    assert_eq!(room.say(r#"{"say":"We close at five."}"#).spoken(1.0), SILENCE);
    assert_eq!(room.spoken(1.0), ["We close at five."]);
    assert_eq!(room.say("more").spoken(9.0), ["hall, high", "We close at five."]);
}

#[test]
fn a_long_text_is_spoken_whole_in_parts_that_stop_can_cut() {
    let text = ["This sentence is one of very many that are all alike."; 12].join(" ");
    let line = serde_json::json!({ "say": text }).to_string();
    let mut room = Room::aloud();
    let parts = room.say(&line).spoken(30.0);
    assert!(parts.len() == 4 && parts.join(" ") == text, "{parts:?}");
    assert_eq!(room.say(&line).spoken(1.0).len(), 1);
    assert_eq!(room.say("stop").spoken(30.0), ["(hush)"]);
}

#[test]
fn the_voice_changes_by_steps_to_a_limit_and_lasts_through_a_reload() {
    let mut room = Room::in_the_hall();
    let replies: Vec<_> = (0..9).flat_map(|_| room.say("slower").wait(0.1)).collect();
    assert_eq!([&replies[0], &replies[8]], ["Slower.", "That is my slowest."]);
    assert_eq!(
        room.reload().say("slower").say("faster").wait(0.0),
        ["That is my slowest.", "Faster."]
    );
}
