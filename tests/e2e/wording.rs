use crate::harness::{Home, data, default_engine, finish, text};

fn words(caption: &str) -> Vec<String> {
    caption.to_lowercase().split(|c: char| !c.is_alphabetic()).map(str::to_owned).collect()
}

#[test]
fn a_banned_word_is_neither_said_nor_taken_as_a_prompt() {
    let home = Home::new();
    home.draw("card.png", "testsrc=d=1:r=1");
    for engine in ["--engine scvc", &default_engine()] {
        let caption = |more: &str| home.docent(&format!("caption card.png {engine} {more}"));
        let word =
            words(&caption("").expect(0).stdout).into_iter().max_by_key(String::len).unwrap();
        let ban = format!("--set wording.never_say={word}");
        let said = words(&caption(&format!("{ban} --detail all")).expect(0).stdout);
        assert!(said.len() > 12 && !said.contains(&word), "{word} in {said:?}");
        assert!(!caption(&format!("{ban} --prompt {word}")).expect(2).stderr.contains(&word));
    }
}

#[test]
#[ignore = "needs DOCENT_TEST_DATA"]
fn neutral_people_are_still_mentioned() {
    let home = Home::new();
    let files =
        ["084533", "463557", "551757"].map(|id| data(&format!("coco/images/000000{id}.jpg")));
    for engine in ["--engine scvc", &default_engine()] {
        let arguments =
            format!("caption --json --detail all --set wording.neutral_people=true {engine}");
        let events = finish(home.command(&arguments).args(&files)).expect(0).events();
        let said: Vec<_> = events.iter().map(|event| words(text(event))).collect();
        let count = |list: &str| {
            said.iter()
                .filter(|words| list.split(' ').any(|word| words.contains(&word.into())))
                .count()
        };
        assert_eq!(count("man woman boy girl child lady young he she his her"), 0, "{said:?}");
        assert!(count("person people") >= 7, "{said:?}");
    }
}
