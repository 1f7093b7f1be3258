//! Decides which sounds are meant for docent. It is handed frames and their times, and reads no clock.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::utterance::{Segmenter, Utterance};
use super::{Echo, EchoReference, FRAME, Frame, Recording, Transcript, duration};
use crate::api::config::{ListeningConfig, ListeningMode};
use crate::api::intent::Prompt;
use crate::api::request::Command;
use crate::language::Language;
use crate::language::english::phrase;
use crate::sys::text;
use crate::voice::VoiceEvent;

/// Counts of frames, to which the detector's own lag adds about four. An utterance is recognised at
/// a pause, so that its words are ready at its end. More of its tail is let in where nobody waits,
/// or while it still sounds, since a last consonant may not count as voice.
const PAUSE: usize = 4;
const UNHURRIED_PAUSE: usize = 9;
const END: usize = 18;
/// The end of a whole command or prompt.
const EARLY_END: usize = 12;
/// The end of a question, in which people pause to think.
const QUESTION_END: usize = 30;
/// The end of one that stops at the wake word, or at a word such as "a" or "red".
const LATE_END: usize = 50;
/// And of one that may have been the wake word, which gets no tone.
const LATEST_END: usize = 80;
const LEAST_VOICED: usize = 6;
const A_WORD_OR_TWO: usize = 60;
/// The most frames of an utterance, and of one that has addressed docent, which may have 60 words.
const LONGEST: usize = 625;
const LONGEST_ADDRESSED: usize = 1750;
/// Narration is held for this much of an utterance that follows some quiet, in case it is a command.
const HELD_FOR: usize = 160;
const QUIET: Duration = Duration::from_secs(1);
/// How long after the tone an utterance may begin.
const AWAKE_FOR: Duration = Duration::from_secs(6);

/// Its flag says that the recording must be recognised: it has addressed docent, or it may be a stop.
/// For any other it gives `None` if there is no time to spare.
pub type Recognise<'a> = &'a mut dyn FnMut(Recording, bool) -> Result<Option<Transcript>>;

pub struct Listener {
    mode: ListeningMode,
    wake_word: String,
    echo_lasts: Duration,
    own: EchoReference,
    /// Whether every utterance is reported, command or not.
    is_transcribing: bool,
    segmenter: Segmenter,
    /// Of the present utterance, when it had this many voiced frames.
    transcript: Option<(usize, Transcript)>,
    has_woken: bool,
    was_undecided: bool,
    awake_until: Option<Instant>,
    last_ended: Option<Instant>,
    is_addressed: bool,
}

impl Listener {
    pub fn new(config: &ListeningConfig, own: EchoReference) -> Self {
        Self {
            mode: config.mode,
            wake_word: text::words(&config.wake_word).concat(),
            echo_lasts: Duration::from_secs_f64(config.echo_seconds),
            own,
            is_transcribing: false,
            segmenter: Segmenter::new(),
            transcript: None,
            has_woken: false,
            was_undecided: false,
            awake_until: None,
            last_ended: None,
            is_addressed: false,
        }
    }

    /// For a recording: it needs the wake word, or else reports all that is said.
    pub fn of_recording(config: &ListeningConfig, needs_wake_word: bool) -> Self {
        let mode = if needs_wake_word { ListeningMode::Wake } else { ListeningMode::Open };
        Self {
            mode,
            is_transcribing: !needs_wake_word,
            ..Self::new(config, EchoReference::default())
        }
    }

    /// Makes the next utterance count, as a button does.
    pub fn wake(&mut self, now: Instant) {
        self.awake_until = Some(now + AWAKE_FOR);
        self.forget();
    }

    pub fn hear(
        &mut self,
        frame: &Frame,
        echo: Echo,
        time: Instant,
        recognise: Recognise,
    ) -> Result<Vec<VoiceEvent>> {
        let mut events = Vec::new();
        self.segmenter.push(frame, echo, time);
        match self.segmenter.present {
            Some(utterance) => self.follow(utterance, recognise, &mut events)?,
            None => self.awake_until = self.awake_until.filter(|&until| time < until),
        }
        let is_addressed = self.awake_until.is_some() || self.has_woken || self.may_be_addressed();
        if std::mem::replace(&mut self.is_addressed, is_addressed) != is_addressed {
            events.push(VoiceEvent::Addressed(is_addressed));
        }
        Ok(events)
    }

