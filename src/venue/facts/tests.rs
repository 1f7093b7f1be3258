use super::*;
use crate::api::request::Command;
use crate::language::understanding::tests::UNDERSTANDER;
use crate::testing::fixture;
use crate::venue::Folder;

struct Guide {
    finder: FactFinder,
    folder: Folder,
}

impl Guide {
    fn of(venue: &str) -> Self {
        let config = Config::load(None, &[]).unwrap();
        Self {
            finder: FactFinder::new(&config, Patience::Wait),
            folder: Folder::read(&fixture("venue").join(venue)).unwrap(),
        }
    }

    /// With the name of the question's intent.
    fn ask(&self, exhibit: &str, question: &str) -> (Lookup, String) {
        let intent =
            UNDERSTANDER.understand(&Command::Words(question.into()), None).unwrap().remove(0);
        let label =
            self.folder.exhibits.iter().find(|one| one.name == exhibit).map(|one| &one.label);
        let look_up = || {
            self.finder.look_up(&intent, label, &self.folder.place.facts, &mut || Ok(())).unwrap()
        };
        (if may_want_a_fact(&intent) { look_up() } else { Lookup::Elsewhere }, intent.name)
    }
}

/// No threshold was set on these questions. The bounds are what `scripts/score/venue` gave for release
/// 1f030ca, where a question that no fact answers may also go to the picture.
#[test]
fn most_questions_get_their_fact_or_a_refusal_and_few_get_another() {
    let guide = Guide::of("test");
    let table = std::fs::read_to_string(guide.folder.path.join("questions.tsv")).unwrap();
    let (mut right, mut wrong, rows) = (0, 0, table.lines().count() - 1);
    for row in table.lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        match (guide.ask(cells[0], cells[1]), cells[2]) {
            ((Lookup::Fact(fact), _), expected) if fact == expected => right += 1,
            ((Lookup::NoFact | Lookup::Elsewhere, _), "") => right += 1,
            (other, _) => {
                wrong += usize::from(matches!(other.0, Lookup::Fact(_)));
                println!("{row}: {other:?}");
            }
        }
    }
    println!("{right} of {rows} right, and {wrong} wrong");
    assert!(rows == 60 && right >= 40 && wrong <= 2);
}

#[test]
fn what_is_visible_goes_to_the_picture_and_nothing_else_does() {
    let guide = Guide::of("train");
    for question in [
        "what colour is her dress",
        "what is she holding",
        "is she smiling",
        "is the window open",
        "how many people are there",
        "where is the chair",
        "what is behind her",
        "is there a horse",
        "read the label",
    ] {
        let (lookup, name) = guide.ask("2", question);
        assert!(
            lookup == Lookup::Elsewhere
                && ["ask", "count", "find", "presence", "read"].contains(&&*name),
            "{question}: {name}"
        );
    }
    for (exhibit, question) in [
        ("2", "is it a bernini"),
        ("2", "what style is it"),
        ("2", "is it by bernini"),
        ("none", "who painted it"),
        ("none", "how old is this"),
        ("none", "what is that worth"),
    ] {
        assert_eq!(guide.ask(exhibit, question).0, Lookup::NoFact, "{question}");
    }
    assert_eq!(guide.ask("1", "what is it called").0, Lookup::Fact("The Starry Night".into()));
    assert!(
        matches!(guide.ask("none", "where can i eat").0, Lookup::Fact(fact) if fact.contains("restaurant"))
    );
    assert_eq!(
        guide.ask("1", "is the restaurant's food safe to eat"),
        (Lookup::Elsewhere, "safety".into())
    );
}
