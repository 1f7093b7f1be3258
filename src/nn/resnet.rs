//! ResNet-18 and ResNet-50 (He et al., 2016) up to the pooled features.
//! timm and torchvision name the parameters alike.

use candle_core::{Context, DType, Result, Tensor};

use super::Yield;
use docent_kernel::{Arithmetic, Conv, Pool, WeightSource, max_pool};

pub struct ResNetConfig {
    blocks: [usize; 4],
    bottleneck: bool,
    conv: fn(Tensor, Tensor, usize, Arithmetic) -> Result<Conv>,
}

impl ResNetConfig {
    pub const RESNET18: Self = Self { blocks: [2, 2, 2, 2], bottleneck: false, conv: Conv::new };
    pub const RESNET50: Self = Self { blocks: [3, 4, 6, 3], bottleneck: true, conv: Conv::new };
    /// In 8 bits on the tuned path, which then takes one image at a time.
    pub const RESNET50_ROUNDED: Self = Self { conv: Conv::rounded, ..Self::RESNET50 };
}

pub struct ResNet {
    stem: Conv,
    blocks: Vec<Block>,
    arithmetic: Arithmetic,
}

struct Block {
    convs: Vec<Conv>,
    /// Its result is added to the shortcut's.
    last: Conv,
    shortcut: Option<Conv>,
}

/// (outputs, filter size, stride)
type Filter = (usize, usize, usize);

impl ResNet {
    pub fn load(config: &ResNetConfig, source: &WeightSource) -> Result<Self> {
        let folded = |inputs, filter: Filter, conv: WeightSource, norm: WeightSource| {
            let (weight, bias) = fold(inputs, filter, (&conv, &norm), 1e-5)?;
            (config.conv)(weight, bias, filter.2, conv.arithmetic)
        };
        let stem = folded(3, (64, 7, 2), source.pp("conv1"), source.pp("bn1"))?;
        let mut blocks = Vec::new();
        let mut inputs = 64;
        for (stage, &count) in config.blocks.iter().enumerate() {
            let width = 64 << stage;
            for index in 0..count {
                let stride = if stage > 0 && index == 0 { 2 } else { 1 };
                let filters: &[Filter] = if config.bottleneck {
                    &[(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
                } else {
                    &[(width, 3, stride), (width, 3, 1)]
                };
                let source = source.pp(format!("layer{}.{index}", stage + 1));
                let mut convs = Vec::new();
                let mut outputs = inputs;
                for (&filter, n) in filters.iter().zip(1..) {
                    convs.push(folded(
                        outputs,
                        filter,
                        source.pp(format!("conv{n}")),
                        source.pp(format!("bn{n}")),
                    )?);
                    outputs = filter.0;
                }
                let shortcut = (outputs != inputs)
                    .then(|| {
                        folded(
                            inputs,
                            (outputs, 1, stride),
                            source.pp("downsample.0"),
                            source.pp("downsample.1"),
                        )
                    })
                    .transpose()?;
                let last = convs.pop().context("a block has no convolution")?;
                blocks.push(Block { convs, last, shortcut });
                inputs = outputs;
            }
        }
        Ok(Self { stem, blocks, arithmetic: source.arithmetic })
    }

    /// (batch, height, width, 3) to (batch, 512 or 2048).
    pub fn forward(&self, images: &Tensor, yield_now: Yield) -> Result<Tensor> {
        self.feature_map(images, yield_now)?.to_dtype(DType::F32)?.flatten(1, 2)?.mean(1)
    }

    /// Before the pooling: (batch, height / 32, width / 32, 512 or 2048).
    pub fn feature_map(&self, images: &Tensor, yield_now: Yield) -> Result<Tensor> {
        let mut x = max_pool(
            &self.stem.forward_relu(images)?,
            Pool { size: 3, stride: 2, border: (1, 1) },
            self.arithmetic,
        )?;
        for block in &self.blocks {
            yield_now()?;
            x = block.forward(x)?;
        }
        Ok(x)
    }
}

impl Block {
    /// It may overwrite `input`.
    fn forward(&self, input: Tensor) -> Result<Tensor> {
        let x = self.convs.iter().try_fold(input.clone(), |x, conv| conv.forward_relu(&x))?;
        let shortcut = match &self.shortcut {
            Some(conv) => conv.forward(&input)?,
            None => input,
        };
        self.last.add_relu(&x, shortcut)
    }
}

/// A convolution's weight and bias, with the batch norm that follows it folded in.
pub(super) fn fold(
    inputs: usize,
    (outputs, size, _): Filter,
    (conv, norm): (&WeightSource, &WeightSource),
    epsilon: f64,
) -> Result<(Tensor, Tensor)> {
    let deviation = (norm.get(outputs, "running_var")? + epsilon)?.sqrt()?;
    let scale = (norm.get(outputs, "weight")? / deviation)?;
    let bias = (norm.get(outputs, "bias")? - (norm.get(outputs, "running_mean")? * &scale)?)?;
    let weight = conv.get((outputs, inputs, size, size), "weight")?;
    Ok((weight.broadcast_mul(&scale.reshape((outputs, 1, 1, 1))?)?, bias))
}
