use crate::echo::check_the_echo;
use crate::harness::{Peer, eventually, finish};
use crate::room::Room;

/// A real speech-dispatcher, whose user has chosen `rate`.
fn dispatcher(room: &Room, rate: i32) -> Peer {
    let config = format!(
        "AudioOutputMethod \"pulse\"\nAddModule \"espeak-ng\" \"sd_espeak-ng\" \"espeak-ng.conf\"\nDefaultLanguage \"en-US\"\nDefaultRate {rate}\n"
    );
    room.home.write("config/speech-dispatcher/speechd.conf", config);
    let started = room.start("speech-dispatcher --run-single --timeout 0");
    let socket = room.home.path("speech-dispatcher/speechd.sock");
    eventually(|| std::os::unix::net::UnixStream::connect(&socket).is_ok());
    started
}

#[test]
fn speech_dispatcher_speaks_at_its_users_rate_and_is_found_again_when_restarted() {
    let (room, mut docent) = (Room::new(), None);
    let [slow, fast] = [-30, 50].map(|rate| {
        let _dispatcher = dispatcher(&room, rate);
        let docent = docent.get_or_insert_with(|| room.settled_docent(&["listening.mode=off"]));
        let _recording = room.record();
        docent.ask("listen");
        let spoken = room.spoken();
        assert!(rate > 0 || spoken.contains("to listen"), "{spoken}");
        room.loudness().into_iter().filter(|&is_loud| is_loud).count()
    });
    assert!(2 * slow > 3 * fast, "{slow} against {fast} tenths of a second");
}

#[test]
fn slower_and_quieter_change_both_voices() {
    for has_dispatcher in [false, true] {
        let room = Room::new();
        let _dispatcher = has_dispatcher.then(|| dispatcher(&room, 0));
        let mut docent = room.settled_docent(&["listening.mode=off"]);
        let [usual, changed] = [0, 3].map(|steps| {
            for command in ["slower", "quieter"].repeat(steps) {
                assert_eq!(docent.ask(command)["state"], "voice_changed");
            }
            room.wait_for_quiet();
            let _recording = room.record();
            docent.ask("listen");
            room.wait_for_a_sentence();
            (room.loudness().into_iter().filter(|&is_loud| is_loud).count(), room.peak())
        });
        assert!(
            changed.0 > usual.0 + 2 && changed.1 < usual.1 / 4 * 3,
            "{usual:?}, then {changed:?}"
        );
    }
}

#[test]
fn a_label_is_understood_and_can_be_spoken_three_times_as_fast_with_piper() {
    let room = Room::new();
    let mut docent = room.settled_docent(&["listening.mode=off", "speech.output=piper"]);
    let label = r#"{"say":"This cup was made in 1832, for the king. It is 20 cm high, and it stands in the garden."}"#;
    let [usual, fast] = [0, 6].map(|steps| {
        (0..steps).for_each(|_| assert_eq!(docent.ask("faster")["state"], "voice_changed"));
        room.wait_for_quiet();
        let _recording = room.record();
        docent.say(label);
        room.wait_for_a_sentence();
        if steps == 0 {
            let spoken = room.spoken();
            assert!(
                ["1832", "20 c", "high", "garden"].iter().all(|words| spoken.contains(words)),
                "{spoken}"
            );
        }
        room.loudness().into_iter().filter(|&is_loud| is_loud).count()
    });
    assert!(usual > 2 * fast && usual < 4 * fast, "{usual} against {fast} tenths of a second");
    assert!(room.log().contains("speaking with Piper"), "{}", room.log());
}

#[test]
fn a_voice_that_cannot_be_loaded_is_a_fault_with_its_cause() {
    let room = Room::new();
    room.home.write("own.onnx.json", "{}");
    let mut docent = room.docent(&["listening.mode=off", "speech.voice=own.onnx"]);
    docent.until("state", "speaker_lost");
    eventually(|| room.log().contains("own.onnx.json is not a Piper voice's settings"));
}

#[test]
fn speech_dispatchers_echo_is_cancelled_too() {
    let room = Room::new();
    let _dispatcher = dispatcher(&room, 0);
    check_the_echo(&room, "wake", "help");
    // It has the stream, so docent did not fall back to espeak-ng.
    assert!(finish(&mut room.command("pactl list clients")).stdout.contains("speech-dispatcher"));
}

#[test]
fn a_command_gets_each_sentence_as_a_line_of_input() {
    let room = Room::new();
    let command = "speech.command=['sh', '-c', 'tee -a said | espeak-ng -v en-us -s 150 --stdout']";
    let mut docent = room.settled_docent(&["listening.mode=off", command]);
    let _recording = room.record();
    docent.say(r#"{"say":"Tea is €2; touch hacked; $(touch hacked) <b>"}"#);
    assert!(room.spoken().contains("touch"));
    let said = std::fs::read_to_string(room.home.path("said")).unwrap();
    let last = said.lines().last().unwrap();
    assert!(
        said.starts_with("Ready.\n")
            && last.starts_with("Tea is 2 euros; touch hacked;")
            && !last.contains('<'),
        "{said}"
    );
    assert!(!room.home.path("hacked").exists());
    assert!(!room.log().contains("cannot speak"), "{}", room.log());
}

#[test]
fn the_voice_gets_whole_words_signs_and_sentences() {
    let room = Room::new();
    let command = "speech.command=['sh', '-c', 'cat >>said']";
    room.home.write("venue/venue.toml", "[say]\n'Pietà' = 'pee-ay-tah'");
    let mut docent = room.settled_docent(&["listening.mode=off", "venue.dir=venue", command]);
    let long = format!("It was {}made for St. Mary of the Angels in Assisi.", "very ".repeat(35));
    for (typed, spoken) in [
        ("It isn’t a copy.", "It isn't a copy."),
        ("The ice is kept at −18 °C.", "The ice is kept at minus 18 degrees Celsius."),
        ("He lived 1606–1669.", "He lived 16 oh 6 to 16 69."),
        ("The panel is 3 × 2 m.", "The panel is 3 by 2 metres."),
        ("For Henry VIII c. 1540.", "For Henry the Eighth circa 15 40."),
        ("See the Pietà.", "See the pee-ay-tah."),
        (&long, "St. Mary"),
    ] {
        docent.say(&serde_json::json!({ "say": typed }).to_string());
        let said = || std::fs::read_to_string(room.home.path("said")).unwrap();
        eventually(|| said().contains(spoken));
    }
}

#[test]
fn a_command_that_fails_is_reported_once() {
    let room = Room::new();
    for (command, reason) in
        [("absent-voice", "not installed"), ("cat absent", "No such file"), ("cat", "WAV")]
    {
        let mut docent = room.docent(&["listening.mode=off", &format!("speech.command={command}")]);
        docent.until("state", "speaker_lost");
        docent.ask("help");
        assert!(docent.during(0.5).iter().all(|event| event["type"] == "caption"));
        assert!(
            room.log().matches("cannot speak").count() == 1 && room.log().contains(reason),
            "{}",
            room.log()
        );
    }
}

#[test]
fn doctor_hears_the_microphone_and_speaks() {
    let room = Room::new();
    let mut doctor = room.home.command(
        "doctor --set source=still.mp4 --set listening.mode=wake --set speech.output=auto",
    );
    room.place(&mut doctor);
    assert!(finish(&mut doctor).expect(0).stdout.contains("it sends pure silence"));
    let (_noise, _recording) = (room.start("pacat -d mic /dev/urandom"), room.record());
    assert!(finish(&mut doctor).expect(0).stdout.contains("it hears sound"));
    eventually(|| room.loudness().contains(&true));
}
