//! Captions as the adapter learns them: one tidy sentence, whose length gives its level.
//! A start in square brackets is a prompt: the adapter learns to go on from it, not to begin so.

use anyhow::{Result, ensure};

use crate::api::detail::Detail;
use crate::engine::vlm::{Chat, MAX_TOKENS};
use crate::learn::corpus::{Caption, Example};
use crate::learn::dataset::Item;
use crate::sys::text;

/// Thirds by specificity give levels that a listener cannot tell apart.
const MEDIUM_FROM: usize = 8;
const HIGH_FROM: usize = 14;

pub fn of(item: &Item, chat: &Chat) -> Result<Vec<Caption>> {
    let mut captions = Vec::new();
    for caption in &item.captions {
        let prompt =
            caption.trim().strip_prefix('[').and_then(|rest| Some(rest.split_once(']')?.0));
        let given =
            prompt.map_or(Ok(Vec::new()), |prompt| chat.encode(&format!(" {}", tidy(prompt))))?;
        let sentence = tidy(caption);
        let tokens = chat.encode(&format!(" {sentence}"))?;
        if tokens.len() > MAX_TOKENS {
            log::warn!(
                "left out a caption of {} that is over {MAX_TOKENS} tokens",
                item.path.display()
            );
            continue;
        }
        let level = match sentence.split(' ').count() {
            HIGH_FROM.. => Detail::High,
            MEDIUM_FROM.. => Detail::Medium,
            _ => Detail::Low,
        };
        captions.push(Caption { given: given.len().min(tokens.len()), words: tokens, level });
    }
    Ok(captions)
}

/// Logs what there is to train on, and returns the number of captions at each level.
pub fn report(train: &[Example], validation: usize) -> Result<Vec<usize>> {
    ensure!(!train.is_empty(), "no file of the training split could be used");
    let captions = || train.iter().flat_map(|example| &example.captions);
    let count = |level: &Detail| captions().filter(|caption| caption.level == *level).count();
    let counts: Vec<usize> = Detail::ALL.iter().map(count).collect();
    log::info!(
        "{} files to train on, with {} low, {} medium and {} high captions; {validation} files to validate on",
        train.len(),
        counts[0],
        counts[1],
        counts[2]
    );
    Ok(counts)
}

/// The first sentence, without the full stops and other marks that the engine never writes.
fn tidy(caption: &str) -> String {
    let is_shouted = !caption.contains(char::is_lowercase);
    let caption = if is_shouted { caption.to_lowercase() } else { caption.to_owned() };
    let caption = caption.replace('\u{2019}', "'").replace([';', ':'], ",");
    let mut words: Vec<String> = Vec::new();
    for word in caption.split_whitespace() {
        let kept: String =
            word.chars().filter(|&c| c.is_alphanumeric() || ",'-\"&".contains(c)).collect();
        // "St." and "J." end no sentence.
        let is_last =
            word.ends_with(['.', '!', '?']) && !(1..=2).contains(&kept.len()) && !words.is_empty();
        match words.last_mut() {
            Some(before) if kept == "," || kept == "'s" => *before += &kept,
            _ if kept.is_empty() => {}
            _ => words.push(kept),
        }
        if is_last {
            break;
        }
    }
    text::capitalised(words.join(" ").trim_end_matches(','))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caption_becomes_one_tidy_sentence() {
        for (caption, sentence) in [
            ("a man 's dog , running .", "A man's dog, running"),
            ("A PANDA  WALKS", "A panda walks"),
            ("A bust of St. Paul; marble. Given in 1904.", "A bust of St Paul, marble"),
            ("[a ball] in the air", "A ball in the air"),
            ("An <image> token!", "An image token"),
        ] {
            assert_eq!(tidy(caption), sentence);
        }
    }
}
