//! How many there are: from the detector where it knows the thing, and otherwise the language model's guess.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::question::{self, Finding};
use super::{Job, Skill, Step, Turn, World};
use crate::api::answer::{AnswerKind, Claim, Detection, Reason, Side};
use crate::api::intent::{Intent, Subject};
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::belief::{
    Belief, Evidence, Lacking, Tally, Verdict, Verifier, brief_answer, detected, presence,
};
use crate::engine::categories::Category;
use crate::engine::{Resolution, prompts};
use crate::language::english::inflection::plural;
use crate::language::english::phrase;
use crate::nn::Yield;

pub struct Count;

#[derive(Clone, Serialize, Deserialize)]
pub struct Counting {
    subject: Subject,
    /// The whole question, if only some of the things are meant, such as those that wear hats.
    subset: Option<Vec<String>>,
    side: Option<Side>,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    Counted { count: usize, thing: Subject },
    CountedNearby { count: usize, thing: Subject },
    CountedOnSide { count: usize, thing: Subject, side: Side },
    CountedSome { count: usize },
    NoneCountedOnSide { thing: Subject, side: Side },
    CountUnknown { thing: Subject },
}

/// Whether `message` says that none of the things is on one side.
pub fn denies_a_side(message: &Message) -> bool {
    let denial = Says::NoneCountedOnSide { thing: Subject::default(), side: Side::default() };
    message.id == Message::from(denial).id
}

impl Skill for Count {
    type Job = Counting;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Counting> {
        if !intent.is("count") {
            return Step::Pass;
        }
        let subset = intent.is_qualified.then(|| intent.words.clone());
        question::about_a_subject(intent, turn, |subject| Counting {
            subject,
            subset,
            side: intent.side,
        })
    }
}

impl Counting {
    /// `None` if no box is likely enough to be counted. `most` is the belief that there are any.
    fn of_boxes(
        &self,
        mut boxes: Vec<Detection>,
        most: Belief,
        verifier: &Verifier,
    ) -> Option<Finding> {
        let thing = self.subject.clone();
        let has_any = boxes.iter().any(Tally::counts);
        boxes.retain(|found| self.side.is_none_or(|side| found.side == side));
        let Some(Tally { things, has_more_further_off, support }) = Tally::of(boxes) else {
            return Some(Finding::unsure(Says::NoneCountedOnSide {
                thing,
                side: self.side.filter(|_| has_any)?,
            }));
        };
        let (count, belief) = (things.len(), verifier.verify(support).and(most));
        let claim = Claim { side: self.side, ..belief.claim(&format!("{count} {thing}")) };
        let message = match self.side {
            _ if belief.verdict() < Verdict::Likely => {
                return Some(Finding::unsure(Says::CountUnknown { thing }));
            }
            Some(side) => Says::CountedOnSide { count, thing, side },
            None if has_more_further_off => Says::CountedNearby { count, thing },
            None => Says::Counted { count, thing },
        };
        Some(Finding::claiming(count, message, vec![claim], things))
    }
}

impl Job for Counting {
    type Result = Finding;
    const KIND: &'static str = "count";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Finding> {
        let Self { subject, subset, side } = self;
        let category = Category::of(subject)
            .filter(|category| category.is_exact && subset.is_none() && !world.is_on_a_server());
        let boxes = match &category {
            Some(category) => match detected(category, Resolution::Full, world, yield_now)? {
                None => return Ok(Lacking::Detector.into()),
                boxes => boxes,
            },
            None => None,
        };
        let several = [&subject.0[..subject.0.len().saturating_sub(1)], &[plural(subject.noun())]]
            .concat()
            .join(" ");
        let scene = world.scene(yield_now)?;
        let Some(model) = scene.as_ref().and_then(|scene| scene.vlm()) else {
            let Some(boxes) = boxes else { return Ok(Reason::Unsupported.into()) };
            let counted = self.of_boxes(boxes, Belief::from_probability(1.0), world.verifier());
            return Ok(counted.unwrap_or(Finding::NotSeen(several)));
        };
        let of_subject = presence(&phrase::with_article(&subject.0), model, world, yield_now)?;
        let of_subject = of_subject.presupposed();
        let counted = || self.of_boxes(boxes?, of_subject, world.verifier());
        if let Some(finding) =
            Finding::unless_present(&several, of_subject.verdict()).or_else(counted)
        {
            return Ok(finding);
        }
        let thing = subject.clone();
        // The language model cannot count one side alone.
        if side.is_some() && subset.is_none() {
            return Ok(Finding::unsure(Says::CountUnknown { thing }));
        }
        let guess =
            brief_answer(model, &subset.clone().unwrap_or(prompts::how_many(&several)), yield_now)?;
        let belief = world.verifier().verify(guess.support).and(of_subject);
        let Some(count) = phrase::number(&guess.text)
            .filter(|&count| count > 0 && belief.verdict() >= Verdict::Likely)
        else {
            return Ok(Finding::unsure(Says::CountUnknown { thing }));
        };
        let claim = belief.claim(&format!("{count} {thing}"));
        let says = if subset.is_some() {
            Says::CountedSome { count }
        } else {
            Says::Counted { count, thing }
        };
        Ok(Finding::claiming(count, says, vec![claim], Vec::new()))
    }

    fn certainty(&self, finding: &Finding) -> Option<Verdict> {
        Some(finding.certainty())
    }

    fn tell(&self, finding: Finding) -> Statement {
        finding.statement(AnswerKind::Count)
    }
}
