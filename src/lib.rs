//! docent watches a camera and says what it sees.
//!
//! Its interface is the command line, the config and the events; `docs/architecture.md` has the map.

mod api;
mod bench;
mod capture;
mod cli;
mod daemon;
mod doctor;
mod engine;
mod language;
mod learn;
mod link;
mod models;
mod narrator;
mod nn;
mod sys;
#[cfg(test)]
mod testing;
mod venue;
mod voice;

pub use cli::main;
