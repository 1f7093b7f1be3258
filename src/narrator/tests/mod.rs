//! The narrator in a simulated room, with a clock that the tests turn.

mod answers;
mod languages;
mod memory;
mod narration;
mod properties;
mod questions;
mod reading;
mod safety;
mod server;
mod tour;
mod toy;
mod voice;
mod walks;
mod watches;

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;

use super::commands::MAX_WAITING;
use super::*;
use crate::api::event::ErrorCode;
use crate::api::intent::Intent;
use crate::api::request::Command;
use crate::capture::{Frame, Picture, Ring, Timestamp};
use crate::language::understanding::tests::{MULTILINGUAL, UNDERSTANDER};
use crate::link::wire;
use crate::skills::script::ScriptedModels;
use crate::skills::{Failure, World};
use crate::testing::{picture, view};

const FRAME: Duration = Duration::from_millis(50);

/// Each job runs at once on a scripted model, and its results come when it would have ended.
struct Room {
    narrator: Narrator,
    models: ScriptedModels,
    config: Config,
    ring: Ring,
    start: Instant,
    now: Instant,
    showing: Option<(Picture, String)>,
    /// The words for the newest frame.
    filmed: String,
    look_takes: Duration,
    narration_takes: Duration,
    /// Of the watches or the exhibits.
    checks: usize,
    cancelled: usize,
    work: Vec<(Instant, Input)>,
    events: Vec<Event>,
    records: Vec<Record>,
    /// What the speaker has been told, and for how long it says each sentence, if it works.
    aloud: Vec<String>,
    speaking_takes: Option<Duration>,
}

impl Room {
    fn new(settings: &[&str]) -> Self {
        let settings: Vec<String> = ["speech.output=off"]
            .iter()
            .chain(settings)
            .map(|setting| setting.to_string())
            .collect();
        let config = Config::load(None, &settings).unwrap();
        let now = Instant::now();
        Self {
            narrator: Narrator::new(&config, &Languages::load(&config).unwrap(), true),
            models: ScriptedModels::new(&config),
            ring: Ring::new(config.window, config.most_keyframes()),
            config,
            start: now,
            now,
            showing: None,
            filmed: String::new(),
            look_takes: Duration::from_millis(300),
            narration_takes: FRAME,
            checks: 0,
            cancelled: 0,
            work: Vec::new(),
            events: Vec::new(),
            records: Vec::new(),
            aloud: Vec::new(),
            speaking_takes: Some(Duration::from_secs(2)),
        }
    }

    /// A still hall that has been described once.
    fn in_the_hall() -> Self {
        let mut room = Self::new(&[]);
        assert_eq!(room.show(1, 0, "hall").wait(1.0), ["hall, medium"]);
        room
    }

    fn show(&mut self, place: u64, spot: u32, words: &str) -> &mut Self {
        self.showing = Some((view(place, spot), words.to_owned()));
        self
    }

    fn darken(&mut self) -> &mut Self {
        self.showing = Some((picture((64, 64), |_, _| 3), "nonsense".to_owned()));
        self
    }

    fn unplug(&mut self) -> &mut Self {
        self.showing = None;
        self.ring.clear();
        self.tell(Input::CameraLost)
    }

    fn looks(&self) -> usize {
        self.models.script.lock().looks
    }

    fn reload(&mut self) -> &mut Self {
        self.reload_more_than_the_venue(true)
    }

    fn reload_more_than_the_venue(&mut self, is_more_than_the_venue: bool) -> &mut Self {
        let (config, has_new_source, has_new_voice) = (self.config.clone(), false, false);
        let reload = Reload {
            languages: Languages::default(),
            config,
            help: None,
            is_live: true,
            is_more_than_the_venue,
            has_new_source,
            has_new_voice,
        };
        self.tell(Input::Reloaded(Box::new(reload)))
    }

    fn say(&mut self, words: &str) -> &mut Self {
        self.began_saying(words, self.now)
    }

    fn began_saying(&mut self, words: &str, began: Instant) -> &mut Self {
        let request = wire::request(words.as_bytes(), began);
        self.tell(Input::Command(Request { id: Some(words.into()), ..request }))
    }

