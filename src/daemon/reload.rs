//! Loading the models, at the start and for new settings. Those take over only once all that can fail has been tried.

use std::time::Instant;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, bounded};
use tokio::sync::oneshot;

use super::skills::Skills;
use super::voice::Voice;
use super::worker::Worker;
use super::{Daemon, Setup};
use crate::api::config::Config;
use crate::api::event::{ErrorCode, Kind, RELOAD_REFUSED, State};
use crate::capture::{self, Address, Ring, Sampling};
use crate::engine::SharedScene;
use crate::history::Recorder;
use crate::narrator::{Input, Restarted};
use crate::sys::heartbeat;

const IN_PART: &str =
    "The new settings are in force, but threads and the button change only at a restart.";

/// Settings whose models are being loaded. In a reload, the old ones go on answering meanwhile.
pub struct Loading {
    setup: Setup,
    ring: Ring,
    pub skills: Receiver<Result<Skills>>,
    /// For a curator who waits for the event that ends it.
    reply: Option<oneshot::Sender<Kind>>,
}

impl Loading {
    pub fn start(setup: Setup, ring: Ring) -> Self {
        let ((sender, skills), config) = (bounded(1), setup.config.clone());
        heartbeat::spawn("loading", move |heartbeat| {
            // If nobody is waiting, the daemon is already ending.
            sender
                .send(
                    heartbeat.loading(|| Skills::load(&config).inspect(Skills::prepare_to_narrate)),
                )
                .ok();
        });
        Self { setup, ring, skills, reply: None }
    }

    pub fn replying_to(self, reply: oneshot::Sender<Kind>) -> Self {
        Self { reply: Some(reply), ..self }
    }
}

impl Daemon<'_> {
    pub(super) fn begin_reload(&mut self) {
        self.service.reloading();
        match self.load_new_setup() {
            Ok(loading) => self.loading = Some(loading),
            Err(error) => self.end_reload(Err(error), None),
        }
    }

    /// A failure ends the run at its start, and is only reported in a reload.
    pub(super) fn on_loaded(&mut self, skills: Result<Skills>) -> Result<Input<SharedScene>> {
        let Some(mut loading) = self.loading.take() else { return Ok(Input::Tick) };
        if self.worker.is_some() {
            let reply = loading.reply.take();
            let result = skills.and_then(|skills| self.adopt(loading, skills));
            self.end_reload(result, reply);
            return Ok(Input::Tick);
        }
        let skills = skills?;
        let (side, device) = (skills.engine.encoder.side(), skills.engine.device);
        self.start_worker(skills);
        self.start_feed(side);
        self.bus.state().device = Some(device);
        self.service.ready();
        heartbeat::begin_drill();
        Ok(Input::Loaded(device))
    }

    fn load_new_setup(&self) -> Result<Loading> {
        let setup = (self.read_setup)()?;
        let Setup { config, address } = &setup;
        // A file that cannot be read would end the run.
        if matches!(address, Address::File(_)) && *address != self.setup.address {
            let source =
                capture::open(address, &config.capture, Sampling { side: Some(32), fps: 1.0 });
            source
                .and_then(|mut source| source.next_picture())
                .with_context(|| format!("cannot read {address}"))?;
        }
        let ring = match shape(config) == shape(&self.setup.config) {
            true => self.ring.clone(),
            false => Ring::new(config.window, config.most_keyframes()),
        };
        Ok(Loading::start(setup, ring))
    }

    fn adopt(&mut self, Loading { mut setup, ring, .. }: Loading, skills: Skills) -> Result<Kind> {
        let is_whole = setup.config.keep_fixed_settings(&self.setup.config);
        let (side, device) = (skills.engine.encoder.side(), skills.engine.device);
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
        self.narrator.reload((old, new), setup.address.is_live(), &restarted, Instant::now());
        self.bus.state().config = new.clone().without_secrets();
        self.bus.state().device = Some(device);
        if old.history != new.history {
            // The old one must let go of its folder first.
            self.recorder = None;
            self.recorder = Recorder::new(new, &self.bus.run);
        }
        self.recorder.iter_mut().for_each(|recorder| recorder.note_settings(new));
        (self.setup, self.ring) = (setup, ring);
        self.start_worker(skills);
        self.post(Instant::now());
        if restarted.source {
            self.start_feed(side);
        }
        if restarted.voice {
            self.voice.close();
            self.voice = Voice::start(&self.setup.config, &self.queue);
        }
        Ok(if is_whole {
            Kind::status(State::Reloaded)
        } else {
            Kind::status_with(State::Reloaded, IN_PART)
        })
    }

    fn start_worker(&mut self, skills: Skills) {
        self.worker = Some(Worker::new(self.queue.clone(), skills, self.ring.clone()));
    }

    fn end_reload(&mut self, result: Result<Kind>, reply: Option<oneshot::Sender<Kind>>) {
        let kind = match result {
            Ok(reloaded) => reloaded,
            Err(error) => Kind::error(ErrorCode::BadInput, format!("{RELOAD_REFUSED}: {error:#}")),
        };
        self.service.show(&kind.to_string());
        self.service.ready();
        reply.into_iter().for_each(|reply| drop(reply.send(kind.clone())));
        self.publish(kind.into());
    }
}

/// All that shapes the ring.
fn shape(config: &Config) -> impl PartialEq + use<> {
    (config.window, config.most_keyframes())
}
