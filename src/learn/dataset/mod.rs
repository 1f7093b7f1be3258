//! Captioned files, from the forms in which data sets come.

pub mod extended;
mod json;
mod media;
mod table;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use strum::{Display, VariantArray};

use crate::sys::{files, text};
pub use media::Files;
use media::Media;

const MAX_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Split {
    Train,
    Validate,
    Test,
}

/// A video or a picture, with its captions.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub path: PathBuf,
    pub split: Split,
    pub captions: Vec<String>,
}

/// One caption as a data set gives it.
#[derive(Debug, PartialEq)]
struct Row {
    file: String,
    caption: String,
    split: Option<Split>,
    /// In a table of prompts, whether it is in view, and in one of questions, the answers. Otherwise empty.
    truth: String,
}

pub struct Probe {
    pub path: PathBuf,
    pub prompt: String,
    pub is_present: Option<bool>,
}

/// A question about a picture, or a prompt.
pub struct Question {
    pub path: PathBuf,
    pub words: String,
    /// Each of these is right.
    pub answers: Vec<String>,
    pub split: Split,
}

impl Question {
    /// `None` unless it is a bare claim, such as "a red car", whose answer is "present" or "absent".
    pub fn is_present(&self) -> Option<bool> {
        match self.answers[0].trim().to_lowercase().as_str() {
            "present" => Some(true),
            "absent" => Some(false),
            _ => None,
        }
    }
}

impl Item {
    pub fn words(&self) -> Vec<Vec<String>> {
        self.captions.iter().map(|caption| text::words(caption)).collect()
    }
}

impl Split {
    fn from_word(word: &str) -> Option<Self> {
        match word.trim().to_lowercase().as_str() {
            "train" | "training" | "restval" => Some(Self::Train),
            "val" | "valid" | "validate" | "validation" | "dev" => Some(Self::Validate),
            "test" | "testing" => Some(Self::Test),
            _ => None,
        }
    }
}

/// Reads each file of captions.
///
/// A file that several of them name is one item, and is held out if any of them holds it out.
pub fn read(paths: &[PathBuf], media: Files) -> Result<Vec<Item>> {
    let (mut items, mut places) = (Vec::<Item>::new(), HashMap::new());
    for path in paths {
        let text = files::read_text(path, MAX_BYTES)?;
        for item in parse(&text, path, media).with_context(|| path.display().to_string())? {
            let place = *places.entry(item.path.clone()).or_insert(items.len());
            let Some(known) = items.get_mut(place) else {
                items.push(item);
                continue;
            };
            known.captions.extend(item.captions);
            if item.split as u8 > known.split as u8 {
                known.split = item.split;
            }
        }
    }
    Ok(items)
}

/// A table of file, prompt and perhaps truth. Rows whose files are missing are left out.
pub fn read_probes(path: &Path, files: Files) -> Result<Vec<Probe>> {
    let (text, media) = (files::read_text(path, MAX_BYTES)?, Media::index(folder_of(path), files)?);
    let probe = |Row { file, caption, truth, .. }| {
        let is_present = match truth.to_lowercase().as_str() {
            "present" | "true" | "yes" | "1" => Some(true),
            "absent" | "false" | "no" | "0" => Some(false),
            "" => None,
            _ => bail!("{file}: the truth {truth:?} is not present or absent"),
        };
        Ok(media.find(&file)?.map(|path| Probe { path, prompt: caption, is_present }))
    };
    let read = || {
        let rows = if text.trim_start().starts_with('{') {
            json::parse(&text, path)?
        } else {
            table::parse(&text)?
        };
        let (count, found) = (rows.len(), rows.into_iter().map(probe).collect::<Result<Vec<_>>>()?);
        let probes: Vec<_> = found.into_iter().flatten().collect();
        ensure!(!probes.is_empty(), "none of its files is there; name their folder with --media");
        if probes.len() < count {
            log::warn!(
                "{}: left out {} prompts whose files are missing",
                path.display(),
                count - probes.len()
            );
        }
        Ok(probes)
    };
    read().with_context(|| path.display().to_string())
}

