//! The JSON of MSR-VTT and of COCO.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::{Row, Split};

#[derive(Deserialize)]
struct Document {
    videos: Option<Vec<Video>>,
    sentences: Option<Vec<Sentence>>,
    images: Option<Vec<Image>>,
    annotations: Option<Vec<Annotation>>,
}

#[derive(Deserialize)]
struct Video {
    video_id: String,
    split: Option<String>,
}

#[derive(Deserialize)]
struct Sentence {
    video_id: String,
    caption: String,
}

#[derive(Deserialize)]
struct Image {
    id: serde_json::Value,
    file_name: String,
}

#[derive(Deserialize)]
struct Annotation {
    image_id: serde_json::Value,
    caption: String,
}

pub fn parse(text: &str, path: &Path) -> Result<Vec<Row>> {
    match serde_json::from_str(text).context("it is not valid MSR-VTT or COCO JSON")? {
        Document { videos: Some(videos), sentences: Some(sentences), .. } => {
            msr_vtt(videos, sentences)
        }
        Document { images: Some(images), annotations: Some(annotations), .. } => {
            coco(images, annotations, path)
        }
        _ => bail!(
            "it has neither MSR-VTT's \"videos\" and \"sentences\" nor COCO's \"images\" and \"annotations\""
        ),
    }
}

fn msr_vtt(videos: Vec<Video>, sentences: Vec<Sentence>) -> Result<Vec<Row>> {
    let mut splits = HashMap::new();
    for Video { video_id, split } in videos {
        let parse = |word: String| {
            Split::from_word(&word)
                .with_context(|| format!("{video_id}: {word:?} is not train, validate or test"))
        };
        let split = split.map(parse).transpose()?;
        splits.insert(video_id, split);
    }
    let row = |Sentence { video_id, caption }| {
        let split = *splits
            .get(&video_id)
            .with_context(|| format!("{video_id:?} is not among its videos"))?;
        Ok(Row { file: video_id, caption, split, truth: String::new() })
    };
    sentences.into_iter().map(row).collect()
}

/// COCO has a file for each split, named like `captions_val2017.json`.
fn coco(images: Vec<Image>, annotations: Vec<Annotation>, path: &Path) -> Result<Vec<Row>> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let split = name.split(|c: char| !c.is_alphabetic()).find_map(Split::from_word);
    let files: HashMap<_, _> =
        images.into_iter().map(|image| (image.id, image.file_name)).collect();
    let row = |Annotation { image_id, caption }| {
        let file =
            files.get(&image_id).with_context(|| format!("{image_id} is not among its images"))?;
        Ok(Row { file: file.clone(), caption, split, truth: String::new() })
    };
    annotations.into_iter().map(row).collect()
}