    fn may_be_addressed(&self) -> bool {
        let Some(Utterance { began, frames, surely_voiced, .. }) = self.segmenter.present else {
            return false;
        };
        let may_count = match self.mode {
            ListeningMode::Open => true,
            ListeningMode::Wake => self.transcript.is_none(),
            ListeningMode::Push | ListeningMode::Off => false,
        };
        may_count
            && surely_voiced >= LEAST_VOICED
            && frames < HELD_FOR
            && self.last_ended.is_none_or(|last| last + QUIET <= began)
    }

    fn follow(
        &mut self,
        utterance: Utterance,
        recognise: Recognise,
        events: &mut Vec<VoiceEvent>,
    ) -> Result<()> {
        let Utterance { began, ended, frames, voiced, surely_voiced, silent, .. } = utterance;
        let pause =
            if self.is_transcribing || !utterance.has_faded { UNHURRIED_PAUSE } else { PAUSE };
        // At `LONGEST` it is recognised in any case, to learn whether it has addressed docent.
        if silent < pause && frames != LONGEST && frames < LONGEST_ADDRESSED {
            return Ok(());
        }
        let own = self.own.during(began.checked_sub(self.echo_lasts).unwrap_or(began), ended);
        let is_new = self.transcript.as_ref().is_none_or(|(known, _)| *known != voiced);
        let is_asked_for = self.awake_until.is_some() || self.has_woken;
        let is_worth_it = is_asked_for || self.is_worth_recognising(own.is_some());
        if is_new && voiced >= LEAST_VOICED && is_worth_it {
            let is_interruption =
                own.as_deref().is_some_and(|own| !self.sounds_like_wake_word(own));
            let recording = Recording {
                samples: self.segmenter.samples().into(),
                is_brief: self.mode == ListeningMode::Wake && !is_asked_for,
                is_over_own_voice: own.is_some(),
                is_interruption,
                expected_language: None,
                began_during_own_voice: self.own.during(began, began).is_some(),
                began_with_a_call: self.has_woken || self.was_undecided,
            };
            let transcript =
                recognise(recording, is_asked_for || own.is_some())?.unwrap_or_default();
            let transcript =
                own.as_deref().map_or(transcript.clone(), |own| self.without_echo(transcript, own));
            // Whisper can make a command of the first syllable of an echo, but hardly the wake word. People answer
            // the tone at once, so words that are waited for count even there.
            let is_call = transcript.after_wake.is_some() || transcript.is_undecided;
            let counts = is_asked_for || is_call || surely_voiced >= LEAST_VOICED;
            let transcript = if counts { transcript } else { Transcript::default() };
            if transcript.after_wake.is_some()
                && !self.is_transcribing
                && !std::mem::replace(&mut self.has_woken, true)
            {
                self.is_addressed = true;
                events.push(VoiceEvent::Woke);
            }
            self.was_undecided |= transcript.is_undecided;
            self.transcript = Some((voiced, transcript));
        }
        let transcript =
            self.transcript.as_ref().map(|(_, transcript)| transcript.clone()).unwrap_or_default();
        let end = match self.meant(&transcript) {
            _ if self.is_transcribing => END,
            None if transcript.is_undecided => LATEST_END,
            // An echo can blur the wake word alone past knowing, but seldom with its command.
            None if own.is_some() && surely_voiced < A_WORD_OR_TWO => LATE_END,
            Some(words) if hangs(words, &transcript.language) => LATE_END,
            Some(words)
                if transcript.language.is_question(words)
                    && !transcript.language.is_command(words) =>
            {
                QUESTION_END
            }
            Some(words) if transcript.after_wake.is_some() && words.len() <= Prompt::MAX_WORDS => {
                EARLY_END
            }
            _ => END,
        };
        let is_addressed = is_asked_for || self.has_woken;
        if silent >= end || frames >= if is_addressed { LONGEST_ADDRESSED } else { LONGEST } {
            events.extend(self.conclude(&transcript, utterance, own.is_some()));
            // An alert's own words call for help too, so their echo must not raise another.
            let (words, own) =
                (&transcript.taken_for_a_stop, text::words(&own.unwrap_or_default()));
            let is_new = |word: &&String| phrase::is_content(word) && !own.contains(word);
            if words.iter().filter(is_new).count() > 1 {
                events.push(VoiceEvent::Overheard {
                    words: words.join(" "),
                    language: transcript.code.clone(),
                    began,
                });
            }
            self.last_ended = Some(ended);
            self.forget();
        }
        Ok(())
    }

