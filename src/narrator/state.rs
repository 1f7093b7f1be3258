//! The narrator's state: what is shown of it, and what lasts through a reload.

use std::time::Instant;

use super::{Narrator, Told};
use crate::config::Config;
use crate::event::{Caption, Kind, Refined};
use crate::standing::Standing;

/// What a reload has started afresh.
pub struct Restarted {
    pub source: bool,
    pub voice: bool,
}

impl<S: Clone> Narrator<S> {
    pub fn standing(&self, now: Instant) -> Standing {
        let latest = |told: &Told<S>| {
            let stale = self.is_stale(told, now);
            match told.refinement.clone() {
                Some((_, refined)) => Kind::Refined(Refined { stale, ..refined }),
                None => Kind::Caption(Caption { stale, ..told.caption.clone() }),
            }
        };
        Standing {
            detail: self.mode,
            is_stopped: self.is_stopped,
            fault: self.camera.fault(),
            can_hear: self.deafness.is_none(),
            can_speak: self.can_speak,
            caption: self.history.last().map(latest),
        }
    }

    /// Goes on with new settings and a new engine, which owes no result. Commands keep waiting, and
    /// what the listener has chosen stays unless its setting has changed.
    pub fn reload(&mut self, (old, new): (&Config, &Config), is_live: bool, restarted: &Restarted) {
        let before = std::mem::replace(self, Self::new(new, is_live));
        (self.is_stopped, self.last_id, self.waiting) =
            (before.is_stopped, before.last_id, before.waiting);
        self.camera = before.camera;
        self.camera.configure(new, is_live);
        if old.detail == new.detail {
            self.mode = before.mode;
        }
        match restarted.source {
            true => self.camera.forget(),
            false => self.has_ended = before.has_ended,
        }
        if !restarted.voice {
            (self.floor, self.deafness, self.can_speak) =
                (before.floor, before.deafness, before.can_speak);
        }
    }
}
