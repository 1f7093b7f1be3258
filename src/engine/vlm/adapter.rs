//! The trained FiLM tables, and the model that they belong to.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::api::config::{Config, VlmSize};
use crate::models::weights::{self, NetworkKind, Weights};

const BUILT_IN_256M: &[u8] = include_bytes!("../../../weights/film-256m.safetensors");
const BUILT_IN_500M: &[u8] = include_bytes!("../../../weights/film-500m.safetensors");

/// Which pretrained model with which parameters. An adapter is of no use to any other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BaseId {
    pub name: VlmSize,
    pub sha256: String,
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    base: BaseId,
}

impl weights::Header for Header {}

pub type Adapter = Weights<Header>;

impl Adapter {
    pub fn of(base: BaseId, tensors: weights::Tensors) -> Self {
        Self { network: NetworkKind::Film, header: Header { base }, tensors }
    }

    /// Refuses an adapter for the other model, which can be known before any download.
    pub fn load(config: &Config) -> Result<Self> {
        let (network, wanted) = (NetworkKind::Film, config.vlm.model);
        let Some(folder) = config.vlm.weights() else {
            let bytes = if wanted == VlmSize::Small { BUILT_IN_256M } else { BUILT_IN_500M };
            return Self::parse(bytes, network);
        };
        let adapter = Self::read(&folder.join(network.file_name()), network)?;
        let trained = adapter.header.base.name;
        ensure!(
            trained == wanted,
            "the adapter in {} was trained on {trained}, but the model is {wanted}; set vlm.model to \
             \"{trained}\", or run `docent train film` again",
            folder.display()
        );
        Ok(adapter)
    }

    pub fn check(&self, loaded: &BaseId) -> Result<()> {
        let BaseId { name, sha256 } = &self.header.base;
        ensure!(
            self.header.base == *loaded,
            "the adapter was trained on another {name}: its file's checksum was {sha256}, and this one's is {}",
            loaded.sha256
        );
        Ok(())
    }
}
