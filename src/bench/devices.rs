//! Each network at its real size with seeded random weights, on each device, against f32 on the CPU.

use anyhow::Result;
use candle_core::{Device, Tensor, Var};
use serde::Serialize;
use strum::{Display, VariantArray};

use super::{Times, timed};
use crate::api::choice;
use crate::api::detail::Detail;
use crate::engine::vlm::USUAL_SIDE;
use crate::learn::Parameters;
use crate::nn::{
    Clip, Clips, Design, Detr, Dimensions, Dinov2, Dropout, Electra, Film, LlamaConfig, MiniLm,
    Objective, ResNet, ResNetConfig, Scvc, Sentences, Siglip, SiglipImage, Task, Token, Vgg16,
    Vicap, Whisper, WhisperConfig,
};
use docent_kernel::{Arithmetic, GRADIENT_SCALE, Random, WeightSource};

/// Those of the built-in weights.
const DECODERS: Dimensions =
    Dimensions { features: 4096, width: 512, segments: 8, words: 3369, design: Design::USUAL };
const TRUNK: usize = 85;
const WORDS: u32 = 12;
const BEAMS: u32 = 3;
/// The claims that are checked after a caption.
const CHECKS: u32 = 4;
/// The pairs of words whose odds each check gives. With one, as in use, the error would be an estimate from four numbers.
const PAIRS: u32 = 16;
/// The frames that a CNN is given at once on a GPU, as in use.
const GPU_BATCH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Network {
    Tower,
    Language,
    #[strum(to_string = "train-film")]
    TrainFilm,
    Glance,
    Whisper,
    MiniLm,
    Electra,
    Detr,
    Dinov2,
    ResNet50,
    Vgg16,
    Scvc,
    Vicap,
    #[strum(to_string = "train-scvc")]
    TrainScvc,
    #[strum(to_string = "train-vicap")]
    TrainVicap,
}

#[derive(Serialize)]
pub struct Comparison {
    #[serde(with = "choice")]
    pub network: Network,
    pub device: &'static str,
    pub arithmetic: &'static str,
    /// The length of the difference from the reference, as a share of the reference's length.
    pub error: f32,
    pub agrees: bool,
    #[serde(flatten)]
    pub times: Times,
}

type Work = Box<dyn Fn() -> Result<Tensor>>;

/// The reference, the CPU's tuned path, and the path of a GPU, which is run on `device` whatever that is.
pub fn compare(
    network: Network,
    device: &Device,
    frames: usize,
    runs: usize,
) -> Result<Vec<Comparison>> {
    use Arithmetic::{F16, F16WithGradients, F32, Tuned, TunedWithGradients};
    let cpu = &Device::Cpu;
    // Each path's device, arithmetic, its name, and the error that it may have.
    let paths = match network {
        Network::Tower
        | Network::Language
        | Network::Glance
        | Network::Whisper
        | Network::MiniLm
        | Network::Electra
        | Network::Detr
        | Network::Dinov2 => {
            vec![(cpu, Tuned, "int8", 0.15), (device, F16, "f16", 0.02)]
        }
        Network::TrainFilm => {
            vec![(cpu, TunedWithGradients, "int8", 0.25), (device, F16WithGradients, "f16", 0.03)]
        }
        Network::Vgg16 => vec![(cpu, Tuned, "int8", 0.08), (device, F16, "f16", 0.02)],
        Network::ResNet50 => {
            vec![(cpu, Tuned, "tuned f32", 1e-4), (device, F16, "f16", 0.02)]
        }
        Network::Scvc | Network::Vicap | Network::TrainScvc | Network::TrainVicap => {
            vec![(device, F32, "f32", 1e-3)]
        }
    };
    let (random, mut reference, mut comparisons) = (Random::default(), None, Vec::new());
    for (device, arithmetic, name, tolerance) in [(cpu, F32, "f32", 0.0)].into_iter().chain(paths) {
        let work = prepare(network, &random, device, arithmetic, frames)?;
        // The copy to the CPU waits for the device.
        let run = || Ok(work()?.to_device(cpu)?);
        let (result, first) = timed(run)?;
        // The reference and a CPU's f16 are slow, and their times are of no use, so they run once.
        let times = match reference.is_none() || (device.is_cpu() && name == "f16") {
            true => vec![first],
            false => (0..runs).map(|_| Ok(timed(run)?.1)).collect::<Result<_>>()?,
        };
        let reference = reference.get_or_insert(result.clone());
        let length = |x: &Tensor| x.sqr()?.sum_all()?.sqrt()?.to_scalar::<f32>();
        let error = length(&(result - &*reference)?)? / length(reference)?;
        comparisons.push(Comparison {
            network,
            device: crate::models::device::name(device),
            arithmetic: name,
            error,
            agrees: error <= tolerance,
            times: Times::of(times),
        });
    }
    Ok(comparisons)
}

