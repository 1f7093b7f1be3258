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
use crate::{phrase, text};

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
/// Log-probabilities of starting with the wake word, however it was spelt. From the first it is
/// taken to, and from the second only if a pause and a well-formed request follow.
const WAKES_FROM: f32 = -2.5;
const MAY_WAKE_FROM: f32 = -6.0;
/// What is left of an echo blurs words. Over docent's voice, this much of "stop" is enough.
const STOPS_FROM: f32 = -5.0;
const GREETINGS: &[&str] = &["hey", "hi", "hello", "ok", "okay"];
/// A word alone is this many times likelier to be one of these than Whisper expects.
const COMMANDS: &[&str] = &["stop", "more", "less", "start", "help", "repeat", "describe", "again"];
const COMMAND_PRIOR: f32 = 10.0;
/// And a prompt, to start with one of these.
const OPENINGS: &[&str] = &["a", "an", "the", "two"];
const OPENING_PRIOR: f32 = 12.0;
/// Below this probability, not even a command is heard in a word.
const LEAST_CHANCE: f32 = 0.03;
/// Earlier text that sets the style of what follows the wake word.
const HINT: &str = " Commands: more, less, describe, again. Things: a door, a hat, two cats.";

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
    /// Whether it is over a sentence of docent's that has nothing like the wake word. That then
    /// counts after other words too, which are taken for an echo.
    pub is_interruption: bool,
    /// Whether, up to an earlier pause, it may have been the wake word alone.
    pub began_with_a_call: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// None, if it was noise.
    pub words: Vec<String>,
    /// The words after the wake word, if that was said.
    pub after_wake: Option<Vec<String>>,
    pub is_unclear: bool,
    /// Whether it may be the wake word, which only what follows can tell.
    pub is_undecided: bool,
}

struct Written {
    words: Vec<String>,
    /// The log-probability of its tokens: their sum, and their mean.
    score: f32,
    certainty: f32,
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
        let wake = self.score(&self.wake_word, &start)?;
        let is_noise = no_speech.max(named) >= NOISE_FROM;
        let most = if job.is_brief { MOST_COMMAND_TOKENS } else { MOST_TOKENS };
        let Written { words, certainty, .. } =
            self.write(start, if is_noise { 0 } else { most }, false)?;
        // Bystanders' words stay out of the log.
        log::debug!(
            "no speech {no_speech:.2}, noise {named:.2}, certainty {certainty:.2}, wake {wake:.1}"
        );
        if certainty < NOISE_BELOW || words.iter().all(|word| NOT_WORDS.contains(&word.as_str())) {
            return Ok(Transcript::default());
        }

