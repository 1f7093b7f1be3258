//! Other languages than English, from the ear and the files that users write.

use serde_json::Value;

use crate::harness::{Home, data, finish, text};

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
    ask().expect(1).says("the pack has no messages.ftl");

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
#[ignore = "needs DOCENT_TEST_DATA"]
fn a_wake_word_is_heard_in_each_language_and_other_talk_is_not() {
    let table = std::fs::read_to_string(data("languages/transcripts.tsv")).unwrap();
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split('\t'))));
    let (mut said, mut heard) = (0, 0);
    // No recording has "robot" in these languages, so a word that starts several stands for it.
    for (code, first) in [("de", "schalte"), ("fr", "allume"), ("es", "apagar"), ("it", "accendi")]
    {
        let home = Home::scvc();
        home.configure(&format!("languages = ['en', '{code}']\nlistening.wake_word = '{first}'"));
        let (calls, talk): (Vec<_>, Vec<_>) = rows
            .iter()
            .filter(|row| row[1] == code)
            .partition(|row| row[3].starts_with(&format!("{first} ")));
        let files =
            calls.iter().chain(talk.last()).map(|row| data(&format!("languages/{}", row[0])));
        let events = finish(home.command("hear --wake --json").args(files)).expect(0).events();
        let is_a_call = |event: &Value| {
            calls.iter().any(|row| event["file"].as_str().unwrap().ends_with(row[0]))
        };
        assert!(
            !events.is_empty()
                && events.iter().all(|event| is_a_call(event) && event["language"] == code),
            "{events:?}"
        );
        (said, heard) = (said + calls.len(), heard + events.len());
    }
    assert!(4 * heard >= 3 * said, "{heard} of {said}");
}
