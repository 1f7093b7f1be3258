//! Whether a caption has anything to add to an earlier one.

use super::{
    canonical, has_people, is_adjective, is_content, is_number, is_plural, singular, things, words,
};

/// A captioner names and renames these from look to look, while nothing changes.
const BACKDROP: &[&str] = &["wall", "floor", "ceiling", "front", "side", "background"];
const CLOTHES: &[&str] = &["shirt", "sweater", "coat", "jacket", "dress", "suit", "top", "wearing"];

/// Whether `new` is about the same subject and people as `old`, and says nothing that `old` did not.
pub fn is_rewording(new: &str, old: &str) -> bool {
    let (new, old) = (words(new), words(old));
    let subject = |words: &[String]| {
        let subject = things(words).into_iter().next();
        subject.map(|thing| (thing.name(), is_plural(thing.head())))
    };
    let was_said = |word: &String| {
        let is_vaguer = canonical(word) == "person" && has_people(&old);
        is_vaguer || word == "group" || old.iter().any(|other| canonical(other) == canonical(word))
    };
    let is_news = |at: usize| {
        let word = new[at].as_str();
        let describes_backdrop = is_adjective(word)
            && new.get(at + 1).is_some_and(|next| BACKDROP.contains(&&*singular(next)));
        let is_trivial = describes_backdrop || is_minor(word);
        (is_content(word) || is_number(word)) && !is_trivial && !was_said(&new[at])
    };
    subject(&new) == subject(&old)
        && has_people(&new) == has_people(&old)
        && !(0..new.len()).any(is_news)
}

fn is_minor(word: &str) -> bool {
    [BACKDROP, CLOTHES].iter().any(|list| list.contains(&&*singular(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_words_for_the_same_thing_are_a_rewording_and_any_change_is_not() {
        let old = "Two men in red shirts walking down a street with a dog.";
        for (new, is_same) in [
            ("Two men are walking along the road.", true),
            ("A group of men walking with a puppy on a road.", true),
            ("Two men walking on a sidewalk.", false),
            ("Two men crossing a street.", false),
            ("Two men in red coats walking in front of a white wall.", true),
            ("Three men walking down a street.", false),
            ("A man walking down a street.", false),
            ("Two men running down a street.", false),
            ("Two men in blue shirts walking.", false),
            ("Two men walking down a street near a car.", false),
            ("A dog walking down a street.", false),
        ] {
            assert_eq!(is_rewording(new, old), is_same, "{new}");
        }
        for (new, old) in [
            ("A man crossing a street.", "A man walking on a sidewalk."),
            ("A dog in a park.", "A dog in a field."),
            ("A desk in an office.", "A desk in a room."),
            ("A cup on a counter.", "A cup on a table."),
        ] {
            assert!(!is_rewording(new, old), "{new}");
        }
        assert!(!is_rewording("A hallway.", "A hallway with a person in it."));
    }
}
