//! Links turn their wire format into a `Request`, and an `Event` into their wire format.

pub mod button;
pub mod keys;
pub mod terminal;
mod wire;
