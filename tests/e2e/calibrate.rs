//! Fitting the verifier.

use crate::harness::{Home, finish};

#[test]
fn answers_that_contradict_the_model_take_its_certainty_away_with_smolvlm() {
    let home = Home::new();
    home.draw("card.png", "smptebars=d=1:r=1");
    let kind = |flags: &str| {
        let mut command = home.command(&format!("ask card.png --json {flags}"));
        finish(command.arg("is there a piano")).expect(0).events()[0]["type"].clone()
    };
    assert_eq!(kind(""), "not_seen");
    let rows = "card.png;Is there a piano?;YES\n\n".repeat(40);
    home.write("known.csv", format!("What we checked\nImage;Question;Answer\n{rows}"));
    home.docent("calibrate known.csv --out own").expect(0).says("checked: 40 samples");
    assert_ne!(kind("--set vlm.weights=own"), "not_seen");

    home.write("own/verifier.json", "{\"version\": 9}");
    home.docent("ask card.png a --set vlm.weights=own").expect(1).says("version 9");
}

#[test]
fn the_adapter_learns_a_users_own_answers_and_is_then_calibrated_with_smolvlm() {
    let home = Home::new();
    home.draw("card.png", "smptebars=d=1:r=1");
    home.draw("other.png", "testsrc2=d=1:r=1");
    let table = "file,question,split,answers\ncard.png,a piano,train,present\nother.png,a giraffe,validate,absent\n";
    home.write("known.csv", table);
    let small = "--set vlm.model=256m --set vlm.frames=1";
    let train = format!(
        "train film --questions --data known.csv --out own --steps 15 --learning-rate 0.01 {small}"
    );
    home.docent(&train).expect(0).says("checked: 1 sample");
    let kinds = ["", "--set vlm.weights=own"].map(|flags| {
        let mut command = home.command(&format!("ask card.png --json {small} {flags}"));
        finish(command.arg("is there a piano")).expect(0).events()[0]["type"].clone()
    });
    assert!(kinds[0] == "not_seen" && kinds[1] != "not_seen", "{kinds:?}");

    home.write("known.csv", table.replace("other.png", "card.png"));
    home.docent(&train).expect(1).says("in both the train and the validate split");
}

#[test]
fn a_table_that_cannot_calibrate_is_refused_with_the_cause() {
    let home = Home::new();
    home.draw("card.png", "smptebars=d=1:r=1");
    for (table, cause) in [
        ("file,question\ncard.png,is there a dog", "has no answer"),
        ("file,question,answers\nabsent.png,is there a dog,no", "absent.png is not there"),
    ] {
        home.write("known.csv", table);
        home.docent("calibrate known.csv --out own").expect(1).says(cause);
        assert!(!home.path("own").exists());
    }
}
