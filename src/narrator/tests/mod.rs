//! The narrator in a simulated room, with a clock that the tests turn.

mod answers;
mod narration;
mod properties;
mod voice;

use super::*;
use crate::capture::{Frame, Picture, Ring};
use crate::testing::{picture, view};

const FRAME: Duration = Duration::from_millis(50);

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
    looks: usize,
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
            looks: 0,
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
        );
        self
    }

    fn say(&mut self, words: &str) -> &mut Self {
        self.began_saying(words, self.now)
    }

    fn began_saying(&mut self, words: &str, began: Instant) -> &mut Self {
        let command = Command::parse(words).map_err(|why| why.to_string());
        self.tell(Input::Command(Request {
            id: Some(words.into()),
            ..Request::new(command, began)
        }))
    }

    fn tell(&mut self, input: Input<String>) -> &mut Self {
        for output in self.narrator.handle(input, self.now) {
            match output {
                Output::Event(event) => self.events.push(event),
                Output::Look => {
                    assert!(!self.work.iter().any(|(_, work)| matches!(work, Input::Looked(_))));
                    let sight = self.ring.window().map(|w| Sight::new(self.filmed.clone(), 1, &w));
                    self.work.push((self.now + self.look_takes, Input::Looked(sight)));
                    self.looks += 1;
                }
                Output::Listen | Output::Answer(..) => {}
                Output::Speak(Order::Hush) => self.aloud.push("(hush)".into()),
                Output::Speak(Order::Tone { number }) => self.speak(number, "(tone)".into()),
                Output::Speak(Order::Say { number, text, .. }) => self.speak(number, text),
                Output::Ask { scene, question, .. } => {
                    assert!(!self.work.iter().any(|(_, work)| matches!(work, Input::Replied(_))));
                    self.work.push((self.now + FRAME, Input::Replied(reply(&scene, question))));
                }
            }
        }
        self
    }

    fn speak(&mut self, number: u64, text: String) {
        let spoke = Notice::Spoke { number, is_working: self.speaking_takes.is_some() };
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
                    Frame::new(picture, Stamp { instant: self.now, wall, source: None }, None);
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
