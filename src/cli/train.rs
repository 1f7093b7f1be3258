use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;

use super::Settings;
use crate::config::{self, BackboneKind};
use crate::engine::scvc::{MAX_SEGMENTS, Weights};
use crate::learn::{self, Corpus, Recipe, Workspace, dataset};

#[derive(clap::Subcommand)]
pub enum Network {
    /// The captioner
    Scvc {
        #[command(flatten)]
        args: Args,
        /// The weight of the specificity loss
        #[arg(long, default_value = "10", value_parser = between(0.0, 1e3))]
        specificity_weight: f64,
    },
    /// The network that refines a caption from a prompt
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
    media: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: Data,
    /// The folder for the weights, to be named in scvc.weights
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// resnet50, resnet18 or vgg16 [default: scvc.backbone]
    #[arg(long)]
    backbone: Option<BackboneKind>,
    /// A table of word and count, for judging rarity [default: counted from the captions]
    #[arg(long, value_name = "FILE")]
    word_counts: Option<PathBuf>,
    /// Words seen fewer times are not learnt
    #[arg(long, default_value = "4", value_parser = count(1_000_000))]
    min_count: usize,
    /// Training steps
    #[arg(long, default_value = "1200", value_parser = count(100_000_000))]
    steps: usize,
    /// Files in a step, each with up to three captions
    #[arg(long, default_value = "24", value_parser = count(1024))]
    batch: usize,
    /// Hidden units, rounded up to an even number
    #[arg(long, default_value = "512", value_parser = count(4096))]
    width: usize,
    /// Equal parts of the window that the video encoder reads; 80 is one for each frame
    #[arg(long, default_value = "8", value_parser = count(MAX_SEGMENTS as u64))]
    segments: usize,
    /// The peak learning rate
    #[arg(long, default_value = "0.001", value_parser = between(1e-9, 1.0))]
    learning_rate: f64,
    /// The share of activations dropped
    #[arg(long, default_value = "0.5", value_parser = between(0.0, 0.9))]
    dropout: f64,
    /// The same seed, data and machine give the same weights
    #[arg(long, default_value = "0")]
    seed: u64,
    /// Time between checkpoints; the same command resumes from the last one
    #[arg(long, default_value = "60", value_name = "SECONDS")]
    checkpoint_every: u64,
}

impl Network {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        match self {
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

impl Args {
    fn run(
        self,
        settings: &Settings,
        train: impl Fn(&Corpus, Recipe, &Workspace) -> Result<Weights>,
    ) -> Result<ExitCode> {
        let mut config = settings.load()?;
        config.scvc.backbone = self.backbone.unwrap_or(config.scvc.backbone);
        let Self { segments, steps, batch, learning_rate, seed, .. } = self;
        let (width, dropout) = (self.width.next_multiple_of(2), self.dropout as f32);
        let recipe = Recipe { width, segments, steps, batch, learning_rate, dropout, seed };
        let checkpoint_every = Duration::from_secs(self.checkpoint_every);
        let workspace = Workspace { cache: config::cache_dir()?, checkpoint_every };
        let items = self.data.read()?;
        std::fs::create_dir_all(&self.out)
            .with_context(|| format!("cannot create {}", self.out.display()))?;
        let corpus = Corpus::prepare(
            items,
            self.word_counts.as_deref(),
            self.min_count,
            &config,
            &workspace.cache,
        )?;
        let weights = train(&corpus, recipe, &workspace)?;
        let path = self.out.join(weights.header.network.file_name());
        weights.write(&path)?;
        log::info!(
            "wrote {}; use it with --set scvc.weights={} --set scvc.backbone={}",
            path.display(),
            self.out.display(),
            config.scvc.backbone
        );
        Ok(ExitCode::SUCCESS)
    }
}

fn count(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

fn between(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |typed| {
        let number = typed.parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or(format!("expected a number from {least} to {most}"))
    }
}
