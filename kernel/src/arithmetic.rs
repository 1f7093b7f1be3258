//! The choice between the tuned operations and the plain ones.

use candle_core::DType;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    /// candle's own operations, which every device has. The reference.
    F32,
    /// The same with products in f16. Sums along a residual stream would overflow it, and stay in f32.
    F16,
    /// The same, with no fused operation that would stop a gradient.
    F16WithGradients,
    /// The CPU's kernels: linear layers, the tower's attention and VGG16's convolutions in 8 bits, and the rest in f32.
    Tuned,
    /// Keeps each transposed matrix too, so that a gradient can pass through.
    TunedWithGradients,
}

impl Arithmetic {
    pub fn is_tuned(self) -> bool {
        matches!(self, Self::Tuned | Self::TunedWithGradients)
    }

    /// The type in which candle's own products are taken.
    pub fn dtype(self) -> DType {
        if matches!(self, Self::F16 | Self::F16WithGradients) { DType::F16 } else { DType::F32 }
    }

    /// The same products, in a form that a gradient can pass through.
    pub fn with_gradients(self) -> Self {
        match self {
            Self::F16 => Self::F16WithGradients,
            Self::Tuned => Self::TunedWithGradients,
            other => other,
        }
    }
}
