use std::time::Duration;

use crate::harness::{Home, Running, text};

pub const SMALL: &str = "--data own.csv --backbone resnet18 --min-count 1 --width 32 --segments 2 --batch 3 \
                     --dropout 0.1 --learning-rate 0.01 --set scvc.frames=2";
pub const OWN: &str = "--json --set scvc.weights=out --set scvc.frames=2";
pub const FILES: [(&str, &str, &str); 3] = [
    ("clock.mp4", "testsrc=d=1", "clock"),
    ("bars.png", "smptebars=d=1:r=1", "flag"),
    ("fractal.jpg", "mandelbrot=r=1,trim=duration=1", "beetle"),
];

/// A user's own table, as a spreadsheet saves it.
pub fn home() -> Home {
    let home = Home::scvc();
    let mut table = String::from("\u{feff}Exhibits\r\nFile;Caption\r\n");
    for (file, graph, thing) in FILES {
        home.draw(file, graph);
        for caption in ["A _.", "A _ is here.", "A _ is here; it glitters brightly."] {
            table += &format!("{file};\"{}\"\r\n", caption.replace('_', thing));
        }
    }
    home.write("own.csv", table);
    home
}

#[test]
fn both_networks_learn_a_users_own_captions() {
    let home = home();
    home.docent(&format!("train scvc {SMALL} --steps 200 --out out")).expect(0);
    for (file, _, thing) in FILES {
        let events = home.docent(&format!("caption {file} {OWN} --detail all")).expect(0).events();
        assert_eq!(text(&events[0]), format!("A {thing}."));
        assert_eq!(text(&events[2]), format!("A {thing} is here it glitters brightly."));
    }
    let refine =
        || home.docent(&format!("caption bars.png {OWN} --detail medium --prompt flag")).expect(0);
    assert_eq!(text(&refine().says("no ViCap").events()[1]), "A flag is here.");

    home.docent(&format!("train vicap {SMALL} --steps 200 --out out")).expect(0);
    let refined = refine();
    assert!(!refined.stderr.contains("no ViCap"));
    assert_eq!(text(&refined.events()[1]), "A flag is here.");
    assert!(
        home.docent("models verify --set scvc.weights=out --set models.dir=empty")
            .expect(1)
            .stdout
            .starts_with("resnet18 ")
    );
    home.docent("caption bars.png --set scvc.weights=out --set scvc.backbone=resnet50")
        .expect(1)
        .says("trained on resnet18");

    let shown = |control: &str| {
        let settings = OWN.replace("--json", "--set detail=low");
        home.docent(&format!(
            "eval --data own.csv --split train --control {control} --captions c.json {settings}"
        ))
        .expect(0);
        let described: serde_json::Value =
            serde_json::from_slice(&std::fs::read(home.path("c.json")).unwrap()).unwrap();
        described[0]["captions"]["low"].clone()
    };
    assert_eq!([shown("none"), shown("other-file")], ["A clock.", "A flag."]);

    let weights = std::fs::read(home.path("out/vicap.safetensors")).unwrap();
    home.write("out/vicap.safetensors", &weights[..weights.len() / 2]);
    home.docent(&format!("caption bars.png {OWN}"))
        .expect(1)
        .says("out/vicap.safetensors")
        .says("cut short");
}

#[test]
fn training_defaults_to_the_backbone_and_design_of_the_built_in_weights() {
    let home = home();
    let small = SMALL.replace("--backbone resnet18", "--steps 1");
    let header = |bytes: &[u8]| -> serde_json::Value {
        let metadata = safetensors::SafeTensors::read_metadata(bytes).unwrap().1;
        serde_json::from_str(&metadata.metadata().as_ref().unwrap()["docent"]).unwrap()
    };
    home.docent(&format!("train vicap {small} --out out")).expect(0);
    let own = header(&std::fs::read(home.path("out/vicap.safetensors")).unwrap());
    let built_in = header(include_bytes!("../../weights/vgg16/vicap.safetensors"));
    assert_eq!(own["format_version"], 4);
    assert_eq!(own["backbone"], built_in["backbone"]);
    assert_eq!(own["dimensions"]["design"], built_in["dimensions"]["design"]);
}

