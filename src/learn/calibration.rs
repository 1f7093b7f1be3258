//! Fitting the verifier to the model in force, on questions whose answers are known.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::dataset::Question;
use super::logistic;
use crate::api::config::{Config, EngineKind};
use crate::api::detail::Detail;
use crate::api::intent::Intent;
use crate::api::request::Command;
use crate::belief::{
    self, CaptionRules, Detect, Evidence, Origin, Still, Support, Tally, Verifier, claims,
};
use crate::capture::{Footage, read_footage};
use crate::engine::categories::Category;
use crate::engine::server::Server;
use crate::engine::{
    CaptionRequest, ClipPictures, Detector, Engine, Glance, Impression, Resolution, SharedScene,
    SiglipGlance, Vlm, prompts,
};
use crate::language::english::phrase;
use crate::language::understanding::{SentenceModel, Understander};
use crate::language::{Concept, Pack};
use crate::sys::progress::Progress;
use crate::sys::text;

/// How firmly the coefficients in force are held. It takes a few dozen samples to outweigh them.
const STIFFNESS: f32 = 4.0;

/// The time that a server has for all the questions about one picture.
const FOR_EACH_PICTURE: Duration = Duration::from_secs(600);

/// A claim's evidence, who has made it, and whether it is true.
type Sample = (Support, Origin, bool);

/// A kind of evidence for which no question gives a sample keeps the coefficients in force.
/// With a server, it is that model which is calibrated.
pub fn calibrate(questions: &[Question], config: &Config) -> Result<Verifier> {
    ensure!(config.engine == EngineKind::Vlm, "only the vlm engine is calibrated");
    let mut verifier = Verifier::load(config)?;
    let Some(server) = Server::new(config) else {
        let samples = samples(questions, &verifier, None, config)?;
        return fitted(verifier, &samples);
    };
    let uncalibrated = Verifier::for_server(&verifier, &server);
    let samples = samples(questions, &uncalibrated, Some(&server), config)?;
    ensure!(
        server.gives_probabilities(),
        "the server gives no probabilities, so there is nothing to fit"
    );
    let mut own = verifier.clone();
    own.coefficients = uncalibrated.coefficients;
    verifier.servers.insert(server.model(), fitted(own, &samples)?.coefficients);
    Ok(verifier)
}

fn fitted(mut verifier: Verifier, samples: &[Sample]) -> Result<Verifier> {
    ensure!(!samples.is_empty(), "none of the questions is one that docent answers from a picture");
    let asked = samples.iter().filter(|(_, origin, _)| matches!(origin, Origin::Listener));
    fit(&mut verifier, asked.map(|&(support, _, truth)| (support, truth)).collect());
    // A model's own claims are weighed on top of the beliefs that have just been fitted.
    let volunteered = samples.iter().filter_map(|&(support, origin, truth)| {
        Some((origin.support(verifier.verify(support))?, truth))
    });
    let volunteered = volunteered.collect();
    fit(&mut verifier, volunteered);
    Ok(verifier)
}

fn fit(verifier: &mut Verifier, samples: Vec<(Support, bool)>) {
    for (kind, coefficients) in &mut verifier.coefficients {
        let own = samples.iter().filter(|(support, _)| support.kind() == kind);
        let own: Vec<_> = own.map(|(support, truth)| (support.features(), *truth)).collect();
        if !own.is_empty() {
            *coefficients = logistic::fit(&own, coefficients, STIFFNESS);
            log::info!("{kind}: {}", text::counted(own.len(), "sample"));
        }
    }
}

fn samples(
    questions: &[Question],
    verifier: &Verifier,
    server: Option<&Arc<Server>>,
    config: &Config,
) -> Result<Vec<Sample>> {
    let (engine, detector, rules) =
        (Engine::load(config)?, Detector::load(config)?, CaptionRules::new(config));
    let glance = config.glances().then(|| SiglipGlance::load(config)).transpose()?;
    let glance = glance.as_ref().map(|glance| glance as &dyn Glance);
    let model = SentenceModel::load(config, Pack::english())?;
    let understander = Understander { pack: Pack::english(), model: &model };
    let detect: Detect = &|picture, resolution, yield_now| {
        detector.detect(picture, resolution, glance, yield_now).map(Some)
    };

    let mut by_file = BTreeMap::<&Path, Vec<&Question>>::new();
    questions.iter().for_each(|question| by_file.entry(&question.path).or_default().push(question));
    let (mut samples, mut progress) =
        (Vec::new(), Progress::steps("calibration", 0, by_file.len()));
    for (path, asked) in by_file {
        let scene = match scene_of(path, &engine, config) {
            Ok(scene) => scene,
            Err(why) => {
                progress.aside(|| log::warn!("left out {}: {why:#}", path.display()));
                continue;
            }
        };
        let scene = server.map_or(Ok(scene.clone()), |server| {
            server.scene_within(&scene.picture, FOR_EACH_PICTURE)
        })?;
        let (model, yield_now) =
            (scene.vlm().context("the engine answers no questions")?, &mut || Ok(()));
        let impression = glance
            .map(|glance| glance.of_picture(&scene.picture, yield_now))
            .transpose()?
            .unwrap_or_default();
        // A server's claims are weighed without the detector.
        let detector = server.is_none().then(|| (detect, Arc::clone(&scene.picture)));
        let mut evidence = Still { verifier, scene: Some(scene.clone()), detector };
        let (mut known, mut found) = (Vec::new(), Vec::new());
        for question in asked {
            if let Some(truth) = question.is_present() {
                known.push((text::words(&question.words).join(" "), truth));
                continue;
            }
            let intent =
                understander.understand(&Command::Words(question.words.clone()), None)?.remove(0);
            let answers: Vec<String> =
                question.answers.iter().map(|answer| plain(answer)).collect();
            match (
                claim_of(&intent),
                ["yes", "no"].map(|word| answers.iter().any(|answer| answer == word)),
            ) {
                (Some(claim), [is_present, is_absent]) => {
                    known.extend((is_present != is_absent).then_some((claim, is_present)))
                }
                (None, _) => {
                    let own = of_question(&intent, &answers, &impression, model, &mut evidence)?;
                    found.extend(own.into_iter().map(|(support, truth)| {
                        (question.words.clone(), (support, Origin::Listener, truth))
                    }));
                }
            }
        }
        if !known.is_empty() {
            let caption = rules.draft(&*scene, CaptionRequest::plain(Detail::Medium), yield_now)?;
            found.extend(of_claims(&known, &caption, &impression, model, &mut evidence)?);
        }
        for (words, (support, origin, truth)) in &found {
            log::debug!(
                "sample: {} | {words} | {origin:?} | {} | {:?} | {truth}",
                path.display(),
                support.kind(),
                support.features()
            );
        }
        samples.extend(found.into_iter().map(|(_, sample)| sample));
        progress.advance(1);
    }
    Ok(samples)
}

