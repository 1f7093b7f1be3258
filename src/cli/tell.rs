use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::Settings;
use crate::api::config::Listen;
use crate::language::Language;
use crate::link::http;
use crate::sys::text;

#[derive(clap::Args)]
pub struct Args {
    /// A command, a prompt or a question, such as: more, a dog, where is the door; or reload
    #[arg(required = true)]
    words: Vec<String>,
    /// Where the daemon listens, if not where the config says
    #[arg(long, value_name = "ADDR")]
    listen: Option<Listen>,
    /// Print the answer as a JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let mut config = settings.http()?;
        config.listen = self.listen.unwrap_or(config.listen);
        let answer = http::tell(&config, &self.words.join(" "))?;
        let line = match self.json {
            true => answer.to_string(),
            false => text::printable(&Language::sentence_of(&answer)),
        };
        writeln!(std::io::stdout(), "{line}")?;
        Ok(if answer["type"] == "error" { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
