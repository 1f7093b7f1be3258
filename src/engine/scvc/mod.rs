//! The papers' engine: CNN features, SCVC for captions and ViCap for refinements.

mod backbone;
mod captioner;
mod keyframes;
mod search;
mod vocabulary;
mod weights;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use candle_core::{Device, Tensor};

pub use backbone::{Backbone, BackboneId, SIDE};
pub use captioner::Captioner;
pub use keyframes::spread;
pub use search::{MAX_WORDS, Search};
pub use vocabulary::{UNKNOWN, Vocabulary};
pub use weights::{Header, MAX_SEGMENTS, NetworkKind, Weights};

use super::{Effort, Engine, Scene};
use crate::capture::Window;
use crate::config::Config;
use crate::nn::{Clip, Pause};

pub struct ScvcEngine {
    backbone: Backbone,
    captioner: Arc<Captioner>,
    repeatable_frames: usize,
    /// The features of the last window's encoded frames, by frame id.
    features: HashMap<u64, Tensor>,
}

impl ScvcEngine {
    pub fn load(config: &Config, device: &Device) -> Result<Self> {
        let captioner = Captioner::load(&config.scvc, device)?;
        let backbone = Backbone::load(config, device)?;
        captioner.check(&backbone.id)?;
        Ok(Self {
            backbone,
            captioner,
            repeatable_frames: config.scvc.frames,
            features: HashMap::new(),
        })
    }

    /// Encodes frames until one more would overrun `budget`. Features outlive the window.
    fn live_clip(
        &mut self,
        window: &Window,
        budget: std::time::Duration,
        pause: Pause,
    ) -> Result<Clip> {
        let frames = window.frames();
        self.features.retain(|id, _| frames.iter().any(|frame| frame.id == *id));
        let (started, mut count) = (Instant::now(), 0);
        while let Some(frame) =
            keyframes::next(window, |frame| self.features.contains_key(&frame.id))
        {
            let is_newest = frame.id == window.newest().id;
            if !is_newest && started.elapsed() * (count + 1) >= budget * count.max(1) {
                break;
            }
            self.features.insert(frame.id, self.backbone.features(&frame.picture, pause)?);
            count += 1;
        }
        let positions =
            keyframes::distinct(window).filter(|&at| self.features.contains_key(&frames[at].id));
        let positions: Vec<usize> = positions.collect();
        let features: Vec<&Tensor> =
            positions.iter().map(|&at| &self.features[&frames[at].id]).collect();
        Ok(Clip { features: Tensor::cat(&features, 0)?, positions, len: frames.len() })
    }
}

impl Engine for ScvcEngine {
    fn side(&self) -> u32 {
        SIDE
    }

    fn encode(&mut self, window: &Window, effort: Effort, pause: Pause) -> Result<Arc<dyn Scene>> {
        let clip = match effort {
            Effort::Repeatable => {
                Clip::evenly(spread(&self.backbone, window, self.repeatable_frames, pause)?)?
            }
            Effort::Within(budget) => self.live_clip(window, budget, pause)?,
        };
        self.captioner.scene(clip)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::capture::{Frame, Stamp};
    use crate::testing::view;

    #[test]
    fn no_frame_is_encoded_twice_and_the_budget_bounds_the_rest() -> Result<()> {
        let mut engine = ScvcEngine::load(&Config::load(None, &[])?, &Device::Cpu)?;
        let mut frames: Vec<Frame> = Vec::new();
        for spot in [0, 1, 1, 2, 3, 4] {
            frames.push(Frame::new(view(1, spot), Stamp::now(), frames.last()));
        }
        // (frames in the scene, frames encoded for it), the second counted from the pauses.
        let mut look = |range: std::ops::Range<usize>, seconds| -> Result<(usize, usize)> {
            const PAUSES_IN_A_FRAME: usize = 16;
            let mut pauses = 0;
            let window = Window::new(frames[range].to_vec()).unwrap();
            let scene = engine.encode(
                &window,
                Effort::Within(Duration::from_secs(seconds)),
                &mut || {
                    pauses += 1;
                    Ok(())
                },
            )?;
            Ok((scene.encoded(), pauses / PAUSES_IN_A_FRAME))
        };
        assert_eq!(look(0..4, 0)?, (1, 1));
        assert_eq!(look(0..4, 3600)?, (3, 2));
        assert_eq!(look(0..4, 3600)?, (3, 0));
        assert_eq!(look(1..6, 0)?, (3, 1));
        assert_eq!(engine.features.len(), 3);
        Ok(())
    }
}
