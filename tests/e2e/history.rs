//! The record of what was said, and saying it again.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, SystemTime};

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Home, Running, data, finish, kinds, text};

const KEPT: &str = "history.dir = '../../history'";

fn history(home: &Home) -> Vec<Value> {
    home.docent("history --json").expect(0).events()
}

/// Replays each entry that has frames, and returns their types.
pub fn assert_all_replay(home: &Home) -> Vec<String> {
    let mut entries = history(home);
    entries.retain(|entry| entry["pictures"][0].is_string());
    for entry in &entries {
        let name =
            entry["id"].as_u64().map_or(format!("--entry {}", entry["entry"]), |id| id.to_string());
        let again = home.docent(&format!("replay --json {name}")).expect(0).events();
        for field in ["type", "id", "text", "unsure", "short", "things"] {
            assert_eq!(again[0][field], entry[field], "{entry}");
        }
    }
    entries.iter().map(|entry| entry["type"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn nothing_is_stored_unless_asked() {
    let home = Home::scvc();
    home.draw("card.mp4", "testsrc=d=1");
    assert_eq!(home.run("card.mp4", "").end().0, Some(0));
    assert_eq!(home.path("").read_dir().unwrap().count(), 2);
    home.docent("history").expect(2).says("history.dir");
}

#[test]
fn all_that_was_said_outlasts_a_kill_and_each_run_replays() {
    let home = Home::new();
    home.configure(KEPT);
    home.draw("card.mp4", "testsrc2=d=120:r=10");
    let mut docent = home.run("card.mp4", "");
    docent.until("type", "caption");
    for words in ["more", "a colorful", "repeat", "how many cats", "stop"] {
        docent.ask(words);
    }
    crate::harness::eventually(|| {
        history(&home)
            .iter()
            .any(|entry| entry["type"] == "not_seen" && entry["pictures"][0].is_string())
    });
    (0..100).for_each(|_| docent.say("help"));
    (0..60).for_each(|_| drop(docent.next()));
    docent.signal(Signal::KILL);
    let mut said = docent.seen.clone();
    said.extend(docent.end().1);
    let kept = history(&home);
    assert!(kept.iter().map(text).take(said.len()).eq(said.iter().map(text)));
    assert!(assert_all_replay(&home).contains(&"refined".into()));

    home.draw("bars.mp4", "smptebars=d=1");
    let (_, second) = home.run("bars.mp4", "").end();
    let first_run = format!("replay 1 --run {}", kept[0]["run"].as_str().unwrap());
    for (command, event) in [("replay 1", &second[2]), (&first_run, &said[2])] {
        let mark = if event["unsure"] == true { "Possibly: " } else { "" };
        assert_eq!(home.docent(command).expect(0).stdout.trim(), format!("{mark}{}", text(event)));
    }
    home.docent("replay 1 --set vlm.side=448").expect(0).says("vlm.side was");
    home.docent("replay 99").expect(1).says("no event with the id 99");
    assert_eq!(home.docent("history --since 2999-01-01").expect(0).stdout, "");
    assert_eq!(home.docent("history --since 1h").expect(0).stdout.matches("Run 2").count(), 2);
}

#[test]
fn a_history_of_version_1_replays() {
    let home = Home::scvc();
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/history-1");
    home.configure(&format!("history.dir = {stored:?}"));
    let entries = history(&home);
    assert_eq!(entries.len(), 12);
    for entry in entries.iter().filter(|entry| entry["pictures"][0].is_string()) {
        let replay = format!("replay --json --entry {}", entry["entry"]);
        assert_eq!(home.docent(&replay).expect(0).events()[0]["type"], entry["type"]);
    }
}

#[test]
fn a_full_disk_is_reported_once_and_narration_goes_on() {
    let home = Home::scvc();
    home.configure(&format!("{KEPT}\nscvc.backbone = 'resnet50'"));
    home.draw("card.mp4", "testsrc2=d=120:r=10");
    std::fs::create_dir(home.path("history")).unwrap();
    let (plain, mut small) =
        (home.command("run --json --source card.mp4"), Command::new("unshare"));
    let mount = r#"mount -t tmpfs -o size=16k none history && exec "$@""#;
    small.args(["--map-root-user", "--mount", "sh", "-c", mount, "sh"]);
    small.arg(plain.get_program()).args(plain.get_args()).current_dir(home.path(""));
    small.envs(plain.get_envs().map(|(name, value)| (name, value.unwrap())));
    let mut docent = Running::start(&mut small);
    assert!(text(&docent.until("state", "recorder_lost")).contains("No space left"));
    for _ in 0..15 {
        assert_eq!(docent.ask("describe")["type"], "caption");
    }
    assert_eq!(kinds(&docent.seen).iter().filter(|kind| kind.starts_with("recorder")).count(), 1);
}

#[test]
#[ignore = "needs DOCENT_TEST_DATA"]
fn every_caption_and_answer_of_a_walk_replays_word_for_word_with_smolvlm() {
    let home = Home::new();
    home.configure(KEPT);
    let mut looped = Command::new("ffmpeg");
    looped.args([
        "-v",
        "error",
        "-stream_loop",
        "9",
        "-i",
        &data("scenes/office.mp4"),
        "-c",
        "copy",
    ]);
    finish(looped.arg(home.path("walk.mp4"))).expect(0);
    let mut docent = home.run("walk.mp4", "");
    docent.until("type", "caption");
    for words in ["more", "a room", "what colour is the floor", "where is the door", "read it"] {
        docent.ask(words);
    }
    docent.until("type", "caption");
    docent.signal(Signal::TERM);
    docent.end();
    assert!(assert_all_replay(&home).len() >= 7);
}

#[test]
fn a_wrong_clock_deletes_nothing_and_what_has_aged_is_logged() {
    let home = Home::scvc();
    home.configure(&format!("{KEPT}\nscvc.backbone = 'resnet50'"));
    home.draw("card.mp4", "testsrc=d=1");
    let run = || finish(&mut home.command("run --source card.mp4")).expect(0).stderr;
    let runs = || history(&home).iter().filter(|entry| entry["state"] == "loading").count();
    let set_times = |times: &[SystemTime]| {
        let mut segments: Vec<_> = home.path("history").read_dir().unwrap().flatten().collect();
        segments.sort_by_key(|segment| segment.path());
        for (segment, &time) in segments.iter().zip(times) {
            File::open(segment.path().join("events.jsonl")).unwrap().set_modified(time).unwrap();
        }
    };
    let days_ago = |days: u32| SystemTime::now() - days * Duration::from_secs(86_400);
    run();
    // As after a run in 1970.
    set_times(&[SystemTime::UNIX_EPOCH + Duration::from_secs(60)]);
    run();
    assert_eq!(runs(), 2);
    // As if the clock had since jumped eleven months ahead.
    set_times(&[days_ago(331), days_ago(330)]);
    run();
    assert_eq!(runs(), 3);

    set_times(&[days_ago(9), days_ago(5), days_ago(1)]);
    let log = run();
    assert!(log.contains("deleted entries 1 to") && log.contains("history.max_days"), "{log}");
    assert_eq!(runs(), 3);
}
