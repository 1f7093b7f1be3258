//! "What is this?", of a package that is held up. It says what the package is, and quotes its label.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::wording::{self, Says};
use crate::api::answer::{AnswerKind, Claim, Reason};
use crate::api::event::Kind;
use crate::api::intent::{Intent, Subject};
use crate::api::statement::Statement;
use crate::belief::{Belief, Evidence, Origin, Verdict, presences};
use crate::engine::reader::{Extent, codes};
use crate::language::Concept;
use crate::language::english::phrase;
use crate::nn::Yield;
use crate::page::{self, Page, text_of};
use crate::skills::{Job, Silent, Skill, Step, Turn, World};
use crate::sys::text;

/// The concepts whose own text says what they are.
const LABELLED: [&str; 8] = ["carton", "bottle", "can", "jar", "box", "packet", "tube", "book"];

pub struct Identify;

#[derive(Clone, Serialize, Deserialize)]
pub struct Identification {}

pub enum Identified {
    /// By its barcode, from the user's table.
    Product(String),
    /// With no claim if it is not sure of the kind of package.
    Labelled(Option<Claim>, Page),
}

impl Skill for Identify {
    type Job = Identification;
    type Says = Silent;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Identification> {
        let is_asked = ["describe", "ask", "read"].contains(&intent.name.as_str())
            && turn.pack.reading.identify.are_in(&intent.words);
        match turn.camera.view() {
            Some(_) if is_asked && intent.subject.is_none() => {
                Step::Run(Identification {}, turn.present_scene(turn.now))
            }
            _ => Step::Pass,
        }
    }

    /// Any other view is described, or asked about, as usual.
    fn finish(
        &mut self,
        job: Identification,
        found: Option<Identified>,
        turn: &mut Turn,
    ) -> Step<Identification> {
        match found {
            None => Step::Pass,
            found => Step::Answer(turn.answer(&job, job.tell(found))),
        }
    }
}

impl Job for Identification {
    type Result = Option<Identified>;
    const KIND: &'static str = "identify";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Option<Identified>> {
        let (models, scene) = (world.models, world.scene(yield_now)?);
        let Some(model) = scene.as_ref().and_then(|scene| scene.vlm()) else { return Ok(None) };
        if !models.products().is_empty()
            && let Some(picture) = world.sharpest()?
            && let Some(name) = codes::read(&picture, true)
                .iter()
                .find_map(|code| models.products().name_of(&code.text))
        {
            return Ok(Some(Identified::Product(name.into())));
        }
        let claims =
            LABELLED.map(|name| (phrase::with_article(&text::words(name)), Origin::Listener));
        let mut kinds =
            Vec::from_iter(LABELLED.into_iter().zip(presences(&claims, model, world, yield_now)?));
        kinds.retain(|(_, belief)| belief.verdict() >= Verdict::Likely && models.has_reader());
        let Some(belief) = kinds.iter().map(|&(_, belief)| belief).reduce(Belief::or) else {
            return Ok(None);
        };
        // The check cannot tell which of several kinds in view is the one that is held up.
        let is_a_package = |name: &str| Concept::named(name).is_some_and(|one| one.is_a("package"));
        let name = match kinds[..] {
            [(only, _)] => Some(only),
            _ => kinds.iter().all(|(name, _)| is_a_package(name)).then_some("package"),
        };
        let (Some(reader), Some(picture)) = (models.reader(yield_now)?, world.sharpest()?) else {
            return Ok(None);
        };
        let label = page::label(&reader.read(&picture, Extent::All, yield_now)?, picture.size());
        let is_told = |name: &&str| {
            belief.verdict() == Verdict::Sure
                && models.rules().wording.allows_all(&text::words(name))
        };
        let claim = name.filter(is_told).map(|name| belief.claim(name));
        Ok((!label.lines.is_empty()).then_some(Identified::Labelled(claim, label)))
    }

    fn tell(&self, found: Option<Identified>) -> Statement {
        let (claim, lines) = match found {
            Some(Identified::Labelled(claim, page)) => (claim, page.lines),
            Some(Identified::Product(name)) => {
                return wording::answer(
                    AnswerKind::Text,
                    name.clone(),
                    vec![Says::ProductNamed { name }.into()],
                    &[],
                    false,
                );
            }
            None => return Statement::cannot_tell(Reason::Unsure),
        };
        let text = wording::quotation(&lines, true);
        let says = match &claim {
            Some(claim) => Says::PackageNamed { thing: Subject(text::words(&claim.name)), text },
            None => Says::TextRead { text },
        };
        let mut statement =
            wording::answer(AnswerKind::Text, text_of(&lines), vec![says.into()], &lines, false);
        if let Kind::Answer(answer) = &mut statement.kind {
            answer.claims.extend(claim);
        }
        statement
    }
}
