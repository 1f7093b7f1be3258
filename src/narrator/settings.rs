//! New settings, and what lasts through them or through a restart.

use std::time::Instant;

use super::jobs::Owner;
use super::{Narrator, voice};
use crate::api::config::Config;
use crate::api::detail::{Detail, DetailMode};
use crate::api::event::Event;
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::language::Languages;
use crate::language::wording::Wording;
use crate::voice::SpeechQueue;

pub struct Reload {
    pub config: Config,
    pub languages: Languages,
    pub help: Option<Message>,
    pub is_live: bool,
    /// Whether anything but the venue's folder has changed.
    pub is_more_than_the_venue: bool,
    /// What has been started afresh.
    pub has_new_source: bool,
    pub has_new_voice: bool,
}

impl Narrator {
    /// Takes up what the listener chose before a restart.
    pub fn restore(&mut self, is_stopped: bool, detail: Option<DetailMode>) {
        (self.situation.is_stopped, self.situation.mode) =
            (is_stopped, detail.unwrap_or(self.situation.mode));
    }

    /// Starts on a file that is described only when asked. Ids go on from those of the last file.
    pub fn open_file(&mut self, config: &Config, detail: Detail) {
        let fresh = Self::new(config, &self.situation.languages, false);
        let before = std::mem::replace(self, fresh).situation;
        (self.situation.last_id, self.situation.help) = (before.last_id, before.help);
        self.restore(true, Some(detail.into()));
    }

    /// In the language that it is speaking, for something that no skill has said.
    pub fn event(&self, statement: Statement) -> Event {
        self.situation.event(statement)
    }

    /// Gives `statement` the next id, for one that no skill has made.
    pub fn number(&mut self, statement: &mut Statement) {
        statement.kind.id_mut().into_iter().for_each(|id| *id = self.situation.next_id());
    }

    /// Commands keep waiting, and what the listener has chosen stays unless its setting has changed.
    pub(super) fn reload(&mut self, reload: Reload, now: Instant) {
        let Reload {
            config,
            languages,
            help,
            is_live,
            is_more_than_the_venue,
            has_new_source,
            has_new_voice,
        } = reload;
        if is_more_than_the_venue {
            self.interrupt(now);
            self.situation.last_active = None;
        } else {
            // What has been said of the view still holds. A job under way may be using the old venue.
            self.cancel(|owner| owner != Owner::Understanding);
            self.skills.0.iter_mut().for_each(|skill| skill.interrupt());
            self.situation.exhibits.interrupt(now);
        }
        let situation = &mut self.situation;
        situation.camera.configure(&config, is_live);
        if situation.config.detail != config.detail {
            situation.mode = config.detail;
        }
        if has_new_source {
            situation.camera.forget();
            situation.has_ended = false;
        }
        if has_new_voice {
            let voice = situation.speech.voice;
            situation.speech = SpeechQueue::new(&config.speech, &languages);
            situation.speech.voice = voice;
            (self.deafness, self.can_speak) = (voice::deafness_by_choice(&config), true);
        }
        self.is_server_working |= situation.config.server != config.server;
        let kept =
            languages.get(situation.language.code()).filter(|_| self.last_addressed.is_some());
        situation.language = kept.unwrap_or(languages.first()).clone();
        situation.languages = languages;
        (situation.wording, situation.help, situation.config) =
            (Wording::new(&config.wording), help, config);
    }
}
