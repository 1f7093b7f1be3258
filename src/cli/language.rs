use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::api::config::Config;
use crate::api::message::Message;
use crate::api::statement;
use crate::language::{self, Language, Pack, PackFiles, PackFolder, Translation, understanding};
use crate::learn::language::{fit, read_wordings};
use crate::learn::translation::Teacher;
use crate::link::wire;
use crate::narrator;
use crate::skills::Skills;
use crate::sys::files;
use docent_kernel::threads::compute;

#[derive(clap::Args)]
pub struct Args {
    /// Each pack's folder, such as languages/de
    #[arg(required = true, value_name = "PACK")]
    packs: Vec<PathBuf>,
    /// More utterances to learn from: each line has intents with commas between them, a tab, and the words.
    /// With several packs, {code} in its name stands for each one's code
    #[arg(long, value_name = "FILE")]
    wordings: Option<String>,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let mut teacher = None;
        for path in &self.packs {
            let folder = PackFolder::read(path)?.unfitted();
            let language = open(&folder).with_context(|| path.display().to_string())?;
            let wordings =
                self.wordings.as_ref().map(|name| name.replace("{code}", language.code()));
            let real =
                wordings.map(|name| read_wordings(Path::new(&name), &language)).transpose()?;
            let real = real.unwrap_or_default();
            let fitted = compute(|| match &language {
                Language::English(pack) => {
                    all_messages()
                        .iter()
                        .try_for_each(|message| pack.check(message))
                        .context("messages.ftl")?;
                    Ok(postcard::to_stdvec(&fit(&folder, real, config)?)?)
                }
                Language::Translated(pack) => {
                    let ready = teacher.take().map_or_else(|| Teacher::load(config), Ok)?;
                    anyhow::Ok(postcard::to_stdvec(
                        &teacher.insert(ready).fit(&folder, pack, real)?,
                    )?)
                }
            })?;
            let path = path.join(PackFolder::CLASSIFIERS);
            files::write_atomically(&path, &fitted)?;
            log::info!("wrote {}", path.display());
        }
        Ok(())
    }
}

/// Only the English pack has lists of nouns in `words`.
pub(super) fn open(folder: &PackFolder) -> Result<Language> {
    Ok(match folder.lists("words/").next() {
        Some(_) => Language::English(Pack::new(PackFiles::of(folder)?)?.into()),
        None => Language::Translated(Translation::new(folder)?.into()),
    })
}

/// One of each that docent can say in English.
fn all_messages() -> Vec<Message> {
    let of_each_layer = [
        Message::all_of::<statement::Says>(),
        Message::all_of::<language::Says>(),
        Message::all_of::<understanding::Says>(),
        Message::all_of::<wire::Says>(),
        Skills::all().messages(),
        Message::all_of::<narrator::Says>(),
    ];
    of_each_layer.concat()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::language::{Concept, translation};

    #[test]
    fn the_english_pack_has_every_message_and_no_other() {
        let messages = all_messages();
        messages.iter().for_each(|message| Pack::english().check(message).unwrap());
        let folder = PackFolder::built_in("en");
        let file = folder.text("messages.ftl").unwrap();
        let ids = file.lines().filter_map(|line| line.split_once(" = ")).map(|(id, _)| id);
        let is_used = |id: &&str| {
            messages.iter().any(|message| message.id == *id)
                || file.contains(&format!("{{ {id} }}"))
        };
        assert_eq!(Vec::from_iter(ids.filter(|id| !is_used(id))), [""; 0]);
    }

    #[test]
    fn every_other_pack_words_every_message_about_every_concept() {
        // These repeat a listener's or a model's English words.
        let english_only = [
            "confirmed",
            "described",
            "doing",
            "placed",
            "would-say",
            "unknown-word",
            "other-script",
        ];
        let mut messages = [all_messages(), Message::all_of::<translation::Says>()].concat();
        messages.retain(|message| !english_only.contains(&message.id.as_str()));
        for code in PackFolder::built_in_codes().filter(|code| *code != "en") {
            let language = Language::built_in(code).unwrap();
            let pack = language.translation().unwrap();
            for message in &messages {
                let is_a_thing = |name: &&String| {
                    ["thing", "what", "place"].contains(&name.as_str())
                        || message.id == "looks-like"
                };
                let slots = Vec::from_iter(message.variables.keys().filter(is_a_thing));
                let count = if slots.is_empty() { 1 } else { usize::MAX };
                for (at, concept) in Concept::all().iter().take(count).enumerate() {
                    let mut message = message.clone();
                    let thing = [concept.name.to_owned(), format!("red {}", concept.name)];
                    slots.iter().for_each(|&slot| message.variables[slot] = json!(thing[at % 2]));
                    message.variables.entry("count").and_modify(|count| *count = json!(1 + at % 3));
                    if message.id == "colour-is" {
                        message.variables["answer"] = json!("red");
                    }
                    let said = pack
                        .phrase(message.clone())
                        .unwrap_or_else(|error| panic!("{code}: {message:?}: {error:#}"));
                    assert!(!said.is_empty() && !said.contains(['{', '}', '$']), "{code}: {said}");
                }
            }
        }
    }
}
