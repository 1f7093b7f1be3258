//! A pretrained network's parameters: as they were published, or as the 8-bit copy that is made
//! once and kept beside them.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use candle_core::Device;

use crate::api::config::{self, Config};
use crate::models::catalogue::{Model, ModelName};
use crate::models::device;
use crate::models::store::Store;
use crate::sys::files::AtomicFile;
use docent_kernel::{Arithmetic, Encoding, Encodings, Packed, WeightSource, map_safetensors};

/// The parameters of a model that serves the engine, on the configured device and in `vlm.precision`.
pub fn load(config: &Config, name: ModelName) -> Result<WeightSource> {
    let device = device::find(config.device)?;
    let arithmetic = device::arithmetic(config.vlm.precision, &device);
    source(&Store::new(&config.models)?, &Model::of(name), arithmetic, &device)
}

pub fn source(
    store: &Store,
    model: &Model,
    arithmetic: Arithmetic,
    device: &Device,
) -> Result<WeightSource> {
    if arithmetic == Arithmetic::Tuned {
        return Ok(WeightSource::packed(open(store, model, model.parameters.sha256)?));
    }
    let path = store.get(model)?;
    let tensors = map_safetensors(&path, device)
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(WeightSource::new(tensors, arithmetic))
}

/// While the copy is whole, the model's own parameters are not read.
fn open(store: &Store, model: &Model, sha256: &str) -> Result<Packed> {
    // For a model folder that cannot be written to.
    let spare =
        config::cache_dir().ok().map(|cache| cache.join("packed").join(model.name.into_str()));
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
        match write(&source, sha256, path) {
            Ok(packed) => return Ok(packed),
            Err(error) => log::warn!("cannot write {}: {error:#}", path.display()),
        }
    }
    let nameless = || -> Result<Packed> {
        let file = tempfile::tempfile()?;
        Packed::write(&source, sha256, ENCODINGS, &file)?;
        Ok(Packed::open(file, sha256)?)
    };
    nameless().context("there is nowhere to write the 8-bit model, not even a temporary file")
}

fn read(path: &Path, sha256: &str) -> Result<Packed> {
    Ok(Packed::open(File::open(path)?, sha256)?)
}

fn write(source: &Path, sha256: &str, path: &Path) -> Result<Packed> {
    let new = AtomicFile::create(path)?;
    // Another docent may have made it while this one waited.
    if let Ok(packed) = read(path, sha256) {
        return Ok(packed);
    }
    Packed::write(source, sha256, ENCODINGS, &new.file)?;
    new.commit()?;
    read(path, sha256)
}

/// How each tensor is kept, by its name in any of the published files.
const ENCODINGS: Encodings = |name, shape| match shape.len() {
    // VGG16's classifier is not used, and timm keeps its dense layers as convolutions.
    _ if name.starts_with("head.fc") => &[],
    4 if name.starts_with("pre_logits") => &[Encoding::Matrix],
    // Whole numbers that nothing reads.
    _ if name.ends_with("num_batches_tracked") || name.ends_with("position_ids") => &[],
    // Small last layers, BERT's two rows of which one is added to every token, and SigLIP's pooling.
    2 if [
        "class_labels",
        "bbox_predictor",
        "classifier.out_proj",
        "token_type",
        "in_proj_weight",
    ]
    .iter()
    .any(|part| name.contains(part)) =>
    {
        &[Encoding::Floats]
    }
    // Whisper's table of tokens is also its last layer.
    2 if name.contains("decoder.embed_tokens") => &[Encoding::Matrix, Encoding::Table],
    2 if ["embed_tokens", "word_embeddings", "token_embedding"]
        .iter()
        .any(|part| name.contains(part)) =>
    {
        &[Encoding::Table]
    }
    2 if !name.contains("position") => &[Encoding::Matrix],
    _ => &[Encoding::Floats],
};

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::io::{Read, Seek, Write};

    use super::*;
    use crate::models::weights::{Header, NetworkKind, Weights};
    use crate::testing::noise;

    #[derive(serde::Serialize, serde::Deserialize)]
    struct Bare {}

    impl Header for Bare {}

    /// Each mutation is given the right checksum, so that it gets past that.
    #[test]
    fn fuzz_packed_weights() -> Result<()> {
        let shapes =
            [("a.weight", &[64, 64][..]), ("a.bias", &[64]), ("embed_tokens.weight", &[2, 4])];
        let (source, mut file) = (tempfile::NamedTempFile::new()?, tempfile::tempfile()?);
        candle_core::safetensors::save(
            &HashMap::from(shapes.map(|(name, shape)| (name, noise(1, shape)))),
            &source,
        )?;
        Packed::write(source.path(), "", ENCODINGS, &file)?;
        let mut packed = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut packed))?;
        packed.truncate(packed.len() - 16);
        let index =
            packed.split_off(packed.windows(7).rposition(|start| start == b"{\"key\":").unwrap());

        let tensors = HashMap::from([("a".into(), noise(1, &[2, 3]))]);
        Weights { network: NetworkKind::Film, header: Bare {}, tensors }.write(source.path())?;
        crate::testing::fuzz(&[index, std::fs::read(source.path())?], |index| {
            Weights::<Bare>::parse(index, NetworkKind::Film).ok();
            let bytes = [&[0; 6000], index, &(index.len() as u64).to_le_bytes()].concat();
            let mut file = tempfile::tempfile().unwrap();
            let checksum = u64::from(crc32fast::hash(&bytes)).to_le_bytes();
            file.write_all(&[&bytes[..], &checksum].concat()).unwrap();
            let Ok(source) = Packed::open(file, "").map(WeightSource::packed) else { return };
            source
                .linear(&[("a", 64)], 64, true)
                .and_then(|layer| layer.forward(&noise(2, &[1, 64])))
                .ok();
            source.table("embed_tokens", (2, 4)).and_then(|table| table.rows(&[1], 4)).ok();
        });
        Ok(())
    }
}