        let transcript =
            Transcript { words, is_unclear: certainty < UNCLEAR_BELOW, ..Default::default() };
        self.with_request(transcript, wake, sound, job)
    }

    /// Fills in what follows the wake word. `wake` is the log-probability of starting with that.
    fn with_request(
        &self,
        heard: Transcript,
        wake: f32,
        sound: Transcribing,
        &Job { is_interruption, began_with_a_call, .. }: &Job,
    ) -> Result<Transcript> {
        let found = self.find_wake_word(&heard.words, is_interruption);
        let is_sure = found.is_some() || wake >= WAKES_FROM;
        if !is_sure && !began_with_a_call && wake < MAY_WAKE_FROM {
            return Ok(heard);
        }
        let is_alone = match &found {
            Some(found) => found.end == heard.words.len(),
            None => heard.words.concat().len() <= self.wake_word.len() + 2,
        };
        if is_alone {
            return Ok(Transcript {
                after_wake: is_sure.then(Vec::new),
                is_undecided: !is_sure,
                ..heard
            });
        }
        if !is_sure && !began_with_a_call {
            return Ok(heard);
        }
        let place = self.after_wake_word(sound)?;
        let late = found.as_ref().is_some_and(|found| found.start > 0);
        let mut request = found.map(|found| heard.words[found.end..].to_vec()).unwrap_or_default();
        let mut is_unclear = heard.is_unclear;
        if !late && !Command::is_named_by(&request) {
            let Written { words: mut again, certainty, .. } = self.write_request(&place)?;
            again.drain(..self.find_wake_word(&again, false).map_or(0, |found| found.end));
            if !again.is_empty() {
                (request, is_unclear) = (again, certainty < UNCLEAR_BELOW);
            }
        }
        let starts_with_stop = request.first().is_some_and(|word| word.starts_with("stop"));
        let is_stop =
            is_interruption && (starts_with_stop || self.score("stop", &place)? >= STOPS_FROM);
        if is_stop {
            (request, is_unclear) = (vec!["stop".into()], false);
        }
        if !is_sure && !is_well_formed(&request) {
            return Ok(heard);
        }
        Ok(Transcript { after_wake: Some(request), is_unclear, ..heard })
    }

    /// Whisper mishears a prompt's short first word most, so the usual ones get a second chance.
    fn write_request(&self, place: &Place) -> Result<Written> {
        let likeliest = self.write(place.clone(), MOST_COMMAND_TOKENS, true)?;
        if is_well_formed(&likeliest.words) {
            return Ok(likeliest);
        }
        let openings =
            OPENINGS.iter().map(|&word| Ok((word, self.encode(&format!(" {word}"))?[0])));
        let score = |token: u32| place.scores[token as usize];
        let best = openings
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .max_by(|a, b| score(a.1).total_cmp(&score(b.1)));
        let is_near = |score: f32| score + OPENING_PRIOR.ln() > likeliest.score;
        let Some((word, token)) = best.filter(|&(_, token)| is_near(score(token))) else {
            return Ok(likeliest);
        };
        let mut other = self.write(
            Place::after(place.transcribing.clone(), &[token])?,
            MOST_COMMAND_TOKENS,
            true,
        )?;
        other.words.insert(0, word.into());
        Ok(if is_near(score(token) + other.score) && other.words.len() > 1 {
            other
        } else {
            likeliest
        })
    }

    /// The likeliest words.
    fn write(&self, mut place: Place, most: usize, is_one_sentence: bool) -> Result<Written> {
        let (first, mut tokens, mut sum) = (place.clone(), Vec::new(), 0.0);
        while tokens.len() < most {
            let scores = (0..=END).zip(&place.scores);
            let (token, score) =
                scores.max_by(|a, b| a.1.total_cmp(b.1)).context("there are no tokens")?;
            sum += score;
            let ends_sentence = || {
                self.tokenizer
                    .id_to_token(token)
                    .is_some_and(|piece| piece.ends_with(['.', '?', '!']))
            };
            if token == END || (is_one_sentence && ends_sentence()) {
                break;
            }
            tokens.push(token);
            place = Place::after(place.transcribing, &[token])?;
        }
        let text = self.tokenizer.decode(&tokens, true).map_err(|error| anyhow!(error))?;
        let mut words = once(spelt(&without_noises(&text)));
        if let [word] = &mut words[..]
            && !Command::is_named_by(std::slice::from_ref(word))
        {
            let mut best = LEAST_CHANCE.max(first.scores[tokens[0] as usize].exp() / COMMAND_PRIOR);
            for &command in COMMANDS {
                let chance = self.score(command, &first)?.exp();
                if chance > best {
                    (best, *word) = (chance, command.into());
                }
            }
        }
        Ok(Written { words, score: sum, certainty: sum / (tokens.len() + 1) as f32 })
    }

    /// The log-probability that `words` come next.
    fn score(&self, words: &str, start: &Place) -> Result<f32> {
        let mut chance = 0.0;
        for spelling in self.spellings(words)? {
            let (mut place, mut score) = (start.clone(), start.scores[spelling[0] as usize]);
            for pair in spelling.windows(2) {
                if score < 2.0 * MAY_WAKE_FROM {
                    break;
                }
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
    /// neither runs the two together nor hears "an apple" as "and Apple".
    fn after_wake_word<'a>(&self, sound: Transcribing<'a>) -> Result<Place<'a>> {
        let call = format!(" {},", text::capitalised(&self.wake_word));
        let parts = [
            vec![EARLIER_TEXT],
            self.encode(HINT)?,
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

/// A command, or a prompt that starts as one usually does.
fn is_well_formed(request: &[String]) -> bool {
    let is_opening = |word: &String| OPENINGS.contains(&word.as_str()) || phrase::is_number(word);
    Command::is_named_by(request) || ((2..=4).contains(&request.len()) && is_opening(&request[0]))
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
