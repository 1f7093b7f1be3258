//! VGG16 (Simonyan and Zisserman, 2015) up to fc7 and its ReLU.

use candle_core::{Module, Result, Tensor};
use candle_nn::{Linear, VarBuilder};

use super::Pause;
use crate::kernel::Conv;

/// (channels, convolutions) before each pooling.
const STAGES: [(usize, usize); 5] = [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)];
const FEATURES: usize = 4096;

pub struct Vgg16 {
    stages: Vec<Vec<Conv>>,
    fc6: Linear,
    fc7: Linear,
}

impl Vgg16 {
    pub fn load(vb: VarBuilder) -> Result<Self> {
        let mut stages = Vec::new();
        // Layers are numbered with the ReLUs and poolings between them.
        let (mut inputs, mut layer) = (3, 0);
        for (outputs, count) in STAGES {
            let mut convs = Vec::new();
            for _ in 0..count {
                let vb = vb.pp(format!("features.{layer}"));
                let weight = vb.get((outputs, inputs, 3, 3), "weight")?;
                convs.push(Conv::new(weight, vb.get(outputs, "bias")?, 1)?);
                (inputs, layer) = (outputs, layer + 2);
            }
            stages.push(convs);
            layer += 1;
        }
        // timm keeps as convolutions the same numbers that torchvision keeps as matrices.
        let is_timm = vb.contains_tensor("pre_logits.fc1.weight");
        let dense = |timm: &str, torchvision: &str, inputs: usize, size: usize| -> Result<Linear> {
            let vb = vb.pp(if is_timm { timm } else { torchvision });
            let weight = if is_timm {
                vb.get((FEATURES, inputs, size, size), "weight")?.flatten_from(1)?
            } else {
                vb.get((FEATURES, inputs * size * size), "weight")?
            };
            Ok(Linear::new(weight, Some(vb.get(FEATURES, "bias")?)))
        };
        let fc6 = dense("pre_logits.fc1", "classifier.0", 512, 7)?;
        let fc7 = dense("pre_logits.fc2", "classifier.3", FEATURES, 1)?;
        Ok(Self { stages, fc6, fc7 })
    }

    /// (batch, 224, 224, 3) to (batch, 4096).
    pub fn forward(&self, images: &Tensor, pause: Pause) -> Result<Tensor> {
        let mut x = images.permute((0, 3, 1, 2))?;
        for convs in &self.stages {
            x = x.permute((0, 2, 3, 1))?;
            for conv in convs {
                pause()?;
                x = conv.forward(&x)?.relu()?;
            }
            x = x.permute((0, 3, 1, 2))?.max_pool2d(2)?;
        }
        pause()?;
        let fc6 = self.fc6.forward(&x.flatten_from(1)?)?.relu()?;
        self.fc7.forward(&fc6)?.relu()
    }
}
