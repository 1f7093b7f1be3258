use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;

use super::Settings;
use crate::config::{self, BackboneKind};
use crate::engine::scvc::{self, MAX_SEGMENTS};
use crate::engine::weights::{Header, Weights};
use crate::kernel::threads::compute;
use crate::learn::{self, Corpus, Recipe, Schedule, Workspace, dataset};

#[derive(clap::Subcommand)]
pub enum Network {
    /// The vlm engine's adapter: its levels of detail, its manner, and its check of prompts
    #[command(mut_arg("batch", |arg| arg.default_value("1")))]
    Film {
        #[command(flatten)]
        job: Job,
        /// Start from the bare model, and not from the adapter in force
        #[arg(long)]
        fresh: bool,
    },
    /// The scvc engine's captioner
    Scvc {
        #[command(flatten)]
        args: Args,
        /// The weight of the specificity loss
        #[arg(long, default_value = "10", value_parser = between(0.0, 1e3))]
        specificity_weight: f64,
    },
    /// The scvc engine's network that refines a caption from a prompt
    Vicap(Args),
}

/// Where a data set is.
#[derive(clap::Args)]
pub struct Data {
    /// Captions: MSR-VTT or COCO JSON, Flickr8k's token file, or a CSV or TSV of file and caption
    #[arg(long, required = true, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// A folder of videos or pictures that are not under the captions' own folder
    #[arg(long, value_name = "DIR")]
    pub media: Vec<PathBuf>,
}

/// What training any network takes.
#[derive(clap::Args)]
pub struct Job {
    #[command(flatten)]
    data: Data,
    /// The folder for the weights, to be named in vlm.weights or scvc.weights
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Training steps [default: 1200, or for film one for each caption and at least 40]
    #[arg(long, value_parser = count(100_000_000))]
    steps: Option<usize>,
    /// Files in a step, each with up to three captions
    #[arg(long, default_value = "24", value_parser = count(1024))]
    batch: usize,
    /// The peak learning rate
    #[arg(long, default_value = "0.001", value_parser = between(1e-9, 1.0))]
    learning_rate: f64,
    /// The same seed, data and machine give the same weights
    #[arg(long, default_value = "0")]
    seed: u64,
    /// Time between checkpoints; the same command resumes from the last one
    #[arg(long, default_value = "60", value_name = "SECONDS")]
    checkpoint_every: u64,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    job: Job,
    /// resnet50, resnet18 or vgg16 [default: scvc.backbone]
    #[arg(long)]
    backbone: Option<BackboneKind>,
    /// A table of word and count, for judging rarity [default: counted from the captions]
    #[arg(long, value_name = "FILE")]
    word_counts: Option<PathBuf>,
    /// Words seen fewer times are not learnt
    #[arg(long, default_value = "4", value_parser = count(1_000_000))]
    min_count: usize,
    /// Hidden units, rounded up to an even number
    #[arg(long, default_value = "512", value_parser = count(4096))]
    width: usize,
    /// Equal parts of the window that the video encoder reads; 80 is one for each frame
    #[arg(long, default_value = "8", value_parser = count(MAX_SEGMENTS as u64))]
    segments: usize,
    /// The share of activations dropped
    #[arg(long, default_value = "0.5", value_parser = between(0.0, 0.9))]
    dropout: f64,
}

impl Network {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        match self {
            Self::Film { job, fresh } => {
                let config = settings.load()?;
                let usage = format!("--set vlm.model={} --set vlm.weights", config.vlm.model);
                job.run(&usage, learn::film::usual_steps, |items, schedule, workspace| {
                    learn::film::train(items, schedule, fresh, &config, workspace)
                })
            }
            Self::Scvc { args, specificity_weight } => {
                args.run(settings, |corpus, recipe, workspace| {
                    learn::scvc::train(corpus, recipe, specificity_weight, workspace)
                })
            }
            Self::Vicap(args) => args.run(settings, learn::vicap::train),
        }
    }
}

impl Data {
    pub fn read(&self) -> Result<Vec<dataset::Item>> {
        dataset::read(&self.data, &self.media)
    }
}

impl Job {
    /// `usage` is the flags that use the weights, ending in the key for their folder.
    fn run<H: Header + Send>(
        &self,
        usage: &str,
        usual_steps: fn(&[dataset::Item]) -> usize,
        train: impl FnOnce(Vec<dataset::Item>, Schedule, &Workspace) -> Result<Weights<H>> + Send,
    ) -> Result<ExitCode> {
        let Self { steps, batch, learning_rate, seed, ref out, .. } = *self;
        let checkpoint_every = Duration::from_secs(self.checkpoint_every);
        let workspace = Workspace { cache: config::cache_dir()?, checkpoint_every };
        let items = self.data.read()?;
        let steps = steps.unwrap_or_else(|| usual_steps(&items));
        std::fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
        let weights =
            compute(|| train(items, Schedule { steps, batch, learning_rate, seed }, &workspace))?;
        let path = out.join(weights.network.file_name());
        weights.write(&path)?;
        log::info!("wrote {}; use it with {usage}={}", path.display(), out.display());
        Ok(ExitCode::SUCCESS)
    }
}

impl Args {
    fn run(
        self,
        settings: &Settings,
        train: impl Fn(&Corpus, Recipe, &Workspace) -> Result<Weights<scvc::Header>> + Sync,
    ) -> Result<ExitCode> {
        let mut config = settings.load()?;
        config.scvc.backbone = self.backbone.unwrap_or(config.scvc.backbone);
        let usage = format!(
            "--engine scvc --set scvc.backbone={} --set scvc.weights",
            config.scvc.backbone
        );
        self.job.run(
            &usage,
            |_| 1200,
            |items, schedule, workspace| {
                let counts = self.word_counts.as_deref();
                let corpus =
                    Corpus::prepare(items, counts, self.min_count, &config, &workspace.cache)?;
                let (width, dropout) = (self.width.next_multiple_of(2), self.dropout as f32);
                train(
                    &corpus,
                    Recipe { width, segments: self.segments, dropout, schedule },
                    workspace,
                )
            },
        )
    }
}

pub fn count(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

fn between(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |typed| {
        let number = typed.parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or(format!("expected a number from {least} to {most}"))
    }
}
