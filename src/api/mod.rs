//! What other programs rely on: commands, events and settings. A release may only add to these.

pub mod answer;
pub mod choice;
pub mod command;
pub mod config;
pub mod detail;
pub mod event;
pub mod request;
pub mod state;
pub mod task;
