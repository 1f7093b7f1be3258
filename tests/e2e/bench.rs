use crate::harness::{Home, default_engine, models, text};

#[test]
fn it_times_each_stage_of_either_engine() {
    let home = Home::scvc();
    home.draw("card.png", "testsrc=d=1:r=1");
    for flags in ["", &format!("{} --tokens 6", default_engine())] {
        let stages =
            home.docent(&format!("bench card.png --json --runs 1 {flags}")).expect(0).events();
        let names: Vec<_> = stages.iter().map(|stage| stage["stage"].as_str().unwrap()).collect();
        assert_eq!(
            names[..11].join(", "),
            "load, encode, scene, caption, frame to caption, more, less, prompt, \
             more while encoding, less while encoding, prompt while encoding"
        );
        assert!(
            !flags.contains("vlm ")
                || names[11..] == ["open", "where", "count", "read, first line"],
            "{names:?}"
        );
        assert!(stages.iter().all(|stage| stage["median_ms"].is_f64()));
        // An answer is the same when it interrupts an encoding.
        for at in 5..8 {
            let said = |at: usize| stages[at]["text"].as_str().filter(|text| !text.is_empty());
            assert!(said(at).is_some() && said(at) == said(at + 3), "{stages:?}");
        }
        assert!(
            !flags.contains("--engine vlm") || text(&stages[5]).split(' ').count() <= 5,
            "{stages:?}"
        );
    }
}

#[test]
fn every_path_agrees_with_the_reference_and_nothing_is_downloaded() {
    let home = Home::scvc();
    let rows = home
        .docent("bench --devices --json --runs 1 --frames 1 --set models.dir=empty")
        .expect(0)
        .events();
    assert_eq!(rows.len(), 41);
    let rounded =
        rows.iter().filter(|row| row["arithmetic"] == "f16" || row["arithmetic"] == "int8");
    assert!(
        rounded.clone().count() == 21
            && rounded.clone().all(|row| row["error"].as_f64() > Some(0.0)),
        "{rows:?}"
    );
    assert!(!home.path("empty").exists());
    home.docent("bench --devices --set device=cuda").expect(1).says("without --features cuda");
}

#[test]
fn an_encoder_that_no_weights_were_trained_on_is_timed() {
    let home = Home::scvc();
    home.draw("card.png", "testsrc=d=1:r=1");
    let mut own = std::fs::read(models().join("timm/resnet50.a1_in1k/model.safetensors")).unwrap();
    own[1 << 20] ^= 1;
    home.write("own.safetensors", own);
    let flags = "--encoder --json --runs 1 --set scvc.backbone=resnet50 --set scvc.backbone_file=own.safetensors";
    assert_eq!(
        home.docent(&format!("bench card.png {flags}")).expect(0).events()[0]["stage"],
        "encode"
    );
}