/// A table of file, question and answers, with `|` between those. Its test split is left out.
pub fn read_questions(path: &Path, files: Files) -> Result<Vec<Question>> {
    let (text, media) = (files::read_text(path, MAX_BYTES)?, Media::index(folder_of(path), files)?);
    let question = |Row { file, caption, truth, split }| {
        ensure!(
            !truth.is_empty(),
            "{file}: {caption:?} has no answer; head that column \"answers\""
        );
        let path = media.find(&file)?;
        let path =
            path.with_context(|| format!("{file} is not there; name its folder with --media"))?;
        Ok(Question {
            path,
            words: caption,
            answers: truth.split('|').map(str::to_owned).collect(),
            split: split.unwrap_or(Split::Train),
        })
    };
    let read = || {
        let rows = table::parse(&text)?.into_iter().filter(|row| row.split != Some(Split::Test));
        rows.map(question).collect::<Result<_>>()
    };
    read().with_context(|| path.display().to_string())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

fn parse(text: &str, path: &Path, files: Files) -> Result<Vec<Item>> {
    let folder = folder_of(path);
    let rows = if text.trim_start().starts_with('{') {
        json::parse(text, path)?
    } else {
        table::parse(text)?
    };
    ensure!(!rows.is_empty(), "it has no captions");
    let listed = flickr_splits(path)?;
    let media = Media::index(folder, files)?;

    let mut items: Vec<Item> = Vec::new();
    let mut places: HashMap<PathBuf, usize> = HashMap::new();
    let mut missing: Vec<String> = Vec::new();
    for Row { file, caption, split, .. } in rows {
        let Some(path) = media.find(&file)? else {
            missing.push(file);
            continue;
        };
        let place = *places.entry(path.clone()).or_insert(items.len());
        let split = split.or(listed.get(&file).copied());
        if place == items.len() {
            items.push(Item { path, split: split.unwrap_or(Split::Train), captions: Vec::new() });
        }
        if let Some(other) = split.filter(|&split| split != items[place].split) {
            bail!("{file} is in both the {} and the {other} split", items[place].split);
        }
        items[place]
            .captions
            .extend(Some(caption).filter(|caption| !text::words(caption).is_empty()));
    }
    if let Some(first) = missing.first() {
        if let (Files::Features(folder), true) = (files, items.is_empty()) {
            bail!("{} has no .npy file for any of its clips, such as {first:?}", folder.display());
        }
        ensure!(
            !items.is_empty(),
            "none of its files, such as {first:?}, is under {}; name their folder with --media",
            folder.display()
        );
        log::warn!(
            "{}: left out {} captions whose files are missing, such as {first:?}",
            path.display(),
            missing.len()
        );
    }
    items.retain(|item| !item.captions.is_empty());
    Ok(items)
}

/// Flickr8k lists the pictures of each split in a file beside its token file.
fn flickr_splits(path: &Path) -> Result<HashMap<String, Split>> {
    let mut splits = HashMap::new();
    for (name, split) in [("dev", Split::Validate), ("test", Split::Test)] {
        let list = path.with_file_name(format!("Flickr_8k.{name}Images.txt"));
        if list.exists() {
            splits.extend(
                files::read_text(&list, MAX_BYTES)?
                    .lines()
                    .map(|file| (file.trim().to_owned(), split)),
            );
        }
    }
    Ok(splits)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each item as "file split captions", from a folder that holds `others` too.
    fn items(name: &str, text: &str, others: &[(&str, &str)]) -> Result<Vec<String>> {
        let folder = tempfile::tempdir()?;
        for (name, text) in
            [(name, text), ("media/v1.mp4", ""), ("media/p.jpg", "")].iter().chain(others)
        {
            files::write_atomically(&folder.path().join(name), text.as_bytes())?;
        }
        let line = |item: Item| {
            let captions: Vec<_> = item.words().iter().map(|words| words.join(" ")).collect();
            format!(
                "{} {} {}",
                item.path.file_name().unwrap().display(),
                item.split,
                captions.join("/")
            )
        };
        Ok(read(&[folder.path().join(name)], Files::Media(&[]))?.into_iter().map(line).collect())
    }

    #[test]
    fn reads_msr_vtt() {
        let json = r#"{"videos": [{"video_id": "v1", "split": "validate"}, {"video_id": "gone", "split": "train"}],
            "sentences": [{"video_id": "v1", "caption": "A dog."}, {"video_id": "gone", "caption": "x"},
                          {"video_id": "v1", "caption": "It runs"}]}"#;
        assert_eq!(items("info.json", json, &[]).unwrap(), ["v1.mp4 validate a dog/it runs"]);
    }

    #[test]
    fn reads_coco_and_takes_the_split_from_its_name() {
        let json = r#"{"images": [{"id": 4, "file_name": "p.jpg"}], "annotations": [{"image_id": 4, "caption": "A cat"}]}"#;
        assert_eq!(items("captions_val2017.json", json, &[]).unwrap(), ["p.jpg validate a cat"]);
        assert_eq!(items("contest.json", json, &[]).unwrap(), ["p.jpg train a cat"]);
    }

    #[test]
    fn reads_flickr8k_and_its_split_lists() {
        let tokens = "p.jpg#0\t\" Stop , a sign\np.jpg#1\tA road .\n";
        let list = [("Flickr_8k.testImages.txt", "p.jpg\n")];
        assert_eq!(
            items("Flickr8k.token.txt", tokens, &list).unwrap(),
            ["p.jpg test stop a sign/a road"]
        );
    }

    #[test]
    fn a_name_is_found_however_it_is_written() {
        let table = "file,caption\nmedia\\p.jpg,one\nP.JPG,two\np,three\n";
        assert_eq!(items("own.csv", table, &[]).unwrap(), ["p.jpg train one/two/three"]);
    }

    #[test]
    fn a_file_that_any_table_holds_out_is_not_trained_on() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let texts = [("a.csv", "p,one"), ("b.csv", "file,split,text\np,val,two"), ("p.jpg", "")];
        let paths = texts.map(|(name, _)| folder.path().join(name));
        paths.iter().zip(texts).try_for_each(|(path, (_, text))| std::fs::write(path, text))?;
        let [item] = &read(&paths[..2], Files::Media(&[]))?[..] else { panic!() };
        assert_eq!((item.split, item.captions.len()), (Split::Validate, 2));
        Ok(())
    }

    #[test]
    fn a_named_folder_settles_which_file_is_meant() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = |name| folder.path().join(name);
        for name in ["own.csv", "clips/v.mp4", "original/v.avi"] {
            files::write_atomically(&path(name), b"v,one")?;
        }
        assert!(
            read(&[path("own.csv")], Files::Media(&[path("clips")]))?[0]
                .path
                .ends_with("clips/v.mp4")
        );
        Ok(())
    }

    #[test]
    fn doubt_about_a_file_is_an_error() {
        let error = |table, others| format!("{:#}", items("own.csv", table, others).unwrap_err());
        assert!(error("p.jpg,one", &[("more/p.jpg", "")]).contains("could be"));
        assert!(error("q.jpg,one", &[]).contains("--media"));
        assert!(error("file,split,caption\np,train,one\np,test,two", &[]).contains("both"));
    }
}
