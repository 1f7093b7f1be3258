//! The features of some frames of a window, stretched over all of it.

use candle_core::{DType, Device, Result, Tensor};
use candle_nn::{Init, VarBuilder};

use super::Dimensions;
use super::layers::{Dense, Dropout};

/// A window of `len` frames, of which those at `positions` were encoded.
#[derive(Clone)]
pub struct Clip {
    /// (positions, features)
    pub features: Tensor,
    pub positions: Vec<usize>,
    pub len: usize,
}

impl Clip {
    /// Encoded frames that are evenly spread over their window.
    pub fn evenly(features: Tensor) -> Result<Self> {
        let len = features.dim(0)?;
        Ok(Self { features, positions: (0..len).collect(), len })
    }

    /// Each encoded frame's share of `segment`, when it stands in for the frames nearest to it.
    fn shares(&self, segment: usize, segments: usize) -> Vec<f32> {
        let mut shares = vec![0.0; self.positions.len()];
        for tick in segment * self.len..(segment + 1) * self.len {
            let distance = |&index: &usize| self.positions[index].abs_diff(tick / segments);
            if let Some(nearest) = (0..shares.len()).min_by_key(distance) {
                shares[nearest] += 1.0 / self.len as f32;
            }
        }
        shares
    }
}

/// A batch of clips.
pub struct Clips {
    features: Tensor, // (frames of all the clips, features)
    shares: Tensor,   // (segments * clips, frames of all the clips), by segment
    count: usize,
}

impl Clips {
    pub fn new(clips: &[Clip], segments: usize, device: &Device) -> Result<Self> {
        let features: Vec<&Tensor> = clips.iter().map(|clip| &clip.features).collect();
        let features = Tensor::cat(&features, 0)?.to_device(device)?;
        let frames = features.dim(0)?;
        let mut shares = Vec::new();
        for segment in 0..segments {
            let mut first = 0;
            for clip in clips {
                let mut row = vec![0.0; frames];
                row[first..][..clip.positions.len()]
                    .copy_from_slice(&clip.shares(segment, segments));
                shares.extend(row);
                first += clip.positions.len();
            }
        }
        let shares = Tensor::from_vec(shares, (segments * clips.len(), frames), device)?;
        Ok(Self { shares: shares.to_dtype(features.dtype())?, features, count: clips.len() })
    }

    pub fn len(&self) -> usize {
        self.count
    }
}

/// Standardises frame features, projects them, and averages them into segments.
pub struct FrameInput {
    mean: Tensor,
    deviation: Tensor,
    projection: Dense,
}

impl FrameInput {
    pub fn load(dimensions: Dimensions, vb: VarBuilder) -> Result<Self> {
        let Dimensions { features, width, .. } = dimensions;
        Ok(Self {
            mean: vb.get_with_hints(features, "feature_mean", Init::Const(0.0))?,
            deviation: vb.get_with_hints(features, "feature_deviation", Init::Const(1.0))?,
            projection: Dense::load(features, width, vb.pp("projection"))?,
        })
    }

    /// (segments * clips, width), by segment.
    pub fn forward(&self, clips: &Clips, dropout: &mut Dropout) -> Result<Tensor> {
        let frames = self.projection.forward(&dropout.apply(&self.standardised(clips)?)?)?;
        dropout.apply(&clips.shares.matmul(&frames)?)
    }

    /// Each clip's standardised features, averaged over its window: (clips, features).
    pub fn mean(&self, clips: &Clips) -> Result<Tensor> {
        let shares = clips.shares.reshape(((), clips.count, clips.features.dim(0)?))?;
        shares.mean(0)?.matmul(&self.standardised(clips)?)
    }

    fn standardised(&self, clips: &Clips) -> Result<Tensor> {
        compressed(&clips.features)?.broadcast_sub(&self.mean)?.broadcast_div(&self.deviation)
    }
}

/// The fixed tensors of a `FrameInput`, by name, for clips with these (frames, features).
pub fn feature_statistics<'a>(
    clips: impl Iterator<Item = &'a Tensor>,
) -> Result<[(String, Tensor); 2]> {
    let moments = clips.map(|features| {
        let x = compressed(features)?;
        Tensor::stack(&[x.mean(0)?, x.sqr()?.mean(0)?], 0)
    });
    let moments = Tensor::stack(&moments.collect::<Result<Vec<_>>>()?, 0)?;
    let moments = moments.to_dtype(DType::F64)?.mean(0)?;
    let mean = moments.get(0)?;
    let variance = (moments.get(1)? - mean.sqr()?)?.relu()?;
    // A feature that hardly varied in training must not swamp the rest when one day it does.
    let floor = 0.1 * variance.mean_all()?.to_scalar::<f64>()? + 1e-4;
    let deviation = (variance + floor)?.sqrt()?;
    Ok([
        ("feature_mean".into(), mean.to_dtype(DType::F32)?),
        ("feature_deviation".into(), deviation.to_dtype(DType::F32)?),
    ])
}

/// Features come out of a ReLU with a long tail, which the square root draws in. Precomputed ones may have a sign.
fn compressed(features: &Tensor) -> Result<Tensor> {
    features.abs()?.sqrt()? * features.sign()?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::noise;

    #[test]
    fn each_frame_stands_in_for_those_nearest_to_it() {
        let clip = Clip { features: noise(1, &[2, 1]), positions: vec![0, 5], len: 8 };
        let shares: Vec<_> = (0..4).map(|segment| clip.shares(segment, 4)).collect();
        assert_eq!(shares, [[1.0, 0.0], [0.5, 0.5], [0.0, 1.0], [0.0, 1.0]]);
    }

    #[test]
    fn a_short_clip_repeats_its_frames() {
        let clip = Clip::evenly(noise(1, &[2, 1])).unwrap();
        assert_eq!(clip.shares(39, 80), [1.0, 0.0]);
        assert_eq!(clip.shares(40, 80), [0.0, 1.0]);
    }
}
