//! The command line: one file for each subcommand.

mod arguments;
mod ask;
mod bench;
mod calibrate;
mod caption;
mod completions;
mod config;
mod data;
mod doctor;
mod environment;
mod eval;
mod exhibits;
mod extend;
mod film;
mod hear;
mod history;
mod language;
mod manual;
mod models;
mod replay;
mod report;
mod run;
mod settings;
mod tell;
mod train;
mod training;
mod trust;
mod understand;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::sys::{secret, text};
use arguments::Arguments;
use settings::{Settings, UsageError};

/// Watches a camera and says what it sees. Captions can be wrong: this is not a safety aid.
#[derive(Parser)]
#[command(name = "docent", version = env!("DOCENT_VERSION"))]
struct Cli {
    #[command(subcommand)]
    command: Subcommands,
}

#[derive(Subcommand)]
enum Subcommands {
    /// Narrate a camera, a stream or a file, and answer spoken and typed commands
    Run(run::Args),
    /// Describe video files and still images
    Caption(caption::Args),
    /// Answer questions about a still image or a video
    Ask(ask::Args),
    /// Send a command or a question to the running daemon, and print its answer
    Tell(tell::Args),
    /// Teach, list and check a venue's exhibits
    #[command(subcommand)]
    Exhibits(exhibits::Action),
    /// List what was said, if history.dir is set
    History(history::Args),
    /// Sum up what one robot or many have presented and been asked
    Report(report::Args),
    /// Make a recorded caption or answer again from its frames
    Replay(replay::Args),
    /// Pass recordings through the listening path, and print what is heard
    Hear(hear::Args),
    /// Print the intents and slots that utterances are understood as
    Understand(understand::Args),
    /// Check the config, models, GPU, permissions, camera, microphone and speaker, and say how to mend each
    Doctor(doctor::Args),
    /// Accept the certificate of a network camera that was reset or replaced
    Trust(trust::Args),
    /// Check the settings, and print those in force
    Config,
    /// Fetch, list and verify pretrained models
    #[command(subcommand)]
    Models(models::Action),
    /// Train a network on captioned videos and pictures
    #[command(subcommand)]
    Train(train::Network),
    /// Fit how sure the vlm engine may be, on questions whose answers are known
    Calibrate(calibrate::Args),
    /// Score an engine on captioned videos and pictures
    Eval(eval::Args),
    /// Split and filter a data set as the ViCap paper does
    Extend(extend::Args),
    /// Time each stage from a frame to its caption, or compare the CPU with the GPU
    Bench(bench::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Write the man pages to a folder
    #[command(hide = true)]
    Manual(manual::Args),
}

/// Runs docent with the arguments of this process, and returns its exit code.
///
/// Call it before starting any thread: only then can it tune candle's thread pools.
pub fn main() -> ExitCode {
    Arguments::take().and_then(|arguments| run(&arguments)).unwrap_or_else(|error| report(&error))
}

fn run(arguments: &Arguments) -> Result<ExitCode> {
    let interface = || Settings::add_everywhere(Cli::command());
    let matches =
        interface().try_get_matches_from(&arguments.0).unwrap_or_else(|error| refuse(&error));
    let Cli { command } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let settings = Settings::gather(&matches);
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("DOCENT_LOG", "docent=info"))
        .format(|out, record| {
            let level = record.level().as_str().to_lowercase();
            writeln!(out, "docent: {level}: {}", shown(&record.args().to_string()))
        })
        .init();
    let is_for_the_service = matches!(
        command,
        Subcommands::Doctor(_)
            | Subcommands::Models(_)
            | Subcommands::Exhibits(_)
            | Subcommands::Replay(_)
            | Subcommands::Report(_)
    );
    if is_for_the_service {
        environment::adopt(settings.file().as_deref(), arguments)?;
    }
    match command {
        Subcommands::Run(args) => args.run(&settings),
        Subcommands::Caption(args) => args.run(&settings),
        Subcommands::Ask(args) => args.run(&settings),
        Subcommands::Tell(args) => args.run(&settings),
        Subcommands::Exhibits(action) => action.run(&settings),
        Subcommands::History(args) => args.run(&settings),
        Subcommands::Report(args) => args.run(&settings),
        Subcommands::Replay(args) => args.run(&settings),
        Subcommands::Hear(args) => args.run(&settings),
        Subcommands::Understand(args) => args.run(&settings),
        Subcommands::Doctor(args) => args.run(&settings),
        Subcommands::Trust(args) => args.run(),
        Subcommands::Completions(args) => args.run(interface()),
        Subcommands::Manual(args) => args.run(interface()),
        Subcommands::Config => config::run(&settings),
        Subcommands::Models(action) => action.run(&settings),
        Subcommands::Train(network) => network.run(&settings),
        Subcommands::Calibrate(args) => args.run(&settings),
        Subcommands::Eval(args) => args.run(&settings),
        Subcommands::Extend(args) => args.run(),
        Subcommands::Bench(args) => args.run(&settings),
    }
}

fn report(error: &anyhow::Error) -> ExitCode {
    let io = error.downcast_ref::<std::io::Error>();
    if io.is_some_and(|io| io.kind() == ErrorKind::BrokenPipe) && error.chain().count() == 1 {
        return ExitCode::SUCCESS;
    }
    // Not through the log, which can be switched off. With standard error gone, the code is all that is left.
    writeln!(std::io::stderr(), "docent: error: {}", shown(&format!("{error:#}"))).ok();
    ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
}

fn shown(message: &str) -> String {
    text::printable(&secret::hidden(message))
}

/// clap quotes what it does not understand, which may be a stream's address.
fn refuse(error: &clap::Error) -> ! {
    let message = error.to_string();
    if secret::hidden(&message) == message {
        error.exit()
    }
    write!(std::io::stderr(), "{}", secret::hidden(&message)).ok();
    std::process::exit(error.exit_code())
}