    /// Of an utterance that has not addressed docent.
    fn is_worth_recognising(&self, is_over_own_voice: bool) -> bool {
        let has_begun_otherwise =
            self.transcript.as_ref().is_some_and(|(_, heard)| heard.words.len() > 3);
        match self.mode {
            ListeningMode::Open => true,
            ListeningMode::Wake => is_over_own_voice || !has_begun_otherwise,
            ListeningMode::Push | ListeningMode::Off => false,
        }
    }

    /// The canceller lets some echo through, so words heard over `own` count only if it cannot have said them.
    fn without_echo(&self, transcript: Transcript, own: &str) -> Transcript {
        let own_words = text::words(own);
        let was_said =
            |word: &String| own_words.iter().any(|said| strsim::jaro_winkler(said, word) > 0.8);
        let is_new_command =
            |words: &[String]| transcript.language.is_command(words) && !words.iter().any(was_said);
        let counts = match &transcript.after_wake {
            Some(rest) => !self.sounds_like_wake_word(own) || is_new_command(rest),
            None if self.awake_until.is_some() => !transcript.words.iter().all(was_said),
            None => is_new_command(&transcript.words),
        };
        let is_undecided = transcript.is_undecided && !self.sounds_like_wake_word(own);
        if counts { transcript } else { Transcript { is_undecided, ..Transcript::default() } }
    }

    fn sounds_like_wake_word(&self, own: &str) -> bool {
        let words = text::words(own);
        let mut runs = (1..=3).flat_map(|length| words.windows(length));
        runs.any(|run| strsim::normalized_levenshtein(&run.concat(), &self.wake_word) >= 0.66)
    }

    /// The words that are meant for docent, if any are.
    fn meant<'a>(&self, transcript: &'a Transcript) -> Option<&'a [String]> {
        let needs_no_wake_word = self.mode == ListeningMode::Open || self.awake_until.is_some();
        let all =
            (needs_no_wake_word && !transcript.words.is_empty()).then_some(&transcript.words[..]);
        if self.is_transcribing { all } else { transcript.after_wake.as_deref().or(all) }
    }

    fn conclude(
        &mut self,
        transcript: &Transcript,
        utterance: Utterance,
        is_over_own_voice: bool,
    ) -> Option<VoiceEvent> {
        let Utterance { began, ended, silent, .. } = utterance;
        let is_awake = self.awake_until.is_some();
        let Some(words) = self.meant(transcript).map(|words| words.join(" ")) else {
            // Something followed the wake word, and made all of it unreadable.
            return (self.has_woken && !is_over_own_voice).then_some(VoiceEvent::NotCaught);
        };
        if words.is_empty() {
            self.awake_until = Some(ended + duration(silent * FRAME) + AWAKE_FOR);
            return Some(VoiceEvent::Waiting);
        }
        self.awake_until = None;
        // With no wake word, a long statement is people talking to each other.
        let is_for_docent = is_awake
            || self.has_woken
            || may_be_a_request(&text::words(&words), &transcript.language);
        let language = transcript.code.clone();
        let is_readable = transcript
            .language
            .understand_at_once(&Command::Words(words.clone()))
            .is_none_or(|read| read.is_ok());
        if !transcript.is_unclear && (self.is_transcribing || is_readable) {
            let is_heard = is_for_docent || self.is_transcribing;
            return Some(if is_heard {
                VoiceEvent::Heard { words, language, began }
            } else {
                VoiceEvent::Overheard { words, language, began }
            });
        }
        (is_awake || self.has_woken).then_some(VoiceEvent::NotCaught)
    }

    fn forget(&mut self) {
        self.segmenter.end();
        (self.transcript, self.has_woken, self.was_undecided) = (None, false, false);
    }
}

fn may_be_a_request(words: &[String], language: &Language) -> bool {
    words.len() <= Prompt::MAX_WORDS || language.is_question(words) || language.is_command(words)
}

fn hangs(words: &[String], language: &Language) -> bool {
    !language.is_command(words) && (words.is_empty() || language.is_unfinished(words))
}

#[cfg(test)]
mod tests;
