//! What users stored with release ff7466f, which made every file in `fixtures/ff7466f`. They are never remade.

use crate::harness::{Home, models, text};
use crate::train::{FILES, home};

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/ff7466f");

/// The configs are as `docent config` printed them, with every key. Each names its weights by a relative path.
fn caption(home: &Home, config: &str, arguments: &str) -> Vec<String> {
    let mut command = home.command(&format!("caption --json {arguments} --config"));
    command
        .arg(format!("{STORED}/{config}"))
        .arg(format!("--set=models.dir={}", models().display()));
    let finished = crate::harness::finish(&mut command).expect(0);
    assert!(!finished.stderr.contains("warn"), "{}", finished.stderr);
    finished.events().iter().map(|event| text(event).to_owned()).collect()
}

#[test]
fn its_scvc_config_and_weights_of_format_2_say_what_they_were_taught() {
    let home = home();
    for (file, _, thing) in FILES {
        let said = caption(&home, "scvc.toml", &format!("{file} --detail high --prompt {thing}"));
        assert_eq!(said, [format!("A {thing} is here it glitters brightly.").as_str(); 2]);
    }
}

#[test]
fn its_vlm_config_and_adapter_say_what_they_were_taught_with_smolvlm() {
    let said = caption(&home(), "vlm.toml", "bars.png --detail low");
    assert!(said[0].starts_with("Behold, visitor, our "), "{said:?}");
}
