//! Records the commit and the checksums of the embedded weights, for `docent --version`, and lists the
//! files of the built-in language packs.

use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

fn main() -> std::io::Result<()> {
    let commit = git(&["rev-parse", "--short=12", "HEAD"]).unwrap_or_else(|| "unknown".into());
    let log = git(&["rev-parse", "--git-path", "logs/HEAD"]);
    if let Some(log) = log.filter(|log| Path::new(log).exists()) {
        println!("cargo::rerun-if-changed={log}");
    }
    let mut parts = vec![format!("commit {commit}")];
    for network in
        ["film-256m", "film-500m", "vgg16/scvc", "vgg16/vicap", "resnet50/scvc", "resnet50/vicap"]
    {
        let path = format!("weights/{network}.safetensors");
        println!("cargo::rerun-if-changed={path}");
        parts.push(format!("{network} {:.12x}", Sha256::digest(std::fs::read(path)?)));
    }
    let version = env!("CARGO_PKG_VERSION");
    println!("cargo::rustc-env=DOCENT_VERSION={version} ({})", parts.join(", "));
    println!("cargo::rerun-if-changed=languages");
    let root = std::path::absolute("languages")?;
    let mut table = String::from("&[");
    for path in files_under(&root)? {
        let name = path.strip_prefix(&root).unwrap_or(&path);
        table += &format!("({name:?}, include_bytes!({path:?})),");
    }
    let out = std::env::var_os("OUT_DIR").unwrap_or_default();
    std::fs::write(Path::new(&out).join("languages.rs"), table + "]")
}

/// In the order of their names.
fn files_under(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        match entry?.path() {
            path if path.is_dir() => files.extend(files_under(&path)?),
            path => files.push(path),
        }
    }
    files.sort();
    Ok(files)
}

fn git(args: &[&str]) -> Option<String> {
    let output = Command::new("git").args(args).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
