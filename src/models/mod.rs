//! Parameters on disk and on a device: pretrained models, their 8-bit copies, and trained weights.

pub mod catalogue;
pub mod device;
mod hub;
pub mod on_demand;
pub mod packing;
pub mod store;
pub mod torch;
pub mod weights;
