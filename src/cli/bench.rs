use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Serialize;
use strum::VariantArray;

use super::Settings;
use super::training::count;
use crate::api::choice;
use crate::api::config::{Config, EngineKind};
use crate::bench::devices::{self, Comparison, Network};
use crate::bench::stages::{self, Stage, Stages};
use crate::bench::{Times, questions};
use crate::capture::{Footage, Picture, read_footage, read_full_size};
use crate::engine::{self};
use crate::models::device;
use crate::sys::text::printable;
use docent_kernel::threads::compute;

#[derive(clap::Args)]
pub struct Args {
    /// A picture, or a video whose middle frame is used
    #[arg(required_unless_present = "devices", conflicts_with = "devices")]
    file: Option<PathBuf>,
    /// vlm or scvc
    #[arg(long, conflicts_with = "devices", value_parser = choice::parse::<EngineKind>)]
    engine: Option<EngineKind>,
    /// How often each thing is timed, after one run that is not counted
    #[arg(long, default_value = "5", value_parser = count(1000))]
    runs: usize,
    /// Hold each of vlm's sentences to this many tokens, counting the full stop
    #[arg(long, value_parser = count(48).range(4..=48), conflicts_with = "devices")]
    tokens: Option<usize>,
    /// Time only the way from a frame to its caption, with its writing apart from its checks
    #[arg(long, conflicts_with_all = ["devices", "encoder"])]
    caption: bool,
    /// With --caption, write only this many beams
    #[arg(long, value_parser = count(8), requires = "caption")]
    beams: Option<usize>,
    /// Time the encoder alone, which needs no trained weights
    #[arg(long, conflicts_with = "devices")]
    encoder: bool,
    /// Instead, compare the devices on random weights, with no download: tower, language, train-film,
    /// glance, whisper, minilm, electra, detr, dinov2, resnet50, vgg16, scvc, vicap, train-scvc, train-vicap [default: all]
    #[arg(long, num_args = 0.., value_delimiter = ',', value_name = "NETWORK", value_parser = choice::parse::<Network>)]
    devices: Option<Vec<Network>>,
    /// Frames in a batch, with --devices
    #[arg(long, default_value = "2", value_parser = count(80), conflicts_with = "file")]
    frames: usize,
    /// Print each result as a JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let mut config = settings.load()?;
        (config.engine, config.vlm.tokens) = (self.engine.unwrap_or(config.engine), self.tokens);
        config.vlm.beams = self.beams;
        let Some(path) = &self.file else { return compute(|| self.compare(&config)) };
        let picture = |side| -> Result<Picture> {
            match read_footage(path, side, config.window, 1)? {
                Footage::Frames(mut seen) => Ok(Arc::unwrap_or_clone(seen.pictures.remove(0))),
                Footage::Blank(_) => bail!("{} is blank", path.display()),
            }
        };
        let stages = if self.encoder {
            compute(|| {
                let (mut stages, encoder) = (Stages::default(), engine::load_encoder(&config)?);
                stages
                    .of_encoder(encoder.as_ref(), &picture(encoder.side())?, self.runs)
                    .map(|()| stages)
            })
        } else if self.caption {
            compute(|| stages::of_caption(&config, picture, self.runs))
        } else {
            stages::all(&config, picture, self.runs).and_then(|mut stages| {
                if config.engine == EngineKind::Vlm
                    && let Footage::Frames(seen) = read_full_size(path, 1)?
                {
                    compute(|| {
                        questions::time(&mut stages, &config, &seen.pictures[0], self.runs)
                    })?;
                }
                Ok(stages)
            })
        };
        for stage in stages?.finish() {
            let Stage { stage: name, times, text } = &stage;
            let text = printable(text.as_deref().unwrap_or_default());
            self.print(&stage, format!("{name:22}{}  {text}", columns(times)))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn compare(&self, config: &Config) -> Result<ExitCode> {
        let named = self.devices.as_deref().filter(|named| !named.is_empty());
        let (device, mut code) = (device::open(config.device)?, ExitCode::SUCCESS);
        for &network in named.unwrap_or(Network::VARIANTS) {
            for comparison in devices::compare(network, &device, self.frames, self.runs)? {
                let Comparison { device, arithmetic, error, agrees, times, .. } = &comparison;
                let (times, verdict) = (columns(times), if *agrees { "" } else { "TOO LARGE" });
                self.print(
                    &comparison,
                    format!(
                        "{network:12}{device:5}{arithmetic:10}{times}  error {error:.5} {verdict}"
                    ),
                )?;
                if !agrees {
                    code = ExitCode::FAILURE;
                }
            }
        }
        Ok(code)
    }

    fn print(&self, result: &impl Serialize, plain: String) -> Result<()> {
        let line = if self.json { serde_json::to_string(result)? } else { plain };
        Ok(writeln!(std::io::stdout(), "{}", line.trim_end())?)
    }
}

fn columns(Times { median_ms, least_ms, most_ms }: &Times) -> String {
    format!("{median_ms:8.1} ms {:19}", format!("({least_ms:.1} to {most_ms:.1})"))
}
