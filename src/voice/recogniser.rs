//! From a stretch of sound to its words, and whether they start with the wake word.

use std::ops::Range;

use anyhow::{Context, Result, anyhow, ensure};
use candle_core::Device;
use tokenizers::Tokenizer;

use super::RATE;
use super::spectrum::{HOP, Spectrum};
use crate::command::Command;
use crate::config::{Config, WhisperSize};
use crate::engine::store::{self, Model, Store};
use crate::engine::{device, packing};
use crate::kernel::log_softmax;
use crate::nn::{Pause, Transcribing, Whisper, WhisperConfig};
use crate::text;

/// Half of Whisper's own window, in well under half the time. With 6 s it repeats itself.
const WINDOW: usize = 15 * RATE / HOP;
const END: u32 = 50256;
const START: u32 = 50257;
const EARLIER_TEXT: u32 = 50360;
const NO_SPEECH: usize = 50361;
const NO_TIMESTAMPS: u32 = 50362;
const MOST_TOKENS: usize = 48;
/// No wake word and command together are longer.
const MOST_COMMAND_TOKENS: usize = 20;

/// Whisper names a noise inside one of these, as in "(dog barking)".
const NOISE_MARKS: [char; 4] = ['(', '[', '*', '♪'];
/// It is noise if Whisper gives either no speech or such a name this probability.
const NOISE_FROM: f32 = 0.3;
/// What Whisper makes of grunts and cries.
const NOT_WORDS: &[&str] =
    &["oh", "ah", "uh", "um", "hm", "hmm", "mm", "huh", "ha", "ugh", "ooh", "ow", "you"];
/// Mean log-probabilities of a transcript's tokens: below the first it is noise, and below the second a guess.
const NOISE_BELOW: f32 = -1.8;
const UNCLEAR_BELOW: f32 = -1.6;
/// The log-probability of starting with the wake word from which it is taken to, however it was spelt.
const WAKES_FROM: f32 = -2.5;
const GREETINGS: &[&str] = &["hey", "hi", "hello", "ok", "okay"];
/// A word alone is this many times likelier to be one of these than Whisper expects.
const COMMANDS: &[&str] = &["stop", "more", "less", "start", "help", "repeat", "describe", "again"];
const COMMAND_PRIOR: f32 = 10.0;
/// What follows the wake word in the text that sets the style.
const EXAMPLES: &[&str] =
    &["a door", "less", "the window", "describe", "two cats", "more", "a blue hat"];

pub struct Recogniser {
    whisper: Whisper,
    spectrum: Spectrum,
    tokenizer: Tokenizer,
    wake_word: String,
    noise_marks: Vec<usize>,
}

pub struct Job {
    pub samples: Vec<f32>,
    /// Whether only as many words as a command has are wanted.
    pub is_brief: bool,
    /// Whether the wake word counts after other words, which are then taken for an echo.
    pub may_wake_late: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// None, if it was noise.
    pub words: Vec<String>,
    /// The words after the wake word, if that was said.
    pub after_wake: Option<Vec<String>>,
    pub is_unclear: bool,
}

/// A point in a transcript, and the log-probability of each token there.
#[derive(Clone)]
struct Place<'a> {
    transcribing: Transcribing<'a>,
    scores: Vec<f32>,
}

impl<'a> Place<'a> {
    fn after(mut transcribing: Transcribing<'a>, tokens: &[u32]) -> Result<Self> {
        let mut scores = transcribing.read(tokens, 1)?.remove(0);
        ensure!(scores.iter().all(|score| score.is_finite()), "Whisper's output is not a number");
        log_softmax(&mut scores);
        Ok(Self { transcribing, scores })
    }
}

impl Recogniser {
    pub fn load(config: &Config, device: &Device) -> Result<Self> {
        let (store, listening) = (Store::new(&config.models)?, &config.listening);
        let model = Model::of(listening.model.into());
        let tokenizer = store::read_tokenizer(&store.tokenizer(&model)?)?;
        let source = packing::source(
            &store,
            &model,
            device::arithmetic(listening.precision, device),
            device,
        )?;
        let shape = if listening.model == WhisperSize::Tiny {
            WhisperConfig::TINY
        } else {
            WhisperConfig::BASE
        };
        let mut recogniser = Self {
            whisper: Whisper::load(shape, &source)?,
            spectrum: Spectrum::new(),
            tokenizer,
            wake_word: text::words(&listening.wake_word).join(" "),
            noise_marks: Vec::new(),
        };
        for mark in NOISE_MARKS {
            recogniser.noise_marks.push(recogniser.encode(&format!(" {mark}"))?[0] as usize);
        }
        Ok(recogniser)
    }

