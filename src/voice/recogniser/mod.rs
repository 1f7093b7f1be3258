//! From a stretch of sound to its words, and whether they start with the wake word.

mod decoder;
mod languages;
mod request;
#[cfg(test)]
mod tests;

use anyhow::Result;
use candle_core::Device;

use super::RATE;
use super::spectrum::{HOP, Spectrum};
use crate::api::config::{Config, WhisperSize};
use crate::language::{Language, Languages};
use crate::models::catalogue::Model;
use crate::models::store::Store;
use crate::models::{device, packing};
use crate::nn::{Whisper, WhisperConfig, Yield};
use decoder::{Decoder, DecoderState, Hypothesis, NOISE_MARKS};
use languages::SpokenLanguage;
use request::MAY_WAKE_FROM;

/// Half of Whisper's own window, in well under half the time. With 6 s it repeats itself.
const WINDOW: usize = 15 * RATE / HOP;
/// A recording that is longer than this gets Whisper's whole window, and twice the tokens.
const LONG_FROM: usize = 12 * RATE;
const MOST_TOKENS: usize = 48;
/// Enough to tell that bystanders' talk does not start with the wake word.
const MOST_BRIEF_TOKENS: usize = 20;

/// It is noise if Whisper gives either no speech or such a name this probability.
const NOISE_FROM: f32 = 0.3;
/// From this probability, such a name is believed if it is likelier than the words. Clear speech has under 0.02.
const RIVAL_NOISE_FROM: f32 = 0.05;
/// What Whisper makes of grunts and cries.
const NOT_WORDS: &[&str] =
    &["oh", "ah", "uh", "um", "hm", "hmm", "mm", "huh", "ha", "ugh", "ooh", "ow", "you"];
/// Mean log-probabilities of a transcript's tokens: below the first it is noise, and below the second a guess.
const NOISE_BELOW: f32 = -1.8;
const UNCLEAR_BELOW: f32 = -1.6;

pub struct Recogniser {
    whisper: Whisper,
    spectrum: Spectrum,
    decoder: Decoder,
    languages: Vec<SpokenLanguage>,
    /// The code of the one that is expected, unless a recording says otherwise.
    first_language: String,
    noise_marks: Vec<usize>,
    /// Beside the multilingual model, an English one, which hears English better.
    english: Option<Box<Self>>,
}

pub struct Recording {
    pub samples: Vec<f32>,
    /// Whether only its first words are wanted, unless it may start with the wake word.
    pub is_brief: bool,
    /// Whether docent was speaking, so that it may be what is left of an echo.
    pub is_over_own_voice: bool,
    /// Whether it is over a sentence of docent's that has nothing like the wake word. That then
    /// counts after other words too, which are taken for an echo.
    pub is_interruption: bool,
    /// The code of the language that docent is speaking.
    pub expected_language: Option<String>,
    /// Whether docent was still speaking as it began, and had not merely just ended.
    pub began_during_own_voice: bool,
    /// Whether, up to an earlier pause, it may have been the wake word alone.
    pub began_with_a_call: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// None, if it was noise.
    pub words: Vec<String>,
    /// The code of their language, and that language or the one that stands in for it.
    pub code: String,
    pub language: Language,
    /// The words after the wake word, if that was said.
    pub after_wake: Option<Vec<String>>,
    /// If those are "stop" for want of a plain request, the words that were made out. They may call for help.
    pub taken_for_a_stop: Vec<String>,
    pub is_unclear: bool,
    /// Whether it may be the wake word, which only what follows can tell.
    pub is_undecided: bool,
}

impl Transcript {
    /// The same sound, taken for the wake word and "stop".
    fn into_stop(self) -> Self {
        let after_wake = Some(vec!["stop".into()]);
        Self { after_wake, is_unclear: false, is_undecided: false, ..self }
    }
}

