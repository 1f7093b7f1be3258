//! Parameters on disk and on a device: pretrained models, their 8-bit copies, and trained weights.

pub mod device;
pub mod packing;
pub mod store;
pub mod torch;
pub mod weights;
