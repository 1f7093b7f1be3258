//! `docent caption`: the events that describe one whole file.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use crate::capture::{Footage, read_footage};
use crate::command::Prompt;
use crate::config::Config;
use crate::detail::Detail;
use crate::engine::Engine;
use crate::event::{Caption, ErrorCode, Kind, Refined, Timing};
use crate::nn::Clip;
use crate::question::{Question, Reply};

pub struct Describer<'a> {
    config: &'a Config,
    engine: Engine,
    last_id: u64,
}

impl<'a> Describer<'a> {
    pub fn load(config: &'a Config) -> Result<Self> {
        Ok(Self { config, engine: Engine::load(config)?, last_id: 0 })
    }

    /// A bad file gives an error event; an `Err` is a fault of the engine's.
    pub fn describe(
        &mut self,
        path: &Path,
        levels: &[Detail],
        prompt: Option<&Prompt>,
    ) -> Result<Vec<Kind>> {
        let began = Instant::now();
        let Engine { encoder, frames, .. } = &self.engine;
        let seen = match read_footage(path, encoder.side(), self.config.window, *frames) {
            Ok(Footage::Seen(seen)) => seen,
            Ok(Footage::Blank(state)) => return Ok(vec![Kind::status(state)]),
            Err(error) => return Ok(vec![Kind::error(ErrorCode::BadInput, format!("{error:#}"))]),
        };
        let clip = Clip::evenly(encoder.features_of_all(&seen.pictures)?)?;
        let scene = self.engine.scene(clip, &mut || Ok(()))?;
        let timing =
            || Timing { frame_time: seen.taken.wall, stamp: None, latency: began.elapsed() };
        let mut events = Vec::new();
        for &detail in levels {
            let (id, caption) = (self.next_id(), scene.caption(detail)?);
            events.push(Kind::Caption(Caption {
                id,
                text: caption.clone(),
                detail,
                engine: self.config.engine,
                frames: seen.frames,
                encoded: scene.encoded(),
                stale: false,
                timing: timing(),
            }));
            let Some(prompt) = prompt else { continue };
            events.push(
                match scene.ask(
                    &Question::Refine { caption, prompt: prompt.clone(), detail },
                    &mut || Ok(()),
                )? {
                    Reply::UnknownWord(word) => Kind::unknown_word(&word),
                    Reply::NotSeen(subject) => Kind::not_seen(prompt, &subject, false),
                    Reply::Declined(why) => Kind::error(ErrorCode::BadCommand, why),
                    Reply::Sentence { text, unsure } => Kind::Refined(Refined {
                        id: self.next_id(),
                        refines: id,
                        prompt: prompt.to_string(),
                        text,
                        detail,
                        unsure,
                        stale: false,
                        timing: timing(),
                    }),
                },
            );
        }
        Ok(events)
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}