fn prepare(
    network: Network,
    random: &Random,
    device: &Device,
    arithmetic: Arithmetic,
    frames: usize,
) -> Result<Work> {
    let source = random.source(device, arithmetic);
    let images = |side| Random::uniform("images", (frames, side, side, 3), 1.0)?.to_device(device);
    // The CPU is given one frame at a time, as it is in use.
    let batches = if arithmetic == Arithmetic::F16 { frames.div_ceil(GPU_BATCH) } else { frames };
    let each = move |images: &Tensor, forward: &dyn Fn(&Tensor) -> candle_core::Result<Tensor>| {
        let parts: candle_core::Result<Vec<_>> =
            images.chunk(batches, 0)?.iter().map(forward).collect();
        Ok(Tensor::cat(&parts?, 0)?)
    };
    Ok(match network {
        Network::Tower => {
            let tower = Siglip::load(LlamaConfig::SMOLVLM2_500M.width, &source)?;
            let images = images(USUAL_SIDE as usize)?;
            Box::new(move || each(&images, &|images| tower.forward(images.clone(), &mut || Ok(()))))
        }
        Network::Glance => {
            let (network, image) = (SiglipImage::load(&source)?, images(SiglipImage::SIDE)?);
            Box::new(move || Ok(network.forward(image.narrow(0, 0, 1)?, &mut || Ok(()))?))
        }
        Network::Whisper => {
            let whisper = Whisper::load(WhisperConfig::BASE, &source)?;
            let spectrum = Random::uniform("sound", (1500, Whisper::BANDS), 1.0)?;
            Box::new(move || {
                let mut cache = whisper.listen(&spectrum, &mut || Ok(()))?;
                let logits: candle_core::Result<Vec<_>> =
                    (0..6).map(|token| cache.read(&[token], 1)).collect();
                Ok(Tensor::new(logits?.concat(), &Device::Cpu)?)
            })
        }
        Network::MiniLm => {
            let (network, tokens) = (MiniLm::load(&source)?, Vec::from_iter(1000..1000 + WORDS));
            Box::new(move || Ok(network.forward(&tokens)?))
        }
        Network::Electra => {
            let (network, tokens) =
                (Electra::load(&source)?, Vec::from_iter(1000..1000 + 3 * WORDS));
            // Its one score is near 0 with random weights, which would make any error look large.
            Box::new(move || Ok(network.features(&tokens, &vec![0; tokens.len()])?))
        }
        Network::Detr => {
            let (detr, image) = (Detr::load(&source)?, images(480)?.narrow(0, 0, 1)?);
            Box::new(move || Ok(detr.forward(&image, &mut || Ok(()))?.0))
        }
        Network::Dinov2 => {
            let (network, image) = (Dinov2::load(&source)?, images(Dinov2::SIDE)?.narrow(0, 0, 1)?);
            Box::new(move || Ok(network.forward(image.clone(), &mut || Ok(()))?.0))
        }
        Network::ResNet50 => {
            let (cnn, images) = (ResNet::load(&ResNetConfig::RESNET50, &source)?, images(224)?);
            Box::new(move || each(&images, &|images| cnn.forward(images, &mut || Ok(()))))
        }
        Network::Vgg16 => {
            let (cnn, images) = (Vgg16::load(&source)?, images(224)?);
            Box::new(move || each(&images, &|images| cnn.forward(images, &mut || Ok(()))))
        }
        Network::Language => caption(&source)?,
        Network::TrainFilm => film_gradient(&source)?,
        Network::Scvc | Network::Vicap | Network::TrainScvc | Network::TrainVicap => {
            decoder(device, network)?
        }
    })
}

/// A trunk, then three beams' logits a word at a time, and then the checks of the caption's claims.
fn caption(source: &WeightSource) -> Result<Work> {
    let (shape, device) = (LlamaConfig::SMOLVLM2_500M, source.device());
    let (llama, trunk) = (shape.load(source)?, trunk(&shape, device)?);
    let table = film_table(&shape, device)?;
    let film = Film::new(&shape, |_| Ok(table.clone()))?;
    // Each of `count` branches gets a word in each step.
    let step = |at: u32, count: u32, task| {
        let token = move |branch| Token {
            word: 100 * at + branch,
            parent: TRUNK - 1
                + at.checked_sub(1).map_or(0, |last| last * count + branch + 1) as usize,
            task,
        };
        Vec::from_iter((0..count).map(token))
    };
    Ok(Box::new(move || {
        let shown = llama.clone().begin(&trunk, &mut || Ok(()))?;
        let (mut beams, mut checks, mut results) = (shown.fork(), shown.fork(), Vec::new());
        for at in 0..WORDS {
            beams.read(&step(at, BEAMS, Task::Caption(Detail::Medium)), &film)?;
            results.push(beams.logits(&Vec::from_iter(0..BEAMS))?.flatten_all()?);
        }
        checks.read(
            &Vec::from_iter((0..WORDS).flat_map(|at| step(at, CHECKS, Task::Check))),
            &film,
        )?;
        let last = Vec::from_iter((WORDS - 1) * CHECKS..WORDS * CHECKS);
        // These are few, and are scaled so that an error in them weighs as much as one in the logits.
        let weight =
            (f64::from(WORDS * BEAMS) * shape.tokens as f64 / f64::from(CHECKS * PAIRS)).sqrt();
        for pair in 0..PAIRS {
            results.push((checks.odds(&last, [2 * pair + 1, 2 * pair + 2])? * weight)?);
        }
        Ok(Tensor::cat(&results, 0)?)
    }))
}

