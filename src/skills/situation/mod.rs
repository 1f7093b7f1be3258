//! What skills share: the state of the camera and the voice, what is in view, and what has been said.

mod camera;
mod captions;
mod exhibits;
mod text_in_hand;
mod topic;

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Observation;
use crate::api::answer::Claim;
use crate::api::config::Config;
use crate::api::detail::{Detail, DetailMode};
use crate::api::event::Event;
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::belief::{Beliefs, Glimpse, Memory, are_alike};
use crate::capture::Thumbnail;
use crate::engine::Impression;
use crate::language::wording::Wording;
use crate::language::{Concept, Language, Languages, Pack};
use crate::sys::text;
use crate::voice::SpeechQueue;
use camera::CameraMonitor;
pub use captions::{Captions, Told};
pub use exhibits::{Check, Exhibits};
pub use text_in_hand::TextInHand;
use topic::Topic;

/// The share of the view whose change makes what was said of it stale at once.
pub const MUCH_CHANGED: f32 = 0.25;
/// For `auto` detail, a view holds still once nothing has moved for this long.
const HOLDS_STILL: Duration = Duration::from_secs(2);
/// A scene in which something has moved stands for the present for this long.
const SCENE_LASTS: Duration = Duration::from_millis(1500);

pub struct Situation {
    pub config: Config,
    /// The English one, in which skills work.
    pub pack: Arc<Pack>,
    pub languages: Languages,
    /// The one that it is speaking.
    pub language: Language,
    pub wording: Wording,
    /// What the venue says to somebody who calls for a person.
    pub help: Option<Message>,
    pub camera: CameraMonitor,
    pub speech: SpeechQueue,
    pub mode: DetailMode,
    /// No job can start before the models have loaded.
    pub is_loaded: bool,
    pub is_stopped: bool,
    /// Whether a file has run out.
    pub has_ended: bool,
    /// The newest observation of any job, and when it was ready.
    pub latest: Option<Observation>,
    pub looked_at: Option<Instant>,
    pub captions: Captions,
    pub exhibits: Exhibits,
    /// These two outlast a fault of the camera.
    pub memory: Memory,
    pub beliefs: Beliefs,
    /// The newest, and when its frame was taken.
    pub glimpse: Option<(Arc<Glimpse>, Instant)>,
    pub text: Option<TextInHand>,
    pub last_answer: Option<LastAnswer>,
    /// When narration last looked, or an answer was last given.
    pub last_active: Option<Instant>,
    pub last_id: u64,
    topic: Option<Topic>,
}

/// For `repeat`.
#[derive(Clone)]
pub struct LastAnswer {
    pub statement: Statement,
    pub view: Option<Arc<Thumbnail>>,
    pub at: Instant,
}

impl Situation {
    pub fn new(config: &Config, languages: &Languages, is_live: bool) -> Self {
        let mut camera = CameraMonitor::default();
        camera.configure(config, is_live);
        Self {
            config: config.clone(),
            wording: Wording::new(&config.wording),
            help: None,
            camera,
            speech: SpeechQueue::new(&config.speech, languages),
            pack: languages.english(),
            languages: languages.clone(),
            language: languages.first().clone(),
            mode: config.detail,
            is_loaded: false,
            is_stopped: false,
            has_ended: false,
            latest: None,
            looked_at: None,
            captions: Captions::default(),
            exhibits: Exhibits::default(),
            memory: Memory::default(),
            beliefs: Beliefs::default(),
            glimpse: None,
            text: None,
            last_answer: None,
            last_active: None,
            last_id: 0,
            topic: None,
        }
    }

    /// Forgets all that has been seen, since nothing from before a fault is described after it.
    pub fn forget_the_view(&mut self, now: Instant) {
        (self.captions, self.latest, self.last_answer) = (Captions::default(), None, None);
        self.glimpse = None;
        self.exhibits.interrupt(now);
    }

    /// In the language that it is speaking.
    pub fn event(&self, statement: Statement) -> Event {
        self.languages.event(&self.language, statement)
    }

    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn has_venue(&self) -> bool {
        self.config.venue.dir().is_some()
    }

    pub(super) fn level(&self, now: Instant) -> Detail {
        self.mode.level(self.camera.still_since().is_some_and(|since| now >= since + HOLDS_STILL))
    }

    /// The level that a listener who began to speak at `began` has in mind. In `auto` it is the one that they last heard.
    pub(super) fn level_meant(&self, began: Instant, now: Instant) -> Detail {
        let heard =
            self.captions.meant_at(began).map(|told| told.detail).or(self.exhibits.told_level(now));
        heard.filter(|_| self.mode == DetailMode::Auto).unwrap_or(self.level(now))
    }

