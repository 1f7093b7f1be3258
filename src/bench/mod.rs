//! `docent bench`: what each stage takes, and whether each device gives the same numbers.

pub mod devices;
pub mod questions;
pub mod stages;

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

/// Several timings of one thing, in milliseconds.
#[derive(Serialize)]
pub struct Times {
    pub median_ms: f64,
    pub least_ms: f64,
    pub most_ms: f64,
}

impl Times {
    fn of(mut times: Vec<Duration>) -> Self {
        times.sort();
        let at =
            |index: usize| times.get(index).map_or(f64::NAN, |time| time.as_micros() as f64 / 1e3);
        Self {
            median_ms: at(times.len() / 2),
            least_ms: at(0),
            most_ms: at(times.len().saturating_sub(1)),
        }
    }
}

fn timed<R>(work: impl FnOnce() -> Result<R>) -> Result<(R, Duration)> {
    let started = Instant::now();
    Ok((work()?, started.elapsed()))
}
