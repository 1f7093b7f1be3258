//! Other languages than English, from the ear and the files that users write.

use std::process::Command;

use crate::harness::{Home, finish, text};

const TINY_PACK: &str = r#"
version = 1
code = "nl"
commands.help = ["uitleg"]
commands.safety = ["is het veilig"]
languages = { nl = ["Nederlands"], en = ["Engels"] }
"#;

#[test]
fn a_tiny_pack_in_a_users_folder_works_with_no_rebuild() {
    let home = Home::scvc();
    home.configure("languages = ['nl', 'en']\npacks = 'packs'");
    home.draw("card.png", "smptebars=d=1:r=1");
    home.write("config/docent/packs/nl/pack.toml", TINY_PACK);
    let ask = || finish(home.command("ask card.png --json uitleg").args(["is het veilig", "help"]));
    ask().expect(2).says("the pack has no messages.ftl");

    let messages = "help = Vraag wat ik zie.\ncannot-tell = Dat kan ik niet zeggen.\n";
    home.write("config/docent/packs/nl/messages.ftl", messages);
    let events = ask().expect(0).events();
    assert_eq!(
        [text(&events[0]), text(&events[1])],
        ["Vraag wat ik zie.", "Dat kan ik niet zeggen."]
    );
    assert_eq!(events[1]["reason"], "safety");
    assert_eq!(Vec::from_iter(events.iter().map(|event| &event["language"])), ["nl", "nl", "en"]);
}

#[test]
fn the_wake_word_is_heard_in_each_language() {
    let home = Home::scvc();
    let mut hear = home.command("hear --wake --json --set languages=en,de,fr,es,it");
    let said = [
        ("de", "Roboter, was kannst du hier sehen?"),
        ("fr", "Robot, combien de personnes est-ce que tu vois ?"),
        ("es", "Robot, ¿dónde está la puerta de la casa?"),
        ("it", "Robot, quante persone ci sono nella stanza?"),
    ];
    for (code, words) in said {
        let path = home.path(&format!("{code}.wav"));
        finish(
            Command::new("espeak-ng").args(["-v", code, "-s", "140", "-w"]).arg(&path).arg(words),
        )
        .expect(0);
        hear.arg(path);
    }
    let events = finish(&mut hear).expect(0).events();
    let languages = Vec::from_iter(events.iter().map(|event| &event["language"]));
    assert_eq!(languages, said.map(|(code, _)| code), "{events:?}");
    assert!(events.iter().all(|event| !text(event).contains("robot")), "{events:?}");
}
