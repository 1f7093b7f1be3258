//! DETR (Carion et al., 2020): a ResNet-50, and a transformer whose 100 queries each find one object or none.

use std::f32::consts::TAU;

use candle_core::{DType, Device, Module, Result, Tensor};

use super::transformer::{Attention, FeedForward};
use super::{ResNet, ResNetConfig, Yield};
use docent_kernel::{Conv, Norm, WeightSource};

const LAYERS: usize = 6;
const WIDTH: usize = 256;
const HEADS: usize = 8;
const HIDDEN: usize = 2048;
const FEATURES: usize = 2048;
const QUERIES: usize = 100;
/// COCO's category ids, and "no object" last.
const CLASSES: usize = 92;

pub struct Detr {
    backbone: ResNet,
    projection: Conv,
    encoder: Vec<(Attention, FeedForward)>,
    decoder: Vec<([Attention; 2], FeedForward)>,
    queries: Tensor, // (1, QUERIES, WIDTH)
    norm: Norm,
    classes: candle_nn::Linear,
    boxes: [candle_nn::Linear; 3],
}

impl Detr {
    pub fn load(source: &WeightSource) -> Result<Self> {
        let model = source.pp("model");
        let norm = |source: WeightSource| Norm::load(&source, WIDTH, 1e-5);
        let attention = |layer: &WeightSource, name: &str| {
            let projections = ["q_proj", "k_proj", "v_proj", "out_proj"];
            Attention::load(
                &layer.pp(name),
                projections,
                HEADS,
                norm(layer.pp(format!("{name}_layer_norm")))?,
            )
        };
        let feed_forward = |layer: &WeightSource| {
            FeedForward::load(
                layer,
                ["fc1", "fc2"],
                HIDDEN,
                |x, _| x.relu(),
                norm(layer.pp("final_layer_norm"))?,
            )
        };
        let encoder = (0..LAYERS).map(|index| {
            let layer = model.pp("encoder.layers").pp(index);
            Ok((attention(&layer, "self_attn")?, feed_forward(&layer)?))
        });
        let decoder = (0..LAYERS).map(|index| {
            let layer = model.pp("decoder.layers").pp(index);
            Ok((
                [attention(&layer, "self_attn")?, attention(&layer, "encoder_attn")?],
                feed_forward(&layer)?,
            ))
        });
        let dense = |name: &str, outputs: usize| -> Result<_> {
            let layer = source.pp(name);
            Ok(candle_nn::Linear::new(
                layer.get((outputs, WIDTH), "weight")?,
                Some(layer.get(outputs, "bias")?),
            ))
        };
        let projection = model.pp("input_projection");
        let filters = projection.get((WIDTH, FEATURES, 1, 1), "weight")?;
        Ok(Self {
            backbone: ResNet::load(
                &ResNetConfig::RESNET50_ROUNDED,
                &model.pp("backbone.conv_encoder.model"),
            )?,
            projection: Conv::new(filters, projection.get(WIDTH, "bias")?, 1, source.arithmetic)?,
            encoder: encoder.collect::<Result<_>>()?,
            decoder: decoder.collect::<Result<_>>()?,
            queries: model
                .get((QUERIES, WIDTH), "query_position_embeddings.weight")?
                .unsqueeze(0)?,
            norm: norm(model.pp("decoder.layernorm"))?,
            classes: dense("class_labels_classifier", CLASSES)?,
            boxes: [
                dense("bbox_predictor.layers.0", WIDTH)?,
                dense("bbox_predictor.layers.1", WIDTH)?,
                dense("bbox_predictor.layers.2", 4)?,
            ],
        })
    }

    /// (1, height, width, 3) to the logits (QUERIES, CLASSES) and the boxes (QUERIES, 4). A box is its
    /// centre's x and y, its width and its height, as shares of the picture.
    pub fn forward(&self, image: &Tensor, yield_now: Yield) -> Result<(Tensor, Tensor)> {
        let grid = self.projection.forward(&self.backbone.feature_map(image, yield_now)?)?;
        let positions = positions(grid.dim(1)?, grid.dim(2)?, grid.device())?;
        let mut memory = grid.to_dtype(DType::F32)?.flatten(1, 2)?;
        for (attention, feed_forward) in &self.encoder {
            yield_now()?;
            let placed = (&memory + &positions)?;
            memory =
                feed_forward.forward(&attention.forward(&memory, [&placed, &placed, &memory])?)?;
        }
        let (keys, mut x) = ((&memory + positions)?, self.queries.zeros_like()?);
        for ([own, cross], feed_forward) in &self.decoder {
            yield_now()?;
            let placed = (&x + &self.queries)?;
            x = own.forward(&x, [&placed, &placed, &x])?;
            x = feed_forward
                .forward(&cross.forward(&x, [&(&x + &self.queries)?, &keys, &memory])?)?;
        }
        let x = self.norm.forward(&x)?.squeeze(0)?;
        let hidden = self.boxes[1].forward(&self.boxes[0].forward(&x)?.relu()?)?.relu()?;
        Ok((self.classes.forward(&x)?, candle_nn::ops::sigmoid(&self.boxes[2].forward(&hidden)?)?))
    }
}

/// Sines and cosines of each cell's row, then of its column: (1, rows * columns, WIDTH).
fn positions(rows: usize, columns: usize, device: &Device) -> Result<Tensor> {
    const WAVES: usize = WIDTH / 4;
    let waves = |at: usize, of: usize| {
        let angle = TAU * (at + 1) as f32 / of as f32;
        (0..WAVES).flat_map(move |wave| {
            let (sine, cosine) = (angle / 10_000f32.powf(wave as f32 / WAVES as f32)).sin_cos();
            [sine, cosine]
        })
    };
    let cell = |cell: usize| waves(cell / columns, rows).chain(waves(cell % columns, columns));
    Tensor::from_iter((0..rows * columns).flat_map(cell), device)?.reshape((1, (), WIDTH))
}
