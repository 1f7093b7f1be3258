use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::settings::{Settings, usage};
use super::training::{CommonArgs, between, count};
use crate::api::choice;
use crate::api::config::{BackboneKind, Config};
use crate::api::detail::Detail;
use crate::engine::scvc::{Framing, MAX_SEGMENTS};
use crate::learn::dataset::{self, Files};
use crate::learn::evaluate::Figure;
use crate::learn::{self, Corpus, FeatureSource, Recipe, Workspace};
use crate::models::weights::{Header, Weights};
use crate::nn::{Decoder, Design, Guide, Losses, Objective, Reader, Reconstruction, Supervision};

/// Flags that mean nothing to a network that sees no frames.
const FRAME_FLAGS: &[&str] = &["media", "features", "backbone", "framing", "segments", "no_film"];

/// A network's steps and dropout, unless flags give them. The built-in weights were made with these.
struct Defaults {
    steps: usize,
    dropout: f64,
}

const FOR_SCVC: Defaults = Defaults { steps: 1800, dropout: 0.6 };
const FOR_OTHERS: Defaults = Defaults { steps: 1200, dropout: 0.5 };

#[derive(clap::Subcommand)]
pub enum Network {
    /// The vlm engine's adapter: its levels of detail, its manner, and its check of prompts
    #[command(mut_arg("batch", |arg| arg.default_value("1")))]
    Film(super::film::Args),
    /// A language pack's classifiers, which it writes into the pack's folder
    Language(super::language::Args),
    /// The scvc engine's captioner
    Scvc {
        #[command(flatten)]
        args: Args,
        /// The weight of the specificity loss, which needs FiLM
        #[arg(long, default_value = "10", conflicts_with_all = ["no_film", "only_level"], value_parser = between(0.0, 1e3))]
        specificity_weight: f64,
        /// How the frames are read: scvc, s2vt or hrne
        #[arg(long, default_value = "scvc", value_parser = choice::parse::<Reader>)]
        reader: Reader,
        /// Learn only the captions at this level, and without FiLM
        #[arg(long, value_name = "LEVEL")]
        only_level: Option<Detail>,
    },
    /// The scvc engine's network that refines a caption from a prompt
    Vicap {
        #[command(flatten)]
        args: Args,
        #[command(flatten)]
        variant: Variant,
    },
    /// SCVC's specificity classifier alone, to print its accuracy; it needs no videos, and is not kept
    #[command(mut_args(|arg| if FRAME_FLAGS.contains(&arg.get_id().as_str()) { arg.hide(true).conflicts_with("data") } else { arg }))]
    Classifier {
        #[command(flatten)]
        args: Args,
        /// Print it as a JSON object
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
pub struct Variant {
    /// The folder of a captioner, trained on other files, to write the initial captions [default: two small ones are trained]
    #[arg(long, value_name = "DIR")]
    initial: Option<PathBuf>,
    /// igru or cnn
    #[arg(long, default_value = "igru", value_parser = choice::parse::<Decoder>)]
    decoder: Decoder,
    /// What the decoder is given of the initial caption: perpendicular, initial or none
    #[arg(long, default_value = "perpendicular", value_parser = choice::parse::<Guide>)]
    guide: Guide,
    /// full, or prompts: only each caption's first two words
    #[arg(long, default_value = "full", value_parser = choice::parse::<Supervision>)]
    supervision: Supervision,
    /// out, out+consist, multi or multi+consist; only cnn has multi, and only full supervision consist [default: all there are]
    #[arg(long, value_parser = choice::parse::<Losses>)]
    losses: Option<Losses>,
    /// With prompts: cnn, gru or none [default: cnn]
    #[arg(long, value_parser = choice::parse::<Reconstruction>)]
    reconstruction: Option<Reconstruction>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: CommonArgs,
    /// vgg16, resnet50, resnet18 or googlenet [default: scvc.backbone, or else vgg16]
    #[arg(long, value_parser = choice::parse::<BackboneKind>)]
    backbone: Option<BackboneKind>,
    /// What vgg16 and googlenet see of a frame: its centre, or the whole of it, squeezed square
    #[arg(long, default_value = "whole", value_parser = choice::parse::<Framing>)]
    framing: Framing,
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
    /// The share of activations dropped [default: 0.5, and for scvc 0.6]
    #[arg(long, value_parser = between(0.0, 0.9))]
    dropout: Option<f64>,
    /// Leave FiLM out, so that every level is alike
    #[arg(long)]
    no_film: bool,
}

impl Network {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let mut config = settings.load()?;
        match self {
            Self::Language(args) => args.run(&config),
            Self::Film(args) => args.run(config),
            Self::Scvc { args, specificity_weight, reader, only_level } => {
                let recipe = args.recipe(
                    Design { film: only_level.is_none(), reader, ..Design::USUAL },
                    FOR_SCVC,
                );
                let weights = args.common.run("scvc", |workspace| {
                    let mut corpus = args.corpus(
                        &mut config,
                        args.common.data.with_source(args.framing)?,
                        workspace,
                    )?;
                    only_level.map(|level| corpus.narrow_to(level)).transpose()?;
                    learn::scvc::train(&corpus, recipe, specificity_weight, workspace)
                })?;
                args.save(&weights)
            }
            Self::Vicap { args, variant } => {
                let (objective, Variant { initial, decoder, guide, .. }) =
                    (variant.objective().map_err(usage)?, variant);
                let recipe = args.recipe(Design { decoder, guide, ..Design::USUAL }, FOR_OTHERS);
                let weights = args.common.run("vicap", |workspace| {
                    let corpus = args.corpus(
                        &mut config,
                        args.common.data.with_source(args.framing)?,
                        workspace,
                    )?;
                    learn::vicap::train(&corpus, recipe, objective, initial.as_deref(), workspace)
                })?;
                args.save(&weights)
            }
            Self::Classifier { args, json } => {
                let items = dataset::read(&args.common.data.data, Files::Absent)?;
                let accuracy = args.common.run("classifier", |workspace| {
                    let corpus =
                        args.corpus(&mut config, (items, FeatureSource::None), workspace)?;
                    ensure!(
                        !corpus.validation.is_empty(),
                        "no file is in the validate split, which its accuracy is taken on"
                    );
                    let network = learn::classifier::train(
                        &corpus,
                        args.recipe(Design::USUAL, FOR_OTHERS),
                        workspace,
                    )?;
                    learn::classifier::accuracy(&network, &corpus)
                })?;
                let estimate = accuracy.estimate().context("there was nothing to validate on")?;
                super::eval::print(
                    &Figure { name: accuracy.name, estimate, differences: Vec::new() },
                    json,
                )
            }
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

impl Variant {
    fn objective(&self) -> Result<Objective> {
        let Self { decoder, supervision, losses, reconstruction, .. } = *self;
        let is_full = supervision == Supervision::Full;
        ensure!(
            !is_full || reconstruction.is_none(),
            "--reconstruction needs --supervision prompts"
        );
        ensure!(
            is_full || !losses.is_some_and(Losses::has_consistency),
            "the consistency loss needs --supervision full"
        );
        ensure!(
            decoder == Decoder::Cnn || !losses.is_some_and(Losses::has_first_layer),
            "a multi-layer loss needs --decoder cnn"
        );
        let (losses, reconstruction) =
            (losses.unwrap_or(Losses::MultiConsist), reconstruction.unwrap_or(Reconstruction::Cnn));
        Ok(Objective { supervision, losses, reconstruction })
    }
}

impl Args {
    fn recipe(&self, design: Design, defaults: Defaults) -> Recipe {
        Recipe {
            width: self.width.next_multiple_of(2),
            segments: self.segments,
            dropout: self.dropout.unwrap_or(defaults.dropout) as f32,
            design: Design { film: design.film && !self.no_film, ..design },
            schedule: self.common.schedule(defaults.steps),
        }
    }

    fn corpus(
        &self,
        config: &mut Config,
        items: (Vec<dataset::Item>, FeatureSource),
        workspace: &Workspace,
    ) -> Result<Corpus> {
        config.scvc.backbone = self.backbone.or(config.scvc.backbone);
        Corpus::prepare(
            items,
            self.word_counts.as_deref(),
            self.min_count,
            config,
            &workspace.cache,
        )
    }

    fn save(&self, weights: &Weights<impl Header>) -> Result<()> {
        let flags = match &self.common.data.features {
            Some(folder) => format!("docent eval --features {}", folder.display()),
            None => "docent run".into(),
        };
        self.common.save(weights, &format!("{flags} --engine scvc --set scvc.weights"))
    }
}
