//! Open questions: a brief answer from the language model, trusted as far as the verifier says.

use std::ops::ControlFlow;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::question::{self, Finding};
use super::{Job, Skill, Step, Turn, World, refuse};
use crate::api::answer::{AnswerKind, Reason};
use crate::api::intent::{Intent, Original, Subject};
use crate::api::message::{Message, Versions};
use crate::api::statement::Statement;
use crate::belief::{Belief, BriefAnswer, Evidence, Verdict, brief_answer, presence};
use crate::engine::{Piece, Vlm, prompts};
use crate::language::Pack;
use crate::language::english::{answer, phrase};
use crate::language::understanding::UNTRANSLATABLE;
use crate::nn::Yield;
use crate::sys::text;

/// The model's own ways of not answering.
#[rustfmt::skip]
const NO_ANSWER: &[&str] = &[
    "unanswerable", "unknown", "unclear", "not sure", "cannot", "can't", "don't know", "nothing", "none", "no idea",
];

const TRANSLATION_TOKENS: usize = 40;

pub struct Ask;

#[derive(Clone, Serialize, Deserialize)]
pub struct OpenQuestion {
    question: Vec<String>,
    /// The thing that it takes for granted.
    subject: Option<Subject>,
    /// The code of its language, if that is not English. Only a server can answer it then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    language: Option<String>,
}

impl Skill for Ask {
    type Job = OpenQuestion;
    type Says = answer::Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<OpenQuestion> {
        let is_for_the_server =
            intent.is(UNTRANSLATABLE) && !intent.is_hazardous && turn.config.server.url().is_some();
        if let Some(Original { language, words, .. }) =
            intent.original.clone().filter(|_| is_for_the_server)
        {
            let job = OpenQuestion { question: words, subject: None, language: Some(language) };
            return question::about_the_view(intent, turn, job);
        }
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
                OpenQuestion { question, subject: intent.subject.clone(), language: None },
            ),
            None => refuse::forbidden_words().into(),
        }
    }
}

impl OpenQuestion {
    /// It is answered in English, so that the gate and the wording can read both the question and the answer.
    fn through_english(&self, code: &str, world: &mut World, yield_now: Yield) -> Result<Finding> {
        let scene = if world.is_on_a_server() { world.scene(yield_now)? } else { None };
        let Some(model) = scene.as_ref().and_then(|scene| scene.vlm()) else {
            return Ok(Reason::Language.into());
        };
        let (english, wording) = (Pack::english(), &world.models.rules().wording);
        let question = text::words(&translated(
            model,
            &(self.question.join(" ") + "?"),
            "English",
            yield_now,
        )?);
        let is_of_safety = english.names_a_hazard(&question) || english.gives_comfort(&question);
        let Some(question) =
            wording.question(&question).filter(|words| !words.is_empty() && !is_of_safety)
        else {
            return Ok(Reason::Language.into());
        };
        let finding = Self { question, subject: None, language: None }.run(world, yield_now)?;
        let Finding::Answer { short, mut message, things, claims, .. } = finding else {
            return Ok(finding);
        };
        if short != "yes" && short != "no" {
            let said =
                text::sentence(&[translated(model, &short, english.name_of(code), yield_now)?]);
            let by_language = [(code.to_owned(), Message::verbatim(said))].into();
            message = Message::in_versions(Versions {
                base: Some(message),
                is_neutral: false,
                by_language,
            });
        }
        // Nothing checks the translations.
        Ok(Finding::Answer { short, message, unsure: true, things, claims })
    }
}

fn translated(model: &dyn Vlm, words: &str, language: &str, yield_now: Yield) -> Result<String> {
    let mut written = String::new();
    let mut take = |piece: Piece| {
        written += piece.text;
        ControlFlow::Continue(())
    };
    model.reply(
        &prompts::translation(words, language),
        TRANSLATION_TOKENS,
        &mut take,
        yield_now,
    )?;
    let first = written.trim().lines().next().unwrap_or_default();
    Ok(text::printable(first.trim_matches(|c: char| !c.is_alphanumeric())))
}

impl Job for OpenQuestion {
    type Result = Finding;
    const KIND: &'static str = "open";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Finding> {
        if let Some(code) = &self.language {
            return self.through_english(code, world, yield_now);
        }
        if !world.models.engine().has_vlm && !world.is_on_a_server() {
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

    fn certainty(&self, finding: &Finding) -> Option<Verdict> {
        Some(finding.certainty())
    }

    fn tell(&self, finding: Finding) -> Statement {
        finding.statement(AnswerKind::Open)
    }
}