/// The gradient of one caption. The smaller model leaves room for the reference on a Jetson.
fn film_gradient(source: &WeightSource) -> Result<Work> {
    let (shape, device) = (LlamaConfig::SMOLVLM2_256M, source.device().clone());
    let (llama, trunk) = (shape.load(source)?, trunk(&shape, &device)?);
    let table = Var::from_tensor(&film_table(&shape, &device)?)?;
    let film = Film::new(&shape, |_| Ok(table.as_tensor().clone()))?;
    let task = Task::Caption(Detail::Low);
    let token = |at| Token { word: 100 * at, parent: TRUNK - 1 + at as usize, task };
    let (tokens, rows) = (Vec::from_iter((0..WORDS).map(token)), Vec::from_iter(0..WORDS));
    Ok(Box::new(move || {
        let mut cache = llama.clone().begin(&trunk, &mut || Ok(()))?;
        cache.read(&tokens, &film)?;
        let targets = Tensor::new(&rows[..], &device)?;
        gradient(&candle_nn::loss::cross_entropy(&cache.logits(&rows)?, &targets)?, &[&table])
    }))
}

fn trunk(shape: &LlamaConfig, device: &Device) -> Result<Tensor> {
    Ok(Random::uniform("trunk", (TRUNK, shape.width), 1.0)?.to_device(device)?)
}

fn film_table(shape: &LlamaConfig, device: &Device) -> Result<Tensor> {
    Ok(Random::uniform("film", (Task::COUNT, shape.width), 0.1)?.to_device(device)?)
}

/// The loss of one clip's caption, or in training the gradient of a batch.
fn decoder(device: &Device, network: Network) -> Result<Work> {
    let is_training = matches!(network, Network::TrainScvc | Network::TrainVicap);
    let count: u32 = if is_training { 16 } else { 1 };
    let parameters = Parameters::new(0, []);
    let vb = parameters.builder(candle_core::DType::F32, device);
    let clip = |at: u32| {
        Clip::evenly(Random::uniform(&at.to_string(), (8, DECODERS.features), 2.0)?.abs()?)
    };
    let clips = Clips::new(
        &(0..count).map(clip).collect::<candle_core::Result<Vec<_>>>()?,
        DECODERS.segments,
        device,
    )?;
    let words: Vec<Vec<u32>> =
        (0..count).map(|at| (2 + at..2 + at + WORDS - at % 5).collect()).collect();
    let sentences = Sentences::new(&words, device)?;
    let owners = Tensor::arange(0, count, device)?;
    let levels = Tensor::from_iter((0..count).map(|at| at % 3), device)?;
    let loss: Work = if matches!(network, Network::Scvc | Network::TrainScvc) {
        let scvc = Scvc::load(DECODERS, vb)?;
        Box::new(move || {
            let memory = scvc.encode(&clips, &mut Dropout::off())?;
            Ok(sentences.cross_entropy(&scvc.forward(
                &memory,
                &owners,
                &levels,
                &sentences,
                &mut Dropout::off(),
            )?)?)
        })
    } else {
        let vicap = Vicap::load(DECODERS, vb.clone())?;
        let heads = vicap.load_heads(Objective::USUAL, vb)?;
        Box::new(move || {
            let context =
                vicap.context(&clips, &sentences, &owners, &levels, &mut Dropout::off())?;
            Ok(vicap.loss(&heads, &context, (&clips, &owners), &sentences, &mut Dropout::off())?)
        })
    };
    if !is_training {
        return Ok(loss);
    }
    Ok(Box::new(move || {
        let learning = parameters.learning();
        let learnt = learning.iter().filter(|(name, _)| !name.starts_with("feature_"));
        gradient(&loss()?, &learnt.map(|(_, var)| var).collect::<Vec<_>>())
    }))
}

fn gradient(loss: &Tensor, of: &[&Var]) -> Result<Tensor> {
    let gradients = (loss * GRADIENT_SCALE)?.backward()?;
    let parts =
        of.iter().filter_map(|var| gradients.get(var)).map(|part| part.detach().flatten_all());
    Ok(Tensor::cat(&parts.collect::<candle_core::Result<Vec<_>>>()?, 0)?)
}
