//! docent watches a camera and says what it sees.
//!
//! Its interface is the command line, the config and the events; `docs/architecture.md` has the map.

mod bench;
mod capture;
mod child;
mod choice;
mod cli;
mod command;
mod config;
mod daemon;
mod describe;
mod detail;
mod doctor;
mod engine;
mod event;
mod files;
mod heartbeat;
mod kernel;
mod learn;
mod link;
mod narrator;
mod nn;
mod notice;
mod order;
mod phrase;
mod progress;
mod question;
mod secret;
mod standing;
#[cfg(test)]
mod testing;
mod text;
mod voice;
mod wording;

pub use cli::main;
