//! VGG16 (Simonyan and Zisserman, 2015) up to fc7 and its ReLU.

use candle_core::{DType, Result, Tensor};

use super::Pause;
use crate::kernel::{Conv, Pool, Source, max_pool};

/// (channels, convolutions) before each pooling.
const STAGES: [(usize, usize); 5] = [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)];
const FEATURES: usize = 4096;

pub struct Vgg16 {
    stages: Vec<Vec<Conv>>,
    /// fc6 and fc7, as convolutions of one pixel.
    dense: [Conv; 2],
}

impl Vgg16 {
    pub fn load(source: &Source) -> Result<Self> {
        let conv = |layer: &Source, weight: Tensor| {
            let bias = layer.get(weight.dim(0)?, "bias")?;
            Conv::new(weight, bias, 1, source.arithmetic)
        };
        let mut stages = Vec::new();
        // Layers are numbered with the ReLUs and poolings between them.
        let (mut inputs, mut number) = (3, 0);
        for (outputs, count) in STAGES {
            let mut convs = Vec::new();
            for _ in 0..count {
                let layer = source.pp("features").pp(number);
                convs.push(conv(&layer, layer.get((outputs, inputs, 3, 3), "weight")?)?);
                (inputs, number) = (outputs, number + 2);
            }
            stages.push(convs);
            number += 1;
        }
        // timm keeps as convolutions the same numbers that torchvision keeps as matrices.
        let is_timm = source.has("pre_logits.fc1.weight");
        let dense = |timm: &str, torchvision: &str, inputs: usize, size: usize| {
            let layer = source.pp(if is_timm { timm } else { torchvision });
            let weight = if is_timm {
                layer.get((FEATURES, inputs, size, size), "weight")?
            } else {
                layer.get((FEATURES, inputs * size * size), "weight")?
            };
            conv(&layer, weight.reshape((FEATURES, (), 1, 1))?)
        };
        let fc6 = dense("pre_logits.fc1", "classifier.0", 512, 7)?;
        let fc7 = dense("pre_logits.fc2", "classifier.3", FEATURES, 1)?;
        Ok(Self { stages, dense: [fc6, fc7] })
    }

    /// (batch, 224, 224, 3) to (batch, 4096).
    pub fn forward(&self, images: &Tensor, pause: Pause) -> Result<Tensor> {
        let mut x = images.clone();
        for convs in &self.stages {
            for conv in convs {
                pause()?;
                x = conv.forward_relu(&x, None)?;
            }
            x = max_pool(&x, Pool { size: 2, stride: 2, border: (0, 0) })?;
        }
        x = x.permute((0, 3, 1, 2))?.reshape((images.dim(0)?, 1, 1, ()))?;
        for layer in &self.dense {
            pause()?;
            x = layer.forward_relu(&x, None)?;
        }
        x.flatten_from(1)?.to_dtype(DType::F32)
    }
}