    pub fn recognise(&self, job: &Job, pause: Pause) -> Result<Transcript> {
        let peak = job.samples.iter().fold(1e-4f32, |peak, sample| peak.max(sample.abs()));
        let samples: Vec<f32> = job.samples.iter().map(|sample| sample * 0.7 / peak).collect();
        let sound = self.whisper.listen(&self.spectrum.of(&samples, WINDOW)?, pause)?;
        let opened = Place::after(sound.clone(), &[START])?;
        let no_speech = opened.scores[NO_SPEECH].exp();
        let start = Place::after(opened.transcribing, &[NO_TIMESTAMPS])?;
        let named: f32 = self.noise_marks.iter().map(|&mark| start.scores[mark].exp()).sum();
        let wake = self.wake_score(&start)?;
        let is_noise = no_speech.max(named) >= NOISE_FROM;
        let most = if job.is_brief { MOST_COMMAND_TOKENS } else { MOST_TOKENS };
        let (mut words, certainty) = self.write(start, if is_noise { 0 } else { most })?;
        // Bystanders' words stay out of the log.
        log::debug!(
            "no speech {no_speech:.2}, noise {named:.2}, certainty {certainty:.2}, wake {wake:.1}"
        );
        if certainty < NOISE_BELOW || words.iter().all(|word| NOT_WORDS.contains(&word.as_str())) {
            return Ok(Transcript::default());
        }

        let mut is_unclear = certainty < UNCLEAR_BELOW;
        let found = self.find_wake_word(&words, job.may_wake_late);
        let after_wake = match found {
            Some(found) if found.start > 0 || found.end == words.len() => {
                Some(words[found.end..].to_vec())
            }
            None if wake < WAKES_FROM => None,
            None if words.concat().len() <= self.wake_word.len() + 1 => Some(Vec::new()),
            _ => {
                let (rest, certainty) = self.write(self.after_wake_word(sound)?, most)?;
                is_unclear = certainty < UNCLEAR_BELOW;
                words = [text::words(&self.wake_word), rest.clone()].concat();
                Some(rest)
            }
        };
        Ok(Transcript { words, after_wake, is_unclear })
    }

    /// The likeliest words, and their tokens' mean log-probability.
    fn write(&self, mut place: Place, most: usize) -> Result<(Vec<String>, f32)> {
        let (first, mut tokens, mut sum) = (place.scores.clone(), Vec::new(), 0.0);
        while tokens.len() < most {
            let scores = (0..=END).zip(&place.scores);
            let (token, score) =
                scores.max_by(|a, b| a.1.total_cmp(b.1)).context("there are no tokens")?;
            sum += score;
            if token == END {
                break;
            }
            tokens.push(token);
            place = Place::after(place.transcribing, &[token])?;
        }
        let text = self.tokenizer.decode(&tokens, true).map_err(|error| anyhow!(error))?;
        let mut words = once(spelt(&without_noises(&text)));
        if let [word] = &mut words[..]
            && matches!(Command::parse(word), Ok(Command::Prompt(_)))
        {
            let mut best = first[tokens[0] as usize].exp() / COMMAND_PRIOR;
            for &command in COMMANDS {
                let forms = self.spellings(command)?;
                let whole = forms.iter().filter(|form| form.len() == 1);
                let chance: f32 = whole.map(|form| first[form[0] as usize].exp()).sum();
                if chance > best {
                    (best, *word) = (chance, command.into());
                }
            }
        }
        Ok((words, sum / (tokens.len() + 1) as f32))
    }

    fn wake_score(&self, start: &Place) -> Result<f32> {
        let mut chance = 0.0;
        for spelling in self.spellings(&self.wake_word)? {
            let (mut place, mut score) = (start.clone(), start.scores[spelling[0] as usize]);
            for pair in spelling.windows(2) {
                place = Place::after(place.transcribing, &pair[..1])?;
                score += place.scores[pair[1] as usize];
            }
            chance += score.exp();
        }
        Ok(chance.ln())
    }

    fn find_wake_word(&self, words: &[String], may_be_late: bool) -> Option<Range<usize>> {
        let wake = text::words(&self.wake_word);
        let at = words.windows(wake.len()).position(|run| run == wake)?;
        let is_greeted = words[..at].iter().all(|word| GREETINGS.contains(&word.as_str()));
        (may_be_late || is_greeted).then_some(at..at + wake.len())
    }

    /// Told that the wake word comes first, and shown the kind of thing that follows it, Whisper
    /// neither runs the two together nor hears "a fence" as "offence".
    fn after_wake_word<'a>(&self, sound: Transcribing<'a>) -> Result<Place<'a>> {
        let call = format!(" {},", text::capitalised(&self.wake_word));
        let examples: String =
            EXAMPLES.iter().map(|example| format!("{call} {example}.")).collect();
        let parts = [
            vec![EARLIER_TEXT],
            self.encode(&examples)?,
            vec![START, NO_TIMESTAMPS],
            self.encode(&call)?,
        ];
        Place::after(sound, &parts.concat())
    }

    fn spellings(&self, words: &str) -> Result<Vec<Vec<u32>>> {
        let mut forms = vec![words.to_owned(), text::capitalised(words)];
        forms.dedup();
        forms.iter().map(|form| self.encode(&format!(" {form}"))).collect()
    }

    fn encode(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self
            .tokenizer
            .encode_fast(text, false)
            .map_err(|error| anyhow!(error))?
            .get_ids()
            .into())
    }
}

fn without_noises(text: &str) -> String {
    let parts = text.split(|c| NOISE_MARKS.contains(&c) || [')', ']'].contains(&c));
    parts.step_by(2).collect::<Vec<_>>().join(" ")
}

/// Captions have no digits.
fn spelt(text: &str) -> Vec<String> {
    const NUMBERS: [&str; 11] =
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    let name = |word: &str| NUMBERS.get(word.parse::<usize>().ok()?).map(|&name| name.to_owned());
    text::words(text).into_iter().map(|word| name(&word).unwrap_or(word)).collect()
}

/// People say "stop, stop", and Whisper can repeat a short phrase until it runs out of tokens.
fn once(mut words: Vec<String>) -> Vec<String> {
    let repeats = |&length: &usize| {
        words[length..].iter().zip(&words).all(|(later, first)| first.starts_with(later.as_str()))
    };
    let length = (1..=words.len() / 2).find(repeats).unwrap_or(words.len());
    words.truncate(length);
    words
}

#[cfg(test)]
mod tests;
