//! The real binary, end to end. Tests marked `ignore` need the data that `DOCENT_TEST_DATA` names.

mod bench;
mod budget;
mod caption;
mod harness;
mod hear;
mod models;
mod run;
mod server;
mod settings;
mod train;
mod vlm;
mod wording;
