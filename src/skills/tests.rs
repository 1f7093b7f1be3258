//! Each skill's job on a scripted model, as a replay would run it.

use serde_json::{Value, json};

use super::script::{Script, ScriptedModels, detection};
use super::*;
use crate::api::answer::Side::{Ahead, Left, Right};
use crate::api::config::Config;
use crate::capture::{Frame, Ring, Timestamp};
use crate::language::Pack;
use crate::testing::view;

fn said(job: Value, script: Script) -> String {
    let config = Config::load(None, &[]).unwrap();
    let (models, ring) = (ScriptedModels::new(&config), Ring::new(config.window, 1));
    *models.script.lock() = script;
    let frame = Frame::new(view(1, 0), Timestamp::now(), None);
    ring.offer_full_size(&frame, view(1, 0).into());
    ring.push(frame);
    let job = Skills::all().job(&serde_json::from_value(job).unwrap()).unwrap();
    let finished =
        job.run(&mut World::new(&models, &ring, None, &mut drop), &mut || Ok(())).unwrap();
    Pack::english().event(finished.tell().unwrap()).sentence
}

fn showing(scene: &str) -> Script {
    Script { scene: scene.into(), ..Script::default() }
}

fn chairs(found: &[(crate::api::answer::Side, f32)]) -> Script {
    let detections = found.iter().map(|&(side, probability)| detection("chair", side, probability));
    Script { detections: Some(detections.collect()), ..Script::default() }
}

#[test]
fn an_open_answer_is_sure_hedged_or_withheld_by_its_probability() {
    for (question, reply, sentence) in [
        ("what colour is the dog", ("Brown", 0.9), "The dog is brown."),
        ("what colour is the dog", ("Brown", 0.7), "Possibly: The dog is brown."),
        ("what colour is the dog", ("Brown", 0.5), "I can't tell."),
        ("what colour is the dog", ("Unknown", 0.9), "I can't tell."),
        ("is the dog wet", ("No", 0.9), "No, it isn't."),
        ("is the dog black or brown", ("Yes", 0.9), "I can't tell."),
    ] {
        let job = json!({"kind": "open", "question": Vec::from_iter(question.split(' ')), "subject": ["dog"]});
        assert_eq!(said(job, Script { reply, ..showing("a dog") }), sentence, "{question}");
    }
}

#[test]
fn a_question_about_a_thing_that_is_not_there_is_not_put_to_the_model() {
    let job = json!({"kind": "open", "question": ["is", "the", "big", "yeti", "asleep"], "subject": ["big", "yeti"]});
    let reply = ("Yes", 0.9);
    assert_eq!(said(job.clone(), Script { reply, ..showing("a hall") }), "I don't see a yeti.");
    for (log_odds, sentence) in [
        (-2.0, "I can't tell whether I see a yeti."),
        (-0.5, "Possibly: Yes, it is."),
        (0.5, "Yes, it is."),
    ] {
        let script = Script { reply, log_odds: Some(log_odds), ..showing("a hall") };
        assert_eq!(said(job.clone(), script), sentence);
    }
}

#[test]
fn a_prompt_a_search_and_a_watch_give_one_verdict_on_one_frame() {
    for (log_odds, best_box, starts) in [
        (3.0, Some(0.99), ["a dog in", "I see a dog", "A dog, "]),
        (0.0, Some(0.99), ["a dog in", "I see a dog", "A dog, "]),
        (3.0, None, ["Possibly: a dog in", "Possibly: I see a dog", "I am not sure"]),
        (2.0, None, ["I can't tell whether", "I can't tell whether", "I am not sure"]),
        (-4.0, Some(0.99), ["I can't tell whether", "I can't tell whether", "I am not sure"]),
        (-1.0, None, ["I don't see a dog", "I don't see a dog", "I am not sure"]),
    ] {
        let detections = best_box.map(|probability| detection("dog", Left, probability));
        let (log_odds, detections) = (Some(log_odds), Some(Vec::from_iter(detections)));
        let script = Script { log_odds, detections, ..showing("") };
        let jobs = [
            json!({"kind": "prompt", "prompt": "a dog", "caption": "", "detail": "low"}),
            json!({"kind": "where", "subject": ["dog"]}),
            json!({"kind": "watch", "subjects": [["dog"]]}),
        ];
        for (job, start) in jobs.into_iter().zip(starts) {
            let sentence = said(job, script.clone());
            assert!(sentence.starts_with(start), "{log_odds:?}, {best_box:?}: {sentence}");
        }
    }
}

#[test]
fn a_thing_is_found_by_its_box_or_else_by_the_check_on_each_side() {
    let find = |thing: &str, script| said(json!({"kind": "where", "subject": [thing]}), script);
    assert_eq!(find("chair", chairs(&[(Ahead, 0.9)])), "I see a chair ahead.");
    assert_eq!(
        find("chair", chairs(&[(Left, 0.99), (Right, 0.85)])),
        "I see more than one. The clearest is on the left."
    );
    assert_eq!(find("door", showing("a door")), "I see a door on the left.");
    assert_eq!(find("keys", showing("a door")), "I don't see keys.");
    assert!(
        find("chair", Script { lacks_detector: true, ..Script::default() })
            .contains("detector's model is missing")
    );
}

