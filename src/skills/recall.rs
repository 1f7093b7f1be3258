//! What was passed. The glance ranks the remembered frames by the question, and the best few get a full look.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::describe::message_of;
use super::question::{self, Finding};
use super::{Job, Skill, Step, Turn, World};
use crate::api::answer::{Answer, AnswerKind, Claim, Description, Reason};
use crate::api::detail::Detail;
use crate::api::event::Kind;
use crate::api::intent::{Intent, Subject};
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::belief::{
    self, Belief, Detect, Origin, Recollection, Still, Verdict, likeliest_moments,
};
use crate::capture::decode_still;
use crate::engine::{ClipPictures, Glance, SharedScene};
use crate::language::Concept;
use crate::language::english::phrase;
use crate::nn::Yield;
use crate::sys::text;

/// The most frames that get a full look for one question.
const MOST_LOOKS: usize = 3;

pub struct Recall;

/// The memory is in RAM alone, so the history keeps no such job, and it cannot be replayed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reminiscence {
    /// Without one, it is about the last view that is unlike the present.
    subject: Option<Subject>,
    /// Whether the frame is to be described.
    is_recap: bool,
    /// Newest first.
    #[serde(skip)]
    memory: Vec<Recollection>,
    /// How long ago narration was last sure of the subject, and how sure.
    #[serde(skip)]
    sighted: Option<(Duration, Belief)>,
}

pub enum Recalled {
    Seen {
        moment: Recollection,
        place: Option<Subject>,
        caption: Option<Description>,
        claims: Vec<Claim>,
    },
    NotNoticed,
    /// It found the view, and cannot describe it.
    Unclear,
    NoModel,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    Recalled { thing: Subject, when: Message },
    RecalledInPlace { thing: Subject, when: Message, place: Subject },
    SignRecalled { text: String, when: Message },
    Recapped { when: Message, caption: Message },
    JustNow,
    SecondsAgo { count: u64 },
    MinutesAgo { count: u64 },
    NotNoticed { what: String },
    NothingPassed,
    NoMemory,
    NoGlanceModel,
}

impl Skill for Recall {
    type Job = Reminiscence;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Reminiscence> {
        let (is_recap, now) = (intent.is("recap"), turn.now);
        if !is_recap && !intent.is("recall") {
            return Step::Pass;
        }
        if !turn.config.remembers() {
            return Statement::cannot_tell_with(Reason::Unsupported, Says::NoMemory).into();
        }
        if !is_recap && intent.subject.is_none() {
            let resolved = turn.with_topic(intent, true, turn.began);
            return resolved.map_or(question::no_subject().into(), Step::Instead);
        }
        turn.set_topic(intent.subject.clone(), intent.is_hazardous, now);
        let on_a_sign = intent
            .subject
            .iter()
            .flat_map(|subject| &subject.0)
            .filter(|word| Concept::named(word).is_none_or(|one| one.name != "sign"));
        if !is_recap
            && let Some((text, at)) =
                turn.beliefs.last_sign_with(&Vec::from_iter(on_a_sign.cloned())).cloned()
        {
            let seconds = (now - at).as_secs();
            let answer = Answer {
                kind: AnswerKind::Recall,
                short: "yes".into(),
                seconds_ago: Some(seconds),
                ..Answer::default()
            };
            let statement = Statement::new(
                Kind::Answer(answer),
                Says::SignRecalled { text, when: ago(seconds) },
            );
            return turn.answer(&Reminiscence::default(), statement).statement.into();
        }
        let (subject, memory) = (intent.subject.clone(), turn.memory.recollections(now));
        let concept = subject.as_ref().and_then(|subject| Concept::named(&subject.to_string()));
        let sighted = concept.and_then(|concept| turn.beliefs.last_sure_of(concept.name));
        let sighted = sighted
            .map(|(at, belief)| (now - at, belief))
            .filter(|(age, _)| *age < turn.config.memory.span());
        Step::Run(Reminiscence { subject, is_recap, memory, sighted }, None)
    }

    fn finish(
        &mut self,
        job: Reminiscence,
        found: Recalled,
        turn: &mut Turn,
    ) -> Step<Reminiscence> {
        // The answer is about the past, so no change of the view makes it stale.
        turn.view_then = None;
        turn.answer(&job, job.tell(found)).statement.into()
    }
}

impl Reminiscence {
    /// The newest of the likeliest moments in which `subject` is sure. A doubtful one is too often the best of
    /// many wrong ones to be told.
    fn search(
        &self,
        subject: &Subject,
        glance: &dyn Glance,
        world: &World,
        yield_now: Yield,
    ) -> Result<Option<(&Recollection, Belief)>> {
        let (claim, concept) =
            (phrase::with_article(&subject.0), Concept::named(&subject.to_string()));
        let words = glance.of_thing(&claim, yield_now)?;
        let moments = likeliest_moments(&self.memory, &words, MOST_LOOKS);
        let mut looks = Vec::new();
        for &moment in &moments {
            let scene = look_again(moment, world, yield_now)?;
            let Some(model) = scene.vlm() else { break };
            let fit = concept.and_then(|concept| moment.glimpse.impression.fit_of(concept.name));
            let claims = [(claim.clone(), fit.map_or(Origin::Listener, Origin::Glance))];
            let belief = with_evidence(&scene, world, |evidence| {
                belief::presences(&claims, model, evidence, yield_now)
            })?[0];
            log::debug!("{claim}, {:.1?} ago: probability {:.3}", moment.age, belief.probability());
            if belief.among(moments.len()).verdict() == Verdict::Sure {
                return Ok(Some((moment, belief.among(moments.len()))));
            }
            looks.push((moment, belief));
        }
        let beliefs = Vec::from_iter(looks.iter().map(|&(_, belief)| belief));
        let best = looks.iter().max_by(|a, b| a.1.log_odds().total_cmp(&b.1.log_odds()));
        let likely = best
            .map(|&(moment, _)| (moment, Belief::in_any(&beliefs)))
            .filter(|(_, belief)| belief.verdict() >= Verdict::Likely);
        let nearest = |(age, belief)| {
            Some((self.memory.iter().min_by_key(|moment| moment.age.abs_diff(age))?, belief))
        };
        Ok(self.sighted.and_then(nearest).or(likely))
    }