#[test]
fn weights_of_format_1_say_what_they_were_taught() {
    let home = home();
    home.write("out/scvc.safetensors", include_bytes!("../fixtures/weights-1/scvc.safetensors"));
    home.write("out/vicap.safetensors", include_bytes!("../fixtures/weights-1/vicap.safetensors"));
    for (file, _, thing) in FILES {
        let said = home.docent(&format!("caption {file} {OWN} --detail high --prompt {thing}"));
        assert!(!said.stderr.contains("no ViCap"));
        let taught = format!("A {thing} is here it glitters brightly.");
        assert_eq!(said.expect(0).events().iter().map(text).collect::<Vec<_>>(), [&taught; 2]);
    }
}

#[test]
fn the_adapter_learns_a_users_own_manner_with_smolvlm() {
    let home = home();
    let rows = FILES.map(|(file, _, thing)| format!("{file},\"Behold, visitor, our {thing}.\"\n"));
    home.write("manner.csv", rows.concat());
    let small = "--set vlm.model=256m --set vlm.frames=1";
    home.docent(&format!("train film --data manner.csv --out out --fresh {small}"))
        .expect(1)
        .says("50 files");
    home.docent(&format!("train film --data manner.csv --out out --learning-rate 0.004 {small}"))
        .expect(0)
        .says("3 low, 0 medium");
    let own = "--engine vlm --json --set vlm.weights=out";
    let events =
        home.docent(&format!("caption bars.png {own} --detail all {small}")).expect(0).events();
    assert!(text(&events[0]).starts_with("Behold, visitor, our "), "{events:?}");
    assert!(!text(&events[2]).contains("Behold"), "a level with no captions changed: {events:?}");
    home.docent(&format!("caption bars.png {own} --set vlm.model=500m"))
        .expect(1)
        .says("trained on 256m");
}

#[test]
fn an_interrupted_run_resumes_to_the_same_weights_and_a_new_seed_does_not() {
    let home = home();
    let train = |more: &str| format!("train scvc {SMALL} --steps 100 {more}");
    let weights = |folder: &str| std::fs::read(home.path(folder).join("scvc.safetensors")).unwrap();
    let checkpoints = home.path("cache/docent/checkpoints");
    home.docent(&train("--out whole")).expect(0);
    std::fs::remove_dir_all(&checkpoints).unwrap();

    let interrupted =
        Running::start(&mut home.command(&train("--out resumed --checkpoint-every 0")));
    let is_saved = || {
        let mut files = checkpoints.read_dir().into_iter().flatten().flatten();
        files.any(|file| file.path().extension().is_some_and(|ending| ending == "safetensors"))
    };
    assert!((0..100_000).any(|_| {
        std::thread::sleep(Duration::from_millis(1));
        is_saved()
    }));
    drop(interrupted);
    let resumed = home.docent(&train("--out resumed")).expect(0).says("scvc: resuming after step");
    assert!(
        !resumed.stderr.contains("scvc: resuming after step 100 "),
        "it had finished: {}",
        resumed.stderr
    );
    assert!(weights("whole") == weights("resumed"));
    let curves =
        |folder: &str| std::fs::read_to_string(home.path(folder).join("scvc-loss.svg")).unwrap();
    assert!(
        curves("whole") == curves("resumed") && curves("whole").matches("<polyline").count() == 3
    );

    home.docent(&train("--out reseeded --seed 1")).expect(0);
    assert!(weights("whole") != weights("reseeded"));
}

#[test]
fn features_are_cached_by_content_and_bad_files_are_left_out_aloud() {
    let home = home();
    let train = || home.docent(&format!("train scvc {SMALL} --steps 1 --out out")).expect(0);
    let cached = || {
        let files = home.path("cache/docent/features").read_dir().unwrap().flatten();
        let mut times: Vec<_> =
            files.map(|file| file.metadata().unwrap().modified().unwrap()).collect();
        times.sort();
        times
    };
    train();
    let before = cached();
    std::fs::remove_file(home.path("bars.png")).unwrap();
    home.draw("bars.png", "rgbtestsrc=d=1:r=1");
    home.write("clock.mp4", "no longer a video");
    train().says("left out: cannot read").says("2 files with 6 captions");
    assert_eq!((before.len(), cached().len(), &cached()[..3]), (3, 4, &before[..]));
}
