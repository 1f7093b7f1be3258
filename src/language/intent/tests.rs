use super::*;
use crate::language::parse_command;
use crate::sys::text::words;

#[test]
fn utterances_become_commands_with_their_subjects() -> Result<()> {
    let interpreter = Interpreter::load(&Config::load(None, &[])?)?;
    let subject = |name| Subject(words(name));
    let prompt = |typed| Command::Prompt(parse_prompt(typed).unwrap());
    for (said, expected) in [
        ("giraffe", prompt("a giraffe")),
        ("stop sign", prompt("stop sign")),
        ("people sitting", prompt("people sitting")),
        ("find my keys", Command::Ask(Query::Where(subject("keys")))),
        ("where is the dining table", Command::Ask(Query::Where(subject("dining table")))),
        ("where is it", Command::Ask(Query::Where(subject("dog")))),
        ("what's on my left", Command::Ask(Query::Side(Side::Left))),
        (
            "how many chairs are there",
            Command::Ask(Query::Count { subject: subject("chairs"), subset: None }),
        ),
        ("what colour is it", Command::Ask(Query::Open(words("what colour is the dog")))),
        ("a girl in a hat", Command::Ask(Query::Open(words("is there a girl in a hat")))),
        ("is it raining", Command::Ask(Query::Open(words("is it raining")))),
        ("can you read that label for me", Command::Ask(Query::Read)),
        ("tell me when you see a red bus", Command::Watch(subject("red bus"))),
        ("stop watching for the bus", Command::Unwatch(Some(subject("bus")))),
        ("can I walk straight on", Command::Refuse(Reason::Safety)),
        ("what time is it", Command::Refuse(Reason::NotVisual)),
        ("you speak too fast", Command::Voice(VoiceChange::Slower)),
        ("volume down", Command::Voice(VoiceChange::Quieter)),
        ("no", Command::Chat("Okay.")),
    ] {
        let Command::Utterance(words) = parse_command(said)? else {
            panic!("{said} needs no model")
        };
        assert_eq!(interpreter.interpret(&words, Some(&subject("dog")))?, expected, "{said}");
    }
    Ok(())
}

#[test]
fn without_the_model_a_prompt_works_and_a_question_says_why_it_does_not() {
    assert_eq!(without_model(&words("dog")), Command::Prompt(parse_prompt("a dog").unwrap()));
    assert!(matches!(without_model(&words("find my keys")), Command::Unavailable(_)));
}
