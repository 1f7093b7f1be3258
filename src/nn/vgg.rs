//! VGG16 (Simonyan and Zisserman, 2015) up to fc7 and its ReLU.

use candle_core::{DType, Result, Tensor};

use super::Yield;
use docent_kernel::{Arithmetic, Conv, Linear, Pool, WeightSource, max_pool};

/// (channels, convolutions) before each pooling.
const STAGES: [(usize, usize); 5] = [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)];
const FEATURES: usize = 4096;

pub struct Vgg16 {
    stages: Vec<Vec<Conv>>,
    /// fc6 and fc7.
    dense: [Linear; 2],
    arithmetic: Arithmetic,
}

impl Vgg16 {
    /// timm keeps as convolutions the same numbers that torchvision keeps as matrices. `load` takes
    /// those whose names start with this as matrices.
    pub const TIMM_DENSE: &str = "pre_logits";

    pub fn load(source: &WeightSource) -> Result<Self> {
        let mut stages = Vec::new();
        // Layers are numbered with the ReLUs and poolings between them.
        let (mut inputs, mut number) = (3, 0);
        for (outputs, count) in STAGES {
            let mut convs = Vec::new();
            for _ in 0..count {
                let layer = source.pp("features").pp(number);
                let (weight, bias) =
                    (layer.get((outputs, inputs, 3, 3), "weight")?, layer.get(outputs, "bias")?);
                // The first layer's input has a sign, and its three channels keep it in floats.
                convs.push(Conv::rounded(weight, bias, 1, source.arithmetic)?);
                (inputs, number) = (outputs, number + 2);
            }
            stages.push(convs);
            number += 1;
        }
        let is_timm = source.has("pre_logits.fc1.bias");
        let [fc6, fc7] = if is_timm {
            ["pre_logits.fc1", "pre_logits.fc2"]
        } else {
            ["classifier.0", "classifier.3"]
        };
        let dense = |name, inputs| source.linear(&[(name, FEATURES)], inputs, true);
        let dense = [dense(fc6, 512 * 7 * 7)?, dense(fc7, FEATURES)?];
        Ok(Self { stages, dense, arithmetic: source.arithmetic })
    }

    /// (batch, 224, 224, 3) to (batch, 4096).
    pub fn forward(&self, images: &Tensor, yield_now: Yield) -> Result<Tensor> {
        // On the CPU, one image at a time stays in the cache, and the batch shares one read of fc6.
        let parts = images.chunk(if self.arithmetic.is_tuned() { images.dim(0)? } else { 1 }, 0)?;
        let pooled = parts.into_iter().map(|images| self.convolve(images, yield_now));
        let mut x = Tensor::cat(&pooled.collect::<Result<Vec<_>>>()?, 0)?;
        for layer in &self.dense {
            yield_now()?;
            x = layer.forward(&x)?.relu()?;
        }
        Ok(x)
    }

    /// To (batch, 512 * 7 * 7), by channel.
    fn convolve(&self, mut x: Tensor, yield_now: Yield) -> Result<Tensor> {
        for convs in &self.stages {
            for conv in convs {
                yield_now()?;
                x = conv.forward_relu(&x)?;
            }
            x = max_pool(&x, Pool { size: 2, stride: 2, border: (0, 0) }, self.arithmetic)?;
        }
        x.permute((0, 3, 1, 2))?.flatten_from(1)?.to_dtype(DType::F32)
    }
}
