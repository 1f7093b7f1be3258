//! The natural voice: one of Piper's networks turns espeak-ng's phonemes into sound, a clause at a time.

mod phonemes;
mod tempo;

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, bounded};
use parking_lot::Mutex;
use rten_tensor::Tensor;
use rten_tensor::prelude::*;
use serde::Deserialize;

use super::player::Sound;
use crate::api::config::Config;
use crate::language::Pack;
use crate::models::catalogue::{Model, ModelName};
use crate::models::store::Store;
use crate::nn::Onnx;
use crate::sys::files;

const MAX_SETTINGS_BYTES: u64 = 1 << 20;
/// Every clause is scaled to this peak, which is about espeak-ng's.
const PEAK: f32 = 0.7;
/// The silence after a clause and after a sentence, in seconds.
const PAUSES: [f32; 2] = [0.08, 0.25];
/// The clauses that were last spoken are kept in RAM, up to this many samples: three minutes, or 16 MB.
const CACHED_SAMPLES: usize = 4_000_000;
/// At most this many clauses are made ahead of the one that is playing.
const AHEAD: usize = 2;

pub struct Piper {
    network: Onnx,
    settings: Settings,
    /// The least lately used first.
    cache: Mutex<VecDeque<(String, Arc<[f32]>)>>,
}

/// The parts of a voice's `.onnx.json` that are used.
#[derive(Deserialize)]
struct Settings {
    audio: Audio,
    espeak: Espeak,
    inference: Inference,
    num_speakers: usize,
    phoneme_id_map: HashMap<String, Vec<i32>>,
}

#[derive(Deserialize)]
struct Audio {
    sample_rate: usize,
}

#[derive(Deserialize)]
struct Espeak {
    voice: String,
}

#[derive(Deserialize)]
struct Inference {
    noise_scale: f32,
    length_scale: f32,
    noise_w: f32,
}

impl Piper {
    /// The voice in `speech.voice`, or else the built-in choice.
    pub fn load(config: &Config) -> Result<Self> {
        if let Some(file) = config.speech.voice() {
            return Self::open(&file, &file.with_added_extension("json"));
        }
        let (store, model) = (Store::new(&config.models)?, Model::of(ModelName::Piper));
        Self::open(&store.get(&model)?, &store.companion(&model)?)
    }

    fn open(network: &Path, settings: &Path) -> Result<Self> {
        let parsed = serde_json::from_str(&files::read_text(settings, MAX_SETTINGS_BYTES)?);
        let settings: Settings = parsed
            .with_context(|| format!("{} is not a Piper voice's settings", settings.display()))?;
        let rate = settings.audio.sample_rate;
        ensure!((8_000..=48_000).contains(&rate), "a voice cannot have {rate} samples a second");
        log::info!("speaking with Piper's {}", network.file_name().unwrap_or_default().display());
        Ok(Self { network: Onnx::load(network)?, settings, cache: Mutex::default() })
    }

    /// The sound of each clause of `text` as it is made, at `speed` times the voice's own. Dropping it ends the work.
    pub fn speak(self: &Arc<Self>, text: &str, speed: f32) -> Receiver<Result<Sound>> {
        let (voice, clauses) = (Arc::clone(self), Pack::english().clauses(text));
        let (sender, sounds) = bounded(AHEAD);
        thread::spawn(move || {
            clauses.iter().try_for_each(|clause| sender.send(voice.sound(clause, speed))).ok()
        });
        sounds
    }

    fn sound(&self, clause: &str, speed: f32) -> Result<Sound> {
        let rate = self.settings.audio.sample_rate;
        let mut samples = tempo::changed(&self.cached(clause)?, rate, speed);
        let pause = PAUSES[usize::from(clause.ends_with(['.', '!', '?']))] / speed;
        // A fiftieth of a second is a whole number of samples at every usual rate, so the loudspeaker's copy and
        // the echo canceller's stay in step from clause to clause.
        let length = samples.len() + (pause * rate as f32) as usize;
        samples.resize(length.next_multiple_of(rate / 50), 0.0);
        Ok(Sound { samples, rate })
    }

    fn cached(&self, clause: &str) -> Result<Arc<[f32]>> {
        let kept = {
            let mut cache = self.cache.lock();
            cache.iter().position(|(text, _)| text == clause).and_then(|at| cache.remove(at))
        };
        let samples = kept.map_or_else(|| self.synthesise(clause), |(_, samples)| Ok(samples))?;
        let mut cache = self.cache.lock();
        cache.push_back((clause.into(), Arc::clone(&samples)));
        while cache.iter().map(|(_, samples)| samples.len().max(256)).sum::<usize>()
            > CACHED_SAMPLES
        {
            cache.pop_front();
        }
        Ok(samples)
    }

    fn synthesise(&self, clause: &str) -> Result<Arc<[f32]>> {
        let Settings { espeak, inference, num_speakers, phoneme_id_map, .. } = &self.settings;
        let phonemes = phonemes::of(clause, &espeak.voice)?;
        let mut all = Vec::new();
        for run in phonemes::runs(&phonemes) {
            let ids = phonemes::ids(&run, phoneme_id_map);
            let scales = [inference.noise_scale, inference.length_scale, inference.noise_w];
            let (length, first_speaker) = (Tensor::from([ids.len() as i32]), Tensor::from([0]));
            let ids = Tensor::from_data(&[1, ids.len()], ids);
            let mut inputs = vec![ids.into(), length.into(), Tensor::from(scales).into()];
            inputs.extend((*num_speakers > 1).then(|| first_speaker.into()));
            all.extend(self.network.forward(inputs, &mut || Ok(()))?.to_vec());
        }
        let peak = all.iter().fold(0.01, |peak: f32, sample| peak.max(sample.abs()));
        Ok(all.iter().map(|sample| sample * PEAK / peak).collect())
    }
}
