//! The trained half of the engine: from frame features to sentences.

use std::sync::Arc;

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};

use super::{BackboneId, Header, NetworkKind, Search, Weights};
use crate::config::ScvcConfig;
use crate::detail::Detail;
use crate::engine::Scene;
use crate::nn::{Clip, Clips, Dropout, Memory, Scvc, Sentences, Vicap};
use crate::question::{Question, Reply};
use crate::text;

const BUILT_IN_SCVC: &[u8] = include_bytes!("../../../weights/scvc.safetensors");
const BUILT_IN_VICAP: &[u8] = include_bytes!("../../../weights/vicap.safetensors");
const BEAMS: usize = 3;

pub struct Captioner {
    scvc: (Scvc, Header),
    /// Without it, a prompt is answered by making SCVC start with it.
    vicap: Option<(Vicap, Header)>,
    origin: String,
    device: Device,
}

struct ScvcScene {
    captioner: Arc<Captioner>,
    clip: Clip,
    memory: Memory,
}

impl Captioner {
    /// Refuses weights for another kind of backbone, which can be known before any download.
    pub fn load(config: &ScvcConfig, device: &Device) -> Result<Arc<Self>> {
        let (scvc, vicap, origin) = match config.weights() {
            None => (
                Weights::parse(BUILT_IN_SCVC, NetworkKind::Scvc)?,
                Some(Weights::parse(BUILT_IN_VICAP, NetworkKind::Vicap)?),
                "the built-in weights".to_owned(),
            ),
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
        let vicap = match vicap {
            Some(weights) => Some((
                Vicap::load(weights.header.dimensions, weights.builder(device))?,
                weights.header,
            )),
            None => {
                log::info!("{origin} have no ViCap, so SCVC will continue prompts");
                None
            }
        };
        let scvc = (Scvc::load(scvc.header.dimensions, scvc.builder(device))?, scvc.header);
        let captioner = Self { scvc, vicap, origin, device: device.clone() };
        for Header { network, backbone, .. } in captioner.headers() {
            let (trained, wanted) = (backbone.name, config.backbone);
            ensure!(
                trained == wanted,
                "{} ({network}) were trained on {trained}, but scvc.backbone is {wanted}; set it to \
                 \"{trained}\", or run `docent train {network} --backbone {wanted}` and set scvc.weights",
                captioner.origin
            );
        }
        Ok(Arc::new(captioner))
    }

    /// Refuses a backbone of the right kind with other parameters.
    pub fn check(&self, loaded: &BackboneId) -> Result<()> {
        for Header { network, backbone, .. } in self.headers() {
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

    pub fn scene(self: &Arc<Self>, clip: Clip) -> Result<Arc<dyn Scene>> {
        let (network, header) = &self.scvc;
        let memory = network.encode(&self.batch(&clip, header)?, &mut Dropout::off())?;
        Ok(Arc::new(ScvcScene { captioner: Arc::clone(self), clip, memory }))
    }

    fn headers(&self) -> impl Iterator<Item = &Header> {
        std::iter::once(&self.scvc.1).chain(self.vicap.as_ref().map(|(_, header)| header))
    }

    fn batch(&self, clip: &Clip, header: &Header) -> Result<Clips> {
        Ok(Clips::new(std::slice::from_ref(clip), header.dimensions.segments, &self.device)?)
    }

    fn search<'a>(&'a self, header: &'a Header) -> Search<'a> {
        let beams = std::env::var("X_BEAMS").map_or(BEAMS, |b| b.parse().unwrap());
        Search { vocabulary: &header.vocabulary, beams, device: &self.device }
    }

    /// The clip and the level of a batch of one sentence.
    fn one(&self, detail: Detail) -> Result<(Tensor, Tensor)> {
        Ok((Tensor::new(&[0u32], &self.device)?, Tensor::new(&[detail as u32], &self.device)?))
    }
}

impl ScvcScene {
    fn continued(&self, start: &[u32], detail: Detail) -> Result<String> {
        let (network, header) = &self.captioner.scvc;
        let (clip, level) = self.captioner.one(detail)?;
        let decoding = network.decoding(&self.memory, &clip, &level)?;
        let found = self.captioner.search(header).run(decoding, 1, start)?;
        Ok(text::sentence(&header.vocabulary.decode(&found[0])))
    }

    fn refined(
        &self,
        (network, header): &(Vicap, Header),
        caption: &str,
        start: &[u32],
        detail: Detail,
    ) -> Result<String> {
        let captioner = &self.captioner;
        let (clip, level) = captioner.one(detail)?;
        let initial =
            Sentences::new(&[header.vocabulary.encode(&text::words(caption))], &captioner.device)?;
        let clips = captioner.batch(&self.clip, header)?;
        let context = network.context(&clips, &initial, &clip, &level, &mut Dropout::off())?;
        let found = captioner.search(header).run(network.decoding(context), 1, start)?;
        Ok(text::sentence(&header.vocabulary.decode(&found[0])))
    }
}

impl Scene for ScvcScene {
    fn encoded(&self) -> usize {
        self.clip.positions.len()
    }

    fn ask(&self, question: &Question) -> Result<Reply> {
        let (caption, prompt, detail) = match *question {
            Question::Caption(detail) => {
                return Ok(Reply::Sentence { text: self.continued(&[], detail)?, unsure: false });
            }
            Question::Refine { ref caption, ref prompt, detail } => (caption, prompt, detail),
        };
        let Captioner { scvc, vicap, .. } = self.captioner.as_ref();
        let vocabulary = &vicap.as_ref().map_or(&scvc.1, |vicap| &vicap.1).vocabulary;
        if let Some(word) = prompt.words().iter().find(|word| vocabulary.id(word).is_none()) {
            return Ok(Reply::UnknownWord(word.clone()));
        }
        let start = vocabulary.encode(prompt.words());
        let text = match vicap {
            Some(vicap) => self.refined(vicap, caption, &start, detail)?,
            None => self.continued(&start, detail)?,
        };
        // Neither network can tell whether the prompt is in view.
        Ok(Reply::Sentence { text, unsure: true })
    }
}
