//! Links turn their wire format into a `Request`, and an `Event` into their wire format.

pub mod terminal;
mod wire;