impl Recogniser {
    pub fn load(config: &Config, device: &Device) -> Result<Self> {
        let (store, listening) = (Store::new(&config.models)?, &config.listening);
        let model = Model::of(config.whisper().into());
        let tokenizer = store.tokenizer(&model)?;
        let source = packing::source(
            &store,
            &model,
            device::arithmetic(listening.precision, device),
            device,
        )?;
        let shape = match config.whisper() {
            WhisperSize::Tiny => WhisperConfig::TINY,
            WhisperSize::Base => WhisperConfig::BASE,
            WhisperSize::BaseMultilingual => WhisperConfig::BASE_MULTILINGUAL,
        };
        let decoder = Decoder::new(tokenizer, config.whisper() == WhisperSize::BaseMultilingual)?;
        let mut recogniser = Self {
            whisper: Whisper::load(shape, &source)?,
            spectrum: Spectrum::new(),
            languages: languages::spoken_languages(
                &decoder,
                &Languages::load(config)?,
                &listening.wake_word,
            )?,
            first_language: config.languages[0].clone(),
            decoder,
            noise_marks: Vec::new(),
            english: config
                .for_english_alone()
                .map(|config| Self::load(&config, device).map(Box::new))
                .transpose()?,
        };
        for mark in NOISE_MARKS {
            recogniser
                .noise_marks
                .push(recogniser.decoder.encode(&format!(" {mark}"))?[0] as usize);
        }
        Ok(recogniser)
    }

    pub fn recognise(&self, recording: &Recording, yield_now: Yield) -> Result<Transcript> {
        let peak = recording.samples.iter().fold(1e-4f32, |peak, sample| peak.max(sample.abs()));
        let samples: Vec<f32> =
            recording.samples.iter().map(|sample| sample * 0.7 / peak).collect();
        let scale = if samples.len() > LONG_FROM { 2 } else { 1 };
        let sound = self.whisper.listen(&self.spectrum.of(&samples, scale * WINDOW)?, yield_now)?;
        let opened = DecoderState::after(sound.clone(), &[self.decoder.special.start])?;
        let no_speech = opened.scores[self.decoder.special.no_speech as usize].exp();
        let expected = recording.expected_language.as_ref().unwrap_or(&self.first_language);
        let spoken = languages::likeliest(&self.languages, &opened.scores, expected);
        if let Some(english) =
            self.english.as_ref().filter(|_| spoken.is_english() && no_speech < NOISE_FROM)
        {
            return english.recognise(recording, yield_now);
        }
        let start = DecoderState::after(opened.cache, &spoken.task)?;
        let named: f32 = self.noise_marks.iter().map(|&mark| start.scores[mark].exp()).sum();
        let wake = self.score_of_waking(spoken, &start)?;
        let is_noise = no_speech.max(named) >= NOISE_FROM;
        let most = if recording.is_brief && wake < MAY_WAKE_FROM {
            MOST_BRIEF_TOKENS
        } else {
            scale * MOST_TOKENS
        };
        let heard = self.decoder.write(
            start.clone(),
            if is_noise { 0 } else { most },
            false,
            spoken.is_english(),
        )?;
        // A scrap of echo is no likelier to be a command than any other word.
        let Hypothesis { words, certainty, score, .. } =
            match recording.is_over_own_voice || !spoken.is_english() {
                true => heard,
                false => self.decoder.or_command(heard, &start)?,
            };
        // Bystanders' words stay out of the log.
        log::debug!(
            "no speech {no_speech:.2}, noise {named:.2}, score {score:.2}, certainty {certainty:.2}, wake {wake:.1}"
        );
        // Whisper spreads a cry over many names, so that the likeliest single transcript can be words. It spreads
        // words over letter cases and punctuation too, so the names are also weighed against all of those.
        let is_outweighed = named >= RIVAL_NOISE_FROM.max(score.exp())
            && wake < MAY_WAKE_FROM
            && (words.is_empty() || named >= self.decoder.score(&words.join(" "), &start)?.exp());
        // An echo makes any words uncertain, so over one a likely wake word is enough to read on.
        let is_called = recording.is_interruption && wake >= MAY_WAKE_FROM;
        if (certainty < NOISE_BELOW && !is_called)
            || is_outweighed
            || words.iter().all(|word| NOT_WORDS.contains(&word.as_str()))
        {
            return Ok(Transcript::default());
        }

        let transcript = Transcript {
            words,
            code: spoken.code.clone(),
            language: spoken.nearest(),
            is_unclear: certainty < UNCLEAR_BELOW,
            ..Default::default()
        };
        let transcript = self.with_request(transcript, (spoken, wake), sound, recording)?;
        let may_be_a_stop = recording.is_interruption && transcript.after_wake.is_none();
        if may_be_a_stop && self.has_blurred_stop(&transcript.words, spoken, &start)? {
            return Ok(transcript.into_stop());
        }
        Ok(transcript)
    }
}
