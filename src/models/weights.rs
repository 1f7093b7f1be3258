//! The file that holds a trained network. `docs/training.md` describes the format.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use safetensors::{SafeTensors, View};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::api::choice;
use crate::sys::files;

/// The one that is written. Each earlier one lacks some fields of a header, which have defaults, or an
/// adapter's row for answers.
const VERSION: u64 = 4;
const METADATA_KEY: &str = "docent";
const SCALE_SUFFIX: &str = ":scale";
/// Smaller matrices are not worth the loss of precision.
const QUANTISE_FROM: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum NetworkKind {
    Scvc,
    Vicap,
    Film,
}

pub type Tensors = HashMap<String, Tensor>;

/// What a kind of network records about itself.
pub trait Header: Serialize + DeserializeOwned {
    /// Whether a network can safely be built from it.
    fn is_sound(&self, _file_size: usize) -> bool {
        true
    }
}

#[derive(Serialize, Deserialize)]
struct Envelope<H> {
    format_version: u64,
    tensors_sha256: String,
    #[serde(with = "choice")]
    network: NetworkKind,
    #[serde(flatten)]
    header: H,
}

pub struct Weights<H> {
    pub network: NetworkKind,
    pub header: H,
    pub tensors: Tensors,
}

impl NetworkKind {
    pub fn file_name(self) -> String {
        format!("{self}.safetensors")
    }
}

impl<H: Header> Weights<H> {
    pub fn read(path: &Path, network: NetworkKind) -> Result<Self> {
        let remedy = format!("`docent train {network}` writes it");
        let bytes = std::fs::read(path)
            .with_context(|| format!("cannot read {} ({remedy})", path.display()))?;
        Self::parse(&bytes, network)
            .with_context(|| format!("cannot use {} ({remedy})", path.display()))
    }

    pub fn parse(bytes: &[u8], network: NetworkKind) -> Result<Self> {
        let (_, metadata) = SafeTensors::read_metadata(bytes)
            .map_err(|error| anyhow!("it is cut short, or is not a safetensors file: {error}"))?;
        let json = metadata.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY));
        let json: serde_json::Value = serde_json::from_str(json.context("it is not docent's")?)?;
        let version = &json["format_version"];
        ensure!(
            version.as_u64().is_some_and(|version| (1..=VERSION).contains(&version)),
            "it has format version {version}, and this docent reads up to version {VERSION}"
        );
        let held = json["network"].as_str().unwrap_or("no network");
        ensure!(held == network.into_str(), "it holds {held}, not {network}");
        let Envelope::<H> { tensors_sha256, header, .. } = serde_json::from_value(json)?;
        ensure!(header.is_sound(bytes.len()), "its header is damaged");
        let stored =
            candle_core::safetensors::load_buffer(bytes, &Device::Cpu)?.into_iter().collect();
        ensure!(checksum(&stored) == tensors_sha256, "it is damaged (its checksum is wrong)");

        let mut tensors = HashMap::new();
        for (name, tensor) in stored.iter().filter(|(name, _)| !name.ends_with(SCALE_SUFFIX)) {
            let tensor = match stored.get(&format!("{name}{SCALE_SUFFIX}")) {
                Some(scale) => (tensor.to_dtype(DType::F32)? - 128.0)?.broadcast_mul(scale)?,
                None => tensor.clone(),
            };
            tensors.insert(name.clone(), tensor);
        }
        Ok(Self { network, header, tensors })
    }

    /// Large matrices are stored in 8 bits, with a scale for each row.
    pub fn write(&self, path: &Path) -> Result<()> {
        let mut stored = BTreeMap::new();
        for (name, tensor) in &self.tensors {
            let mut tensor = tensor.to_device(&Device::Cpu)?;
            if tensor.rank() == 2 && tensor.elem_count() >= QUANTISE_FROM {
                let scale = (tensor.abs()?.max_keepdim(1)?.maximum(1e-12)? / 127.0)?;
                tensor = (tensor.broadcast_div(&scale)?.round()? + 128.0)?.to_dtype(DType::U8)?;
                stored.insert(format!("{name}{SCALE_SUFFIX}"), scale);
            }
            stored.insert(name.clone(), tensor);
        }
        let envelope = Envelope {
            format_version: VERSION,
            tensors_sha256: checksum(&stored),
            network: self.network,
            header: &self.header,
        };
        let metadata =
            HashMap::from([(METADATA_KEY.to_owned(), serde_json::to_string(&envelope)?)]);
        files::write_atomically(path, &safetensors::serialize(&stored, Some(metadata))?)
    }

    pub fn checksum(&self) -> String {
        checksum(&self.tensors.clone().into_iter().collect())
    }

    pub fn builder(&self, device: &Device) -> VarBuilder<'static> {
        VarBuilder::from_tensors(self.tensors.clone(), DType::F32, device)
    }
}

fn checksum(tensors: &BTreeMap<String, Tensor>) -> String {
    let mut hasher = Sha256::new();
    for (name, tensor) in tensors {
        hasher.update(name);
        hasher.update(tensor.data());
    }
    format!("{:x}", hasher.finalize())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{largest_difference, noise};

    #[derive(Serialize, Deserialize)]
    struct Note {
        note: String,
    }

    impl Header for Note {}

    type Weights = super::Weights<Note>;

    fn written() -> (Weights, Vec<u8>) {
        let header = Note { note: "kept".into() };
        let tensors =
            [("large".into(), noise(1, &[256, 256])), ("small".into(), noise(2, &[3, 2]))];
        let weights = Weights { network: NetworkKind::Scvc, header, tensors: tensors.into() };
        let folder = tempfile::tempdir().unwrap();
        weights.write(&folder.path().join("w")).unwrap();
        (weights, std::fs::read(folder.path().join("w")).unwrap())
    }

    #[test]
    fn weights_come_back_within_half_a_step() {
        let (before, bytes) = written();
        let after = Weights::parse(&bytes, NetworkKind::Scvc).unwrap();
        let error = |name| largest_difference(&before.tensors[name], &after.tensors[name]);
        assert!(bytes.len() < 70_000 && error("large") < 0.51 / 127.0);
        assert_eq!(error("small"), 0.0);
        assert_eq!(after.header.note, "kept");
    }

    #[test]
    fn a_wrong_file_is_refused_with_the_reason() {
        let (_, bytes) = written();
        let refusal = |bytes: &[u8], kind| Weights::parse(bytes, kind).err().unwrap().to_string();
        assert!(refusal(&bytes, NetworkKind::Vicap).contains("holds scvc"));
        assert!(refusal(&bytes[..9000], NetworkKind::Scvc).contains("cut short"));
        let mut flipped = bytes.clone();
        flipped[9000] ^= 1;
        assert!(refusal(&flipped, NetworkKind::Scvc).contains("checksum"));
        let mut newer = bytes.clone();
        let key = br#"format_version\":"#;
        newer[bytes.windows(key.len()).position(|w| w == key).unwrap() + key.len()] = b'9';
        assert!(refusal(&newer, NetworkKind::Scvc).contains("format version 9"));
    }
}
