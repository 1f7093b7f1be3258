//! The time from each kind of question to its answer, for a view that has been captioned.

use std::time::Instant;

use anyhow::{Context, Result, bail};

use super::stages::Stages;
use crate::api::command::Command;
use crate::api::config::Config;
use crate::api::detail::Detail;
use crate::capture::{Frame, Picture, Ring, Timestamp};
use crate::daemon::skills::Skills;
use crate::engine::question::Outcome;
use crate::language::{phrase, subject};
use crate::narrator::{Job, JobResult};
use crate::sys::text;

/// `THING` is the first that the caption names.
const QUESTIONS: [(&str, &str); 4] = [
    ("open", "what colour is the THING"),
    ("where", "where is the THING"),
    ("count", "how many people are there"),
    ("read, first line", "what does the sign say"),
];

/// A first run, which is not counted, loads the models.
pub fn time(stages: &mut Stages, config: &Config, full_size: &Picture, runs: usize) -> Result<()> {
    let (skills, ring) = (Skills::load(config)?, Ring::new(config.window, 1));
    let small = full_size.scaled(skills.engine.encoder.side())?;
    // Each is a new frame, so that nothing is remembered of it.
    let show = || {
        let frame = Frame::new(small.clone(), Timestamp::now(), None);
        ring.clear();
        ring.offer_full_size(&frame, full_size.clone().into());
        ring.push(frame);
    };
    let run = |job, hand_over: &mut dyn FnMut(_)| skills.run(job, &ring, hand_over, &mut || Ok(()));
    for is_counted in (0..=runs).map(|run| run > 0) {
        show();
        let JobResult::Looked(Some(observation)) = run(Job::Look, &mut drop)? else {
            bail!("the picture is blank")
        };
        let caption = observation.scene.caption(Detail::Medium)?;
        let thing = subject::first_named(&phrase::words(&caption))
            .map_or("wall".into(), |thing| thing.to_string());
        for (stage, question) in QUESTIONS {
            show();
            let (began, mut first_part) = (Instant::now(), None);
            let words = text::words(&question.replace("THING", &thing));
            let JobResult::Interpreted(Command::Ask(query)) =
                run(Job::Interpret { words, topic: None }, &mut drop)?
            else {
                continue;
            };
            let job = Job::Query { query, scene: Some(observation.scene.clone()) };
            let result = run(job, &mut |_| first_part = first_part.or(Some(began.elapsed())))?;
            let said = match result {
                JobResult::Answered(Outcome::Answer(content)) => Some(content.text),
                JobResult::Answered(Outcome::NotSeen(name)) => Some(format!("(not seen: {name})")),
                JobResult::Answered(Outcome::CannotTell(_, why)) => Some(why),
                _ => None,
            };
            if is_counted {
                stages.add(
                    stage,
                    first_part.unwrap_or(began.elapsed()),
                    Some(said.context("a question got no answer")?),
                );
            }
        }
    }
    Ok(())
}
