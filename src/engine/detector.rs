//! From a picture to the things in it, with their boxes.

use std::sync::{Arc, Weak};

use anyhow::Result;
use candle_core::{Device, Tensor};
use parking_lot::Mutex;

use super::Glance;
use super::categories::NAMES;
use super::depiction::without_depictions;
use crate::api::answer::{Detection, Side};
use crate::api::config::Config;
use crate::capture::Picture;
use crate::models::catalogue::ModelName;
use crate::models::packing;
use crate::nn::{Detr, Yield};

/// The network's stride.
const LEAST_SIDE: u32 = 32;
/// Two boxes of one kind are one thing if this share of their union is in both.
const SAME_FROM: f32 = 0.6;

/// The size at which the detector is shown a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resolution {
    /// It takes a quarter of the time, and misses small things. So it can show that a thing is there, but not that
    /// it is absent, nor how many there are.
    Coarse,
    Full,
}

impl Resolution {
    fn long_side(self) -> u32 {
        match self {
            Self::Coarse => 320,
            Self::Full => 640,
        }
    }

    /// Detections below this are dropped. A coarse look has many false ones that are less likely.
    fn least_probability(self) -> f32 {
        match self {
            Self::Coarse => 0.95,
            Self::Full => 0.5,
        }
    }
}

pub struct Detector {
    network: Detr,
    device: Device,
    /// The last picture at each resolution, so that several questions about it cost one pass.
    last: [Mutex<(Weak<Picture>, Vec<Detection>)>; 2],
}

impl Detector {
    pub fn load(config: &Config) -> Result<Self> {
        let source = packing::load(config, ModelName::Detr)?;
        Ok(Self {
            network: Detr::load(&source)?,
            device: source.device().clone(),
            last: Default::default(),
        })
    }

    /// The likeliest comes first. With `glance`, a person who is only painted, sculpted or on a screen is left out.
    pub fn detect(
        &self,
        picture: &Arc<Picture>,
        resolution: Resolution,
        glance: Option<&dyn Glance>,
        yield_now: Yield,
    ) -> Result<Vec<Detection>> {
        let remembered = &self.last[resolution as usize];
        let (last, found) = remembered.lock().clone();
        if last.upgrade().is_some_and(|last| Arc::ptr_eq(&last, picture)) {
            return Ok(found);
        }
        let (logits, boxes) = self.forward(picture, resolution, yield_now)?;
        let probabilities = candle_nn::ops::softmax_last_dim(&logits)?.to_vec2::<f32>()?;
        let mut all: Vec<Detection> = probabilities
            .iter()
            .zip(boxes.to_vec2()?)
            .filter_map(|(row, found)| detection(row, &found))
            .filter(|found| found.probability >= resolution.least_probability())
            .collect();
        all.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut found: Vec<Detection> = Vec::new();
        for next in all {
            if !found.iter().any(|kept| {
                kept.name == next.name && overlap(kept.bounds, next.bounds) >= SAME_FROM
            }) {
                found.push(next);
            }
        }
        if let Some(glance) = glance {
            found = without_depictions(found, picture, glance, yield_now)?;
        }
        log::debug!(
            "detected at {resolution:?}: {:.3?}",
            found.iter().map(|one| (one.name, one.probability, one.bounds)).collect::<Vec<_>>()
        );
        *remembered.lock() = (Arc::downgrade(picture), found.clone());
        Ok(found)
    }

    fn forward(
        &self,
        picture: &Picture,
        resolution: Resolution,
        yield_now: Yield,
    ) -> Result<(Tensor, Tensor)> {
        let (width, height) = picture.size();
        let [width, height] = [width, height]
            .map(|side| (side * resolution.long_side() / width.max(height)).max(LEAST_SIDE));
        let values = picture.stretched_to(width, height)?.standardised(Picture::IMAGENET);
        let image =
            Tensor::from_vec(values, (1, height as usize, width as usize, 3), &self.device)?;
        Ok(self.network.forward(&image, yield_now)?)
    }
}

fn detection(probabilities: &[f32], found: &[f32]) -> Option<Detection> {
    let (name, &probability) =
        NAMES.into_iter().zip(probabilities).max_by(|a, b| a.1.total_cmp(b.1))?;
    let &[x, y, width, height] = found else { return None };
    let bounds = [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0];
    let bounds = bounds.map(|share| (share.clamp(0.0, 1.0) * 1000.0).round() / 1000.0);
    (!name.is_empty()).then_some(Detection { name, side: Side::at(x), bounds, probability })
}

pub fn area([left, top, right, bottom]: [f32; 4]) -> f32 {
    (right - left).max(0.0) * (bottom - top).max(0.0)
}

/// Intersection over union.
fn overlap(a: [f32; 4], b: [f32; 4]) -> f32 {
    let both = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    both / (area(a) + area(b) - both)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{fixture, relative_error, uniform};

    /// `scripts/fixtures/make_question_fixtures.py` made the expected values.
    #[test]
    fn logits_and_boxes_match_transformers() -> Result<()> {
        let expected: [Vec<f32>; 2] =
            serde_json::from_slice(&std::fs::read(fixture("detr.json"))?)?;
        let colours: Vec<u8> = uniform(0, 30).map(|value| (value * 256.0) as u8).collect();
        let value = |at: usize| colours[(at / 3 / 640 / 128 * 5 + at / 3 % 640 / 128) * 3 + at % 3];
        let tiles = Picture::new(640, 256, (0..640 * 256 * 3).map(value).collect())?;
        for (precision, tolerance) in [("f32", 1e-3), ("f16", 0.03), ("int8", 0.15)] {
            let detector =
                Detector::load(&Config::load(None, &[format!("vlm.precision={precision}")])?)?;
            let (logits, boxes) = detector.forward(&tiles, Resolution::Full, &mut || Ok(()))?;
            for (found, expected) in [logits, boxes].iter().zip(&expected) {
                let found = Tensor::from_iter(
                    found.flatten_all()?.to_vec1::<f32>()?.into_iter().step_by(13),
                    &Device::Cpu,
                )?;
                let error = relative_error(&found, &Tensor::new(&expected[..], &Device::Cpu)?);
                assert!(error < tolerance, "{precision}: {error}");
            }
        }
        Ok(())
    }
}
