//! The values that each setting may have.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::{Config, VlmConfig};

const VERSION: u32 = 1;

impl Config {
    /// Each limit concerns one key, so that the loader can name the line that broke it.
    pub(super) fn check(&self) -> Result<(), String> {
        if self.version != VERSION {
            return Err(format!("this docent reads version {VERSION}, not {}", self.version));
        }
        within(self.threads, 0..=1024)?;
        let is_code = |code: &String| {
            (2..=3).contains(&code.len()) && code.bytes().all(|b| b.is_ascii_lowercase())
        };
        if self.languages.is_empty() || !self.languages.iter().all(is_code) {
            return Err(format!(
                "{:?} is not a list of codes, such as [\"en\", \"de\"]",
                self.languages
            ));
        }
        within(self.capture.width, 16..=8192)?;
        within(self.capture.height, 16..=8192)?;
        within(self.capture.stall_seconds, 0.5..=3600.0)?;
        within(self.capture.first_frame_seconds, 0.5..=3600.0)?;
        within(self.capture.frozen_seconds, 0.0..=3600.0)?;
        within(self.capture.late_seconds, 0.0..=3600.0)?;
        if ![0, 90, 180, 270].contains(&self.capture.rotation) {
            return Err(format!("{} is not 0, 90, 180 or 270", self.capture.rotation));
        }
        within(self.venue.settle_seconds, 0.0..=3600.0)?;
        within(self.history.max_megabytes, 1..=10_000_000)?;
        within(self.history.max_days, 0.0001..=3650.0)?;
        self.http.check()?;
        self.ros.check()?;
        self.mqtt.check()?;
        self.server.check()?;
        within(self.service.hang_seconds, 2.0..=3600.0)?;
        within(self.window.frames, 1..=1000)?;
        within(self.window.fps, 0.5..=120.0)?;
        within(self.narration.interval_seconds, 0.0..=3600.0)?;
        within(self.narration.budget_seconds, 0.0..=60.0)?;
        within(self.memory.minutes, 0.0..=1440.0)?;
        if let Some(entry) =
            self.wording.never_say.iter().find(|entry| crate::sys::text::words(entry).is_empty())
        {
            return Err(format!("{entry:?} holds no word"));
        }
        let wake_word = &self.listening.wake_word;
        if !(1..=3).contains(&crate::sys::text::words(wake_word).len()) || wake_word.len() > 60 {
            return Err(format!("{wake_word:?} is not one to three words, such as \"robot\""));
        }
        within(self.listening.echo_seconds, 0.0..=10.0)?;
        within(self.speech.quiet_seconds, 0.0..=3600.0)?;
        if self.vlm.side().is_some_and(|side| !VlmConfig::SIDES.contains(&side)) {
            return Err(format!("{} is not 0, 384, 448 or 512", self.vlm.side));
        }
        within(self.vlm.frames, 1..=16)?;
        within(self.scvc.beams, 1..=16)?;
        within(self.scvc.frames, 1..=1000)
    }
}

pub(super) fn within<T: PartialOrd + Display>(
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = (range.start(), range.end());
    let nearest = if value > *most { most } else { least };
    Err(format!("{value} is not from {least} to {most}; the nearest valid value is {nearest}"))
}
