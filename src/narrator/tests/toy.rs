//! A whole new skill, in this one file. It says how wide the frame is.

use serde::{Deserialize, Serialize};

use super::*;
use crate::api::answer::{Answer, Reason};
use crate::language::{Language, Pack, PackFiles, PackFolder};
use crate::nn::Yield;
use crate::skills::{Job, Skill, Step};

struct Measure;

#[derive(Clone, Serialize, Deserialize)]
struct Width {}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
enum Says {
    FrameWidth { pixels: u32 },
}

impl Skill for Measure {
    type Job = Width;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Width> {
        if intent.is("measure") {
            turn.with_a_view(|_| Step::Run(Width {}, None))
        } else {
            Step::Pass
        }
    }
}

impl Job for Width {
    type Result = Option<u32>;
    const KIND: &'static str = "width";

    fn run(&self, world: &mut World, _: Yield) -> anyhow::Result<Option<u32>> {
        Ok(world.newest()?.map(|picture| picture.size().0))
    }

    fn tell(&self, width: Option<u32>) -> Statement {
        let answer =
            |pixels| Statement::new(Kind::Answer(Answer::default()), Says::FrameWidth { pixels });
        width.map_or(Statement::cannot_tell(Reason::Unsure), answer)
    }
}

#[test]
fn a_new_skill_is_asked_answers_is_repeated_and_is_replayed() {
    let skills = || Skills::all().with(Measure);
    let mut files = PackFiles::of(&PackFolder::built_in("en")).unwrap();
    files.manifest = files.manifest.replace("[commands]", "[commands]\nmeasure = ['measure it']");
    files.messages += "frame-width = The frame is { $pixels } pixels wide.\n";
    let (mut room, pack) = (Room::new(&[]), Arc::new(Pack::new(files).unwrap()));
    room.narrator =
        Narrator::with(skills(), &Language::English(Arc::clone(&pack)).into(), &room.config, true);
    room.show(1, 0, "hall").wait(1.0);

    let answer = "The frame is 64 pixels wide.";
    assert_eq!(room.say("Measure it, please.").say("repeat").wait(1.0), [answer; 2]);
    let stored = serde_json::to_string(&room.records.pop().unwrap().job).unwrap();
    let job = skills().job(&serde_json::from_str(&stored).unwrap()).unwrap();
    let again = job
        .run(&mut World::new(&room.models, &room.ring, None, &mut drop), &mut || Ok(()))
        .unwrap();
    assert_eq!(pack.event(again.tell().unwrap()).text, answer);
    room.darken().wait(1.0);
    assert_eq!(room.say("measure it").wait(1.0), [DARK]);
}
