//! GoogLeNet (Szegedy et al., 2015) up to the pooled features, as torchvision has it: with batch
//! norms, and with 3×3 filters where the paper has 5×5.

use candle_core::{DType, Result, Tensor};

use super::Yield;
use super::resnet::fold;
use docent_kernel::{Arithmetic, Conv, Pool, STRIP, WeightSource, max_pool};

/// Each block's name, and the outputs of its six convolutions in the order of its branches.
const BLOCKS: [(&str, [usize; 6]); 9] = [
    ("3a", [64, 96, 128, 16, 32, 32]),
    ("3b", [128, 128, 192, 32, 96, 64]),
    ("4a", [192, 96, 208, 16, 48, 64]),
    ("4b", [160, 112, 224, 24, 64, 64]),
    ("4c", [128, 128, 256, 24, 64, 64]),
    ("4d", [112, 144, 288, 32, 64, 64]),
    ("4e", [256, 160, 320, 32, 128, 128]),
    ("5a", [256, 160, 320, 32, 128, 128]),
    ("5b", [384, 192, 384, 48, 128, 128]),
];
/// The border after the last pixel is PyTorch's `ceil_mode`.
const HALVE: Pool = Pool { size: 3, stride: 2, border: (0, 1) };
const LAST_HALVE: Pool = Pool { size: 2, ..HALVE };
const SPREAD: Pool = Pool { size: 3, stride: 1, border: (1, 1) };

pub struct GoogLeNet {
    stem: [Layer; 3],
    blocks: Vec<[Layer; 6]>,
    arithmetic: Arithmetic,
}

/// Filters of zeros fill its last strip, and their outputs are cut off again.
struct Layer {
    conv: Conv,
    outputs: usize,
}

impl GoogLeNet {
    pub fn load(source: &WeightSource) -> Result<Self> {
        let stem = [
            Layer::load(3, (64, 7, 2), source.pp("conv1"))?,
            Layer::load(64, (64, 1, 1), source.pp("conv2"))?,
            Layer::load(64, (192, 3, 1), source.pp("conv3"))?,
        ];
        let (mut blocks, mut inputs) = (Vec::new(), 192);
        for (name, [one, before_two, two, before_three, three, four]) in BLOCKS {
            let layer = |inputs, outputs, size, branch| {
                Layer::load(
                    inputs,
                    (outputs, size, 1),
                    source.pp(format!("inception{name}.branch{branch}")),
                )
            };
            blocks.push([
                layer(inputs, one, 1, "1")?,
                layer(inputs, before_two, 1, "2.0")?,
                layer(before_two, two, 3, "2.1")?,
                layer(inputs, before_three, 1, "3.0")?,
                layer(before_three, three, 3, "3.1")?,
                layer(inputs, four, 1, "4.1")?,
            ]);
            inputs = one + two + three + four;
        }
        Ok(Self { stem, blocks, arithmetic: source.arithmetic })
    }

    /// (batch, 224, 224, 3), from -1 to 1, to (batch, 1024).
    pub fn forward(&self, images: &Tensor, yield_now: Yield) -> Result<Tensor> {
        let [first, second, third] = &self.stem;
        let pool = |x: &Tensor, pool| max_pool(x, pool, self.arithmetic);
        let mut x = third.forward(&second.forward(&pool(&first.forward(images)?, HALVE)?)?)?;
        for ([one, before_two, two, before_three, three, four], (name, _)) in
            self.blocks.iter().zip(BLOCKS)
        {
            yield_now()?;
            x = match name {
                "3a" | "4a" => pool(&x, HALVE)?,
                "5a" => pool(&x, LAST_HALVE)?,
                _ => x,
            };
            let branches = [
                one.forward(&x)?,
                two.forward(&before_two.forward(&x)?)?,
                three.forward(&before_three.forward(&x)?)?,
                four.forward(&pool(&x, SPREAD)?)?,
            ];
            x = Tensor::cat(&branches, 3)?;
        }
        x.to_dtype(DType::F32)?.flatten(1, 2)?.mean(1)
    }
}

impl Layer {
    fn load(inputs: usize, filter: (usize, usize, usize), source: WeightSource) -> Result<Self> {
        let (weight, bias) = fold(inputs, filter, (&source.pp("conv"), &source.pp("bn")), 1e-3)?;
        let (outputs, _, stride) = filter;
        let filled = |x: Tensor| x.pad_with_zeros(0, 0, outputs.next_multiple_of(STRIP) - outputs);
        Ok(Self {
            conv: Conv::new(filled(weight)?, filled(bias)?, stride, source.arithmetic)?,
            outputs,
        })
    }

    fn forward(&self, images: &Tensor) -> Result<Tensor> {
        self.conv.forward_relu(images)?.narrow(3, 0, self.outputs)?.contiguous()
    }
}
