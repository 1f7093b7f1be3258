use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::Settings;
use crate::api::event::{ErrorCode, Event, State};
use crate::api::statement::Statement;
use crate::language::Pack;
use crate::link::terminal::{self, Style};
use crate::models::device;
use crate::voice::VoiceEvent;
use crate::voice::{Listener, Recogniser, hear_file};
use docent_kernel::threads::compute;

#[derive(clap::Args)]
pub struct Args {
    /// Sound files, or videos with sound
    #[arg(required = true, value_name = "AUDIO")]
    files: Vec<PathBuf>,
    /// Need the wake word, and print only the commands that `docent run` would get
    #[arg(long)]
    wake: bool,
    /// Print each event as a JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let config = settings.load()?;
        let (style, mut code) = (Style::for_files(self.json, self.files.len()), ExitCode::SUCCESS);
        let recogniser = compute(|| Recogniser::load(&config, &device::open(config.device)?))?;
        for path in &self.files {
            let print = |event: Event| {
                let file = Some(path.to_string_lossy().into_owned());
                Ok(terminal::print(&Event { file, ..event }, style)?)
            };
            let say = |statement| print(Pack::english().event(statement));
            let event = |event| match event {
                VoiceEvent::Heard { words, language, .. } => print(Event::heard(&words, &language)),
                VoiceEvent::Waiting => say(Statement::status(State::Listening)),
                VoiceEvent::NotCaught => say(Statement::not_caught()),
                _ => Ok(()),
            };
            let listener = || Listener::of_recording(&config.listening, self.wake);
            if let Err(error) = compute(|| hear_file(path, listener(), &recogniser, event))? {
                print(Event::error(ErrorCode::BadInput, format!("{error:#}")))?;
                code = ExitCode::FAILURE;
            }
        }
        Ok(code)
    }
}
