//! The sublayers of the original transformer, which normalises after each sum. BERT and DETR use
//! them. The kernel crate's attention is only for heads that are 64 wide.

use candle_core::{Result, Tensor};

use docent_kernel::{Arithmetic, Linear, Norm, RowOp, WeightSource};

pub type Activation = fn(&Tensor, Arithmetic) -> Result<Tensor>;

pub struct Attention {
    /// For queries, keys, values and the output.
    projections: [Linear; 4],
    head_width: usize,
    norm: Norm,
}

pub struct FeedForward {
    layers: [Linear; 2],
    activation: Activation,
    norm: Norm,
}

impl Attention {
    /// `names` are those of the four projections, in order.
    pub fn load(source: &WeightSource, names: [&str; 4], heads: usize, norm: Norm) -> Result<Self> {
        let width = norm.gain.dim(0)?;
        let [q, k, v, out] = names.map(|name| source.linear(&[(name, width)], width, true));
        Ok(Self { projections: [q?, k?, v?, out?], head_width: width / heads, norm })
    }

    /// Adds to `x` what `queries` find. Each tensor is (batch, tokens, width).
    pub fn forward(&self, x: &Tensor, [queries, keys, values]: [&Tensor; 3]) -> Result<Tensor> {
        let by_head = |index: usize, rows: &Tensor| {
            let (batch, tokens, _) = rows.dims3()?;
            let projected = self.projections[index].forward(&rows.flatten_to(1)?)?;
            projected.reshape((batch, tokens, (), self.head_width))?.transpose(1, 2)?.contiguous()
        };
        let queries = (by_head(0, queries)? / (self.head_width as f64).sqrt())?;
        let scores = queries.matmul(&by_head(1, keys)?.t()?)?;
        let shares = RowOp::Softmax.of(&scores, self.projections[0].arithmetic())?;
        let mixed = shares.matmul(&by_head(2, values)?)?.transpose(1, 2)?;
        let output = self.projections[3].forward(&mixed.reshape(((), x.dim(2)?))?)?;
        self.norm.forward(&(x + output.reshape(x.shape())?)?)
    }
}

impl FeedForward {
    pub fn load(
        source: &WeightSource,
        [first, second]: [&str; 2],
        hidden: usize,
        activation: Activation,
        norm: Norm,
    ) -> Result<Self> {
        let width = norm.gain.dim(0)?;
        let layers = [
            source.linear(&[(first, hidden)], width, true)?,
            source.linear(&[(second, width)], hidden, true)?,
        ];
        Ok(Self { layers, activation, norm })
    }

    /// (batch, tokens, width) to the same.
    pub fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let sums = self.layers[0].forward(&x.flatten_to(1)?)?;
        let hidden = (self.activation)(&sums, self.layers[0].arithmetic())?;
        self.norm.forward(&(x + self.layers[1].forward(&hidden)?.reshape(x.shape())?)?)
    }
}
