//! Keeping the history within its size and its age.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::segment::Segment;
use crate::api::config::HistoryConfig;

/// A segment holds at most this share of the limits, so that deleting one loses little.
const SEGMENTS: u32 = 16;
const LONGEST_SEGMENT: Duration = Duration::from_secs(3600);
/// For the line that overfills a segment, and for the folders themselves.
const SPARE_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub struct Limits {
    bytes: u64,
    age: Duration,
}

pub struct Retention {
    dir: PathBuf,
    limits: Limits,
    /// Those of the segments that no longer grow, by their first entries.
    sizes: HashMap<u64, u64>,
}

impl Limits {
    pub fn of(config: &HistoryConfig) -> Self {
        let age = Duration::from_secs_f64(config.max_days * 86_400.0);
        Self { bytes: config.max_megabytes * 1_000_000, age }
    }

    pub fn segment_bytes(self) -> u64 {
        self.bytes / u64::from(SEGMENTS)
    }

    pub fn segment_span(self) -> Duration {
        (self.age / SEGMENTS).min(LONGEST_SEGMENT)
    }
}

impl Retention {
    pub fn new(dir: PathBuf, limits: Limits) -> Self {
        Self { dir, limits, sizes: HashMap::new() }
    }

    /// Deletes the segments that are too old, and the oldest others until `bytes` more fit. Those bytes
    /// are for `target`, which stays. Room is always left for the lines that may be appended meanwhile.
    pub fn make_room(&mut self, bytes: u64, target: Option<&Segment>) -> Result<()> {
        let limits = self.limits;
        let room = limits.bytes - limits.segment_bytes() - SPARE_BYTES;
        let too_small = "history.max_megabytes is too small for one entry's frames";
        ensure!(bytes <= room, too_small);
        let segments = Segment::all_in(&self.dir)?;
        let mut sizes = HashMap::new();
        for segment in &segments {
            let known = self.sizes.get(&segment.first).filter(|_| Some(segment) != target);
            sizes.insert(segment.first, known.copied().unwrap_or_else(|| segment.bytes()));
        }
        let mut total = bytes + sizes.values().sum::<u64>();
        for segment in &segments {
            // Its first entry is at most a span older than its last.
            let age = segment.last_written().elapsed().unwrap_or_default() + limits.segment_span();
            let is_in_use = Some(segment) == target || Some(segment) == segments.last();
            let is_after_target = target.is_some_and(|target| segment.first > target.first);
            if age > limits.age || (total > room && !is_in_use && !is_after_target) {
                std::fs::remove_dir_all(&segment.folder)
                    .with_context(|| format!("cannot delete {}", segment.folder.display()))?;
                total -= sizes.remove(&segment.first).unwrap_or_default();
            }
        }
        for growing in segments.last().into_iter().chain(target) {
            sizes.remove(&growing.first);
        }
        self.sizes = sizes;
        ensure!(total <= room || target.is_none(), too_small);
        Ok(())
    }
}
