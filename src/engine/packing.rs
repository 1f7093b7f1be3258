//! A pretrained transformer's parameters: as they were published, or as the 8-bit copy that is made
//! once and kept beside them.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use candle_core::Device;

use crate::config;
use crate::engine::store::{Checked, Model, Store};
use crate::kernel::{Arithmetic, Form, Forms, Packed, Source, map_safetensors};

pub fn source(
    store: &Store,
    model: &Model,
    arithmetic: Arithmetic,
    device: &Device,
) -> Result<Source> {
    if arithmetic == Arithmetic::Tuned {
        return Ok(Source::packed(open(store, model, model.pinned_checksum()?)?)?);
    }
    let path = store.get(model)?.path;
    let tensors = map_safetensors(&path, device)
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Source::new(tensors, arithmetic))
}

/// While the copy is whole, the model's own parameters are not read.
fn open(store: &Store, model: &Model, sha256: &str) -> Result<Packed> {
    // For a model folder that cannot be written to.
    let spare = config::cache_dir().ok().map(|cache| cache.join("packed").join(model.name.name()));
    let folders = [Some(store.folder(model)), spare].into_iter().flatten();
    let paths: Vec<_> = folders.map(|folder| folder.join(Packed::file_name())).collect();
    for path in paths.iter().filter(|path| path.exists()) {
        match read(path, sha256) {
            Ok(packed) => return Ok(packed),
            Err(error) => log::warn!("cannot use {}: {error:#}", path.display()),
        }
    }
    let source = store.get(model)?;
    log::info!("rounding {} to 8 bits", model.name);
    for path in &paths {
        match write(&source, path) {
            Ok(packed) => return Ok(packed),
            Err(error) => log::warn!("cannot write {}: {error:#}", path.display()),
        }
    }
    let nameless = || -> Result<Packed> {
        let file = tempfile::tempfile()?;
        Packed::write(&source.path, sha256, FORMS, &file)?;
        Ok(Packed::open(file, sha256)?)
    };
    nameless().context("there is nowhere to write the 8-bit model, not even a temporary file")
}

fn read(path: &Path, sha256: &str) -> Result<Packed> {
    Ok(Packed::open(File::open(path)?, sha256)?)
}

fn write(source: &Checked, path: &Path) -> Result<Packed> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    // The lock makes a second docent wait for the first one's copy.
    let lock = File::open(folder)?;
    lock.lock()?;
    if let Ok(packed) = read(path, &source.sha256) {
        return Ok(packed);
    }
    let partial = path.with_added_extension("partial");
    let file = File::create(&partial)?;
    if let Err(error) = Packed::write(&source.path, &source.sha256, FORMS, &file) {
        // Nothing ever reads a partial file, so one that stays only wastes space.
        fs::remove_file(&partial).ok();
        return Err(error.into());
    }
    fs::rename(&partial, path)?;
    read(path, &source.sha256)
}

/// Whisper's table of tokens is also its last layer.
const FORMS: Forms = |name, shape| match shape.len() {
    2 if name.contains("decoder.embed_tokens") => &[Form::Matrix, Form::Table],
    2 if name.contains("embed_tokens") => &[Form::Table],
    2 if !name.contains("position") => &[Form::Matrix],
    _ => &[Form::Floats],
};
