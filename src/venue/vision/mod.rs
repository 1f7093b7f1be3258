//! Finding a taught picture in a view: a flat thing by its geometry, and a solid one by an embedding.

mod embedder;
mod homography;
mod scale_space;
mod shortlist;
mod sift;
mod solidity;
mod template;

pub use embedder::{Embedding, PictureEmbedder};
pub use shortlist::Shortlist;
pub use sift::Descriptor;
pub use template::{Template, View};
