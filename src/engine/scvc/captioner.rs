//! The trained half of the engine: from frame features to sentences.

use std::sync::Arc;

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use candle_nn::VarBuilder;

use super::{BackboneId, Header, WordGrammar, built_in};
use crate::api::config::{BackboneKind, Config, Refiner};
use crate::api::detail::Detail;
use crate::engine::search::Search;
use crate::engine::{CaptionRequest, CaptionScore, Captioner, Scene, UnknownWord, Writer};
use crate::language::wording::Wording;
use crate::models::device;
use crate::models::weights::{NetworkKind, Weights};
use crate::nn::{
    BOUNDARY, Clip, Clips, Decoding, Dimensions, Dropout, Ensemble, Memory, Scvc, Sentences, Vicap,
    Yield,
};
use crate::sys::text;

pub struct ScvcCaptioner {
    scvc: Trained<Scvc>,
    /// Without it, a prompt is answered by making SCVC start with it.
    vicap: Option<Trained<Vicap>>,
    /// Whether SCVC chooses each word with it, which needs one vocabulary for both.
    is_joint: bool,
    origin: String,
}

struct Trained<N> {
    network: N,
    header: Header,
    grammar: WordGrammar,
    beams: usize,
    device: Device,
}

struct ScvcScene {
    captioner: Arc<ScvcCaptioner>,
    clip: Clip,
    memory: Memory,
}

impl ScvcCaptioner {
    pub fn load(config: &Config, device: &Device) -> Result<Self> {
        let (scvc, vicap, origin): (Weights<Header>, Option<Weights<Header>>, _) =
            match config.scvc.weights() {
                None => {
                    let (scvc, vicap) = built_in::weights(config)?;
                    (scvc, Some(vicap), "the built-in weights".to_owned())
                }
                Some(folder) => {
                    let path = |network: NetworkKind| folder.join(network.file_name());
                    let read = |network| Weights::read(&path(network), network);
                    let vicap = path(NetworkKind::Vicap).exists().then(|| read(NetworkKind::Vicap));
                    (
                        read(NetworkKind::Scvc)?,
                        vicap.transpose()?,
                        format!("the weights in {}", folder.display()),
                    )
                }
            };
        if vicap.is_none() {
            log::info!("{origin} have no ViCap, so SCVC will continue prompts");
        }
        let vicap = vicap.filter(|_| config.scvc.refiner != Refiner::Scvc);
        let is_joint = config.scvc.refiner == Refiner::Both
            && vicap.as_ref().is_some_and(|vicap| {
                vicap.header.vocabulary.words() == scvc.header.vocabulary.words()
            });
        let vicap =
            vicap.map(|weights| Trained::new(weights, Vicap::load, Vicap::rounded, config, device));
        let scvc = Trained::new(scvc, Scvc::load, Scvc::rounded, config, device)?;
        Ok(Self { scvc, vicap: vicap.transpose()?, is_joint, origin })
    }

    pub fn backbone(&self) -> &BackboneId {
        &self.scvc.header.backbone
    }

    /// Refuses weights for another kind of backbone, which can be known before any download.
    pub fn check_kind(&self, wanted: BackboneKind) -> Result<()> {
        for (network, backbone) in self.backbones() {
            let trained = backbone.name;
            ensure!(
                !backbone.is_precomputed(),
                "{} ({network}) were trained on precomputed features, which a backbone here may not match; \
                 score them with `docent eval --features`, or train on the videos",
                self.origin
            );
            ensure!(
                trained == wanted,
                "{} ({network}) were trained on {trained}, but scvc.backbone is {wanted}; set it to \
                 \"auto\", or run `docent train {network} --backbone {wanted}` and set scvc.weights",
                self.origin
            );
        }
        Ok(())
    }

    /// Refuses precomputed features unless they are like those that it was trained on.
    pub fn check_features(&self, count: usize) -> Result<()> {
        for header in self.vicap.iter().map(|vicap| &vicap.header).chain([&self.scvc.header]) {
            ensure!(
                header.backbone.is_precomputed(),
                "{} were trained on videos, not on precomputed features",
                self.origin
            );
            let trained = header.dimensions.features;
            ensure!(
                trained == count,
                "{} were trained on {trained} features a frame, not {count}",
                self.origin
            );
        }
        Ok(())
    }

    /// Refuses a backbone of the right kind with other parameters.
    pub fn check(&self, loaded: &BackboneId) -> Result<()> {
        for (network, backbone) in self.backbones() {
            ensure!(
                backbone == loaded,
                "{} ({network}) were trained on another {}: its file's checksum was {}, and this one's is {}",
                self.origin,
                backbone.name,
                backbone.sha256,
                loaded.sha256
            );
        }
        Ok(())
    }

    fn backbones(&self) -> impl Iterator<Item = (NetworkKind, &BackboneId)> {
        let vicap = self.vicap.as_ref().map(|vicap| (NetworkKind::Vicap, &vicap.header.backbone));
        std::iter::once((NetworkKind::Scvc, &self.scvc.header.backbone)).chain(vicap)
    }
}

impl Captioner for ScvcCaptioner {
    fn scene(self: Arc<Self>, clip: Clip, _: Yield) -> Result<Arc<dyn Scene>> {
        let memory = self.scvc.network.encode(&self.scvc.batch(&clip)?, &mut Dropout::off())?;
        Ok(Arc::new(ScvcScene { captioner: self, clip, memory }))
    }
}

