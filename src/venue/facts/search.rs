//! Questions that look for works: by maker, by room or by title.

use super::Lookup;
use super::catalogue::{Catalogue, Work, room_key};
use super::names::{Name, is_a_common_thing};
use super::reference::{Nearby, likeness_of_a_part};
use super::topics::{self, Topic, has};
use crate::language::english::inflection::singular;
use crate::sys::text;

/// `None` if `words` are no such question, or name nothing in the catalogue and may mean something else.
pub fn search(words: &[String], catalogue: &Catalogue, nearby: &Nearby) -> Option<Lookup> {
    let lists =
        ["filler", "errand", "search", "search in view", "searching", "flat work", "solid work"];
    let named = topics::outside(lists.into_iter().filter_map(Topic::named), words);
    let said =
        named.first().zip(named.last()).map_or(&[][..], |(&first, &last)| &words[first..=last]);
    if let Some(works) = in_a_room(words, catalogue, nearby) {
        return Some(listed(works, nearby));
    }
    if has("search by maker", words) {
        return by_maker(words, said, catalogue, nearby);
    }
    let is_asked = has("search", words) || has("search in view", words);
    if !is_asked || said.is_empty() {
        return None;
    }
    // A title may have a word that would otherwise be filler, as "The Lady from Shanghai" has.
    let around = [&words[..named[0]], &words[named[named.len() - 1] + 1..]].concat();
    let asks_for_more = has("origin", &around)
        || Topic::all().any(|topic| topic.name != "room" && !topic.asked_in(words).is_empty());
    let name = Name::new(said);
    let is_common = is_a_common_thing(&name.words);
    let is_of_the_view =
        nearby.this.is_some_and(|this| name.words.iter().all(|word| this.mentions(word)));
    let may_be_no_title = (is_common && is_of_the_view) || (asks_for_more && name.words.len() <= 1);
    let whole = catalogue
        .likest(|work| work.title.likeness(&name).filter(|&like| like == 1.0 || !is_common));
    let (works, _) = match whole {
        _ if has("origin", &around) || (is_common && !has("search", words)) => return None,
        Some(found) if !(may_be_no_title || asks_of(&around)) => found,
        _ if asks_for_more || is_of_the_view => return None,
        _ => {
            // "Any Rembrandts" names one maker.
            let one =
                Name::new(&Vec::from_iter(said.iter().map(|word| singular(word).into_owned())));
            catalogue.likest(|work| {
                likeness_of_a_part(work, &name).or_else(|| work.likeness_of_maker(&one))
            })?
        }
    };
    Some(listed(works, nearby))
}

/// Whether the words round a name ask something of the work, other than where it is.
fn asks_of(around: &[String]) -> bool {
    Topic::all().any(|topic| topic.name != "room" && !topic.asked_in(around).is_empty())
}

fn by_maker(
    words: &[String],
    said: &[String],
    catalogue: &Catalogue,
    nearby: &Nearby,
) -> Option<Lookup> {
    let works = if has("same maker", words) {
        let maker = |work: &Work| work.exhibit.label.maker.clone();
        let own = nearby.this.and_then(maker).filter(|maker| !has("nameless", &text::words(maker)));
        let is_another =
            |work: &&Work| own.is_some() && maker(work) == own && !nearby.is_this(work);
        catalogue.works.iter().filter(is_another).collect()
    } else {
        let name = Name::new(said);
        match catalogue.likest(|work| work.likeness_of_maker(&name)) {
            Some((works, _)) if !said.is_empty() => works,
            // "Is there anything by the door" is no search, and nor is "who is the painting by".
            _ if said.is_empty()
                || is_a_common_thing(&name.words)
                || !words.contains(&"by".into()) =>
            {
                return None;
            }
            _ => Vec::new(),
        }
    };
    Some(if works.is_empty() { Lookup::NoFact } else { listed(works, nearby) })
}

/// Those in the room that the words end with, if they ask for nothing more than what is there.
fn in_a_room<'a>(
    words: &[String],
    catalogue: &'a Catalogue,
    nearby: &Nearby,
) -> Option<Vec<&'a Work>> {
    let at = words.iter().rposition(|word| word == "in")?;
    let (asked, room) = (&words[..at], &words[at + 1..]);
    let lists = ["filler", "searching", "search in view"].into_iter().filter_map(Topic::named);
    let is_about_a_work =
        text::has_any(asked, &["it", "this", "we", "i"]) && !has("search in view", asked);
    if asked.is_empty() || is_about_a_work || !topics::outside(lists, asked).is_empty() {
        return None;
    }
    let is_here = room.len() == 2 && room[0] == "this" && topics::is("rooms", &room[1]);
    let key = match nearby
        .this
        .filter(|_| is_here && has("searching", asked) && !has("visible", asked))
    {
        Some(this) => this.room.clone(),
        None => room_key(room),
    };
    let works = catalogue.works.iter().filter(|work| !key.is_empty() && work.room == key);
    Some(Vec::from_iter(works)).filter(|works| !works.is_empty())
}

fn listed(works: Vec<&Work>, nearby: &Nearby) -> Lookup {
    Lookup::Works(
        works.into_iter().map(|work| (work.exhibit.clone(), nearby.side_of(work))).collect(),
    )
}