    fn last_other_view(&self) -> Option<&Recollection> {
        let present = self.memory.first().filter(|newest| newest.age.as_secs() == 0);
        self.memory
            .iter()
            .find(|one| present.is_none_or(|present| !one.glimpse.is_like(&present.glimpse)))
    }
}

fn ago(seconds: u64) -> Message {
    Message::from(match seconds {
        ..3 => Says::JustNow,
        count @ ..90 => Says::SecondsAgo { count },
        _ => Says::MinutesAgo { count: (seconds + 30) / 60 },
    })
}

fn look_again(moment: &Recollection, world: &World, yield_now: Yield) -> Result<SharedScene> {
    let picture = Arc::new(decode_still(&moment.glimpse.jpeg)?);
    world.models.engine().look_at(ClipPictures::evenly(vec![picture]), yield_now)
}

fn with_evidence<R>(scene: &SharedScene, world: &World, run: impl FnOnce(&mut Still) -> R) -> R {
    let models = world.models;
    let detect: Detect =
        &|picture, resolution, yield_now| models.detect(picture, resolution, yield_now);
    let detector = models.has_detector().then(|| (detect, Arc::clone(&scene.picture)));
    run(&mut Still { verifier: models.verifier(), scene: Some(scene.clone()), detector })
}

impl Job for Reminiscence {
    type Result = Recalled;
    const KIND: &'static str = "recall";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Recalled> {
        let Some(glance) = world.models.glance(yield_now)? else { return Ok(Recalled::NoModel) };
        let found = match &self.subject {
            Some(subject) => {
                let found = self.search(subject, glance, world, yield_now)?;
                found.map(|(moment, belief)| (moment, vec![belief.claim(&subject.to_string())]))
            }
            None => self.last_other_view().map(|moment| (moment, Vec::new())),
        };
        let Some((moment, mut claims)) = found else { return Ok(Recalled::NotNoticed) };
        let mut caption = None;
        if self.is_recap {
            let (scene, rules) = (look_again(moment, world, yield_now)?, world.models.rules());
            caption = with_evidence(&scene, world, |evidence| {
                belief::caption(&scene, Detail::Medium, rules, evidence, yield_now)
            })?;
            let Some(caption) = &caption else { return Ok(Recalled::Unclear) };
            claims.clone_from(&caption.claims);
        }
        let place = moment.glimpse.place.as_ref().map(|place| Subject(text::words(&place.name)));
        let is_asked_for =
            |place: &Subject| self.subject.as_ref().is_some_and(|one| one.noun() == place.noun());
        Ok(Recalled::Seen {
            moment: moment.clone(),
            place: place.filter(|place| !is_asked_for(place)),
            caption,
            claims,
        })
    }

    fn tell(&self, found: Recalled) -> Statement {
        let (moment, place, caption, claims) = match (found, &self.subject) {
            (Recalled::Seen { moment, place, caption, claims }, _) => {
                (moment, place, caption, claims)
            }
            (Recalled::NotNoticed, Some(subject)) => {
                let what = phrase::with_article(&subject.0);
                let statement = Finding::NotSeen(what.clone()).statement(AnswerKind::Recall);
                return Statement::new(statement.kind, Says::NotNoticed { what });
            }
            (Recalled::NotNoticed, None) => {
                return Statement::cannot_tell_with(Reason::Unsure, Says::NothingPassed);
            }
            (Recalled::Unclear, _) => return Statement::cannot_tell(Reason::Unsure),
            (Recalled::NoModel, _) => {
                return Statement::cannot_tell_with(Reason::Unsupported, Says::NoGlanceModel);
            }
        };
        let (seconds, thing) = (moment.age.as_secs(), self.subject.clone().unwrap_or_default());
        let when = ago(seconds);
        let is_doubted = claims.iter().any(|claim| Belief::of(claim).verdict() < Verdict::Sure);
        let unsure = caption.as_ref().map_or(is_doubted, |caption| caption.unsure);
        let (short, says) = match (caption, place) {
            (Some(caption), _) => {
                (caption.text.clone(), Says::Recapped { when, caption: message_of(&caption) })
            }
            (None, Some(place)) => ("yes".into(), Says::RecalledInPlace { thing, when, place }),
            (None, None) => ("yes".into(), Says::Recalled { thing, when }),
        };
        let (kind, seconds_ago) = (AnswerKind::Recall, Some(seconds));
        Statement::new(
            Kind::Answer(Answer { kind, short, unsure, claims, seconds_ago, ..Answer::default() }),
            says,
        )
    }
}
