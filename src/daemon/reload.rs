//! Loading the models, at the start and for new settings. Those take over only once all that can fail has been tried.

use std::sync::Arc;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, bounded};
use tokio::sync::oneshot;

use super::models::LoadedModels;
use super::voice::Voice;
use super::work::Interpreter;
use super::{Daemon, Setup};
use crate::api::config::Config;
use crate::api::event::{ErrorCode, Event, RELOAD_REFUSED, State};
use crate::api::statement::{Says, Statement};
use crate::capture::{self, Address, Ring, Sampling};
use crate::history::Recorder;
use crate::models::on_demand::Patience;
use crate::narrator::{Input, Reload};
use crate::sys::heartbeat;

/// Settings whose models are being loaded. In a reload, the old ones go on answering meanwhile.
pub struct Loading {
    setup: Setup,
    ring: Ring,
    pub models: Receiver<Result<LoadedModels>>,
    /// For a curator who waits for the event that ends it.
    reply: Option<oneshot::Sender<Event>>,
    /// Whether only a change in the venue's folder has started it.
    is_unasked: bool,
}

impl Loading {
    pub fn start(setup: Setup, ring: Ring, before: Option<Arc<LoadedModels>>) -> Self {
        let ((sender, models), config) = (bounded(1), setup.config.clone());
        heartbeat::spawn("loading", move |heartbeat| {
            let load = move || LoadedModels::load(&config, Patience::GoOn, before.as_deref());
            // If nobody is waiting, the daemon is already ending.
            sender.send(heartbeat.loading(load).inspect(LoadedModels::prepare_to_narrate)).ok();
        });
        Self { setup, ring, models, reply: None, is_unasked: false }
    }

    pub fn replying_to(self, reply: oneshot::Sender<Event>) -> Self {
        Self { reply: Some(reply), ..self }
    }

    pub fn unasked(self) -> Self {
        Self { is_unasked: true, ..self }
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

    /// With the settings in force, and not those of a config that may be half edited.
    pub(super) fn load_the_venue(&self) -> Loading {
        Loading::start(self.setup.clone(), self.worker.ring.clone(), self.worker.models.clone())
    }

    /// A failure ends the run at its start, and is only reported in a reload.
    pub(super) fn on_loaded(&mut self, models: Result<LoadedModels>) -> Result<Input> {
        let Some(mut loading) = self.loading.take() else { return Ok(Input::Tick) };
        if self.worker.models.is_some() {
            let reply = loading.reply.take();
            let result = models.and_then(|models| self.adopt(loading, models));
            self.end_reload(result, reply);
            return Ok(Input::Tick);
        }
        let models = models?;
        let (side, device) = (models.engine.encoder.side(), models.engine.device);
        let help = models.help();
        self.worker.models = Some(Arc::new(models));
        self.watch_venue();
        self.start_feed(side);
        self.bus.state().device = Some(device);
        self.service.ready();
        heartbeat::begin_drill();
        Ok(Input::Loaded { device, help })
    }

    fn load_new_setup(&self) -> Result<Loading> {
        let setup = (self.read_setup)()?;
        let Setup { config, address, .. } = &setup;
        // A file that cannot be read would end the run.
        if matches!(address, Address::File(_)) && *address != self.setup.address {
            let source =
                capture::open(address, &config.capture, Sampling { side: Some(32), fps: 1.0 });
            source
                .and_then(|mut source| source.next_picture())
                .with_context(|| format!("cannot read {address}"))?;
        }
        let ring = match shape(config) == shape(&self.setup.config) {
            true => self.worker.ring.clone(),
            false => Ring::new(config.window, config.most_keyframes()),
        };
        Ok(Loading::start(setup, ring, self.worker.models.clone()))
    }

    fn adopt(
        &mut self,
        Loading { mut setup, ring, is_unasked, .. }: Loading,
        models: LoadedModels,
    ) -> Result<Statement> {
        let before = self.worker.models.as_ref().and_then(|old| old.venue.as_ref());
        if let Some((venue, before)) = models.venue.as_ref().zip(before).filter(|_| is_unasked) {
            venue.check_is_whole(before).context(
                "the changed venue may be half copied, and waits for a further change or for `docent tell reload`",
            )?;
        }
        let is_whole = setup.config.keep_fixed_settings(&self.setup.config);
        let (side, device) = (models.engine.encoder.side(), models.engine.device);
        self.links.change(Some(&self.setup), &setup)?;
        let has_other_node =
            matches!(setup.address, Address::Topic(_)) && self.setup.ros() != setup.ros();
        let (old, new) = (&self.setup.config, &setup.config);
        let has_new_source = has_other_node
            || (&old.source, &old.capture, shape(old), self.side)
                != (&new.source, &new.capture, shape(new), side);
        let has_new_voice = Voice::differs(old, new);
        let is_same_engine =
            self.worker.models.as_ref().is_some_and(|old| Arc::ptr_eq(&old.engine, &models.engine));
        let mut but_for_the_venue = old.clone();
        but_for_the_venue.venue = new.venue.clone();
        let reload = Reload {
            config: new.clone(),
            languages: setup.languages.clone(),
            help: models.help(),
            is_live: setup.address.is_live(),
            is_more_than_the_venue: !is_same_engine || but_for_the_venue != *new,
            has_new_source,
            has_new_voice,
        };
        if !is_same_engine || old.languages != new.languages {
            self.worker.interpreter = Interpreter::new(new, &setup.languages, Patience::GoOn);
        }
        self.bus.state().config = new.clone().without_secrets();
        self.bus.state().device = Some(device);
        if old.history != new.history {
            // The old one must let go of its folder first.
            self.recorder = None;
            self.recorder = Recorder::new(new, &self.bus.run);
        }
        self.recorder.iter_mut().for_each(|recorder| recorder.note_settings(new));
        (self.setup, self.worker.ring, self.worker.models) = (setup, ring, Some(Arc::new(models)));
        self.watch_venue();
        if has_new_source {
            self.start_feed(side);
        }
        if has_new_voice {
            self.voice.close();
            self.voice = Voice::start(&self.setup.config, &self.setup.languages, &self.queue);
        }
        self.tell_narrator(Input::Reloaded(Box::new(reload)));
        Ok(match is_whole {
            true => Statement::status(State::Reloaded),
            false => Statement::status_with(State::Reloaded, Says::ReloadedInPart),
        })
    }

    fn end_reload(&mut self, result: Result<Statement>, reply: Option<oneshot::Sender<Event>>) {
        let event = match result {
            Ok(reloaded) => self.narrator.event(reloaded),
            Err(error) => Event::error(ErrorCode::BadInput, format!("{RELOAD_REFUSED}: {error:#}")),
        };
        self.service.show(&event.text);
        self.service.ready();
        reply.into_iter().for_each(|reply| drop(reply.send(event.clone())));
        self.publish(event, None);
    }
}

/// All that shapes the ring.
fn shape(config: &Config) -> impl PartialEq + use<> {
    (config.window, config.most_keyframes())
}
