//! The narrator's state: what is shown of it, and what lasts through a reload.

use std::time::Instant;

use super::{HistoryEntry, Narrator};
use crate::api::config::Config;
use crate::api::detail::{Detail, DetailMode};
use crate::api::event::{Caption, Kind, Refined};
use crate::api::state::NarratorState;

/// What a reload has started afresh.
pub struct Restarted {
    pub source: bool,
    pub voice: bool,
}

impl<S: Clone> Narrator<S> {
    pub fn state(&self, now: Instant) -> NarratorState {
        let latest = |entry: &HistoryEntry<S>| {
            let stale = self.is_stale(entry, now);
            match entry.refinement.clone() {
                Some((_, refined)) => Kind::Refined(Refined { stale, ..refined }),
                None => Kind::Caption(Caption { stale, ..entry.caption.clone() }),
            }
        };
        NarratorState {
            detail: self.mode,
            is_stopped: self.is_stopped,
            fault: self.camera.fault(),
            can_hear: self.deafness.is_none(),
            can_speak: self.can_speak,
            watches: self.watches.names(),
            caption: self.history.last().map(latest).or_else(|| self.latest_exhibit(now)),
        }
    }

    /// Takes up what the listener chose before a restart.
    pub fn restore(&mut self, is_stopped: bool, detail: Option<DetailMode>) {
        (self.is_stopped, self.mode) = (is_stopped, detail.unwrap_or(self.mode));
    }

    /// Starts on a file that is described only when asked. Ids go on from those of the last file.
    pub fn open_file(&mut self, config: &Config, detail: Detail) {
        *self = Self {
            last_id: self.last_id,
            is_stopped: true,
            mode: detail.into(),
            ..Self::new(config, false)
        };
    }

    /// Goes on with new settings and a new engine, which owes no result. Commands keep waiting, and
    /// what the listener has chosen stays unless its setting has changed.
    pub fn reload(
        &mut self,
        (old, new): (&Config, &Config),
        is_live: bool,
        restarted: &Restarted,
        now: Instant,
    ) {
        let before = std::mem::replace(self, Self::new(new, is_live));
        (self.is_stopped, self.last_id, self.waiting) =
            (before.is_stopped, before.last_id, before.waiting);
        (self.camera, self.last_job) = (before.camera, before.last_job);
        self.camera.configure(new, is_live);
        (self.is_loaded, self.watches) = (before.is_loaded, before.watches);
        self.watches.interrupt();
        self.tour.resume(before.tour, now);
        self.speech.voice = before.speech.voice;
        if old.detail == new.detail {
            self.mode = before.mode;
        }
        match restarted.source {
            true => self.camera.forget(),
            false => self.has_ended = before.has_ended,
        }
        if !restarted.voice {
            (self.speech, self.deafness, self.can_speak) =
                (before.speech, before.deafness, before.can_speak);
        }
    }
}
