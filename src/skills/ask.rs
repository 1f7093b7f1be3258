//! Open questions: a brief answer from the language model, trusted as far as the verifier says.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::question::{self, Finding};
use super::{Job, Skill, Step, Turn, World, refuse};
use crate::api::answer::{AnswerKind, Reason};
use crate::api::intent::{Intent, Subject};
use crate::api::statement::Statement;
use crate::belief::{Belief, BriefAnswer, Evidence, Verdict, brief_answer, presence};
use crate::language::english::{answer, phrase};
use crate::nn::Yield;
use crate::sys::text;

/// The model's own ways of not answering.
#[rustfmt::skip]
const NO_ANSWER: &[&str] = &[
    "unanswerable", "unknown", "unclear", "not sure", "cannot", "can't", "don't know", "nothing", "none", "no idea",
];

pub struct Ask;

#[derive(Clone, Serialize, Deserialize)]
pub struct OpenQuestion {
    question: Vec<String>,
    /// The thing that it takes for granted.
    subject: Option<Subject>,
}

impl Skill for Ask {
    type Job = OpenQuestion;
    type Says = answer::Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<OpenQuestion> {
        if !intent.is("ask") {
            return Step::Pass;
        }
        if let Some(resolved) = turn.with_topic(intent, false, turn.began) {
            return Step::Instead(resolved);
        }
        match turn.wording.question(&intent.words) {
            Some(question) => question::about_the_view(
                intent,
                turn,
                OpenQuestion { question, subject: intent.subject.clone() },
            ),
            None => refuse::forbidden_words().into(),
        }
    }
}

impl Job for OpenQuestion {
    type Result = Finding;
    const KIND: &'static str = "open";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Finding> {
        if !world.models.engine().has_vlm {
            return Ok(Reason::Unsupported.into());
        }
        let scene = world.scene(yield_now)?;
        let Some(model) = scene.as_ref().and_then(|scene| scene.vlm()) else {
            return Ok(Reason::Unsure.into());
        };
        let mut of_subject = Belief::from_probability(1.0);
        // "The big dog" is there if a dog is, and the answer may well be that it is small.
        if let Some(Subject(words)) = &self.subject {
            let nouns = &words[words
                .iter()
                .take_while(|word| !phrase::can_be_a_noun(word))
                .count()
                .min(words.len() - 1)..];
            let what = phrase::with_article(nouns);
            of_subject = presence(&what, model, world, yield_now)?.presupposed();
            if let Some(finding) = Finding::unless_present(&what, of_subject.verdict()) {
                return Ok(finding);
            }
        }
        let BriefAnswer { text: short, support } = brief_answer(model, &self.question, yield_now)?;
        let (words, is_yes_or_no) = (text::words(&short), short == "yes" || short == "no");
        let belief = world.verifier().verify(support).and(of_subject);
        // "Yes" does not say whether it is red or blue.
        let is_evasive = text::has_any(&words, NO_ANSWER)
            || (is_yes_or_no && text::has_any(&self.question, &["or"]));
        let vetted = world.models.rules().wording.vetted(&words);
        let Some(vetted) = vetted
            .filter(|_| !words.is_empty() && belief.verdict() >= Verdict::Likely && !is_evasive)
        else {
            return Ok(Reason::Unsure.into());
        };
        let short = if vetted == words { short } else { vetted.join(" ") };
        Ok(Finding::claiming(
            &short,
            answer::sentence(&self.question, &short),
            vec![belief.claim(&short)],
            Vec::new(),
        ))
    }

    fn tell(&self, finding: Finding) -> Statement {
        finding.statement(AnswerKind::Open)
    }
}
