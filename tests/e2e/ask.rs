//! Questions in people's own words.

use serde_json::Value;

use crate::harness::{Home, data, finish, kinds, models, text};

fn ask(home: &Home, file: &str, questions: &[&str]) -> Vec<Value> {
    let events = finish(
        home.command("ask --json --engine vlm --set vlm.model=500m").arg(file).args(questions),
    )
    .expect(0)
    .events();
    assert_eq!(events.len(), questions.len(), "{events:?}");
    events
}

#[test]
fn refusals_and_small_talk_need_no_language_model() {
    let home = Home::scvc();
    home.draw("card.png", "smptebars=d=1:r=1");
    let questions = [
        "is it safe",
        "any obstacles",
        "who is that",
        "what time is it",
        "what does it say",
        "no",
        "speak up",
        "где дверь",
    ];
    let events = finish(home.command("ask card.png --json").args(questions)).expect(0).events();
    let reasons: Vec<_> =
        events[..5].iter().map(|event| event["reason"].as_str().unwrap()).collect();
    assert_eq!(reasons, ["safety", "safety", "identity", "not_visual", "no_text"]);
    assert_eq!(kinds(&events[5..7]), ["noted", "voice_changed"]);
    assert_eq!(events[7]["reason"], "language");
    assert_eq!(events[0]["question"], "is it safe");
}

#[test]
fn bad_input_is_one_error_for_each_question() {
    let home = Home::new();
    home.draw("card.png", "testsrc=d=1:r=1");
    let questions = ["", &"why ".repeat(61), "a\u{7}dog"];
    let events = finish(home.command("ask card.png --json").args(questions)).expect(1).events();
    assert!(
        events.len() == 3 && events.iter().all(|event| event["code"] == "bad_command"),
        "{events:?}"
    );
    let events = home.docent("ask absent.png --json help help").expect(1).events();
    assert!(
        events.len() == 2 && events.iter().all(|event| event["code"] == "bad_input"),
        "{events:?}"
    );
}

#[test]
fn a_skill_whose_model_is_missing_says_so_and_the_rest_go_on() {
    let home = Home::scvc();
    home.draw("card.png", "testsrc=d=1:r=1");
    std::fs::create_dir(home.path("store")).unwrap();
    for (owner, missing) in [("timm", "questions"), ("sentence-transformers", "detector")] {
        std::os::unix::fs::symlink(models().join(owner), home.path("store").join(owner)).unwrap();
        let mut command = home.command("ask card.png --json --set models.dir=store");
        let finished = finish(command.args(["how many chairs", "dog", "can I cross"])).expect(0);
        let events = finished.says("docent models pull").events();
        assert!(
            events[0]["reason"] == "unsupported" && text(&events[0]).contains(missing),
            "{events:?}"
        );
        assert!(events[1]["type"] == "refined" && events[2]["reason"] == "safety", "{events:?}");
    }
}

#[test]
#[ignore = "needs DOCENT_TEST_DATA"]
fn what_is_not_there_is_not_described_counted_or_confirmed_with_smolvlm() {
    let questions = [
        "what colour is the giraffe",
        "find my umbrella",
        "how many people",
        "ten suitcases",
        "how many suitcases",
    ];
    let events = ask(&Home::new(), &data("coco/images/000000157206.jpg"), &questions);
    // The suitcases are piled up, and cannot be counted.
    assert_eq!(kinds(&events), ["not_seen", "not_seen", "not_seen", "cannot_tell", "cannot_tell"]);
    let people = &ask(&Home::new(), &data("scenes/classroom.mp4"), &["how many people"])[0];
    assert!(people["short"] == "4" && people["things"].as_array().unwrap().len() == 4, "{people}");
}

#[test]
#[ignore = "needs DOCENT_TEST_DATA"]
fn left_and_right_are_those_of_the_turned_picture_also_for_a_watch() {
    let home = Home::new();
    let picture = data("coco/images/000000157206.jpg");
    home.draw("turned.mp4", &format!("movie={picture},scale=400:300,pad=1280:480:0:90:gray,hflip,vflip,loop=600:1,setpts=N/TB,fps=1"));
    let mut docent = home.run("turned.mp4", "--set capture.rotation=180");
    docent.ask("stop");
    let found = docent.ask("where is the suitcase");
    assert!(
        found["short"] == "left" && found["things"][0]["box"][2].as_f64() < Some(0.34),
        "{found}"
    );
    assert_eq!(docent.ask("let me know if you see a suitcase")["state"], "watching");
    assert_eq!(text(&docent.until("type", "spotted")), "A suitcase, on the left.");
}
