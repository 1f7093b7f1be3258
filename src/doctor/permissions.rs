//! Whether this user may open the devices, and whether others may read the passwords.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use super::{Check, Finding};
use crate::api::config::{DeviceKind, ListeningMode, SpeechOutput};
use crate::capture::{self, Address};
use crate::daemon::Setup;

const GPU_DEVICES: &[&str] =
    &["/dev/nvidiactl", "/dev/nvmap", "/dev/nvhost-ctrl-gpu", "/dev/dri/renderD128"];

pub fn check(setup: &Setup, file: Option<&Path>) -> Vec<Finding> {
    let check = Check("permissions");
    let user = name_in("/etc/passwd", rustix::process::getuid().as_raw());
    let mut forbidden = BTreeMap::new();
    for (device, needed) in devices(setup) {
        if let Ok(found) = fs::metadata(&device)
            && access(&device, needed).is_err()
        {
            forbidden.entry(found.gid()).or_insert(device);
        }
    }
    let refusal = |(group, device): (u32, PathBuf)| {
        let fix = match group {
            0 => "give it to a group with a udev rule, and add this user to that".to_owned(),
            _ => format!(
                "sudo usermod -aG {} {user}; then log in again, or restart the service",
                name_in("/etc/group", group)
            ),
        };
        check.failed(&format!("{user} may not open {}", device.display()), &fix)
    };
    let mut findings: Vec<_> = forbidden.into_iter().map(refusal).collect();
    let has_secret = setup.config.clone().without_secrets() != setup.config;
    if let Some(file) = file.filter(|_| has_secret)
        && file.metadata().is_ok_and(|found| found.mode() & 0o004 != 0)
    {
        let fix = format!(
            "chmod o-r {}; for the service, also chgrp it to docent, and add those who run docent to that group",
            file.display()
        );
        findings
            .push(check.warning("every user may read the config, which holds a password", &fix));
    }
    if findings.is_empty() {
        findings.push(check.ok(format!("{user} may open the devices that are in use")));
    }
    findings
}

fn devices(Setup { config, address, .. }: &Setup) -> Vec<(PathBuf, Access)> {
    let mut devices = match address {
        Address::FirstCamera => capture::devices(),
        Address::Camera(device) => vec![device.clone()],
        _ => Vec::new(),
    };
    if config.listening.mode != ListeningMode::Off || config.speech.output != SpeechOutput::Off {
        let entries = fs::read_dir("/dev/snd").into_iter().flatten().flatten();
        let is_device =
            |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_char_device());
        let sound = entries
            .filter(is_device)
            .filter(|entry| entry.file_name().to_string_lossy().starts_with("pcm"));
        devices.extend(sound.map(|entry| entry.path()));
    }
    if cfg!(feature = "cuda") && config.device != DeviceKind::Cpu {
        devices.extend(GPU_DEVICES.iter().map(PathBuf::from));
    }
    let devices = devices.into_iter().map(|device| (device, Access::READ_OK | Access::WRITE_OK));
    devices.chain(config.listening.button().map(|button| (button, Access::READ_OK))).collect()
}

/// The name of a user or a group, or else its number.
fn name_in(table: &str, id: u32) -> String {
    let (lines, id) = (fs::read_to_string(table).unwrap_or_default(), id.to_string());
    let line = lines.lines().find(|line| line.split(':').nth(2) == Some(&id));
    line.and_then(|line| line.split(':').next()).unwrap_or(&id).to_owned()
}
