//! `docent report`, over histories that robots have kept.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Home, finish};

const MARKUP: &str = "<script>alert(1)</script>";

/// A history with these events, a minute apart from 10:00 UTC on.
fn record(home: &Home, robot: &str, events: &[Value]) {
    let line = |(event, at): (&Value, u32)| {
        let time = format!("2026-03-14T10:{at:02}:00.000Z");
        json!({"version": 2, "entry": at + 1, "run": "r", "time": time, "event": event}).to_string()
            + "\n"
    };
    let lines = String::from_iter(events.iter().zip(0..).map(line));
    home.write(
        &format!("fleet/{robot}/segment-000000000001/events.jsonl"),
        lines + "damaged\n{\"cut",
    );
}

fn refused(question: &str) -> Value {
    json!({"type": "cannot_tell", "reason": "not_visual", "question": question, "text": ""})
}

fn report(home: &Home, arguments: &str) -> String {
    finish(home.command(&format!("report {arguments}")).env("TZ", "Europe/Rome")).expect(0).stdout
}

#[test]
fn a_fleets_questions_are_grouped_by_meaning_and_stay_text() {
    let home = Home::scvc();
    let worth = [
        "How much is it worth?",
        "how much is it worth",
        "what is it worth",
        "what's it worth these days",
    ];
    record(
        &home,
        "a",
        &[worth.map(refused).to_vec(), vec![refused("how much does it weigh")]].concat(),
    );
    let others = [
        json!({"type": "exhibit", "id": 1, "exhibit": "eve", "title": MARKUP, "language": "de"}),
        json!({"type": "alert", "reason": "staff", "question": "@get\u{1b}[2J a person"}),
        refused("=1+1;=2+2"),
        refused(MARKUP),
    ];
    record(&home, "b", &others);

    let json: Value = serde_json::from_str(&report(&home, "--json fleet fleet/a")).unwrap();
    assert_eq!(
        json["total"],
        json!({"events": 9, "presented": 1, "questions": 7, "unanswered": 7})
    );
    assert_eq!(
        (&json["unanswered"][0]["question"], &json["unanswered"][0]["count"]),
        (&json!(worth[1]), &json!(4))
    );
    assert_eq!(json["unanswered"].as_array().unwrap().len(), 4);
    assert_eq!([&json["hours"][11]["events"], &json["alerts"]["staff"]], [9, 1]);
    assert_eq!([&json["languages"][0]["name"], &json["languages"][1]["name"]], ["de", "en"]);
    assert!(json["notes"][0].as_str().unwrap().contains("2 lines"), "{json}");

    assert!(!report(&home, "fleet").contains('\u{1b}'));
    let table = report(&home, "--csv fleet");
    assert!(table.contains(",'=1+1;'=2+2,") && table.contains(",'@get"), "{table}");
    report(&home, "--html page.html fleet");
    let page = std::fs::read_to_string(home.path("page.html")).unwrap();
    assert!(!page.contains("<script") && page.contains("&lt;script&gt;") && page.contains("<svg"));

    assert!(report(&home, "--since 2026-03-14T10:04:00Z fleet").contains("Questions: 1,"));
    home.docent("report config").expect(1).says("holds no history");
    let without_a_model = report(&home, "fleet --set models.dir=nowhere");
    assert!(without_a_model.contains("only if their words are the same"), "{without_a_model}");
}

#[test]
fn a_visit_is_reported_from_a_history_that_has_no_frames() {
    let home = crate::venue::museum();
    let kept = "--set history.dir=history --set history.frames=false";
    crate::venue::hang(&home, "wall.mp4", &[("photos/reef.png", 460)], 60);
    let mut docent = home.run("wall.mp4", kept);
    docent.until("type", "exhibit");
    for words in [
        "more",
        "repeat",
        "who painted it",
        "repeat",
        "how heavy is it",
        "repeat",
        "who painted the dunes",
        "where is the toilet",
    ] {
        docent.ask(words);
    }
    docent.signal(Signal::TERM);
    docent.end();
    let json: Value = serde_json::from_str(&report(&home, &format!("--json {kept}"))).unwrap();
    assert_eq!(
        json["works"],
        json!([
            {"exhibit": "reef", "title": "The Reef", "presented": 1, "questions": 2, "unanswered": 1},
            {"exhibit": "dunes", "title": "Dunes", "presented": 0, "questions": 1, "unanswered": 1},
        ])
    );
    assert_eq!(json["total"]["unanswered"], 3);
    let segment = home.path("history/segment-000000000001");
    assert_eq!(segment.read_dir().unwrap().count(), 1);
    home.docent(&format!("replay 1 {kept}")).expect(1).says("history.frames was false");
}

#[test]
fn the_histories_of_earlier_releases_are_read_whole() {
    let home = Home::scvc();
    for stored in ["history-1", "1f030ca/history"] {
        let folder = format!("{}/tests/fixtures/{stored}", env!("CARGO_MANIFEST_DIR"));
        let json = &finish(home.command("report --json").arg(folder)).expect(0).events()[0];
        assert_eq!((&json["total"]["events"], &json["notes"]), (&json!(12), &json!([])));
    }
}
