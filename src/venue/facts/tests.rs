use super::*;
use crate::api::answer::Reason;
use crate::language::{Interpreter, parse_command};
use crate::testing::fixture;
use crate::venue::Folder;

struct Guide {
    interpreter: Interpreter,
    finder: FactFinder,
    folder: Folder,
}

impl Guide {
    fn of(venue: &str) -> Self {
        let config = Config::load(None, &[]).unwrap();
        Self {
            interpreter: Interpreter::load(&config).unwrap(),
            finder: FactFinder::new(&config),
            folder: Folder::read(&fixture("venue").join(venue)).unwrap(),
        }
    }

    fn ask(&self, exhibit: &str, question: &str) -> Command {
        let command = match parse_command(question).unwrap() {
            Command::Utterance(words) => self.interpreter.interpret(&words, None).unwrap(),
            command => command,
        };
        if !may_want_a_fact(question, &command) {
            return command;
        }
        let label =
            self.folder.exhibits.iter().find(|one| one.name == exhibit).map(|one| &one.label);
        self.finder.look_up(question, command, label, &self.folder.facts, &mut || Ok(())).unwrap()
    }
}

#[test]
fn most_questions_get_their_fact_or_a_refusal_and_few_get_another() {
    let is_enough = |venue| {
        let guide = Guide::of(venue);
        let table = std::fs::read_to_string(guide.folder.path.join("questions.tsv")).unwrap();
        let (mut right, mut wrong, rows) = (0, 0, table.lines().count() - 1);
        for row in table.lines().skip(1) {
            let cells: Vec<&str> = row.split('\t').collect();
            match (guide.ask(cells[0], cells[1]), cells[2]) {
                (Command::Fact(fact), expected) if fact == expected => right += 1,
                (Command::NoFact | Command::Refuse(_), "") => right += 1,
                (other, _) => {
                    wrong += usize::from(matches!(other, Command::Fact(_)));
                    println!("{row}: {other:?}");
                }
            }
        }
        println!("{venue}: {right} of {rows} right, and {wrong} wrong");
        100 * right >= 85 * rows && 100 * wrong <= 5 * rows
    };
    assert_eq!(["train", "validate"].map(is_enough), [true; 2]);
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
        let command = guide.ask("2", question);
        assert!(matches!(command, Command::Ask(_) | Command::Prompt(_)), "{question}: {command:?}");
    }
    for (exhibit, question) in [
        ("2", "is it a bernini"),
        ("2", "what style is it"),
        ("2", "is it by bernini"),
        ("none", "who painted it"),
        ("none", "how old is this"),
        ("none", "what is that worth"),
    ] {
        assert_eq!(guide.ask(exhibit, question), Command::NoFact, "{question}");
    }
    assert_eq!(guide.ask("1", "what is it called"), Command::Fact("The Starry Night".into()));
    assert!(
        matches!(guide.ask("none", "where can i eat"), Command::Fact(fact) if fact.contains("restaurant"))
    );
    assert_eq!(
        guide.ask("1", "is the restaurant's food safe to eat"),
        Command::Refuse(Reason::Safety)
    );
}
