//! The speaking thread. It does one command at a time, and each new one cuts off the last.

use std::io::Read;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded, never};

use super::natural::{self, NaturalVoices};
use super::player::{Playback, Sound};
use super::speechd::Dispatcher;
use super::synthesiser::{self, Synthesiser};
use super::{EchoReference, FRAME, RATE, duration, wav};
use crate::api::config::{Config, SpeechOutput};
use crate::api::event::Quote;
use crate::api::statement::Says;
use crate::language::{Language, Languages};
use crate::sys::child::ChildProcess;
use crate::sys::heartbeat::{self, Heartbeat};
use crate::voice::VoiceEvent;
use crate::voice::{SpeechCommand, Urgency, VoiceSettings};

/// How often a sentence under way is looked at.
const POLL: Duration = Duration::from_millis(5);
/// A synthesiser that takes longer over one sentence has hung.
const LONGEST: Duration = Duration::from_secs(60);
/// The most that a sentence waits for the monitor, and how long one that was cancelled may still sound.
const MONITOR_STARTS: Duration = Duration::from_millis(250);
const SOUNDS_ON: Duration = Duration::from_millis(300);
/// The sound server's copy of all that it plays.
const MONITOR: &str =
    "parec --device=@DEFAULT_MONITOR@ --format=s16le --rate=16000 --channels=1 --latency-msec=20";

/// Dropping it silences it.
pub struct Speaker {
    commands: Sender<SpeechCommand>,
    /// The thread's end, to drop commands that a newer one would only cut off.
    unread: Receiver<SpeechCommand>,
    pub progress: Receiver<VoiceEvent>,
}

struct SpeechThread {
    config: Config,
    languages: Languages,
    /// That of the last sentence.
    language: Language,
    own: EchoReference,
    commands: Receiver<SpeechCommand>,
    /// The command that cut off the present one. `Cancel` too, once there will be no more.
    next: Option<SpeechCommand>,
    dispatcher: Option<Dispatcher>,
    natural: NaturalVoices,
    /// Those of the last sentence.
    voice: VoiceSettings,
    is_lost: bool,
    heartbeat: Heartbeat,
}

impl Speaker {
    pub fn start(config: Config, languages: Languages, own: EchoReference) -> Self {
        let ((sender, commands), (reporter, progress)) = (bounded(1), bounded(16));
        let unread = commands.clone();
        heartbeat::spawn("speaking", move |heartbeat| {
            let mut speaking =
                SpeechThread::new(config, languages, own, commands, heartbeat.clone());
            while let Some(command) =
                speaking.next.take().or_else(|| heartbeat.receive(&speaking.commands))
            {
                speaking
                    .execute(command)
                    .into_iter()
                    .for_each(|progress| drop(reporter.send(progress)));
            }
        });
        Self { commands: sender, unread, progress }
    }

    /// Says one sentence to its end, or says why it cannot.
    pub fn say_whole(config: &Config, languages: &Languages, sentence: Vec<Quote>) -> Result<()> {
        let (mut config, languages) = (config.clone(), languages.clone());
        config.models.download = false;
        let say = move |heartbeat| {
            let mut speaking =
                SpeechThread::new(config, languages, EchoReference::default(), never(), heartbeat);
            sentence
                .iter()
                .try_for_each(|words| speaking.say_in_its_language(words, Urgency::Answer))
        };
        heartbeat::spawn("speaking", say).join().ok().context("the speaking thread crashed")?
    }

    pub fn send(&self, command: SpeechCommand) {
        // With one sender, the queue of one then has room.
        self.unread.try_recv().ok();
        self.commands.try_send(command).ok();
    }
}

impl Drop for Speaker {
    /// Gives the thread a moment to end its child, or to cancel what speech-dispatcher is saying.
    fn drop(&mut self) {
        self.commands = bounded(0).0;
        let deadline = Instant::now() + Duration::from_millis(500);
        while self.progress.recv_deadline(deadline).is_ok() {}
    }
}

/// A closed channel, for a sound that comes in one piece.
fn nothing_more() -> Receiver<Result<Sound>> {
    bounded(0).1
}

