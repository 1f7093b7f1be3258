//! Finding the wake word, and reading what follows it.

use std::ops::Range;

use anyhow::Result;

use super::decoder::{DecoderState, Hypothesis};
use super::languages::SpokenLanguage;
use super::{MOST_TOKENS, Recogniser, Recording, Transcript, UNCLEAR_BELOW};
use crate::api::intent::Prompt;
use crate::language::Language;
use crate::language::english::phrase;
use crate::nn::WhisperCache;
use crate::sys::text;

/// Log-probabilities of starting with the wake word, however it was spelt. From the first it is
/// taken to, and from the second only if a pause and a well-formed request follow.
const WAKES_FROM: f32 = -2.5;
pub const MAY_WAKE_FROM: f32 = -6.0;
/// What is left of an echo blurs words. Over docent's voice, this much of "stop" is enough.
const STOPS_FROM: f32 = -5.0;
const GREETINGS: &[&str] = &[
    "hey", "hi", "hello", "ok", "okay", "hallo", "salut", "bonjour", "hola", "oye", "ciao", "ehi",
];
/// A prompt is this many times likelier to start with one of these than Whisper expects.
const OPENINGS: &[&str] = &["a", "an", "the", "two"];
const OPENING_PRIOR: f32 = 12.0;
/// Earlier text that sets the style of what follows the wake word.
const HINT: &str = " Commands: more, less, describe, again. Things: a door, a hat, two cats.";

impl Recogniser {
    /// Fills in what follows the wake word. `wake` is the log-probability of starting with that.
    pub(super) fn with_request(
        &self,
        heard: Transcript,
        (spoken, wake): (&SpokenLanguage, f32),
        sound: WhisperCache,
        &Recording { is_interruption, began_during_own_voice, began_with_a_call, .. }: &Recording,
    ) -> Result<Transcript> {
        let found = find_wake_word(spoken, &heard.words, is_interruption);
        let is_sure = found.is_some() || wake >= WAKES_FROM;
        if !is_sure && !began_with_a_call && wake < MAY_WAKE_FROM {
            return Ok(heard);
        }
        let is_alone = match &found {
            Some(found) => found.end == heard.words.len(),
            None => heard.words.concat().len() <= spoken.wake_words[0].len() + 2,
        };
        // More has been said since the call, and Whisper has passed it over as an echo.
        let may_have_more = is_interruption && began_with_a_call && is_sure;
        if is_alone
            && may_have_more
            && self.is_stop_likely(&self.after_wake_word(spoken, sound.clone())?)?
        {
            return Ok(Transcript { after_wake: Some(vec!["stop".into()]), ..heard });
        }
        if is_alone {
            return Ok(Transcript {
                after_wake: is_sure.then(Vec::new),
                is_undecided: !is_sure,
                ..heard
            });
        }
        if !is_sure && !began_with_a_call {
            // An echo can blur both words of a stop, so that the likeliest transcript has neither.
            let is_stop =
                is_interruption && self.is_stop_likely(&self.after_wake_word(spoken, sound)?)?;
            return Ok(if is_stop { heard.into_stop() } else { heard });
        }
        let state = self.after_wake_word(spoken, sound)?;
        let language = &heard.language;
        let late = found.as_ref().is_some_and(|found| found.start > 0);
        let mut request = found.map(|found| heard.words[found.end..].to_vec()).unwrap_or_default();
        let mut is_unclear = heard.is_unclear;
        // The hint suits commands and prompts, and would bend a sentence towards them.
        let is_sentence = request.len() > Prompt::MAX_WORDS
            || (request.len() > 2 && language.is_question(&request));
        let is_in_doubt = spoken.is_english() || request.is_empty();
        if is_in_doubt && !late && !language.is_command(&request) && !is_sentence {
            let Hypothesis { words: mut again, certainty, .. } =
                self.write_request(spoken, &state)?;
            again.drain(..find_wake_word(spoken, &again, false).map_or(0, |found| found.end));
            if !again.is_empty() {
                (request, is_unclear) = (again, certainty < UNCLEAR_BELOW);
            }
        }
        let starts_with_stop = request.first().is_some_and(|word| word.starts_with("stop"));
        // Whoever calls docent over its own voice, with words that the echo has garbled, wants it to be quiet.
        let is_readable = is_well_formed(&request, language) || language.is_question(&request);
        let is_garbled = is_sure && (is_unclear || (!is_readable && !is_sentence));
        // Nobody cuts in to ask it to start talking.
        let is_misheard =
            began_during_own_voice && request.first().is_some_and(|word| word.starts_with("start"));
        let is_stop = is_interruption
            && (starts_with_stop || is_garbled || is_misheard || self.is_stop_likely(&state)?);
        let mut taken_for_a_stop = Vec::new();
        if is_stop {
            (taken_for_a_stop, is_unclear) =
                (std::mem::replace(&mut request, vec!["stop".into()]), false);
        }
        if !is_sure && !is_well_formed(&request, language) {
            return Ok(heard);
        }
        Ok(Transcript { after_wake: Some(request), taken_for_a_stop, is_unclear, ..heard })
    }

