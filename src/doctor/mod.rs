//! `docent doctor`: tries each part as `docent run` would, and says how to mend those that fail.

mod devices;
mod links;
mod permissions;
mod server;

use std::fmt;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use strum::Display;

use crate::api::config::{Config, DeviceKind};
use crate::daemon::Setup;
use crate::engine::Engine;
use crate::language::Languages;
use crate::models::catalogue::{Model, ModelName};
use crate::models::device;
use crate::models::store::Store;
use crate::sys::{secret, text};
use crate::venue::Folder;
use docent_kernel::Isa;

const PULL: &str = "run `docent models pull` as this user; with no network, add --from FOLDER";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Ok,
    Skipped,
    Warning,
    Failed,
}

#[derive(Serialize)]
pub struct Finding {
    check: &'static str,
    pub verdict: Verdict,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

/// One part's name, from which its findings are made.
#[derive(Clone, Copy)]
struct Check(&'static str);

/// Downloads nothing. `report` is given each finding as it is made.
pub fn examine(
    config: Result<Config>,
    file: Option<&Path>,
    report: &mut dyn FnMut(Finding) -> Result<()>,
) -> Result<()> {
    let mut setup = match config.and_then(Setup::new) {
        Ok(setup) => setup,
        Err(error) => {
            let fix = "correct that setting, and run `docent doctor` again for the other checks";
            return report(Check("config").failed(&error, fix));
        }
    };
    setup.config.models.download = false;
    report(
        Check("config")
            .ok(file.map_or("no file, so the defaults".into(), |file| file.display().to_string())),
    )?;
    permissions::check(&setup, file).into_iter().try_for_each(&mut *report)?;
    report(gpu(&setup.config))?;
    report(models(&setup.config))?;
    report(questions(&setup.config))?;
    venue(&setup.config).into_iter().try_for_each(&mut *report)?;
    history(&setup.config).into_iter().try_for_each(&mut *report)?;
    report(devices::ffmpeg())?;
    report(devices::camera(&setup))?;
    report(devices::microphone(&setup.config))?;
    report(devices::speaker(&setup.config))?;
    report(server::check(&setup.config))?;
    links::check(&setup).into_iter().try_for_each(report)
}

fn gpu(config: &Config) -> Finding {
    let (check, has_cuda) = (Check("gpu"), cfg!(feature = "cuda"));
    let has_gpu =
        ["/dev/nvidia0", "/etc/nv_tegra_release"].iter().any(|sign| Path::new(sign).exists());
    let install = "install the docent-cuda package, or set device = \"cpu\"";
    match device::find(config.device) {
        Ok(device) if !device.is_cpu() => check.ok("CUDA is in use; `docent bench --devices` checks and times each network on it, as the bundle of `scripts/check/cuda` does"),
        Ok(_) if has_gpu && config.device == DeviceKind::Auto => {
            check.warning("this machine has an NVIDIA GPU, which this build cannot use", install)
        }
        Ok(_) => check.ok(format!("none is used; the CPU's kernels are {}", Isa::chosen().name)),
        Err(error) if has_cuda => check.failed(&error, "check the driver with nvidia-smi, and that this user is in the video and render groups"),
        Err(error) => check.failed(&error, install),
    }
}

fn models(config: &Config) -> Finding {
    let check = Check("models");
    let names =
        crate::engine::required_model(config).into_iter().chain(ModelName::for_listening(config));
    let verified = names
        .map(|name| Store::new(&config.models)?.verify(&Model::of(name)).map(|()| name.into_str()));
    let whole = match verified.collect::<Result<Vec<_>>>() {
        Ok(whole) => whole,
        Err(error) => {
            return check.failed(&error, PULL);
        }
    };
    // A GPU's fault has a finding of its own.
    let mut on_cpu = config.clone();
    on_cpu.device = DeviceKind::Cpu;
    match Engine::load(&on_cpu) {
        Ok(_) => {
            check.ok(format!("{} loads, and these are whole: {}", config.engine, whole.join(", ")))
        }
        Err(error) => {
            check.failed(&error, "copy that file again, or set its key to \"\" for the usual one")
        }
    }
}

/// Only a warning, since narration goes on without these.
fn questions(config: &Config) -> Finding {
    let check = Check("questions");
    let names: Vec<_> = ModelName::FOR_QUESTIONS
        .into_iter()
        .chain(ModelName::for_glances(config))
        .chain(ModelName::for_languages(config))
        .collect();
    if let Err(error) = Languages::load(config) {
        return check.failed(&error, "correct that pack, or take it out of `languages`");
    }
    check.damaged(&names, config).unwrap_or_else(|| {
        check.ok("the models that interpret questions and find things are whole")
    })
}

/// `None` without a venue. It reads no picture, which `docent exhibits check` does.
fn venue(config: &Config) -> Option<Finding> {
    let check = Check("venue");
    let folder = match Folder::read(&config.venue.dir()?) {
        Ok(folder) => folder,
        Err(error) => return Some(check.failed(&error, "correct venue.dir, or set it to \"\"")),
    };
    let fault =
        folder.faults.first().map(|fault| check.warning(fault, "run `docent exhibits check`"));
    let fault = fault.or_else(|| check.damaged(ModelName::for_venue(config), config));
    Some(fault.unwrap_or_else(|| check.ok(text::counted(folder.exhibits.len(), "exhibit"))))
}

/// `None` if none is kept.
fn history(config: &Config) -> Option<Finding> {
    let (check, dir) = (Check("history"), config.history.dir()?);
    let whole = std::path::absolute(&dir).unwrap_or(dir);
    // The recorder makes the folders that are missing.
    let nearest = whole.ancestors().find(|folder| folder.exists())?;
    Some(match tempfile::tempfile_in(nearest).and_then(|mut file| file.write_all(b"\n")) {
        Ok(()) => check.ok(format!("{} can be written to", whole.display())),
        Err(error) => check.failed(
            &format!("cannot write to {}: {error}", nearest.display()),
            "make room, or set history.dir to a folder of this user's, such as /var/lib/docent/history",
        ),
    })
}

impl Check {
    fn ok(self, text: impl AsRef<str>) -> Finding {
        self.found(Verdict::Ok, text.as_ref(), None)
    }

    /// A warning if one of these models is missing or damaged.
    fn damaged(self, names: &[ModelName], config: &Config) -> Option<Finding> {
        let verify = |&name| Store::new(&config.models)?.verify(&Model::of(name));
        let error = names.iter().try_for_each(verify).err()?;
        Some(self.warning(&format!("{error:#}"), PULL))
    }

    fn skipped(self, text: &str) -> Finding {
        self.found(Verdict::Skipped, text, None)
    }

    fn warning(self, text: &str, fix: &str) -> Finding {
        self.found(Verdict::Warning, text, Some(fix))
    }

    fn failed(self, why: &dyn fmt::Display, fix: &str) -> Finding {
        self.found(Verdict::Failed, &format!("{why:#}"), Some(fix))
    }

    fn found(self, verdict: Verdict, text: &str, fix: Option<&str>) -> Finding {
        Finding { check: self.0, verdict, text: secret::hidden(text), fix: fix.map(str::to_owned) }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:8} {:12} {}", self.verdict, self.check, text::printable(&self.text))?;
        self.fix.iter().try_for_each(|fix| write!(f, "\n{:21} Fix: {}", "", text::printable(fix)))
    }
}
