use std::io::Write;

use serde_json::Value;

use crate::harness::{eventually, finish, kinds, text};
use crate::room::Room;

#[test]
fn spoken_prompts_and_questions_are_answered_aloud_with_smolvlm() {
    let room = Room::new();
    let mut docent = room.settled_docent(&["vlm.model=500m"]);
    let _recording = room.record();
    room.say("We should leave before the museum closes.");
    room.say("Robot, a woman.");
    assert_eq!(
        docent.next(),
        serde_json::json!({"type": "heard", "text": "a woman", "language": "en"})
    );
    assert_eq!(text(&docent.next()), "I don't see a woman.");
    let spoken = room.spoken();
    assert!(spoken.contains("woman"), "{spoken}");

    room.say("Robot, can you tell me how many people are in the room?");
    assert_eq!(text(&docent.next()), "can you tell me how many people are in the room");
    assert_eq!(text(&docent.next()), "I don't see people.");
    room.wait_for_quiet();

    room.say("Robot.");
    assert_eq!(docent.next()["state"], "listening");
    room.say("More detail.");
    assert_eq!(text(&docent.next()), "more detail");
    assert_eq!(docent.next()["detail"], "high");
}

#[test]
fn a_button_is_push_to_talk() {
    let room = Room::new();
    finish(&mut room.command("mkfifo button")).expect(0);
    let mut docent = room.settled_docent(&[
        "listening.mode=push",
        "listening.button=button",
        "listening.button_code=164",
    ]);
    let mut button = std::fs::File::options().write(true).open(room.home.path("button")).unwrap();
    let mut key = |code: u16, value: i32| {
        let time = [0; 2 * size_of::<usize>()];
        button
            .write_all(
                &[&time[..], &1u16.to_ne_bytes(), &code.to_ne_bytes(), &value.to_ne_bytes()]
                    .concat(),
            )
            .unwrap();
    };
    key(115, 1);
    room.say("Robot, less detail.");
    key(164, 1);
    key(164, 0);
    assert_eq!(docent.next()["state"], "listening");
    room.say("More detail.");
    assert_eq!(text(&docent.next()), "more detail");
}

#[test]
fn a_sound_server_may_be_absent_and_come_and_go() {
    let mut room = Room::empty();
    let mut docent = room.docent(&[]);
    let mut events: Vec<Value> = (0..5).map(|_| docent.next()).collect();
    events.extend(docent.during(4.0));
    let mut first = kinds(&events);
    first[2..].sort_unstable();
    assert_eq!(first, ["loading", "ready", "caption", "microphone_lost", "speaker_lost"]);
    assert_eq!(docent.ask("listen")["state"], "microphone_lost");

    for _ in 0..2 {
        room.start_server();
        docent.until("state", "microphone_back");
        room.wait_for_quiet();
        room.say("Robot, more detail.");
        assert_eq!(text(&docent.until("type", "heard")), "more detail");
        room.kill_server();
        docent.until("state", "microphone_lost");
        docent.during(2.0);
    }
    finish(&mut room.command(&format!("kill {}", docent.id()))).expect(0);
    assert_eq!(docent.end().0, Some(0));
    assert!(room.log().lines().count() < 12, "{}", room.log());
}

#[test]
fn without_the_speech_model_it_says_so_and_narrates() {
    let room = Room::new();
    let backbone = crate::harness::models().join("timm/resnet50.a1_in1k/model.safetensors");
    let mut docent = room.docent(&[
        "engine=scvc",
        "scvc.backbone=resnet50",
        "models.dir=empty",
        &format!("scvc.backbone_file={}", backbone.display()),
    ]);
    assert!(text(&docent.until("state", "microphone_lost")).contains("speech model"));
    assert_eq!(docent.ask("describe")["type"], "caption");
    assert!(room.log().contains("docent models pull whisper-base"), "{}", room.log());
}

#[test]
fn a_reload_keeps_it_listening_and_can_change_the_wake_word() {
    let room = Room::new();
    let mut docent = room.settled_docent(&["speech.output=off"]);
    // A reload would otherwise be followed by a caption.
    docent.ask("stop");
    for (settings, wake_word, times_opened) in
        [("", "robot", 1), ("listening.wake_word = 'computer'", "computer", 2)]
    {
        room.home.configure(settings);
        docent.signal(rustix::process::Signal::HUP);
        docent.until("state", "reloaded");
        eventually(|| room.log().matches("listening, in").count() == times_opened);
        room.wait_for_quiet();
        room.say(&format!("{wake_word}, stop"));
        assert_eq!(kinds(&[docent.next(), docent.next()]), ["heard", "stopped"]);
    }
}

#[test]
fn a_name_is_found_as_arecord_lists_it() {
    let room = Room::new();
    room.home.write(
        "alsa.conf",
        r#"pcm.sysdefault { @args [ CARD ] @args.CARD.type string; type pulse; device mic.monitor }
           namehint.pcm.usb "sysdefault:CARD=USB|DESCA microphone""#,
    );
    let settings = ["listening.microphone=sysdefault:CARD=USB", "speech.output=off"];
    let mut docent = room.settled_docent(&settings);
    room.say("Robot, more detail.");
    assert_eq!(text(&docent.until("type", "heard")), "more detail");
}
