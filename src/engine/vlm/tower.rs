//! From frames to their image tokens.

use anyhow::Result;
use candle_core::{Device, Tensor};

use super::Base;
use crate::capture::Picture;
use crate::engine::Encoder;
use crate::nn::{Siglip, Yield};
use docent_kernel::Isa;

/// The side that the model was published with.
pub const FULL_SIDE: u32 = Siglip::SIDE as u32;
/// It costs half as much. At 256 the model invents whole scenes.
pub const USUAL_SIDE: u32 = 384;
/// Each frame's attention takes 50 MB on a GPU.
const GPU_BATCH: usize = 4;
/// Raised whenever the tuned path rounds otherwise, so that stored features are made again.
const ROUNDING: u32 = 2;

pub struct Tower {
    network: Siglip,
    side: u32,
    identity: String,
    device: Device,
}

impl Tower {
    pub(super) fn load(base: &Base, side: u32) -> Result<Self> {
        let arithmetic = base.source.arithmetic;
        let rounding = arithmetic.is_tuned().then(|| (ROUNDING, Isa::chosen().has_narrow_sums));
        Ok(Self {
            network: Siglip::load(base.shape.width, &base.source)?,
            side,
            identity: format!("{} {:?} {rounding:?} {side}", base.id.sha256, arithmetic.dtype()),
            device: base.source.device().clone(),
        })
    }

    /// The whole frame is stretched to a square, as it was in pretraining.
    fn encode(&self, pictures: &[&Picture], side: u32, yield_now: Yield) -> Result<Tensor> {
        let mut values = Vec::new();
        for picture in pictures {
            let square = picture.stretched_to(side, side)?;
            values.extend(square.rgb().iter().map(|&value| f32::from(value) / 127.5 - 1.0));
        }
        let images = Tensor::from_vec(values, ((), side as usize, side as usize, 3), &self.device)?;
        Ok(self.network.forward(images, yield_now)?.to_device(&Device::Cpu)?)
    }
}

impl Encoder for Tower {
    fn side(&self) -> u32 {
        self.side
    }

    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn batch(&self) -> usize {
        if self.device.is_cpu() { 1 } else { GPU_BATCH }
    }

    fn features(&self, pictures: &[&Picture], yield_now: Yield) -> Result<Tensor> {
        self.encode(pictures, self.side, yield_now)
    }

    fn close_up(&self, picture: &Picture, yield_now: Yield) -> Result<Tensor> {
        self.encode(&[picture], FULL_SIDE, yield_now)
    }
}
