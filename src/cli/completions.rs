use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

impl Args {
    pub fn run(self, mut command: clap::Command) -> Result<ExitCode> {
        // Written straight out, a closed pipe would be a panic.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "docent", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}