#[test]
fn a_count_is_sure_hedged_or_withheld_by_its_boxes() {
    let count = |side: Value, script| {
        said(json!({"kind": "count", "subject": ["chairs"], "side": side}), script)
    };
    let three = [(Left, 0.9), (Left, 0.9), (Right, 0.9)];
    assert_eq!(count(Value::Null, chairs(&three)), "I see three chairs.");
    assert_eq!(
        count(Value::Null, chairs(&[(Left, 0.9), (Left, 0.6)])),
        "Possibly: I see one chair."
    );
    assert_eq!(
        count(Value::Null, chairs(&[(Left, 0.7), (Left, 0.6)])),
        "I can't tell how many chairs."
    );
    assert_eq!(count(json!("left"), chairs(&three)), "I see two chairs on the left.");
    assert_eq!(
        count(json!("ahead"), chairs(&three)),
        "I see chairs, but I can't pick any out ahead."
    );
    assert_eq!(
        count(Value::Null, Script { reply: ("2", 0.7), ..chairs(&[]) }),
        "Possibly: I see two chairs."
    );
    assert_eq!(
        count(Value::Null, Script { reply: ("2", 0.3), ..chairs(&[]) }),
        "I can't tell how many chairs."
    );
}

#[test]
fn a_side_with_no_box_is_never_called_empty() {
    let on = |side: &str, script| said(json!({"kind": "side", "side": side}), script);
    assert_eq!(
        on("right", showing("a dog, a cat and a cat")),
        "I see a dog and two cats on the right."
    );
    assert_eq!(
        on("left", Script { reply: ("A door", 0.9), ..showing("a dog by a door") }),
        "I see a door on the left."
    );
    for guess in ["Nothing", "A door"] {
        assert_eq!(
            on("left", Script { reply: (guess, 0.9), ..showing("a dog") }),
            "I can't tell what is on the left."
        );
    }
}

#[test]
fn a_caption_keeps_only_its_sure_claims_whoever_asks_for_it() {
    for (scene, doubted, sentence) in [
        ("a man by a table", &[][..], "a man by a table, low"),
        ("a man by a table", &[("a table", 1.0)], "A man by furniture, low"),
        ("a man by a lamp", &[("a lamp", -3.0)], "a man by a, low"),
        ("a man by a lamp", &[("a lamp", 1.0)], "a man."),
        ("a woman by a table", &[("a woman", 0.0)], "A person by a table, low"),
        ("two red cups", &[("red cups", 1.0), ("two cups", 0.0)], "Cups, low"),
        ("a man eating by a lamp", &[("a man eating", 1.0)], "a man by a lamp, low"),
        ("a man eating a cake", &[("a man eating a cake", 1.0)], "a man."),
        ("a lamp by a table", &[("a lamp", 1.0)], "Possibly: a lamp by a table, low"),
        ("a hall with a striped floor", &[], "a hall with a striped, low"),
        ("a cat on a floor", &[], "a cat on a floor, low"),
        ("Look, friends, a lamp", &[("friends", -9.0)], "Look, friends, a lamp, low"),
        ("an empty road", &[], "A road, low"),
    ] {
        for kind in ["narration", "caption"] {
            let script = Script { doubted, ..showing(scene) };
            assert_eq!(
                said(
                    json!({"kind": kind, "detail": "low"}),
                    Script { lacks_detector: true, ..script }
                ),
                sentence,
                "{doubted:?}"
            );
        }
    }
}

#[test]
fn a_prompts_number_and_its_no_are_checked() {
    let refine = |prompt: &str, script| {
        said(json!({"kind": "prompt", "prompt": prompt, "caption": "", "detail": "low"}), script)
    };
    assert_eq!(refine("two cats", showing("cat and cat")), "two cats in cat and cat, low");
    assert_eq!(refine("three cats", showing("cat and cat")), "I don't see three cats.");
    assert_eq!(refine("no cats", showing("cat")), "I do see cats.");
    assert_eq!(refine("no yetis", showing("cat")), "No yetis that I can see.");
}

#[test]
fn a_hazard_is_named_if_it_is_surely_there_and_is_otherwise_not_judged() {
    let look = |script| said(json!({"kind": "hazard", "subject": ["bus"]}), script);
    assert_eq!(look(showing("a bus")), "I see a bus on the right. I can't judge what is safe.");
    for script in [
        showing("a hall"),
        showing("perhaps a bus"),
        Script { lacks_detector: true, ..showing("a bus") },
    ] {
        assert!(look(script).starts_with("I can't judge what is safe"));
    }
}
