//! The trained FiLM tables, and the model that they belong to.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::tower::FULL_SIDE;
use crate::api::config::{Config, VlmConfig, VlmSize};
use crate::models::weights::{self, NetworkKind, Weights};
use crate::nn::Task;

const BUILT_IN_256M: &[u8] = include_bytes!("../../../weights/film-256m.safetensors");
const BUILT_IN_500M: &[u8] = include_bytes!("../../../weights/film-500m.safetensors");

/// Which pretrained model with which parameters. An adapter is of no use to any other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BaseId {
    #[serde(with = "crate::api::choice")]
    pub name: VlmSize,
    pub sha256: String,
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    base: BaseId,
    /// That of the frames that it was trained on. A file without it was trained at the full side.
    #[serde(default = "full_side")]
    side: u32,
}

fn full_side() -> u32 {
    FULL_SIDE
}

impl weights::Header for Header {
    fn is_sound(&self, _: usize) -> bool {
        VlmConfig::SIDES.contains(&self.side)
    }
}

pub type Adapter = Weights<Header>;

impl Adapter {
    pub fn of(base: BaseId, side: u32, tensors: weights::Tensors) -> Self {
        Self { network: NetworkKind::Film, header: Header { base, side }, tensors }
    }

    /// The side to which frames are scaled. It is the one that it was trained on, unless the config names another.
    pub fn side(&self, config: &Config) -> u32 {
        config.vlm.side().unwrap_or(self.header.side)
    }

    /// Refuses an adapter for the other model, which can be known before any download.
    pub fn load(config: &Config) -> Result<Self> {
        let (network, wanted) = (NetworkKind::Film, config.vlm.model);
        let Some(folder) = config.vlm.weights() else {
            let bytes = if wanted == VlmSize::Small { BUILT_IN_256M } else { BUILT_IN_500M };
            return Self::parse(bytes, network)?.with_every_task();
        };
        let adapter = Self::read(&folder.join(network.file_name()), network)?;
        let trained = adapter.header.base.name;
        ensure!(
            trained == wanted,
            "the adapter in {} was trained on {trained}, but the model is {wanted}; set vlm.model to \
             \"{trained}\", or run `docent train film` again",
            folder.display()
        );
        adapter.with_every_task()
    }

    /// A file from before version 4 has no row for answers. Zeros leave them as the model was published.
    pub fn with_every_task(mut self) -> Result<Self> {
        for table in self.tensors.values_mut() {
            *table = table.pad_with_zeros(0, 0, Task::COUNT.saturating_sub(table.dim(0)?))?;
        }
        Ok(self)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::fixture;

    #[test]
    fn an_adapter_that_records_no_side_keeps_the_full_one() -> Result<()> {
        let side = |settings: &[&str]| {
            let config =
                Config::load(None, &Vec::from_iter(settings.iter().map(|s| s.to_string())))?;
            Adapter::load(&config).map(|adapter| adapter.side(&config))
        };
        let stored = format!("vlm.weights={}", fixture("ff7466f/vlm").display());
        assert_eq!(side(&[])?, 384);
        assert_eq!(side(&[&stored, "vlm.model=256m"])?, 512);
        assert_eq!(side(&[&stored, "vlm.model=256m", "vlm.side=448"])?, 448);
        Ok(())
    }
}
