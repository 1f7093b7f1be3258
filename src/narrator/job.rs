//! The work that the narrator asks for, and its results. A scene can be of any type here, since
//! the narrator only passes it around.

use std::sync::Arc;
use std::time::Instant;

use crate::api::command::{Command, Query, Subject};
use crate::api::detail::Detail;
use crate::api::event::Timing;
use crate::capture::{MOVED, Thumbnail, Timestamp, Window};
use crate::engine::question::{Outcome, Question, Reply};
use crate::engine::things::{Draft, Sighting};
use crate::venue::{Exhibit, Recognised};

pub type JobId = u64;

/// The most urgent comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Answer,
    Recognition,
    Narration,
}

pub enum Job<S> {
    /// Encode the newest window.
    Look,
    Ask {
        scene: S,
        question: Question,
    },
    /// Write a caption that nobody asked for. `known` has the things that a walk has lately been told of.
    Narrate {
        scene: S,
        detail: Detail,
        known: Vec<String>,
    },
    /// Find the command that these words mean. `topic` is what "it" would be.
    Interpret {
        words: Vec<String>,
        topic: Option<Subject>,
    },
    /// Find the fact that answers `question`, which anywhere else would mean `command`.
    LookUp {
        question: String,
        command: Command,
        exhibit: Option<Arc<Exhibit>>,
    },
    /// Find the exhibits in the present view.
    Recognise,
    /// This and the next are of the present view. Without its `scene`, they make one if they need it.
    Query {
        query: Query,
        scene: Option<S>,
    },
    Watch {
        subjects: Vec<Subject>,
        scene: Option<S>,
    },
}

pub enum JobResult<S> {
    /// `None` if there were no frames.
    Looked(Option<Observation<S>>),
    Replied(Reply),
    Drafted(Draft),
    Interpreted(Command),
    /// A part of an answer that can be spoken before the rest is known.
    Part(String),
    Answered(Outcome),
    /// For each subject: how it was seen, or why it cannot be looked for.
    Watched(Vec<Result<Sighting, Outcome>>),
    /// The most prominent comes first.
    Recognised(Vec<Recognised>),
}

/// A result of a job, or a part of one that is ready before the rest.
pub struct JobUpdate<S> {
    pub id: JobId,
    pub result: JobResult<S>,
    pub is_final: bool,
}

/// An encoded window.
#[derive(Clone)]
pub struct Observation<S> {
    pub scene: S,
    /// How many frames the window has, and how many of them were encoded.
    pub frames: usize,
    pub encoded: usize,
    /// The newest frame and its time.
    pub(super) thumbnail: Arc<Thumbnail>,
    pub(super) taken: Timestamp,
    /// The largest share of the view that differs between that frame and another of the window.
    pub(super) change: f32,
}

impl<S> Job<S> {
    pub fn scene(&self) -> Option<&S> {
        match self {
            Self::Ask { scene, .. } | Self::Narrate { scene, .. } => Some(scene),
            Self::Query { scene, .. } | Self::Watch { scene, .. } => scene.as_ref(),
            Self::Look | Self::Interpret { .. } | Self::LookUp { .. } | Self::Recognise => None,
        }
    }
}

impl<S> Observation<S> {
    pub fn new(scene: S, encoded: usize, window: &Window) -> Self {
        let (newest, frames) = (window.newest(), window.frames());
        Self {
            scene,
            frames: frames.len(),
            encoded,
            thumbnail: Arc::clone(&newest.thumbnail),
            taken: newest.taken,
            change: frames
                .iter()
                .map(|frame| frame.thumbnail.change_from(&newest.thumbnail))
                .fold(0.0, f32::max),
        }
    }

    pub(super) fn has_movement(&self) -> bool {
        self.change >= MOVED
    }

    pub(super) fn timing(&self, since: Instant, now: Instant) -> Timing {
        let latency = now.saturating_duration_since(since);
        Timing { frame_time: self.taken.wall, stamp: self.taken.source, latency }
    }
}
