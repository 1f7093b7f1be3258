//! Short answers as whole sentences.

use super::inflection::{is_plural, plural, singular};
use super::phrase::{self, FEMALE, MALE};
use crate::sys::text::{self, has_any};

/// `short` is the model's answer to `question`, in lower case and with no full stop.
pub fn answer(question: &[String], short: &str) -> String {
    let words: Vec<&str> = question.iter().map(String::as_str).collect();
    let noun = || match text::words(short) {
        answer
            if answer.first().is_some_and(|first| phrase::is_content(first))
                && !short.contains(',') =>
        {
            phrase::with_article(&answer)
        }
        _ => short.to_owned(),
    };
    let sentence = match words[..] {
        _ if short == "yes" || short == "no" => confirmation(&words, short),
        ["what", "colour" | "color", verb @ ("is" | "are"), ref subject @ ..]
            if subject
                .last()
                .is_some_and(|last| !["wearing", "holding", "painted"].contains(last)) =>
        {
            format!("{} {verb} {short}", as_spoken_back(subject))
        }
        ["what", verb @ ("is" | "are"), ref subject @ .., "doing"]
            if short.split(' ').next().is_some_and(|first| first.ends_with("ing")) =>
        {
            format!("{} {verb} {short}", as_spoken_back(subject))
        }
        [
            "what",
            verb @ ("is" | "are"),
            ref subject @ ..,
            action @ ("holding" | "wearing" | "carrying" | "riding"),
        ] => {
            format!("{} {verb} {action} {}", as_spoken_back(subject), noun())
        }
        ["what", "is" | "are", place @ ("on" | "in" | "under" | "behind"), ref rest @ ..]
        | ["what's", place @ ("on" | "in" | "under" | "behind"), ref rest @ ..] => {
            format!("I see {} {place} {}", noun(), as_spoken_back(rest))
        }
        ["where", ..]
            if short.ends_with("side")
                || short.ends_with("doors")
                || !phrase::is_content(short.split(' ').next().unwrap_or_default()) =>
        {
            format!("I would say {short}")
        }
        ["where", ..] => format!("This looks like {}", noun()),
        ["what", ..] if has_any(question, &["room is", "room am", "place is"]) => {
            format!("This looks like {}", noun())
        }
        _ => format!("I would say {short}"),
    };
    text::sentence(&[sentence.trim()])
}

/// "One chair", "four chairs".
pub fn counted(count: usize, name: &[String]) -> String {
    let mut words = name.to_vec();
    if let Some(noun) = words.last_mut() {
        *noun = if count == 1 { singular(noun).into() } else { plural(noun) };
    }
    format!("{} {}", phrase::spelt(count), words.join(" "))
}

/// "A, b and c".
pub fn list(items: &[String]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// "Yes, it is", "no, they don't".
fn confirmation(question: &[&str], short: &str) -> String {
    let [
        verb @ ("is" | "are" | "was" | "were" | "does" | "do" | "has" | "have"),
        subject,
        rest @ ..,
    ] = question
    else {
        return short.into();
    };
    let is_among = |list: &[&str]| rest.first().is_some_and(|noun| list.contains(noun));
    let pronoun = match *subject {
        "he" | "she" | "it" | "they" | "there" => subject,
        "i" | "you" | "we" | "anyone" | "anybody" | "someone" | "everyone" => return short.into(),
        _ if ["are", "were", "do", "have"].contains(verb) => "they",
        "the" | "this" | "that" if is_among(MALE) => "he",
        "the" | "this" | "that" if is_among(FEMALE) => "she",
        _ if rest.iter().take(2).any(|word| phrase::is_person(word) && !is_plural(word)) => {
            return short.into();
        }
        _ => "it",
    };
    format!("{short}, {pronoun} {verb}{}", if short == "no" { "n't" } else { "" })
}

fn as_spoken_back(words: &[&str]) -> String {
    let turned = words.iter().map(|&word| match word {
        "my" | "our" => "your",
        "me" | "us" => "you",
        other => other,
    });
    turned.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::text::words;

    #[test]
    fn a_short_answer_becomes_a_whole_sentence() {
        for (question, short, sentence) in [
            ("is the door open", "no", "No, it isn't."),
            ("does the woman have a bag", "yes", "Yes, she does."),
            ("are the lights on", "yes", "Yes, they are."),
            ("what colour is my shirt", "blue", "Your shirt is blue."),
            ("what are they doing", "playing tennis", "They are playing tennis."),
            ("what is she holding", "umbrella", "She is holding an umbrella."),
            ("what's on the table", "books", "I see books on the table."),
            ("where am i", "kitchen", "This looks like a kitchen."),
            ("which sport is this", "tennis", "I would say tennis."),
        ] {
            assert_eq!(answer(&words(question), short), sentence);
        }
        assert_eq!(
            [counted(1, &words("people")), counted(12, &words("red bus"))],
            ["one person", "12 red buses"]
        );
    }
}
