//! New settings, without a restart. They take over only once all that can fail has been tried.

use std::time::Instant;

use anyhow::{Context, Result};

use super::voice::Voice;
use super::worker::{Report, Worker};
use super::{Daemon, Setup};
use crate::capture::{self, Address, Ring, Sampling};
use crate::config::Config;
use crate::event::{ErrorCode, Kind, State};
use crate::narrator::Restarted;

/// Settings whose engine is being loaded, while the old one goes on answering.
pub struct Candidate {
    setup: Setup,
    ring: Ring,
    pub worker: Worker,
}

impl Daemon<'_> {
    pub(super) fn begin_reload(&mut self) {
        self.service.reloading();
        match self.candidate() {
            Ok(candidate) => self.candidate = Some(candidate),
            Err(error) => self.end_reload(Err(error)),
        }
    }

    pub(super) fn on_candidate(&mut self, report: Result<Report>) {
        let result = match (self.candidate.take(), report) {
            (Some(candidate), Ok(Report::Loaded { side, device })) => {
                self.adopt(candidate, side, device)
            }
            (_, report) => report.map(drop),
        };
        self.end_reload(result);
    }

    fn candidate(&self) -> Result<Candidate> {
        let setup = (self.read_setup)()?;
        let Setup { config, address } = &setup;
        // A file that cannot be read would end the run.
        if matches!(address, Address::File(_)) && *address != self.setup.address {
            let source = capture::open(address, &config.capture, Sampling { side: 32, fps: 1.0 });
            source
                .and_then(|mut source| source.next_picture())
                .with_context(|| format!("cannot read {address}"))?;
        }
        let ring = match shape(config) == shape(&self.setup.config) {
            true => self.ring.clone(),
            false => Ring::new(config.window, config.most_keyframes()),
        };
        let worker = self.worker.successor(config.clone(), ring.clone());
        Ok(Candidate { setup, ring, worker })
    }

    fn adopt(&mut self, candidate: Candidate, side: u32, device: &'static str) -> Result<()> {
        let Candidate { setup, ring, worker } = candidate;
        self.links.change(Some(&self.setup), &setup)?;
        let has_other_node =
            matches!(setup.address, Address::Topic(_)) && self.setup.ros() != setup.ros();
        let (old, new) = (&self.setup.config, &setup.config);
        let restarted = Restarted {
            source: has_other_node
                || (&old.source, &old.capture, shape(old), self.side)
                    != (&new.source, &new.capture, shape(new), side),
            voice: Voice::differs(old, new),
        };
        let fixed = |config: &Config| {
            (config.threads, config.listening.button(), config.listening.button_code)
        };
        if fixed(old) != fixed(new) {
            log::warn!(
                "threads, listening.button and listening.button_code change only at a restart"
            );
        }
        self.narrator.reload((old, new), setup.address.is_live(), &restarted);
        self.board.posted().config = new.clone().without_secrets();
        self.board.posted().device = Some(device);
        (self.setup, self.ring, self.worker) = (setup, ring, worker);
        (self.looking, self.asking) = (None, None);
        self.post(Instant::now());
        if restarted.source {
            self.start_feed(side);
        }
        if restarted.voice {
            self.voice.close();
            self.voice = Voice::start(&self.setup.config, &self.worker);
        }
        Ok(())
    }

    fn end_reload(&mut self, result: Result<()>) {
        let kind = match result {
            Ok(()) => Kind::status(State::Reloaded),
            Err(error) => Kind::error(
                ErrorCode::BadInput,
                format!("the old settings stay in force: {error:#}"),
            ),
        };
        self.service.show(&kind.to_string());
        self.service.ready();
        self.publish(kind.into());
    }
}

/// All that shapes the ring.
fn shape(config: &Config) -> impl PartialEq + use<> {
    (config.window, config.most_keyframes())
}