impl<N> Trained<N> {
    fn new(
        weights: Weights<Header>,
        load: fn(Dimensions, VarBuilder) -> candle_core::Result<N>,
        rounded: fn(N) -> candle_core::Result<N>,
        config: &Config,
        device: &Device,
    ) -> Result<Self> {
        let network = load(weights.header.dimensions, weights.builder(device))?;
        let is_tuned = device::arithmetic(config.scvc.precision, device).is_tuned();
        Ok(Self {
            network: if is_tuned { rounded(network)? } else { network },
            grammar: WordGrammar::new(
                weights.header.vocabulary.clone(),
                Wording::new(&config.wording),
            ),
            beams: config.scvc.beams,
            header: weights.header,
            device: device.clone(),
        })
    }

    fn batch(&self, clip: &Clip) -> Result<Clips> {
        Ok(Clips::new(std::slice::from_ref(clip), self.header.dimensions.segments, &self.device)?)
    }

    /// The clip and the level of a batch of one sentence.
    fn one(&self, detail: Detail) -> Result<(Tensor, Tensor)> {
        Ok((Tensor::new(&[0u32], &self.device)?, Tensor::new(&[detail as u32], &self.device)?))
    }

    fn write(&self, decoding: impl Decoding, start: &[u32]) -> Result<String> {
        let search = Search {
            grammar: &self.grammar,
            beams: self.beams,
            margin: None,
            device: &self.device,
        };
        Ok(text::sentence(&self.header.vocabulary.decode(&search.run(decoding, 1, start)?[0])))
    }
}

impl ScvcScene {
    fn continued(&self, start: &[u32], detail: Detail) -> Result<String> {
        let scvc = &self.captioner.scvc;
        let (clip, level) = scvc.one(detail)?;
        scvc.write(scvc.network.decoding(&self.memory, &clip, &level)?, start)
    }

    fn refined(
        &self,
        vicap: &Trained<Vicap>,
        caption: &str,
        start: &[u32],
        detail: Detail,
    ) -> Result<String> {
        let (clip, level) = vicap.one(detail)?;
        let initial = vicap.header.vocabulary.encode(&text::words(caption));
        let (clips, initial) =
            (vicap.batch(&self.clip)?, Sentences::new(&[initial], &vicap.device)?);
        let context =
            vicap.network.context(&clips, &initial, &clip, &level, &mut Dropout::off())?;
        let decoding = vicap.network.decoding(context);
        if !self.captioner.is_joint {
            return vicap.write(decoding, start);
        }
        let captioner = self.captioner.scvc.network.decoding(&self.memory, &clip, &level)?;
        vicap.write(Ensemble(decoding, captioner), start)
    }
}

impl Scene for ScvcScene {
    fn encoded(&self) -> usize {
        self.clip.positions.len()
    }

    fn score(&self, captions: &[(&[String], Detail)]) -> Result<Option<Vec<CaptionScore>>> {
        let Trained { network, header: Header { vocabulary, .. }, device, .. } =
            &self.captioner.scvc;
        let words: Vec<_> = captions.iter().map(|(words, _)| vocabulary.encode(words)).collect();
        let sentences = Sentences::new(&words, device)?;
        let levels = Tensor::from_iter(captions.iter().map(|&(_, level)| level as u32), device)?;
        let logits = network.forward(
            &self.memory,
            &levels.zeros_like()?,
            &levels,
            &sentences,
            &mut Dropout::off(),
        )?;
        let surprises =
            sentences.mean(&sentences.surprises(&logits)?)?.flatten_all()?.to_vec1::<f32>()?;
        let mut expected = vec![Vec::new(); captions.len()];
        for (owner, word) in
            sentences.owners.to_vec1::<u32>()?.into_iter().zip(logits.argmax(1)?.to_vec1::<u32>()?)
        {
            expected[owner as usize].push(word);
        }
        let score = |(surprise, words): (f32, Vec<u32>)| CaptionScore {
            perplexity: f64::from(surprise).exp(),
            expected: words
                .into_iter()
                .take_while(|&word| word != BOUNDARY)
                .map(|word| vocabulary.word(word).into())
                .collect(),
        };
        Ok(Some(surprises.into_iter().zip(expected).map(score).collect()))
    }

    /// The wording is already in the networks' grammar, and nothing checks their captions to add to it.
    fn writer<'a>(&'a self, request: CaptionRequest<'a>, _: Yield) -> Result<Writer<'a>> {
        let CaptionRequest { detail, opening, earlier } = request;
        let ScvcCaptioner { scvc, vicap, .. } = self.captioner.as_ref();
        let vicap = vicap.as_ref().filter(|_| !opening.is_empty());
        let vocabulary = &vicap.map_or(&scvc.header, |vicap| &vicap.header).vocabulary;
        if let Some(word) = opening.iter().find(|word| vocabulary.id(word).is_none()) {
            anyhow::bail!(UnknownWord(word.clone()));
        }
        let start = vocabulary.encode(opening);
        Ok(Box::new(move |_, _| match vicap {
            Some(vicap) => self.refined(vicap, earlier, &start, detail),
            None => self.continued(&start, detail),
        }))
    }
}
