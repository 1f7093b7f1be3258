//! A catalogue's fields as messages. Each one names its work, so a listener can tell if another was meant.

use std::sync::Arc;

use serde::Serialize;

use crate::api::answer::Side;
use crate::api::detail::Detail;
use crate::api::message::{Message, Versions};
use crate::venue::{Exhibit, Field, Label, is_an_attribution, is_off_show};

/// A list names this many works, and counts the rest.
const MOST_LISTED: usize = 4;

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    WorkBy { title: String, maker: String },
    WorkAttributed { title: String, maker: String },
    WorkDate { title: String, date: String },
    WorkMaterial { title: String, material: String },
    WorkSize { title: String, size: String },
    WorkNumber { title: String, number: String },
    WorkRoom { title: String, room: Message },
    WorkInView { title: String, side: Side },
    WorkOffShow { title: String },
    WorkNowhere { title: String },
    WorkFact { title: String, fact: Message },
    TitleAndMaker { title: String, maker: String },
    TitleAndAttribution { title: String, maker: String },
    NumberedRoom { room: String },
    WorkIn { work: Message, room: Message },
    Works { works: Vec<Message> },
    WorksIn { works: Vec<Message>, room: Message },
    MoreWorks { count: usize },
    Introduction { work: Message, details: String },
}

/// What `say` makes of `work` in each language in which `has_it` finds what is needed. Such a label takes its names
/// and numbers from the main one.
fn in_each_language(
    work: &Exhibit,
    has_it: impl Fn(&Label) -> bool,
    say: impl Fn(&Exhibit) -> Message,
) -> Message {
    let neutral = work.label.names_and_numbers();
    let own = |(code, label): (&String, &Label)| {
        let label = neutral.overlaid_with(label);
        has_it(&label).then(|| {
            (code.clone(), say(&Exhibit { name: work.name.clone(), label, pictures: Vec::new() }))
        })
    };
    Message::in_versions(Versions {
        base: has_it(&work.label).then(|| say(work)),
        is_neutral: has_it(&neutral),
        by_language: work.label.translations.iter().filter_map(own).collect(),
    })
}

/// The curator's text at this level, or else what the fields say of the work.
pub fn introduction(work: &Exhibit, detail: Detail) -> Message {
    if work.label.text(detail).is_some() {
        return in_each_language(
            work,
            |label| label.text(detail).is_some(),
            |work| introduced(work, detail),
        );
    }
    // A field that has no translation is left out.
    let neutral = Exhibit {
        name: work.name.clone(),
        label: work.label.names_and_numbers(),
        pictures: Vec::new(),
    };
    let versions = in_each_language(work, |_| true, |work| introduced(work, detail)).versions();
    let Versions { base, mut by_language, .. } = versions.unwrap_or_default();
    by_language.extend(base.map(|base| ("en".into(), base)));
    Message::in_versions(Versions {
        base: Some(introduced(&neutral, detail)),
        is_neutral: true,
        by_language,
    })
}

/// The same at the middle level, for a work that may not be in view, and so is named.
pub fn named_introduction(work: &Exhibit) -> Message {
    let text = introduction(work, Detail::Medium);
    if work.label.text(Detail::Medium).is_some() { fact_of(work, text) } else { text }
}

pub fn fact_of(work: &Exhibit, fact: Message) -> Message {
    in_each_language(
        work,
        |_| true,
        |work| Says::WorkFact { title: work.title(), fact: fact.clone() }.into(),
    )
}

fn introduced(work: &Exhibit, detail: Detail) -> Message {
    let fields: &[Field] = match detail {
        Detail::Low => &[],
        Detail::Medium => &[Field::Date, Field::Material],
        Detail::High => &[Field::Date, Field::Material, Field::Size],
    };
    let details = Vec::from_iter(fields.iter().filter_map(|&field| value(work, field)));
    match work.label.text(detail) {
        Some(text) => Message::verbatim(text),
        None if details.is_empty() && work.label.maker.is_none() => Message::verbatim(work.title()),
        None if details.is_empty() => Message::joined([with_maker(work)].into_iter(), "."),
        None => Says::Introduction { work: with_maker(work), details: details.join(". ") }.into(),
    }
}

