//! A picture on a server, as one more model that has been shown a scene.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::{Logprob, Server, Token};
use crate::engine::{CaptionRequest, Piece, Scene, Vlm, Writer, prompts};
use crate::language::english::phrase;
use crate::language::wording::Wording;
use crate::nn::Yield;
use crate::sys::text;

const CAPTION_TOKENS: usize = 60;
/// That of a word which is not among the alternatives that were sent.
const UNLISTED: f32 = 1e-4;
/// Stand-ins for a server that gives no probabilities. Its verifier then keeps it from being sure.
const TAKEN_AT_ITS_WORD: [f32; 2] = [0.99, 0.01];

pub struct ServerScene {
    pub(super) server: Arc<Server>,
    /// As a data URI.
    pub(super) image: String,
    pub(super) deadline: Instant,
}

impl ServerScene {
    fn ask(
        &self,
        request: &str,
        most_tokens: usize,
        take: &mut dyn FnMut(Token) -> ControlFlow<()>,
        yield_now: Yield,
    ) -> Result<bool> {
        // Every model's special tokens are in brackets of one of these kinds.
        let request = request.replace(['<', '>', '[', ']'], " ");
        self.server.complete((&self.image, &request), (most_tokens, self.deadline), take, yield_now)
    }
}

/// A token's word, whatever its letter case or the space before it.
fn word_of(token: &str) -> String {
    token.trim().to_lowercase()
}

/// The probability of each word that could have stood in the place of `token`.
fn alternatives(token: &Token) -> HashMap<String, f32> {
    let Some(own) = &token.probabilities else {
        return [
            (word_of(&token.text), TAKEN_AT_ITS_WORD[0]),
            (String::new(), TAKEN_AT_ITS_WORD[1]),
        ]
        .into();
    };
    let listed = own.top_logprobs.as_deref().filter(|listed| !listed.is_empty());
    let mut words = HashMap::new();
    for Logprob { token, logprob, .. } in listed.unwrap_or(std::slice::from_ref(own)) {
        *words.entry(word_of(token)).or_default() += logprob.min(0.0).exp();
    }
    words
}

impl Vlm for ServerScene {
    fn log_odds(&self, subjects: &[String], yield_now: Yield) -> Result<Vec<f32>> {
        let check = |subject: &String| {
            let mut log_odds = 0.0;
            let mut take = |token: Token| {
                if !token.text.contains(char::is_alphabetic) {
                    return ControlFlow::Continue(());
                }
                let words = alternatives(&token);
                let [yes, no] =
                    ["yes", "no"].map(|word| words.get(word).copied().unwrap_or(UNLISTED));
                // Any other reply counts for both sides, so that it is no evidence.
                let other = (1.0 - yes - no).max(UNLISTED);
                log_odds = ((yes + other) / (no + other)).ln();
                ControlFlow::Break(())
            };
            self.ask(
                &format!("{}\n{}", prompts::is_there(subject), prompts::YES_OR_NO),
                4,
                &mut take,
                yield_now,
            )?;
            Ok(log_odds)
        };
        subjects.iter().map(check).collect()
    }

    fn reply(
        &self,
        request: &str,
        most_tokens: usize,
        take: &mut dyn FnMut(Piece) -> ControlFlow<()>,
        yield_now: Yield,
    ) -> Result<bool> {
        let mut is_first = true;
        let mut take = |token: Token| {
            let mut words = alternatives(&token);
            let own = token.probabilities.as_ref();
            let probability = own.map_or(TAKEN_AT_ITS_WORD[0], |own| own.logprob.min(0.0).exp());
            let in_any_case = words
                .remove(&word_of(own.map_or(&token.text, |own| &own.token)))
                .unwrap_or(probability);
            // The local model's reply starts with a space, and its readers expect one.
            let text = if std::mem::take(&mut is_first) {
                format!(" {}", token.text.trim_start())
            } else {
                token.text
            };
            take(Piece {
                text: &text,
                probability,
                in_any_case,
                runner_up: words.into_values().fold(UNLISTED, f32::max),
            })
        };
        self.ask(request, most_tokens, &mut take, yield_now)
    }
}

impl Scene for ServerScene {
    fn encoded(&self) -> usize {
        1
    }

    fn vlm(&self) -> Option<&dyn Vlm> {
        Some(self)
    }

    /// Servers differ in how they continue a reply, so an opening is asked for in words.
    fn writer<'a>(&'a self, request: CaptionRequest<'a>, yield_now: Yield) -> Result<Writer<'a>> {
        let mut written = String::new();
        let mut take = |token: Token| {
            written += &token.text;
            if written.trim_start().contains(['.', '\n']) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        self.ask(
            &prompts::caption(request.detail, request.opening),
            CAPTION_TOKENS,
            &mut take,
            yield_now,
        )?;
        let lettering = self.server.lettering;
        Ok(Box::new(move |wording, _| {
            Ok(kept_within(&written, request.opening, wording, lettering))
        }))
    }
}

/// `written` up to the first word that a caption may not have. A server cannot be kept from such words as it writes.
/// If it does not start with `opening`, that stands alone.
fn kept_within(written: &str, opening: &[String], wording: &Wording, lettering: bool) -> String {
    let is_plain =
        |c: char| c.is_alphabetic() || " ,'-".contains(c) || (lettering && c.is_numeric());
    let sentence = written.trim().split(|c| !is_plain(c)).next().unwrap_or_default();
    let mut kept = Vec::new();
    for typed in sentence.split_whitespace() {
        let is_lettering = !lettering
            && (typed.starts_with('\'') || typed.matches(char::is_uppercase).count() > 2);
        kept.push(wording.stand_in(&typed.to_lowercase()).unwrap_or(typed));
        if is_lettering || !wording.allows_all(&text::words(&kept.join(" "))) {
            kept.pop();
            break;
        }
    }
    // A sentence that has been cut ends at its last thing.
    let words = phrase::words(&kept.join(" "));
    let is_whole =
        kept.len() == written.split('.').next().unwrap_or_default().split_whitespace().count();
    let end = phrase::things_and_phrases(&words).last().map_or(0, |(_, place)| place.end);
    match text::sentence(&kept) {
        _ if end == 0 || !words.starts_with(opening) => text::sentence(opening),
        whole if is_whole => whole,
        cut => phrase::cut_after(&cut, end),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_caption_keeps_to_the_wording_and_to_its_opening() {
        let mut wording = Wording::default();
        wording.ban(&["gun"]);
        for (written, opening, kept) in [
            ("A dog lying on a sofa. It is asleep.", "", "A dog lying on a sofa."),
            (" A man holding a gun in a park.", "a man", "A man."),
            ("A door with a sign reading \"Exit\".", "", "A door with a sign."),
            ("There is no dog in this image.", "a dog", "A dog."),
            ("<script>", "", "."),
        ] {
            assert_eq!(kept_within(written, &text::words(opening), &wording, false), kept);
        }
    }
}
