//! Noticing that the venue's folder has changed, and taking the change up once a copy has settled.
//!
//! It polls, since no notice comes from a network file system, and a large venue has more folders than
//! inotify may watch.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::Daemon;
use crate::venue::Snapshot;

/// From one look to the next there is at least this long, and this many times what the look took.
const LOOK_EVERY: Duration = Duration::from_secs(1);
const LOOK_SPACING: u32 = 100;

/// Dropping it ends its thread.
pub struct VenueWatch {
    news: Receiver<News>,
    _alive: Sender<()>,
}

enum News {
    /// Whether the folder now differs from the venue in force.
    Differs(bool),
    /// It differs, and has stayed as it is for long enough.
    Settled,
}

impl VenueWatch {
    /// `in_force` is of the files that the venue in force was read from.
    fn start(venue: PathBuf, in_force: Snapshot, settle: Duration) -> std::io::Result<Self> {
        let ((sender, news), (_alive, ended)) = (bounded(1), bounded(0));
        std::thread::Builder::new().name("venue".into()).spawn(move || {
            let (mut last, mut pause) = (in_force, LOOK_EVERY);
            // Since when the folder has been as it is, until that has been reported as settled.
            let mut since = None;
            while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let (began, present) = (Instant::now(), Snapshot::of(&venue));
                pause = LOOK_EVERY.max(LOOK_SPACING * began.elapsed());
                let differs = !present.has_the_files_of(&in_force);
                if std::mem::replace(&mut last, present) != present {
                    since = (differs && !present.is_being_written).then(Instant::now);
                    sender.send(News::Differs(differs)).ok();
                } else if since.take_if(|since| since.elapsed() >= settle).is_some() {
                    sender.send(News::Settled).ok();
                }
            }
        })?;
        Ok(Self { news, _alive })
    }
}

impl Daemon<'_> {
    /// Shows the revision of the venue that has just come into force, and watches its folder from there.
    pub(super) fn watch_venue(&mut self) {
        let config = &self.setup.config.venue;
        let venue = self.worker.models.as_ref().and_then(|models| models.venue.as_ref());
        let mut state = self.bus.state();
        (state.venue_revision, state.is_venue_pending) =
            (venue.map(|venue| venue.revision.clone()), false);
        let watched = config.dir().zip(venue).filter(|_| config.settle_seconds > 0.0);
        self.venue_watch = watched.and_then(|(dir, venue)| {
            let watch = VenueWatch::start(
                dir,
                venue.snapshot,
                Duration::from_secs_f64(config.settle_seconds),
            );
            watch
                .inspect_err(|error| log::warn!("changes to the venue will need a reload: {error}"))
                .ok()
        });
    }

    pub(super) fn follow_venue(&mut self) {
        // The news waits for the end of any loading, and is dropped if that has taken the change up.
        let Some(watch) = self.venue_watch.as_ref().filter(|_| self.loading.is_none()) else {
            return;
        };
        match watch.news.try_recv() {
            Ok(News::Differs(differs)) => self.bus.state().is_venue_pending = differs,
            Ok(News::Settled) => {
                log::info!("the venue's folder has changed");
                self.loading = Some(self.load_the_venue().unasked());
            }
            Err(_) => {}
        }
    }
}
