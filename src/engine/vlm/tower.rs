//! From frames to their image tokens.

use anyhow::Result;
use candle_core::{Device, Tensor};

use super::Base;
use crate::capture::Picture;
use crate::engine::Encoder;
use crate::nn::{Siglip, Yield};
use docent_kernel::Isa;

/// Not less: at half of this, the model invents whole scenes.
const SIDE: u32 = Siglip::SIDE as u32;
/// Each frame's attention takes 50 MB on a GPU.
const GPU_BATCH: usize = 4;

pub struct Tower {
    network: Siglip,
    identity: String,
    device: Device,
}

impl Tower {
    pub(super) fn load(base: &Base) -> Result<Self> {
        let arithmetic = base.source.arithmetic;
        let rounding = arithmetic.is_tuned().then(|| Isa::chosen().largest_weight());
        Ok(Self {
            network: Siglip::load(base.shape.width, &base.source)?,
            identity: format!("{} {:?} {rounding:?}", base.id.sha256, arithmetic.dtype()),
            device: base.source.device().clone(),
        })
    }
}

impl Encoder for Tower {
    fn side(&self) -> u32 {
        SIDE
    }

    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn batch(&self) -> usize {
        if self.device.is_cpu() { 1 } else { GPU_BATCH }
    }

    /// The whole frame is stretched to a square, as it was in pretraining.
    fn features(&self, pictures: &[&Picture], yield_now: Yield) -> Result<Tensor> {
        let mut values = Vec::new();
        for picture in pictures {
            let square = picture.stretched_to(SIDE, SIDE)?;
            values.extend(square.rgb().iter().map(|&value| f32::from(value) / 127.5 - 1.0));
        }
        let images = Tensor::from_vec(values, ((), Siglip::SIDE, Siglip::SIDE, 3), &self.device)?;
        Ok(self.network.forward(images, yield_now)?.to_device(&Device::Cpu)?)
    }
}