impl SpeechThread {
    fn new(
        config: Config,
        languages: Languages,
        own: EchoReference,
        commands: Receiver<SpeechCommand>,
        heartbeat: Heartbeat,
    ) -> Self {
        Self {
            natural: NaturalVoices::new(&config),
            config,
            language: languages.first().clone(),
            languages,
            own,
            commands,
            next: None,
            dispatcher: None,
            voice: VoiceSettings::default(),
            is_lost: false,
            heartbeat,
        }
    }

    fn execute(&mut self, command: SpeechCommand) -> Option<VoiceEvent> {
        let (number, result) = match command {
            SpeechCommand::Cancel => return None,
            SpeechCommand::Say { number, words, urgency, voice } => {
                self.voice = voice;
                (number, self.say_in_its_language(&words, urgency))
            }
            SpeechCommand::Tone { number } => {
                // Beside speech-dispatcher, docent may have no device of its own.
                let played = self.play("", Sound::tone(), &nothing_more());
                (
                    number,
                    played.or_else(|_| {
                        self.say(
                            &self.language.phrase(Says::PromptToSpeak).unwrap_or_default(),
                            Urgency::Answer,
                        )
                    }),
                )
            }
        };
        self.own.end(Instant::now());
        match result {
            Err(error) if !std::mem::replace(&mut self.is_lost, true) => {
                log::warn!("cannot speak: {error:#}; trying again with each sentence");
            }
            // One that was cut off shows nothing.
            Ok(()) if self.next.is_none() => self.is_lost = false,
            _ => {}
        }
        Some(VoiceEvent::Spoke { number, is_working: !self.is_lost })
    }

    fn say_in_its_language(&mut self, words: &Quote, urgency: Urgency) -> Result<()> {
        self.language = self.languages.get(&words.language).cloned().unwrap_or_default();
        self.say(&self.language.diction().speakable(&words.text), urgency)
    }

    fn say(&mut self, text: &str, urgency: Urgency) -> Result<()> {
        let (command, output) = (self.config.speech.command.clone(), self.config.speech.output);
        if !command.is_empty() {
            return self.synthesise(&command, text);
        }
        let prefers_dispatcher = output == SpeechOutput::Auto
            && natural::named_for(&self.config, &self.language).is_none();
        if prefers_dispatcher || output == SpeechOutput::Dispatcher {
            // One that has been restarted is found again.
            let kept =
                self.dispatcher.take().and_then(|mut kept| kept.cancel().is_ok().then_some(kept));
            match kept.map_or_else(Dispatcher::connect, Ok) {
                Ok(dispatcher) => return self.dispatch(dispatcher, text, urgency),
                Err(error) if output == SpeechOutput::Dispatcher => return Err(error),
                Err(error) => log::debug!("{error:#}"),
            }
        }
        let natural =
            if output == SpeechOutput::Espeak { None } else { self.natural.get(&self.language)? };
        let Some(natural) = natural else {
            return self
                .synthesise(&synthesiser::espeak(self.language.code(), self.voice.speed()), text);
        };
        let (sounds, mut first) =
            (natural.speak(self.language.diction().clauses(text), self.voice.speed()), None);
        self.until(|| {
            let sound = sounds.recv_timeout(POLL);
            let has_ended = sound.as_ref().is_err_and(|error| error.is_disconnected());
            first = sound.ok().transpose()?;
            Ok(has_ended || first.is_some())
        })?;
        first.map_or(Ok(()), |first| self.play(text, first, &sounds))
    }

    fn synthesise(&mut self, command: &[impl AsRef<str>], text: &str) -> Result<()> {
        let synthesiser = Synthesiser::start(command, text)?;
        // It may be playing the sentence itself.
        self.own.begin(text, Instant::now());
        let monitor = (!self.config.speech.command.is_empty()).then(|| self.monitor());
        let has_ended = self.until(|| Ok(synthesiser.has_ended()))?;
        drop(monitor);
        self.own.end(Instant::now());
        match has_ended.then(|| synthesiser.finish()).transpose()?.flatten() {
            Some(sound) => self.play(text, sound, &nothing_more()),
            None => Ok(()),
        }
    }

