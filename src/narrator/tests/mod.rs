//! The narrator in a simulated room, with a clock that the tests turn.

mod answers;
mod narration;
mod properties;
mod questions;
mod tour;
mod voice;
mod watches;

use super::*;
use std::sync::LazyLock;

use crate::api::answer::Side;
use crate::api::command::Query;
use crate::capture::{Frame, Picture, Ring, Timestamp};
use crate::engine::dialogue::Presence;
use crate::engine::question::{Outcome, Question, Reply};
use crate::engine::things::{Draft, Sighting};
use crate::language::{Interpreter, phrase};
use crate::link::wire;
use crate::testing::{picture, view};

const FRAME: Duration = Duration::from_millis(50);

static INTERPRETER: LazyLock<Interpreter> =
    LazyLock::new(|| Interpreter::load(&Config::load(None, &[]).unwrap()).unwrap());

/// A scene is simply the words for what the camera showed.
struct Room {
    narrator: Narrator<String>,
    config: Config,
    ring: Ring,
    start: Instant,
    now: Instant,
    showing: Option<(Picture, String)>,
    /// The words for the newest frame.
    filmed: String,
    look_takes: Duration,
    narration_takes: Duration,
    looks: usize,
    /// Of the watches or the exhibits.
    checks: usize,
    cancelled: usize,
    work: Vec<(Instant, Input<String>)>,
    events: Vec<Event>,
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
            narrator: Narrator::new(&config, true),
            ring: Ring::new(config.window, config.most_keyframes()),
            config,
            start: now,
            now,
            showing: None,
            filmed: String::new(),
            look_takes: Duration::from_millis(300),
            narration_takes: FRAME,
            looks: 0,
            checks: 0,
            cancelled: 0,
            work: Vec::new(),
            events: Vec::new(),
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

    /// The old engine's work goes with it.
    fn reload(&mut self) -> &mut Self {
        self.work.retain(|(_, work)| matches!(work, Input::Voice(_)));
        self.narrator.reload(
            (&self.config, &self.config),
            true,
            &Restarted { source: false, voice: false },
            self.now,
        );
        self
    }

    fn say(&mut self, words: &str) -> &mut Self {
        self.began_saying(words, self.now)
    }

    fn began_saying(&mut self, words: &str, began: Instant) -> &mut Self {
        let request = wire::request(words.as_bytes(), began);
        self.tell(Input::Command(Request { id: Some(words.into()), ..request }))
    }

    fn tell(&mut self, input: Input<String>) -> &mut Self {
        for output in self.narrator.handle(input, self.now) {
            match output {
                Output::Event(event) => self.events.push(event),
                Output::Start { id, job, .. } => self.start(id, job),
                Output::Cancel(id) => {
                    self.work.retain(|(_, work)| !matches!(work, Input::Job(job) if job.id == id));
                    self.cancelled += 1;
                }
                Output::Listen | Output::Answer(..) => {}
                Output::Speak(SpeechCommand::Cancel) => self.aloud.push("(hush)".into()),
                Output::Speak(SpeechCommand::Tone { number }) => {
                    self.speak(number, "(tone)".into())
                }
                Output::Speak(SpeechCommand::Say { number, text, .. }) => self.speak(number, text),
            }
        }
        self
    }

    fn start(&mut self, id: JobId, job: Job<String>) {
        assert!(self.work.iter().filter(|(_, work)| matches!(work, Input::Job(_))).count() < 5);
        let (takes, result) = match job {
            Job::Look => {
                self.looks += 1;
                let observe = |window| Observation::new(self.filmed.clone(), 1, &window);
                (self.look_takes, JobResult::Looked(self.ring.window().map(observe)))
            }
            Job::Ask { scene, question } => (FRAME, JobResult::Replied(reply(&scene, question))),
            Job::Narrate { scene, detail, known } => {
                let text = reply(&scene, Question::Caption(detail)).into_sentence().unwrap();
                let news = phrase::sole_addition(&scene, &known);
                let uncertain = phrase::main_things(&scene)
                    .into_iter()
                    .filter(|thing| thing == "tripod")
                    .collect();
                let draft =
                    Draft { text, news, side: Some(Side::Left), uncertain, is_suspect: false };
                (self.narration_takes, JobResult::Drafted(draft))
            }
            Job::Interpret { words, topic } => {
                let command = INTERPRETER.interpret(&words, topic.as_ref()).unwrap();
                (Duration::ZERO, JobResult::Interpreted(command))
            }
            Job::Query { query: Query::Read, .. } => {
                for (line, number) in self.filmed.lines().zip(1..) {
                    let part =
                        JobUpdate { id, result: JobResult::Part(line.into()), is_final: false };
                    self.work.push((self.now + number * 10 * FRAME, Input::Job(part)));
                }
                (30 * FRAME, JobResult::Answered(Outcome::answer("", self.filmed.clone(), false)))
            }
            Job::Query { query, scene } => {
                let text = format!("{query:?} of {}", scene.as_deref().unwrap_or("a new look"));
                (FRAME, JobResult::Answered(Outcome::answer("", text.replace('"', ""), false)))
            }
            Job::Recognise => {
                self.checks += 1;
                (2 * FRAME, JobResult::Recognised(tour::exhibits_in(&self.filmed)))
            }
            Job::LookUp { exhibit, .. } => {
                let fact = exhibit.and_then(|exhibit| exhibit.label.facts.first().cloned());
                (FRAME, JobResult::Interpreted(fact.map_or(Command::NoFact, Command::Fact)))
            }
            Job::Watch { subjects, .. } => {
                self.checks += 1;
                (
                    FRAME,
                    JobResult::Watched(
                        subjects.iter().map(|one| sight(&self.filmed, one)).collect(),
                    ),
                )
            }
        };
        self.work.push((self.now + takes, Input::Job(JobUpdate { id, result, is_final: true })));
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
                self.filmed = words;
                let wall = std::time::UNIX_EPOCH + (self.now - self.start);
                let frame =
                    Frame::new(picture, Timestamp { instant: self.now, wall, source: None }, None);
                input = Input::Frame(Arc::clone(&frame.thumbnail));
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
        self.listen(seconds).iter().map(|event| event.kind.to_string()).collect()
    }
}

fn sight(scene: &str, subject: &Subject) -> Result<Sighting, Outcome> {
    let presence = match subject.noun() {
        "ghost" => return Err(crate::api::answer::Reason::Unsupported.into()),
        noun if scene.contains(&format!("perhaps a {noun}")) => Presence::Doubtful,
        noun if scene.contains(noun) => Presence::Sure,
        _ => Presence::Absent,
    };
    Ok(Sighting { presence, side: Some(Side::Right), is_side_sure: true, things: Vec::new() })
}

fn reply(scene: &str, question: Question) -> Reply {
    let text = match question {
        Question::Caption(detail) => format!("{scene}, {detail}"),
        Question::Refine { prompt, .. } if prompt.words()[1] == "zorb" => {
            return Reply::UnknownWord("zorb".into());
        }
        Question::Refine { prompt, .. } if prompt.words()[1] == "yeti" => {
            return Reply::NotSeen(prompt.to_string());
        }
        Question::Refine { prompt, detail, .. } => format!("{prompt} in {scene}, {detail}"),
    };
    Reply::Sentence { text, unsure: false }
}

const SILENCE: [&str; 0] = [];
const DARK: &str = "It is too dark to see.";
