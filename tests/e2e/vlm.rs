use serde_json::Value;

use crate::harness::{Home, data, finish, models, text};

fn length(event: &Value) -> usize {
    text(event).split(' ').count()
}

#[test]
fn it_is_the_default_and_each_level_says_more_with_smolvlm() {
    let home = Home::new();
    home.draw("clip.mp4", "testsrc=r=20:d=5");
    home.write("own.toml", format!("models.dir = {:?}", models()));
    let events =
        home.docent("caption clip.mp4 --json --detail all --config own.toml").expect(0).events();
    assert!(events.iter().all(|event| event["engine"] == "vlm" && event["frames"] == 80));
    assert_eq!(events[0]["encoded"], 3);
    assert!(
        length(&events[0]) < length(&events[1]) && length(&events[1]) < length(&events[2]),
        "{events:?}"
    );
}

#[test]
fn a_prompt_is_checked_unless_it_names_nothing_with_smolvlm() {
    let home = Home::new();
    home.draw("still.mp4", "smptebars=d=600:r=1");
    let mut docent = home.run("still.mp4", "--engine vlm");
    let first = docent.until("type", "caption");
    let dog = docent.ask("is there a dog?");
    assert!(
        dog["type"] == "not_seen" && dog["prompt"] == "a dog" && text(&dog) == "I don't see a dog.",
        "{dog}"
    );
    let plain = docent.ask("there is");
    assert!(plain["refines"] == first["id"] && plain["type"] == "refined", "{plain}");
    assert!(text(&plain).starts_with("There is ") && length(&plain) > 3, "{plain}");
    docent.say(r#"{"prompt":"the sign says","request_id":"sign"}"#);
    assert_eq!(docent.until("request_id", "sign")["code"], "bad_command");
    assert_eq!(docent.ask("犬 ψ")["reason"], "language");
}

#[test]
#[ignore = "needs DOCENT_TEST_DATA"]
fn both_models_see_people_where_there_are_some_and_nowhere_else_with_smolvlm() {
    let home = Home::new();
    for model in ["256m", "500m"] {
        let arguments = format!(
            "caption --engine vlm --json --prompt people --set vlm.frames=1 --set vlm.model={model}"
        );
        let files = ["scenes/pedestrians.mp4", "coco/images/000000157206.jpg"].map(data);
        let events = finish(home.command(&arguments).args(files)).expect(0).events();
        let [street, people, suitcases, nobody] = &events[..] else { panic!("{events:?}") };
        assert!(
            text(street).contains("people") && text(people).starts_with("People "),
            "{events:?}"
        );
        assert!(
            text(suitcases).contains("suitcases") && nobody["type"] == "not_seen",
            "{events:?}"
        );
    }
}

/// The presence check alone is wrong about both.
#[test]
#[ignore = "needs DOCENT_TEST_DATA"]
fn the_detector_keeps_a_doubtful_prompt_from_a_wrong_verdict_with_smolvlm() {
    let home = Home::new();
    for (image, prompt) in [(435299, "a cat"), (534041, "a banana")] {
        let file = data(&format!("objects/images/{image:012}.jpg"));
        let mut command = home.command("ask --json --engine vlm --set vlm.model=500m");
        let events = finish(command.arg(file).arg(prompt)).expect(0).events();
        assert_eq!(events[0]["reason"], "unsure", "{events:?}");
    }
}

#[test]
#[ignore = "needs DOCENT_TEST_DATA"]
fn a_walk_through_an_empty_office_has_nobody_in_it_and_no_repeat_with_smolvlm() {
    let home = Home::new();
    let (_, events) = home.run(&data("scenes/office.mp4"), "--engine vlm").end();
    let captions = events.iter().filter(|event| event["type"] == "caption");
    let said: Vec<_> = captions.map(|event| text(event).to_lowercase()).collect();
    assert!(said[0].contains("hallway") || said[0].contains("office"), "{said:?}");
    for (at, caption) in said.iter().enumerate() {
        let is_somebody = |word| ["person", "people", "man", "woman"].contains(&word);
        assert!(!caption.split([' ', '.']).any(is_somebody), "{said:?}");
        assert!(!said[..at].contains(caption), "{said:?}");
    }
}
