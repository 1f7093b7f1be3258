//! From a frame to its image tokens.

use anyhow::Result;
use candle_core::{Device, Tensor};

use super::Base;
use crate::capture::Picture;
use crate::engine::Encoder;
use crate::nn::{Pause, Siglip};

/// Not less: at half of this, the model invents whole scenes.
const SIDE: u32 = Siglip::SIDE as u32;

pub struct Tower {
    network: Siglip,
    identity: String,
    device: Device,
}

impl Tower {
    pub(super) fn load(base: &Base) -> Result<Self> {
        Ok(Self {
            network: Siglip::load(base.shape.width, base.arithmetic, base.tensors.clone())?,
            identity: format!("{} {:?}", base.id.sha256, base.arithmetic),
            device: base.tensors.device().clone(),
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

    /// The whole frame is stretched to a square, as it was in pretraining.
    fn features(&self, picture: &Picture, pause: Pause) -> Result<Tensor> {
        let square = picture.stretched_to(SIDE, SIDE)?;
        let values = square.rgb().iter().map(|&value| f32::from(value) / 127.5 - 1.0);
        let image = Tensor::from_vec(values.collect(), (Siglip::SIDE, (), 3), &self.device)?;
        Ok(self.network.forward(&image, pause)?.reshape((1, ()))?.to_device(&Device::Cpu)?)
    }
}
