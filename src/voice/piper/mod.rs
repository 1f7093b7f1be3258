//! The natural voice: one of Piper's networks turns espeak-ng's phonemes into sound, a clause at a time.

mod network;
mod phonemes;
mod tempo;

use std::collections::{HashMap, VecDeque};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, Sender, bounded};
use half::f16;
use half::slice::HalfFloatSliceExt;
use half::vec::HalfFloatVecExt;
use parking_lot::Mutex;
use rten_tensor::Tensor;
use serde::Deserialize;

use super::player::Sound;
use crate::sys::files;
use network::Network;

const MAX_SETTINGS_BYTES: u64 = 1 << 20;
/// A voice is scaled so that these words have this peak, which is about espeak-ng's. Every language can read digits.
const TRIAL: &str = "1, 2, 3, 4.";
const PEAK: f32 = 0.7;
/// The silence after a clause and after a sentence, in seconds.
const PAUSES: [f32; 2] = [0.08, 0.25];
/// The clauses that were last spoken are kept in RAM, up to this many samples: three minutes, or 8 MB.
const CACHED_SAMPLES: usize = 4_000_000;
/// At most this many pieces are made ahead of the one that is playing.
const AHEAD: usize = 2;

pub struct Piper {
    network: Network,
    gain: f32,
    settings: Settings,
    /// The least lately used first.
    cache: Mutex<VecDeque<(String, Vec<f16>)>>,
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

/// Cuts a stream of samples into sounds that can be resampled one at a time.
struct Outlet {
    sender: Sender<Result<Sound>>,
    rate: usize,
    /// The margin that has been sent, and all after it.
    unsent: Vec<f32>,
}

impl Settings {
    fn beside(network: &Path) -> Result<Self> {
        let path = network.with_added_extension("json");
        let parsed = serde_json::from_str(&files::read_text(&path, MAX_SETTINGS_BYTES)?);
        parsed.with_context(|| format!("{} is not a Piper voice's settings", path.display()))
    }
}

impl Piper {
    /// Its settings are in the `.onnx.json` beside it.
    pub fn open(path: &Path) -> Result<Self> {
        let settings = Settings::beside(path)?;
        let rate = settings.audio.sample_rate;
        ensure!((8_000..=48_000).contains(&rate), "a voice cannot have {rate} samples a second");
        log::info!("speaking with Piper's {}", path.file_name().unwrap_or_default().display());
        let network = Network::load(path, settings.num_speakers)?;
        let (voice, mut peak) =
            (Self { network, gain: 1.0, settings, cache: Mutex::default() }, 0.01f32);
        voice.synthesise(TRIAL, &mut |piece| {
            peak = piece.iter().fold(peak, |peak, sample| peak.max(sample.abs()));
            ControlFlow::Continue(())
        })?;
        Ok(Self { gain: PEAK / peak, ..voice })
    }

    /// espeak-ng's name for the language of the voice at `path`, such as "en-us".
    pub fn locale_of(path: &Path) -> Option<String> {
        Settings::beside(path).ok().map(|settings| settings.espeak.voice)
    }

    /// The sound of `clauses` as it is made, at `speed` times the voice's own. Dropping it ends the work.
    pub fn speak(self: &Arc<Self>, clauses: Vec<String>, speed: f32) -> Receiver<Result<Sound>> {
        let (voice, (sender, sounds), rate) =
            (Arc::clone(self), bounded(AHEAD), self.settings.audio.sample_rate);
        thread::spawn(move || {
            let mut outlet = Outlet { sender, rate, unsent: vec![0.0; rate / 50] };
            for clause in &clauses {
                match voice.say(clause, speed, &mut outlet) {
                    Ok(ControlFlow::Continue(())) => {}
                    Ok(ControlFlow::Break(())) => break,
                    Err(error) => return drop(outlet.sender.send(Err(error))),
                }
            }
        });
        sounds
    }

    fn say(&self, clause: &str, speed: f32, outlet: &mut Outlet) -> Result<ControlFlow<()>> {
        let kept = {
            let mut cache = self.cache.lock();
            cache.iter().position(|(text, _)| text == clause).and_then(|at| cache.remove(at))
        };
        // A change of tempo needs the whole clause.
        let is_streamed = kept.is_none() && speed == 1.0;
        let mut take = |piece: &[f32]| {
            if is_streamed { outlet.send(piece) } else { ControlFlow::Continue(()) }
        };
        let made = kept.map_or_else(
            || self.synthesise(clause, &mut take),
            |(_, samples)| Ok(Some(samples.to_f32_vec())),
        )?;
        let Some(samples) = made else { return Ok(ControlFlow::Break(())) };
        let mut rest =
            if is_streamed { Vec::new() } else { tempo::changed(&samples, outlet.rate, speed) };
        let pause = PAUSES[usize::from(clause.ends_with(['.', '!', '?']))] / speed;
        rest.resize(rest.len() + (pause * outlet.rate as f32) as usize, 0.0);
        self.remember(clause, &samples);
        Ok(outlet.send(&rest))
    }

    fn remember(&self, clause: &str, samples: &[f32]) {
        let mut cache = self.cache.lock();
        cache.push_back((clause.into(), Vec::from_f32_slice(samples)));
        while cache.iter().map(|(_, samples)| samples.len().max(256)).sum::<usize>()
            > CACHED_SAMPLES
        {
            cache.pop_front();
        }
    }

    /// It gives `take` each piece as it is made. `None` if that breaks.
    fn synthesise(
        &self,
        clause: &str,
        take: &mut dyn FnMut(&[f32]) -> ControlFlow<()>,
    ) -> Result<Option<Vec<f32>>> {
        let Settings { espeak, inference, num_speakers, phoneme_id_map, .. } = &self.settings;
        let mut all = Vec::new();
        for run in phonemes::runs(&phonemes::of(clause, &espeak.voice)?) {
            let ids = phonemes::ids(&run, phoneme_id_map);
            let scales = [inference.noise_scale, inference.length_scale, inference.noise_w];
            let (length, first_speaker) = (Tensor::from([ids.len() as i32]), Tensor::from([0]));
            let ids = Tensor::from_data(&[1, ids.len()], ids);
            let mut inputs = vec![ids.into(), length.into(), Tensor::from(scales).into()];
            inputs.extend((*num_speakers > 1).then(|| first_speaker.into()));
            let mut scaled = |piece: &[f32]| {
                let start = all.len();
                all.extend(piece.iter().map(|sample| (sample * self.gain).clamp(-1.0, 1.0)));
                take(&all[start..])
            };
            if self.network.run(inputs, &mut scaled)?.is_break() {
                return Ok(None);
            }
        }
        Ok(Some(all))
    }
}

impl Outlet {
    /// A fiftieth of a second is a whole number of samples at every usual rate, so the loudspeaker's copy and the
    /// echo canceller's stay in step. Less than two of them are held back, which a clause's pause covers.
    fn send(&mut self, samples: &[f32]) -> ControlFlow<()> {
        self.unsent.extend(samples);
        let margin = self.rate / 50;
        let end = self.unsent.len() / margin * margin;
        if end <= 2 * margin {
            return ControlFlow::Continue(());
        }
        let sound =
            Sound { samples: self.unsent[..end].into(), rate: self.rate, has_margins: true };
        self.unsent.drain(..end - 2 * margin);
        if self.sender.send(Ok(sound)).is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }
}
