//! The settings that take one of a few names.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum EngineKind {
    Vlm,
    Scvc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum DeviceKind {
    Auto,
    Cpu,
    Cuda,
}

/// The CNN that turns a frame into features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum BackboneKind {
    ResNet50,
    ResNet18,
    Vgg16,
    GoogLeNet,
}

/// Which of the papers' networks continue a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Refiner {
    Both,
    Vicap,
    Scvc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub enum VlmSize {
    #[strum(to_string = "256m")]
    Small,
    #[strum(to_string = "500m")]
    Large,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Precision {
    Int8,
    F16,
    F32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum CameraFormatKind {
    Auto,
    Yuyv,
    Nv12,
    Mjpeg,
}

/// The half of each frame that is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Crop {
    None,
    Left,
    Right,
    Top,
    Bottom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum ListeningMode {
    Wake,
    Push,
    Open,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum WhisperSize {
    Base,
    Tiny,
    #[strum(to_string = "base-multilingual")]
    BaseMultilingual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum SpeechOutput {
    Auto,
    #[strum(to_string = "speech-dispatcher")]
    Dispatcher,
    Piper,
    #[strum(to_string = "espeak-ng")]
    Espeak,
    Off,
}