fn scene_of(path: &Path, engine: &Engine, config: &Config) -> Result<SharedScene> {
    match read_footage(path, engine.encoder.side(), config.window, engine.frames)? {
        Footage::Frames(footage) => {
            engine.look_at(ClipPictures::evenly(footage.pictures), &mut || Ok(()))
        }
        Footage::Blank(_) => bail!("it is blank"),
    }
}

/// The thing that `intent` asks after, if that is all that it does.
fn claim_of(intent: &Intent) -> Option<String> {
    claims::of_prompt(intent.prompt.as_ref()?.words()).pop()
}

/// The samples of the claims whose truth is `known`, each with its phrase. One that the caption or the glance makes
/// too gives a sample of that origin as well.
fn of_claims(
    known: &[(String, bool)],
    caption: &str,
    impression: &Impression,
    model: &dyn Vlm,
    evidence: &mut dyn Evidence,
) -> Result<Vec<(String, Sample)>> {
    let (written, yield_now) = (claims::of_caption(&phrase::words(caption), 0), &mut || Ok(()));
    let checks =
        model.log_odds(&Vec::from_iter(known.iter().map(|(claim, _)| claim.clone())), yield_now)?;
    let mut samples = Vec::new();
    for ((claim, truth), log_odds) in known.iter().zip(checks) {
        let support =
            belief::presence_support(claim, log_odds, Resolution::Full, evidence, yield_now)?;
        let mut add = |support, origin| samples.push((claim.clone(), (support, origin, *truth)));
        add(support, Origin::Listener);
        // The check alone must serve while the detector is missing.
        if let Support::Detected(..) = support {
            add(Support::Checked(log_odds), Origin::Listener);
        }
        if written.iter().any(|one| plain(&one.phrase) == plain(claim)) {
            add(support, Origin::Caption);
        }
        if let Some(fit) =
            Concept::named(&plain(claim)).and_then(|concept| impression.fit_of(concept.name))
        {
            add(support, Origin::Glance(fit));
        }
    }
    Ok(samples)
}

/// The samples of one question. One that docent would refuse gives none.
fn of_question(
    intent: &Intent,
    answers: &[String],
    impression: &Impression,
    model: &dyn Vlm,
    evidence: &mut dyn Evidence,
) -> Result<Vec<(Support, bool)>> {
    let yield_now = &mut || Ok(());
    let is_right = |answer: &str| answers.contains(&plain(answer));
    if prompts::asks_for_the_place(&intent.words) {
        return Ok(Vec::from_iter(
            impression
                .place
                .map(|(place, probability)| (Support::Place(probability), is_right(place.name))),
        ));
    }
    if let Some(subject) = intent.subject.as_ref().filter(|_| intent.is("find")) {
        let category = Category::of(subject).filter(|category| category.is_exact);
        let boxes = category
            .map(|category| belief::detected(&category, Resolution::Full, evidence, yield_now))
            .transpose()?;
        let mut sides: Vec<_> = boxes
            .into_iter()
            .flatten()
            .flatten()
            .map(|thing| (thing.side, belief::box_support(&thing)))
            .collect();
        if sides.is_empty() {
            sides = belief::side_supports(&[phrase::with_article(&subject.0)], model, yield_now)?;
        }
        return Ok(sides
            .into_iter()
            .map(|(side, support)| (support, is_right(side.into())))
            .collect());
    }
    let counted = intent.subject.as_ref().filter(|_| intent.is("count") && !intent.is_qualified);
    if let Some(category) = counted.and_then(Category::of).filter(|category| category.is_exact)
        && let Some(tally) =
            belief::detected(&category, Resolution::Full, evidence, yield_now)?.and_then(Tally::of)
    {
        return Ok(vec![(tally.support, is_right(&tally.things.len().to_string()))]);
    }
    if !intent.is("ask") && !intent.is("count") {
        return Ok(Vec::new());
    }
    let answer = belief::brief_answer(model, &intent.words, yield_now)?;
    Ok(vec![(answer.support, is_right(&answer.text))])
}

/// Without articles, and with numbers in digits.
fn plain(answer: &str) -> String {
    let mut words = text::words(answer);
    words.retain(|word| !["a", "an", "the"].contains(&word.as_str()));
    let in_digits = |word: String| phrase::number(&word).map_or(word, |number| number.to_string());
    words.into_iter().map(in_digits).collect::<Vec<_>>().join(" ")
}