    /// Plays `first`, and then each of `rest` as it comes, until that is closed.
    fn play(&mut self, text: &str, first: Sound, rest: &Receiver<Result<Sound>>) -> Result<()> {
        let (volume, own) = (self.voice.volume, self.own.clone());
        let first = first.at_volume(volume);
        let samples = first.at(RATE)?;
        let mut playing = Playback::start(&self.config.speech.speaker, first)?;
        own.begin(text, Instant::now());
        if !self.until(|| Ok(playing.has_begun() || playing.has_ended()?))? {
            return Ok(());
        }
        own.sound(&samples, Instant::now());
        let has_ended = || match rest.try_recv() {
            Ok(sound) => {
                let sound = sound?.at_volume(volume);
                let gap = vec![0.0; playing.extend(&sound)? * RATE / 50];
                own.sound(&[gap, sound.at(RATE)?].concat(), Instant::now());
                Ok(false)
            }
            Err(why) => Ok(playing.has_ended()? && why == TryRecvError::Disconnected),
        };
        self.until(has_ended).map(drop)
    }

    fn dispatch(&mut self, mut dispatcher: Dispatcher, text: &str, urgency: Urgency) -> Result<()> {
        self.own.begin(text, Instant::now());
        let (monitor, own, began) = (self.monitor(), self.own.clone(), Instant::now());
        // Or the echo of the first syllable could not be cancelled.
        self.until(|| {
            Ok(monitor.is_none() || own.has_sound() || began.elapsed() > MONITOR_STARTS)
        })?;
        dispatcher.set_voice(self.voice)?;
        // With English alone, a user's own choice of dialect stands.
        if !self.languages.is_english_alone() {
            dispatcher.set_language(self.language.code())?;
        }
        dispatcher.say(text, urgency)?;
        let has_ended = self.until(|| dispatcher.has_ended());
        if !matches!(has_ended, Ok(true)) {
            dispatcher.cancel()?;
            self.outlast_the_sound()?;
        }
        has_ended.map(|_| self.dispatcher = Some(dispatcher))
    }

    /// What the sound server has been given still sounds after a cancel, over the words of whoever interrupted it.
    /// This waits for that, so that the monitor hears it, unless there is something else to say.
    fn outlast_the_sound(&mut self) -> Result<()> {
        if let Some(cancel) = self.next.take_if(|next| *next == SpeechCommand::Cancel) {
            let cancelled = Instant::now();
            self.until(|| Ok(cancelled.elapsed() > SOUNDS_ON))?;
            self.next.get_or_insert(cancel);
        }
        Ok(())
    }

    /// While it lasts, the echo canceller is given the sound that another program plays.
    fn monitor(&self) -> Option<ChildProcess> {
        let arguments: Vec<&str> = MONITOR.split(' ').collect();
        let started = synthesiser::start(&arguments);
        let program = started
            .inspect_err(|error| log::debug!("the echo is not cancelled: {error:#}"))
            .ok()?;
        let (mut stdout, own) = (program.take_output().ok()?, self.own.clone());
        thread::spawn(move || {
            let mut bytes = [0; 2 * FRAME];
            while stdout.read_exact(&mut bytes).is_ok() {
                own.sound(
                    &wav::from_16_bits(&bytes).collect::<Vec<_>>(),
                    Instant::now() - duration(FRAME),
                );
            }
        });
        Some(program)
    }

    /// Waits until `is_done`. Returns false if another command came first.
    fn until(&mut self, mut is_done: impl FnMut() -> Result<bool>) -> Result<bool> {
        let began = Instant::now();
        while self.next.is_none() && !is_done()? {
            self.heartbeat.beat();
            ensure!(began.elapsed() < LONGEST, "one sentence has taken {} s", LONGEST.as_secs());
            self.next = match self.commands.recv_timeout(POLL) {
                Err(error) => error.is_disconnected().then_some(SpeechCommand::Cancel),
                command => command.ok(),
            };
        }
        Ok(self.next.is_none())
    }
}