/// What `field` holds, which the work must have in some language.
pub fn field(work: &Exhibit, field: Field) -> Message {
    in_each_language(work, |label| label[field].is_some(), |work| stated(work, field))
}

fn stated(work: &Exhibit, field: Field) -> Message {
    let (title, value) = (work.title(), value(work, field).unwrap_or_default());
    match field {
        Field::Maker if is_an_attribution(&value) => {
            Says::WorkAttributed { title, maker: value }.into()
        }
        Field::Maker => Says::WorkBy { title, maker: value }.into(),
        Field::Date => Says::WorkDate { title, date: value }.into(),
        Field::Material => Says::WorkMaterial { title, material: value }.into(),
        Field::Size => Says::WorkSize { title, size: value }.into(),
        Field::Number => Says::WorkNumber { title, number: value }.into(),
        Field::Room if is_off_show(&value) => Says::WorkOffShow { title }.into(),
        Field::Room => Says::WorkRoom { title, room: room(value) }.into(),
        Field::Title | Field::Low | Field::Medium | Field::High => {
            Message::verbatim(work.label[field].clone().unwrap_or_default())
        }
    }
}

/// Which works there are, and where. Each comes with its side if it is in view.
pub fn whereabouts(works: &[(Arc<Exhibit>, Option<Side>)]) -> Message {
    let room_of =
        |work: &Exhibit| value(work, Field::Room).filter(|room| !is_off_show(room)).map(room);
    if let [(work, side)] = works {
        let title = work.title();
        return match (*side, room_of(work)) {
            (Some(side), None) => Says::WorkInView { title, side }.into(),
            (Some(side), Some(_)) => Message::joined(
                [field(work, Field::Room), Says::WorkInView { title, side }.into()].into_iter(),
                "",
            ),
            (None, Some(room)) => Says::WorksIn { works: vec![with_maker(work)], room }.into(),
            (None, None) if work.label.room.is_some() => field(work, Field::Room),
            (None, None) => Says::WorkNowhere { title }.into(),
        };
    }
    let is_shared =
        |field| works.iter().all(|(work, _)| work.label[field] == works[0].0.label[field]);
    let shared_room =
        works.first().filter(|_| is_shared(Field::Room)).and_then(|(work, _)| room_of(work));
    let item = |(at, (work, _)): (usize, &(Arc<Exhibit>, _))| {
        let name = if at == 0 || !is_shared(Field::Maker) {
            with_maker(work)
        } else {
            Message::verbatim(work.title())
        };
        match room_of(work).filter(|_| shared_room.is_none()) {
            Some(room) => Says::WorkIn { work: name, room }.into(),
            None => name,
        }
    };
    let mut items: Vec<Message> = works.iter().take(MOST_LISTED).enumerate().map(item).collect();
    items.extend(
        (works.len() > MOST_LISTED)
            .then(|| Says::MoreWorks { count: works.len() - MOST_LISTED }.into()),
    );
    match shared_room {
        Some(room) => Says::WorksIn { works: items, room }.into(),
        None => Says::Works { works: items }.into(),
    }
}

fn with_maker(work: &Exhibit) -> Message {
    match (work.title(), value(work, Field::Maker)) {
        (title, Some(maker)) if is_an_attribution(&maker) => {
            Says::TitleAndAttribution { title, maker }.into()
        }
        (title, Some(maker)) => Says::TitleAndMaker { title, maker }.into(),
        (title, None) => Message::verbatim(title),
    }
}

/// A catalogue may give a room by its number alone.
fn room(room: String) -> Message {
    match room.starts_with(char::is_numeric) && !room.contains(' ') {
        true => Says::NumberedRoom { room }.into(),
        false => Message::verbatim(room),
    }
}

/// Without a full stop of its own, since the message has one.
fn value(work: &Exhibit, field: Field) -> Option<String> {
    Some(work.label[field].as_ref()?.trim().trim_end_matches('.').to_owned())
}