    /// Whether another look could show nothing but what `observation` does.
    pub(super) fn is_current(&self, observation: &Observation) -> bool {
        // Whatever moved in that window has since left the newest one, and must leave the caption.
        let has_settled = observation.has_movement()
            && self.camera.has_settled_since(observation.taken.instant, self.config.window.span());
        !has_settled && self.has_not_moved_from(observation)
    }

    pub(super) fn has_not_moved_from(&self, observation: &Observation) -> bool {
        self.camera.view().is_some_and(|view| !view.has_moved_from(&observation.thumbnail))
    }

    /// The scene for a question: the newest, if nothing has moved since or it is very recent.
    pub(super) fn present_scene(&self, now: Instant) -> Option<Observation> {
        let (latest, view) = (self.latest.as_ref()?, self.camera.view()?);
        let is_recent = now < latest.taken.instant + SCENE_LASTS
            && view.change_from(&latest.thumbnail) < MUCH_CHANGED;
        (is_recent || self.has_not_moved_from(latest)).then(|| latest.clone())
    }

    /// The scene for a new caption, if one has been encoded that is still current.
    pub(super) fn current_scene(&self) -> Option<Observation> {
        let described = self.captions.described.as_ref().map(|(observation, _)| observation);
        described
            .into_iter()
            .chain(&self.latest)
            .find(|observation| self.is_current(observation))
            .cloned()
    }

    /// The newest glimpse, if it is of a later frame than `observation`.
    fn glimpse_since(&self, observation: &Observation) -> Option<&Glimpse> {
        let (glimpse, taken) = self.glimpse.as_ref().filter(|_| self.camera.view().is_some())?;
        (*taken > observation.taken.instant).then_some(glimpse)
    }

    /// Whether all that `claims` name has gone from the view. Once the pixels have changed, a later glimpse tells.
    pub(super) fn has_gone(&self, claims: &[Claim], observation: &Observation) -> bool {
        let remains = |glimpse: &Glimpse| {
            let mut named =
                claims.iter().filter_map(|claim| Concept::ending(&text::words(&claim.name)));
            named.any(|one| {
                glimpse.impression.fit_of(one.name).is_some()
                    || glimpse.impression.place.is_some_and(|(place, _)| place == one)
            })
        };
        self.camera.has_left(&observation.thumbnail)
            && !self.glimpse_since(observation).is_some_and(remains)
    }

    /// Whether the sides in `observation` may no longer hold. A slow camera's frames differ too much to be
    /// followed, and then a later glimpse tells.
    pub(super) fn has_turned_from(
        &self,
        observation: &Observation,
        then: Option<&Impression>,
    ) -> bool {
        let is_alike = self
            .glimpse_since(observation)
            .zip(then)
            .is_some_and(|(now, then)| are_alike(&now.impression, then));
        self.camera.has_turned_from(&observation.thumbnail)
            && !(is_alike && self.camera.has_left(&observation.thumbnail))
    }

    pub(super) fn is_stale(&self, told: &Told, now: Instant) -> bool {
        told.is_stale(self.camera.view().map(AsRef::as_ref), self.config.window.span(), now)
    }

    /// The last caption, refinement or exhibit, marked if it has gone stale.
    pub fn latest_caption(&self, now: Instant) -> Option<Statement> {
        let caption = self
            .captions
            .last()
            .map(|told| (told.last_statement().clone(), self.is_stale(told, now)));
        let exhibit = || {
            let (seen, statement) = self.exhibits.meant(now)?;
            let is_unknown =
                self.is_stopped && !self.exhibits.is_check_current(self.camera.view(), now);
            Some((
                statement.clone(),
                is_unknown || self.exhibits.sight_of(&seen.exhibit.name).is_none(),
            ))
        };
        let (mut statement, is_stale) = caption.or_else(exhibit)?;
        statement.kind.set_stale(is_stale);
        Some(statement)
    }

    /// Whether the exhibits in view are known for a command that `began` then. If not, a check is asked for.
    pub(super) fn knows_exhibits(&mut self, began: Instant, now: Instant) -> bool {
        let is_known = !self.has_venue()
            || self.camera.fault().is_some()
            || self.exhibits.checked.as_ref().is_some_and(|check| check.began >= began)
            || self.exhibits.is_check_current(self.camera.view(), now);
        self.exhibits.is_check_wanted |= !is_known;
        is_known
    }
}