    fn tell(&mut self, input: Input) -> &mut Self {
        for output in self.narrator.handle(input, self.now) {
            match output {
                Output::Event(event, record) => {
                    self.events.push(event);
                    self.records.extend(record.map(|record| *record));
                }
                Output::Start { id, work, .. } => self.start(id, work),
                Output::Cancel(id) => {
                    self.work.retain(|(_, work)| !matches!(work, Input::Job(job, _) if *job == id));
                    self.cancelled += 1;
                }
                Output::Listen | Output::Answer(..) => {}
                Output::Speak(SpeechCommand::Cancel) => self.aloud.push("(hush)".into()),
                Output::Speak(SpeechCommand::Tone { number }) => {
                    self.speak(number, "(tone)".into())
                }
                Output::Speak(SpeechCommand::Say { number, words, .. }) => {
                    let mark = if words.language == "en" {
                        String::new()
                    } else {
                        format!("[{}] ", words.language)
                    };
                    self.speak(number, mark + &words.text)
                }
            }
        }
        self
    }

    fn start(&mut self, id: JobId, work: Work) {
        assert!(self.narrator.running.len() <= 5);
        let (job, observation) = match work {
            Work::Job(job, observation) => (job, observation),
            // The server stalls, and is given up on.
            Work::Consult(..) => {
                let late = Update::Consulted(Err(crate::engine::server::ServerFault::Late));
                return self
                    .work
                    .push((self.now + self.config.server.patience(), Input::Job(id, late)));
            }
            Work::Understand { command, read_in, previous } => {
                let intents = match read_in.language.translation() {
                    Some(pack) => {
                        pack.understand(Some(&MULTILINGUAL), &command, previous.as_ref()).unwrap()
                    }
                    None => understood(&command, previous.as_ref()),
                };
                let intents = read_in.vetted(&command, intents);
                return self.work.push((self.now, Input::Job(id, Update::Understood(Ok(intents)))));
            }
        };
        let (mut at, mut updates) = (self.now, Vec::new());
        let mut hand_over = |observation| {
            at += self.look_takes;
            updates.push((at, Update::Looked(observation)));
        };
        let mut world = World::new(&self.models, &self.ring, observation, &mut hand_over);
        let finished =
            job.run(&mut world, &mut || Ok(())).unwrap_or_else(|_| job.failed(Failure::Fault));
        let last = Update::Finished(finished, world.into_inputs());
        let takes = match job.stage() {
            "caption" => self.narration_takes,
            "exhibits" | "read" => 2 * FRAME,
            _ => FRAME,
        };
        self.checks += usize::from(["exhibits", "watch"].contains(&job.stage()));
        updates.push((at + takes, last));
        self.work.extend(updates.into_iter().map(|(at, update)| (at, Input::Job(id, update))));
    }

    fn speak(&mut self, number: u64, text: String) {
        let spoke = VoiceEvent::Spoke { number, is_working: self.speaking_takes.is_some() };
        self.work.push((self.now + self.speaking_takes.unwrap_or_default(), Input::Voice(spoke)));
        self.aloud.push(text);
    }

    /// Lets time pass, and returns all that has been said since the last call.
    fn listen(&mut self, seconds: f64) -> Vec<Event> {
        for _ in 0..(seconds / FRAME.as_secs_f64()).round() as usize {
            self.now += FRAME;
            let mut input = Input::Tick;
            if let Some((picture, words)) = self.showing.clone() {
                self.models.script.lock().scene.clone_from(&words);
                self.filmed = words;
                let wall = std::time::UNIX_EPOCH + (self.now - self.start);
                let frame = Frame::new(
                    picture.clone(),
                    Timestamp { instant: self.now, wall, source: None },
                    None,
                );
                input = Input::Frame(Arc::clone(&frame.thumbnail));
                self.ring.offer_full_size(&frame, picture.into());
                self.ring.push(frame);
            }
            self.tell(input);
            while let Some(due) = self.work.iter().position(|(at, _)| *at <= self.now) {
                let (_, input) = self.work.remove(due);
                self.tell(input);
            }
        }
        std::mem::take(&mut self.events)
    }

    fn wait(&mut self, seconds: f64) -> Vec<String> {
        self.listen(seconds).into_iter().map(|event| event.sentence).collect()
    }
}

/// The property tests say the same few things thousands of times, so each is understood once.
fn understood(command: &Command, previous: Option<&Intent>) -> Vec<Intent> {
    static KNOWN: Mutex<BTreeMap<String, Vec<Intent>>> = Mutex::new(BTreeMap::new());
    let key = format!("{command:?} {previous:?}");
    let known = KNOWN.lock().get(&key).cloned();
    let intents = known.unwrap_or_else(|| UNDERSTANDER.understand(command, previous).unwrap());
    KNOWN.lock().insert(key, intents.clone());
    intents
}

const SILENCE: [&str; 0] = [];
const DARK: &str = "It is too dark to see.";
