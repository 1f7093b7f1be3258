//! The real binary, end to end. Tests marked `ignore` need the data that `DOCENT_TEST_DATA` names.

mod ask;
mod awkward;
mod bench;
mod budget;
mod cameras;
mod caption;
mod client;
mod doctor;
mod eval;
mod harness;
mod hear;
mod history;
mod http;
mod models;
mod mqtt;
mod released;
mod run;
mod server;
mod service;
mod settings;
mod streams;
mod train;
mod variants;
mod venue;
mod vlm;
mod wording;
