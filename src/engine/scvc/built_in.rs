//! The SCVC and ViCap weights in the program, of which there is a pair for each of two backbones.

use anyhow::Result;

use super::Header;
use crate::api::config::{BackboneKind, Config};
use crate::models::catalogue::{Model, ModelName};
use crate::models::store::Store;
use crate::models::weights::{NetworkKind, Weights};

const RESNET50: [&[u8]; 2] = [
    include_bytes!("../../../weights/scvc.safetensors"),
    include_bytes!("../../../weights/vicap.safetensors"),
];
const VGG16: [&[u8]; 2] = [
    include_bytes!("../../../weights/vgg16/scvc.safetensors"),
    include_bytes!("../../../weights/vgg16/vicap.safetensors"),
];

/// SCVC and ViCap, for the backbone that is set or else for the best one that can be had.
pub fn weights(config: &Config) -> Result<(Weights<Header>, Weights<Header>)> {
    let backbone = config.scvc.backbone.map_or_else(|| available_backbone(config), Ok)?;
    let [scvc, vicap] = if backbone == BackboneKind::ResNet50 { RESNET50 } else { VGG16 };
    Ok((Weights::parse(scvc, NetworkKind::Scvc)?, Weights::parse(vicap, NetworkKind::Vicap)?))
}

/// What "auto" comes to, if any download succeeds.
pub fn expected_backbone(config: &Config) -> BackboneKind {
    let is_stuck = !config.models.download && has_only_resnet50(config);
    // Released configs give a ResNet-50 file without naming the backbone.
    if is_stuck || config.scvc.backbone_file().is_some() {
        BackboneKind::ResNet50
    } else {
        BackboneKind::Vgg16
    }
}

fn available_backbone(config: &Config) -> Result<BackboneKind> {
    if config.scvc.backbone_file().is_none() && has_only_resnet50(config) {
        let fetched = Store::new(&config.models)?.get(&Model::of(ModelName::Vgg16));
        if let Err(why) = fetched {
            log::warn!("using ResNet-50 in place of VGG16: {why:#}");
            return Ok(BackboneKind::ResNet50);
        }
    }
    Ok(expected_backbone(config))
}

fn has_only_resnet50(config: &Config) -> bool {
    let has = |name| Store::new(&config.models).is_ok_and(|store| store.has(&Model::of(name)));
    has(ModelName::ResNet50) && !has(ModelName::Vgg16)
}
