//! docent watches a camera and says what it sees.
//!
//! A Rust program can hand it a frame, and get a caption or an answer:
//!
//! ```no_run
//! use docent::{Detail, Docent, Frame};
//!
//! let mut docent = Docent::load(None, &[])?;
//! let mut scene = docent.look(&Frame::decode(&std::fs::read("room.jpg")?)?)?;
//! println!("{}", scene.describe(Detail::Medium)?);
//! println!("{}", scene.ask("how many chairs are there")?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Narration, speech and the network links belong to `docent run`. `docs/architecture.md` has the map.

mod api;
mod belief;
mod bench;
mod capture;
mod cli;
mod daemon;
mod doctor;
mod engine;
mod history;
mod language;
mod learn;
mod library;
mod link;
mod models;
mod narrator;
mod nn;
mod page;
mod report;
mod skills;
mod sys;
#[cfg(test)]
mod testing;
mod venue;
mod voice;

pub use api::detail::Detail;
pub use cli::main;
pub use library::{Docent, Error, Frame, Reply, Scene};
