//! The record of events and of the frames that they came from. `docs/history.md` has the format.
//!
//! It is a row of segments, each a folder with one line for each entry and a file for each picture.
//! Lines are only ever appended, and room is made by deleting the oldest segment whole.

mod age;
mod entry;
mod migration;
mod outline;
mod recorder;
mod retention;
mod segment;
#[cfg(test)]
mod tests;
mod writer;

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use chrono::Utc;

pub use entry::{Entry, JobInputs, Record, StoredJob, settings_of};
pub use outline::Outline;
pub use recorder::Recorder;
use segment::Segment;

/// The name of a run that starts now.
pub fn run_name() -> String {
    Utc::now().format("%Y%m%d-%H%M%S-%3f").to_string()
}

/// Oldest first. A segment is read only when it is reached.
pub fn entries(dir: &Path, since: SystemTime) -> Result<impl Iterator<Item = Entry> + use<>> {
    let is_wanted = move |entry: &Entry| entry.time >= since;
    Ok(segments_since(dir, since)?
        .into_iter()
        .flat_map(|segment| segment.entries())
        .filter(is_wanted))
}

/// Gives `take` the outline of each entry, oldest first, and `None` for a line that cannot be read.
/// It holds one line at a time.
pub fn each_outline(
    dir: &Path,
    since: SystemTime,
    mut take: impl FnMut(Option<Outline>),
) -> Result<()> {
    for segment in segments_since(dir, since)? {
        let read = segment.each_line(|line| match Outline::parse(line) {
            Some(outline) if outline.time < since => {}
            outline => take(outline),
        });
        read.with_context(|| cannot_read(&segment.folder))?;
    }
    Ok(())
}

/// Whether `dir` has any of a history's segments.
pub fn is_in(dir: &Path) -> Result<bool> {
    Ok(!Segment::all_in(dir).with_context(|| cannot_read(dir))?.is_empty())
}

/// Those numbered above `after`, oldest first.
pub fn entries_after(dir: &Path, after: u64) -> Result<impl Iterator<Item = Entry> + use<>> {
    let mut segments = Segment::all_in(dir).with_context(|| cannot_read(dir))?;
    segments.drain(..segments.partition_point(|segment| segment.first <= after).saturating_sub(1));
    let entries = segments.into_iter().flat_map(|segment| segment.entries());
    Ok(entries.filter(move |entry| entry.number > after))
}

/// Those numbered below `before`, newest first.
pub fn entries_before(dir: &Path, before: u64) -> Result<impl Iterator<Item = Entry> + use<>> {
    let segments = Segment::all_in(dir).with_context(|| cannot_read(dir))?;
    let earlier = segments.into_iter().rev().filter(move |segment| segment.first < before);
    let entries = earlier.flat_map(|segment| segment.entries().into_iter().rev());
    Ok(entries.filter(move |entry| entry.number < before))
}

pub fn numbered(dir: &Path, number: u64) -> Result<Option<Entry>> {
    let last = entries_before(dir, number.saturating_add(1))?.next();
    Ok(last.filter(|entry| entry.number == number))
}

/// Those that may have an entry from `since` on.
fn segments_since(dir: &Path, since: SystemTime) -> Result<Vec<Segment>> {
    let mut segments = Segment::all_in(dir).with_context(|| cannot_read(dir))?;
    // Some file systems round a file's time down to two seconds.
    segments.retain(|segment| segment.last_written() + Duration::from_secs(2) >= since);
    Ok(segments)
}

fn cannot_read(dir: &Path) -> String {
    format!("cannot read the history in {}", dir.display())
}
