//! ResNet-18 and ResNet-50 (He et al., 2016) up to the pooled features.
//! timm and torchvision name the parameters alike.

use candle_core::{Result, Tensor};
use candle_nn::VarBuilder;

use super::Pause;
use crate::kernel::Conv;

pub struct ResNetConfig {
    blocks: [usize; 4],
    bottleneck: bool,
}

impl ResNetConfig {
    pub const RESNET18: Self = Self { blocks: [2, 2, 2, 2], bottleneck: false };
    pub const RESNET50: Self = Self { blocks: [3, 4, 6, 3], bottleneck: true };
}

pub struct ResNet {
    stem: Conv,
    blocks: Vec<Block>,
}

struct Block {
    convs: Vec<Conv>,
    shortcut: Option<Conv>,
}

/// (outputs, filter size, stride)
type Filter = (usize, usize, usize);

impl ResNet {
    pub fn load(config: &ResNetConfig, vb: VarBuilder) -> Result<Self> {
        let stem = folded(3, (64, 7, 2), vb.pp("conv1"), vb.pp("bn1"))?;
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
                let vb = vb.pp(format!("layer{}.{index}", stage + 1));
                let mut convs = Vec::new();
                let mut outputs = inputs;
                for (&filter, n) in filters.iter().zip(1..) {
                    convs.push(folded(
                        outputs,
                        filter,
                        vb.pp(format!("conv{n}")),
                        vb.pp(format!("bn{n}")),
                    )?);
                    outputs = filter.0;
                }
                let shortcut = (outputs != inputs)
                    .then(|| {
                        folded(
                            inputs,
                            (outputs, 1, stride),
                            vb.pp("downsample.0"),
                            vb.pp("downsample.1"),
                        )
                    })
                    .transpose()?;
                blocks.push(Block { convs, shortcut });
                inputs = outputs;
            }
        }
        Ok(Self { stem, blocks })
    }

    /// (batch, height, width, 3) to (batch, 512 or 2048).
    pub fn forward(&self, images: &Tensor, pause: Pause) -> Result<Tensor> {
        // After a ReLU, padding with zeros pools the same as padding with minus infinity.
        let x = self.stem.forward(images)?.relu()?;
        let x = x.pad_with_zeros(1, 1, 1)?.pad_with_zeros(2, 1, 1)?;
        let x = x.permute((0, 3, 1, 2))?.max_pool2d_with_stride(3, 2)?;
        let mut x = x.permute((0, 2, 3, 1))?.contiguous()?;
        for block in &self.blocks {
            pause()?;
            x = block.forward(&x)?;
        }
        x.flatten(1, 2)?.mean(1)
    }
}

impl Block {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let mut x = self.convs[0].forward(input)?;
        for conv in &self.convs[1..] {
            x = conv.forward(&x.relu()?)?;
        }
        match &self.shortcut {
            Some(conv) => (x + conv.forward(input)?)?.relu(),
            None => (x + input)?.relu(),
        }
    }
}

/// A convolution with the batch norm that follows it folded in.
fn folded(
    inputs: usize,
    (outputs, size, stride): Filter,
    conv: VarBuilder,
    norm: VarBuilder,
) -> Result<Conv> {
    let deviation = (norm.get(outputs, "running_var")? + 1e-5)?.sqrt()?;
    let scale = (norm.get(outputs, "weight")? / deviation)?;
    let bias = (norm.get(outputs, "bias")? - (norm.get(outputs, "running_mean")? * &scale)?)?;
    let weight = conv.get((outputs, inputs, size, size), "weight")?;
    Conv::new(weight.broadcast_mul(&scale.reshape((outputs, 1, 1, 1))?)?, bias, stride)
}
