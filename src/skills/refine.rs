//! A prompt: the scene described again from the listener's own first words, if what they name is in view.
//!
//! A bare prompt, such as "a dog", is about the caption that they last heard. A question, such as "is there a
//! dog", is about the present view.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::describe::{
    Caption, Captioned, keep_as_answer, message_of, note_caption, timing, with_a_new_scene,
};
use super::situation::Told;
use super::{Job, Observation, Reply, Skill, Step, Turn, World, question};
use crate::api::answer::{Description, Reason, Source};
use crate::api::detail::Detail;
use crate::api::event::{ErrorCode, Kind, Refined};
use crate::api::intent::{Intent, Prompt, Subject};
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::belief::{self, Refinement, Verdict};
use crate::language::english::phrase;
use crate::nn::Yield;

pub struct Refine;

#[derive(Clone, Serialize, Deserialize)]
pub struct Continuation {
    pub prompt: Prompt,
    /// The caption that it refines. Without one, the job first writes one.
    pub caption: Option<String>,
    pub detail: Detail,
}

pub struct Continued {
    observation: Observation,
    caption: Option<Description>,
    refinement: Refinement,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    SeenAfterAll { thing: Subject },
    NoneInView { thing: Subject },
    UnknownWord { word: String },
    NoLettering,
}

/// Whether `message` says that a thing is in view after all, though its event is `not_seen`.
pub fn affirms(message: &Message) -> bool {
    message.id == Message::from(Says::SeenAfterAll { thing: Subject::default() }).id
}

impl Skill for Refine {
    type Job = Continuation;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Continuation> {
        let (began, now) = (turn.began, turn.now);
        let meant = turn.captions.recent_meant_at(began, now).cloned();
        let (prompt, detail) =
            match (&intent.prompt, meant.as_ref().and_then(|told| told.refinement.as_ref())) {
                (Some(prompt), _) => (prompt.clone(), turn.level_meant(began, now)),
                // After a refinement, `more` and `less` keep its prompt.
                (None, Some((prompt, _))) if intent.is("reword") => {
                    (prompt.clone(), turn.level(now))
                }
                _ => return Step::Pass,
            };
        turn.set_topic(phrase::first_named(prompt.words()), intent.is_hazardous, now);
        let job =
            Continuation { prompt, caption: meant.as_ref().map(|told| told.text.clone()), detail };
        match meant {
            Some(told) if !intent.is("presence") || turn.has_not_moved_from(&told.observation) => {
                Step::Run(job, Some(told.observation))
            }
            Some(_) => turn.with_a_view(|turn| Step::Run(job, turn.present_scene(now))),
            None => with_a_new_scene(turn, |scene, _| Step::Run(job, scene)),
        }
    }

    fn finish(
        &mut self,
        mut job: Continuation,
        result: Option<Continued>,
        turn: &mut Turn,
    ) -> Step<Continuation> {
        let Some(Continued { observation, caption, refinement }) = result else {
            return Step::Wait;
        };
        let same_scene = turn.captions.of(&observation).cloned();
        let is_stale = match &same_scene {
            Some(told) if job.caption.is_some() => turn.is_stale(told, turn.now),
            _ => turn.camera.has_left(&observation.thumbnail),
        };
        let told = match same_scene
            .or(turn.captions.meant_at(turn.began).cloned())
            .filter(|_| job.caption.is_some())
        {
            Some(told) if told.observation.taken.instant == observation.taken.instant => told,
            Some(told) => Told { observation: observation.clone(), moved_at: None, ..told },
            None => say_caption(&observation, caption.clone().into(), job.detail, turn),
        };
        job.caption = Some(caption.clone().unwrap_or_default().text);
        let mut statement = job.tell(Some(Continued { observation, caption, refinement }));
        statement.kind.set_stale(is_stale);
        turn.stamp(&mut statement);
        if let Kind::Refined(refined) = &mut statement.kind {
            refined.refines = told.id;
            keep_as_answer(
                Told { refinement: Some((job.prompt.clone(), statement.clone())), ..told },
                turn,
            );
        }
        Step::Answer(Reply { statement, record: Some(job.record(&turn.inputs)) })
    }
}

/// A prompt needs a caption to refine. It is said first, unless an exhibit stands in its place.
fn say_caption(
    observation: &Observation,
    captioned: Captioned,
    detail: Detail,
    turn: &mut Turn,
) -> Told {
    turn.captions.described = Some((observation.clone(), detail));
    let told = note_caption(observation.clone(), detail, captioned, turn);
    if !turn.exhibits.is_at_one(turn.now) {
        let job = Caption { detail, is_rewording: false };
        turn.say(Reply { statement: told.caption.clone(), record: Some(job.record(&turn.inputs)) });
    }
    keep_as_answer(told.clone(), turn);
    told
}

impl Job for Continuation {
    /// `None` if there were no frames.
    type Result = Option<Continued>;
    const KIND: &'static str = "prompt";
    const STAGE: &'static str = "answer";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Option<Continued>> {
        let (Some(observation), rules) = (world.look(yield_now)?, world.models.rules()) else {
            return Ok(None);
        };
        let scene = world.scene_of(&observation);
        let caption = match &self.caption {
            Some(text) => Some(Description { text: text.clone(), ..Description::default() }),
            None => belief::caption(&scene, self.detail, rules, world, yield_now)?,
        };
        let refinement = belief::refine(
            &self.prompt,
            (&*scene, self.detail, caption.as_ref().map_or("", |one| &one.text)),
            rules,
            world,
            yield_now,
        )?;
        Ok(Some(Continued { observation, caption, refinement }))
    }

    fn certainty(&self, result: &Option<Continued>) -> Option<Verdict> {
        match &result.as_ref()?.refinement {
            Refinement::Quotes => None,
            Refinement::Unknown(_) | Refinement::UnknownWord(_) => Some(Verdict::Unknown),
            Refinement::Caption(Description { unsure: true, .. }) => Some(Verdict::Likely),
            _ => Some(Verdict::Sure),
        }
    }

    fn tell(&self, result: Option<Continued>) -> Statement {
        let Some(Continued { observation, refinement, .. }) = result else {
            return Statement::cannot_tell(Reason::Unsure);
        };
        let (prompt, detail, timing) =
            (self.prompt.to_string(), self.detail, timing(observation.taken));
        let not_seen = Kind::NotSeen { prompt: prompt.clone(), question: None, stale: false };
        let refined = |claims, unsure| {
            Kind::Refined(Refined {
                id: 0,
                refines: 0,
                prompt,
                detail,
                source: Source::Local,
                claims,
                unsure,
                stale: false,
                timing,
            })
        };
        match refinement {
            Refinement::Caption(description) => {
                let message = message_of(&description);
                Statement::new(refined(description.claims, description.unsure), message)
            }
            Refinement::None(thing) => {
                Statement::new(refined(Vec::new(), false), Says::NoneInView { thing })
            }
            Refinement::Unknown(what) => Statement::cannot_tell_with(
                Reason::Unsure,
                question::Says::PresenceUnknown { what },
            ),
            Refinement::NotSeen(what) => Statement::new(not_seen, question::Says::NotSeen { what }),
            Refinement::Seen(thing) => Statement::new(not_seen, Says::SeenAfterAll { thing }),
            Refinement::UnknownWord(word) => {
                Statement::error(ErrorCode::UnknownWord, Says::UnknownWord { word })
            }
            Refinement::Quotes => Statement::error(ErrorCode::BadCommand, Says::NoLettering),
        }
    }
}
