//! Which examples each training step sees, and their tensors.

use candle_core::{Device, Result, Tensor};
use fastrand::Rng;

use super::Schedule;
use super::corpus::{Caption, Example};
use crate::nn::{Clip, Clips, Sentences};

/// Captions that share one pass through the video encoder.
const CAPTIONS_PER_SAMPLE: usize = 3;
const VALIDATION_CLIPS_PER_BATCH: usize = 8;
const VALIDATION_CLIPS: usize = 200;

/// One clip with some of its captions.
pub struct Sample<'a> {
    /// The example's place in its set.
    pub index: usize,
    pub features: &'a Tensor,
    pub captions: Vec<&'a Caption>,
}

pub struct Batch {
    pub clips: Clips,
    pub sentences: Sentences,
    /// Each sentence's clip and level.
    pub owners: Tensor,
    pub levels: Tensor,
}

/// Each step's draws: passes over all the captions, shuffled anew each time.
pub fn steps(examples: &[Example], schedule: Schedule) -> impl Iterator<Item = Vec<Sample<'_>>> {
    let mut rng = Rng::with_seed(schedule.seed);
    let epoch = move || {
        let mut samples = Vec::new();
        for (index, Example { features, captions }) in examples.iter().enumerate() {
            let mut captions: Vec<&Caption> = captions.iter().collect();
            rng.shuffle(&mut captions);
            let groups = captions.chunks(CAPTIONS_PER_SAMPLE);
            samples.extend(groups.map(|group| Sample {
                index,
                features,
                captions: group.to_vec(),
            }));
        }
        rng.shuffle(&mut samples);
        samples
    };
    let mut samples = std::iter::repeat_with(epoch).flatten();
    std::iter::repeat_with(move || samples.by_ref().take(schedule.batch).collect())
}

/// The mean of `measure`, which returns a sum and a count, over the first validation examples.
pub fn validate(
    examples: &[Example],
    mut measure: impl FnMut(&[Sample]) -> anyhow::Result<(Tensor, usize)>,
) -> anyhow::Result<Option<f32>> {
    let samples = examples
        .iter()
        .take(VALIDATION_CLIPS)
        .enumerate()
        .map(|(index, example)| Sample::whole(index, example));
    let (mut sum, mut count) = (0.0, 0);
    for samples in samples.collect::<Vec<_>>().chunks(VALIDATION_CLIPS_PER_BATCH) {
        let (part, parts) = measure(samples)?;
        (sum, count) = (sum + part.to_scalar::<f32>()?, count + parts);
    }
    Ok((count > 0).then(|| sum / count as f32))
}

/// A random number of the frames, in their order, as on a slow device.
pub fn some_frames(features: &Tensor, rng: &mut Rng) -> Result<Clip> {
    let mut clip = Clip::evenly(features.clone())?;
    rng.shuffle(&mut clip.positions);
    clip.positions.truncate(rng.usize(1..=clip.len));
    clip.positions.sort_unstable();
    let rows = Tensor::from_iter(clip.positions.iter().map(|&at| at as u32), &Device::Cpu)?;
    Ok(Clip { features: clip.features.index_select(&rows, 0)?, ..clip })
}

impl<'a> Sample<'a> {
    pub fn whole(index: usize, example: &'a Example) -> Self {
        Self { index, features: &example.features, captions: example.captions.iter().collect() }
    }
}

impl Batch {
    /// With `rng`, each clip keeps only some of its frames.
    pub fn new(
        samples: &[Sample],
        segments: usize,
        mut rng: Option<&mut Rng>,
        device: &Device,
    ) -> Result<Self> {
        let (mut clips, mut words, mut owners, mut levels) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (sample, owner) in samples.iter().zip(0u32..) {
            clips.push(match &mut rng {
                Some(rng) => some_frames(sample.features, rng)?,
                None => Clip::evenly(sample.features.clone())?,
            });
            for caption in &sample.captions {
                words.push(&caption.words);
                owners.push(owner);
                levels.push(caption.level as u32);
            }
        }
        Ok(Self {
            clips: Clips::new(&clips, segments, device)?,
            sentences: Sentences::new(&words, device)?,
            owners: Tensor::new(owners, device)?,
            levels: Tensor::new(levels, device)?,
        })
    }
}