    fn is_stop_likely(&self, after_wake_word: &DecoderState) -> Result<bool> {
        let score = self.decoder.score("stop", after_wake_word)?;
        log::debug!("stop {score:.1} after the wake word");
        Ok(score >= STOPS_FROM)
    }

    /// Whether "stop" follows what may be the wake word. While the canceller is still learning, a
    /// word of echo comes first and the wake word is blurred: "then roll out, stop".
    pub(super) fn has_blurred_stop(
        &self,
        words: &[String],
        spoken: &SpokenLanguage,
        start: &DecoderState,
    ) -> Result<bool> {
        let Some(stop) = words.iter().position(|word| word.starts_with("stop")) else {
            return Ok(false);
        };
        let longest = 2 * text::words(&spoken.wake_words[0]).len() + 1;
        for echoed in stop.saturating_sub(longest)..stop {
            let state = match words[..echoed].join(" ") {
                echo if echo.is_empty() => start.clone(),
                echo => {
                    let tokens = self.decoder.encode(&format!(" {}", text::capitalised(&echo)))?;
                    DecoderState::after(start.cache.clone(), &tokens)?
                }
            };
            let wake = self.score_of_waking(spoken, &state)?;
            log::debug!("wake {wake:.1} after {echoed} words of echo");
            if wake >= MAY_WAKE_FROM {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whisper mishears a prompt's short first word most, so the usual ones get a second chance.
    fn write_request(&self, spoken: &SpokenLanguage, state: &DecoderState) -> Result<Hypothesis> {
        let likeliest =
            self.decoder.write(state.clone(), MOST_TOKENS, true, spoken.is_english())?;
        if !spoken.is_english() {
            return Ok(likeliest);
        }
        let likeliest = self.decoder.or_command(likeliest, state)?;
        if is_well_formed(&likeliest.words, &spoken.nearest()) {
            return Ok(likeliest);
        }
        let openings =
            OPENINGS.iter().map(|&word| Ok((word, self.decoder.encode(&format!(" {word}"))?[0])));
        let score = |token: u32| state.scores[token as usize];
        let best = openings
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .max_by(|a, b| score(a.1).total_cmp(&score(b.1)));
        let is_near = |score: f32| score + OPENING_PRIOR.ln() > likeliest.score;
        let Some((word, token)) = best.filter(|&(_, token)| is_near(score(token))) else {
            return Ok(likeliest);
        };
        let mut other = self.decoder.write(
            DecoderState::after(state.cache.clone(), &[token])?,
            MOST_TOKENS,
            true,
            true,
        )?;
        other.words.insert(0, word.into());
        Ok(if is_near(score(token) + other.score) && other.words.len() > 1 {
            other
        } else {
            likeliest
        })
    }

    /// The log-probability that the wake word comes next.
    pub(super) fn score_of_waking(
        &self,
        spoken: &SpokenLanguage,
        state: &DecoderState,
    ) -> Result<f32> {
        let chances =
            spoken.wake_words.iter().map(|word| Ok(self.decoder.score(word, state)?.exp()));
        Ok(chances.sum::<Result<f32>>()?.ln())
    }

    /// Told that the wake word comes first, and shown the kind of thing that follows it, Whisper
    /// neither runs the two together nor hears "an apple" as "and Apple".
    fn after_wake_word<'a>(
        &self,
        spoken: &SpokenLanguage,
        sound: WhisperCache<'a>,
    ) -> Result<DecoderState<'a>> {
        let call = format!(" {},", text::capitalised(&spoken.wake_words[0]));
        let hint = [vec![self.decoder.special.earlier_text], self.decoder.encode(HINT)?].concat();
        let parts = [
            if spoken.is_english() { hint } else { Vec::new() },
            vec![self.decoder.special.start],
            spoken.task.clone(),
            self.decoder.encode(&call)?,
        ];
        DecoderState::after(sound, &parts.concat())
    }
}

fn find_wake_word(
    spoken: &SpokenLanguage,
    words: &[String],
    may_be_late: bool,
) -> Option<Range<usize>> {
    spoken.wake_words.iter().map(|wake| text::words(wake)).find_map(|wake| {
        let at = words.windows(wake.len()).position(|run| run == wake)?;
        let is_greeted = words[..at].iter().all(|word| GREETINGS.contains(&word.as_str()));
        (may_be_late || is_greeted).then_some(at..at + wake.len())
    })
}

/// A command, or a prompt that starts as one usually does.
fn is_well_formed(request: &[String], language: &Language) -> bool {
    let is_opening = |word: &String| OPENINGS.contains(&word.as_str()) || phrase::is_number(word);
    language.is_command(request) || ((2..=4).contains(&request.len()) && is_opening(&request[0]))
}
