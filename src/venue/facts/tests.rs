use super::*;
use crate::api::request::Command;
use crate::language::understanding::tests::UNDERSTANDER;
use crate::testing::fixture;
use crate::venue::{Folder, import};

struct Guide {
    finder: FactFinder,
    catalogue: Catalogue,
}

impl Guide {
    fn of(venue: &std::path::Path) -> Self {
        let (config, folder) = (Config::load(None, &[]).unwrap(), Folder::read(venue).unwrap());
        Self {
            finder: FactFinder::new(&config, Patience::Wait),
            catalogue: Catalogue::new(&folder.exhibits, &folder.place),
        }
    }

    /// Of the catalogue on which thresholds are set.
    fn of_the_catalogue() -> Self {
        let (venue, source) = (tempfile::tempdir().unwrap(), fixture("venue/catalogue/validate"));
        import::import(venue.path(), None, &source.join("works.tsv"), &Default::default()).unwrap();
        std::fs::copy(source.join("venue.toml"), venue.path().join("venue.toml")).unwrap();
        Self::of(venue.path())
    }

    /// `view` names the work that is faced, and then perhaps one on its right. The harbour came before.
    /// The result has the name of the question's intent.
    fn ask(&self, view: &str, question: &str) -> (Lookup, String) {
        let intent =
            UNDERSTANDER.understand(&Command::Words(question.into()), None).unwrap().remove(0);
        let in_view = Vec::from_iter(view.split(' ').map(str::to_owned).zip([0.5, 0.85]));
        let exhibit = Some(in_view[0].0.clone());
        let around =
            Surroundings { exhibit, in_view, before: Some("harbour".into()), discussed: None };
        let look_up =
            || self.finder.look_up(&intent, &self.catalogue, &around, &mut || Ok(())).unwrap();
        (if may_want_a_fact(&intent) { look_up().lookup } else { Lookup::Elsewhere }, intent.name)
    }

    /// What it finds, in a few words.
    fn outline(&self, view: &str, question: &str) -> String {
        match self.ask(view, question).0 {
            Lookup::Fact(fact) => fact,
            Lookup::FactOf(work, fact) => format!("{}: {fact}", work.name),
            Lookup::Fields(work, fields) => format!("{} {fields:?}", work.name),
            Lookup::Introduction(work) => format!("{} introduced", work.name),
            Lookup::Works(works) => {
                Vec::from_iter(works.iter().map(|(work, _)| &work.name[..])).join(" ")
            }
            other => format!("{other:?}"),
        }
    }
}

/// No weight was fitted to these questions. The bounds are what `scripts/score/venue` gave for release
/// 1f030ca, where a question that no fact answers may also go to the picture.
#[test]
fn most_questions_get_their_fact_or_a_refusal_and_few_get_another() {
    let guide = Guide::of(&fixture("venue/test"));
    let table = std::fs::read_to_string(fixture("venue/test/questions.tsv")).unwrap();
    let (mut right, mut wrong, rows) = (0, 0, table.lines().count() - 1);
    for row in table.lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        match (guide.ask(cells[0], cells[1]), cells[2]) {
            ((Lookup::Fact(fact), _), expected) if fact == expected => right += 1,
            ((Lookup::NoFact | Lookup::Elsewhere, _), "") => right += 1,
            (other, _) => {
                wrong += usize::from(!matches!(other.0, Lookup::NoFact | Lookup::Elsewhere));
                println!("{row}: {other:?}");
            }
        }
    }
    println!("{right} of {rows} right, and {wrong} wrong");
    assert!(rows == 60 && right >= 40 && wrong <= 2);
}

#[test]
fn a_question_gets_the_work_that_it_means_and_never_another() {
    let guide = Guide::of_the_catalogue();
    let cases = [
        ("minerva lady", "what is it made of", "minerva [Material]"),
        ("minerva lady", "what is the painting made of", "lady [Material]"),
        ("lady minerva", "how big is the bust", "minerva [Size]"),
        ("minerva lady", "who painted the one on the right", "lady [Maker]"),
        ("minerva lady", "who made the one on the left", "minerva [Maker]"),
        ("minerva", "who made the one on the left", "NoFact"),
        ("minerva", "what is the painting made of", "NoFact"),
        ("minerva", "who painted the one before", "harbour [Maker]"),
        ("minerva", "how old is the astro lab", "astrolabe [Date]"),
        ("minerva", "who painted the mona lisa", "NoFact"),
        ("lady", "who painted the ceiling", "NoFact"),
        ("lady", "when was the painter born", "NoFact"),
        ("lady", "is it a reni", "lady [Maker]"),
        ("lady", "tell me about the astrolabe", "astrolabe introduced"),
        ("lady", "what colour is the coronation goblet", "NoFact"),
        ("lady", "what colour is her dress", "Elsewhere"),
    ];
    assert_eq!(
        cases.map(|(view, asked, _)| (view, asked, guide.outline(view, asked))),
        cases.map(|(a, b, c)| (a, b, c.to_owned()))
    );
}

#[test]
fn works_are_found_by_title_maker_and_room_and_terms_by_their_labels() {
    let guide = Guide::of_the_catalogue();
    let sfumato = "The soft, smoky blending of her features is called sfumato.";
    let cases = [
        ("lady", "where is the minerva", "minerva"),
        ("lady", "anything by guido reni", "aurora sebastian"),
        ("lady", "is there anything by guido renny", "aurora sebastian"),
        ("lady", "anything by paul klee", "NoFact"),
        ("aurora", "what else do you have by this artist", "sebastian"),
        ("minerva", "is there anything else by this artist", "NoFact"),
        ("lady", "what is in room twelve", "astrolabe goblet"),
        ("lady", "where is the door", "Elsewhere"),
        ("lady", "are there gluten free cakes", "NoFact"),
        ("lady", "what is sfumato", sfumato),
        ("mask", "what is sfumato", &format!("lady: {sfumato}")),
    ];
    assert_eq!(
        cases.map(|(view, asked, _)| (view, asked, guide.outline(view, asked))),
        cases.map(|(a, b, c)| (a, b, c.to_owned()))
    );
}

#[test]
fn what_is_visible_goes_to_the_picture_and_nothing_else_does() {
    let guide = Guide::of(&fixture("venue/train"));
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
    assert_eq!(guide.outline("1", "what is it called"), "1 [Title]");
    assert!(guide.outline("none", "where can i eat").contains("restaurant"));
    assert_eq!(
        guide.ask("1", "is the restaurant's food safe to eat"),
        (Lookup::Elsewhere, "safety".into())
    );
}
