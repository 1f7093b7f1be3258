//! The pretrained models that docent can use: where each is published, and its checksums.

use serde::{Deserialize, Deserializer};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::api::choice;
use crate::api::config::{BackboneKind, Config, ListeningMode, VlmSize, WhisperSize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum ModelName {
    #[strum(to_string = "smolvlm2-256m")]
    SmolVlmSmall,
    #[strum(to_string = "smolvlm2-500m")]
    SmolVlmLarge,
    ResNet50,
    ResNet18,
    Vgg16,
    #[strum(to_string = "whisper-tiny")]
    WhisperTiny,
    #[strum(to_string = "whisper-base")]
    WhisperBase,
    #[strum(to_string = "whisper-base-multilingual")]
    WhisperBaseMultilingual,
    MiniLm,
    #[strum(to_string = "minilm-multilingual")]
    MultilingualMiniLm,
    Detr,
    Siglip,
    #[strum(to_string = "pp-ocr")]
    PpOcr,
    Piper,
    Dinov2,
    Electra,
}

impl<'de> Deserialize<'de> for ModelName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        choice::deserialize(deserializer)
    }
}

#[derive(Clone, Copy)]
pub struct Model {
    pub name: ModelName,
    pub hub: Hub,
    pub repository: &'static str,
    /// The commit that has these files. `main` may move on.
    pub revision: &'static str,
    pub parameters: ModelFile,
    /// Its tokenizer, its settings or its second network.
    pub companion: Option<ModelFile>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Hub {
    HuggingFace,
    ModelScope,
}

#[derive(Clone, Copy)]
pub struct ModelFile {
    /// Its folder in the repository, with a slash at the end, or nothing. The store keeps no such folders.
    pub folder: &'static str,
    pub name: &'static str,
    /// Empty for a voice that a user names, which is then checked only by being read.
    pub sha256: &'static str,
}

impl ModelFile {
    pub fn accepts(&self, sha256: &str) -> bool {
        self.sha256.is_empty() || self.sha256 == sha256
    }
}

const SMOLVLM_TOKENIZER: &str = "5ece781dc8d2b2f3e2f289ca0ae50b17cfc27dd27bfe7971bb8241e0b964331a";
const ENGLISH_WHISPER_TOKENIZER: &str =
    "5eb60cec1e77aeeb6869a2bb5a8e01a84c3fe5d072d75369343021fe6f5310d0";

impl Model {
    const PP_OCR: Self = Self {
        name: ModelName::PpOcr,
        hub: Hub::ModelScope,
        repository: "RapidAI/RapidOCR",
        revision: "v3.9.2",
        parameters: ModelFile {
            folder: "onnx/PP-OCRv6/rec/",
            name: "PP-OCRv6_rec_small.onnx",
            sha256: "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884",
        },
        companion: Some(ModelFile {
            folder: "onnx/PP-OCRv6/det/",
            name: "PP-OCRv6_det_small.onnx",
            sha256: "090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f",
        }),
    };

    const PIPER: Self = Self {
        name: ModelName::Piper,
        hub: Hub::HuggingFace,
        repository: "rhasspy/piper-voices",
        revision: "v1.0.0",
        parameters: ModelFile {
            folder: "en/en_US/ljspeech/medium/",
            name: "en_US-ljspeech-medium.onnx",
            sha256: "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        },
        companion: Some(ModelFile {
            folder: "en/en_US/ljspeech/medium/",
            name: "en_US-ljspeech-medium.onnx.json",
            sha256: "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
        }),
    };

    pub fn of(name: ModelName) -> Self {
        let (repository, revision, parameters, tokenizer) = match name {
            ModelName::PpOcr => return Self::PP_OCR,
            ModelName::Piper => return Self::PIPER,
            ModelName::SmolVlmSmall => (
                "HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
                "9cda5c165b28c68a52e9bb542d2b89f0f6963709",
                "dcc8f4c00d30d70bb3028a1bfc373e1b1972e25919f8788183cae4ae72431ce2",
                Some(SMOLVLM_TOKENIZER),
            ),
            ModelName::SmolVlmLarge => (
                "HuggingFaceTB/SmolVLM2-500M-Video-Instruct",
                "4cde9d208e19519c36917aa170fffc7e381aa0ad",
                "b9bfd456c9472c0acd5719d6e514c4b859891af205ee1a736552fd3497b8b0c3",
                Some(SMOLVLM_TOKENIZER),
            ),
            ModelName::ResNet50 => (
                "timm/resnet50.a1_in1k",
                "767268603ca0cb0bfe326fa87277f19c419566ef",
                "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
                None,
            ),
            ModelName::ResNet18 => (
                "timm/resnet18.a1_in1k",
                "491b427b45c94c7fb0e78b5474cc919aff584bbf",
                "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
                None,
            ),
            ModelName::Vgg16 => (
                "timm/vgg16.tv_in1k",
                "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
                "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
                None,
            ),
            ModelName::WhisperTiny => (
                "openai/whisper-tiny.en",
                "87c7102498dcde7456f24cfd30239ca606ed9063",
                "db59695928ded6043adaef491a53ef4e12da9611184d77c53baa691a60b958ad",
                Some(ENGLISH_WHISPER_TOKENIZER),
            ),
            ModelName::WhisperBase => (
                "openai/whisper-base.en",
                "911407f4214e0e1d82085af863093ec0b66f9cd6",
                "d4dd5542fd6a1d35639e21384238f3bfe6c557c849d392b5905d33ee29e71db5",
                Some(ENGLISH_WHISPER_TOKENIZER),
            ),
            ModelName::WhisperBaseMultilingual => (
                "openai/whisper-base",
                "e37978b90ca9030d5170a5c07aadb050351a65bb",
                "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
                Some("27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566"),
            ),
            ModelName::MiniLm => (
                "sentence-transformers/all-MiniLM-L6-v2",
                "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
                "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
                Some("be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
            ),
            ModelName::MultilingualMiniLm => (
                "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
                "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
                "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
                Some("2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
            ),
            ModelName::Detr => (
                "facebook/detr-resnet-50",
                "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
                "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
                None,
            ),
            ModelName::Siglip => (
                "google/siglip-base-patch16-224",
                "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
                "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
                Some("c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920"),
            ),
            ModelName::Dinov2 => (
                "facebook/dinov2-small",
                "ed25f3a31f01632728cabb09d1542f84ab7b0056",
                "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
                None,
            ),
            ModelName::Electra => (
                "cross-encoder/qnli-electra-base",
                "c7dea87c98b2269a935686c31336e97e837cbbeb",
                "40ad4b33060068ccbcf22706e43a50df4d4f3e669b676a1caab51de0a15c0085",
                Some("d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"),
            ),
        };
        Self {
            name,
            hub: Hub::HuggingFace,
            repository,
            revision,
            parameters: ModelFile { folder: "", name: "model.safetensors", sha256: parameters },
            companion: tokenizer.map(|sha256| ModelFile {
                folder: "",
                name: "tokenizer.json",
                sha256,
            }),
        }
    }

    /// One of Piper's voices, by a name such as "de_DE-thorsten-medium". `None` for a name of another form.
    pub fn voice(name: &str) -> Option<Self> {
        let [locale, speaker, quality] = Vec::from_iter(name.split('-'))[..] else { return None };
        let (language, _) = locale.split_once('_')?;
        if Self::PIPER.parameters.name.strip_suffix(".onnx") == Some(name) {
            return Some(Self::PIPER);
        }
        // A run names a few voices, so these strings can last as long as the catalogue's own.
        let folder = &*format!("{language}/{locale}/{speaker}/{quality}/").leak();
        let file =
            |ending| ModelFile { folder, name: format!("{name}.{ending}").leak(), sha256: "" };
        Some(Self { parameters: file("onnx"), companion: Some(file("onnx.json")), ..Self::PIPER })
    }

    pub fn files(&self) -> impl Iterator<Item = ModelFile> {
        self.companion.into_iter().chain([self.parameters])
    }
}

impl ModelName {
    /// Those that are loaded when a question first needs them. Narration works without them.
    pub const FOR_QUESTIONS: [Self; 3] = [Self::MiniLm, Self::Detr, Self::PpOcr];

    /// Those that know solid exhibits and choose facts. None is needed without a venue.
    pub fn for_venue(config: &Config) -> &'static [Self] {
        config.venue.dir().map_or(&[], |_| &[Self::Dinov2, Self::Electra])
    }

    pub fn for_languages(config: &Config) -> Option<Self> {
        config.is_multilingual().then_some(Self::MultilingualMiniLm)
    }

    pub fn for_glances(config: &Config) -> Option<Self> {
        config.glances().then_some(Self::Siglip)
    }

    pub fn for_listening(config: &Config) -> Vec<Self> {
        let sizes = [config.whisper()]
            .into_iter()
            .chain(config.for_english_alone().map(|alone| alone.whisper()));
        sizes.filter(|_| config.listening.mode != ListeningMode::Off).map(Self::from).collect()
    }

    /// `None` for one that the hub does not have.
    pub fn of_backbone(kind: BackboneKind) -> Option<Self> {
        match kind {
            BackboneKind::ResNet50 => Some(Self::ResNet50),
            BackboneKind::ResNet18 => Some(Self::ResNet18),
            BackboneKind::Vgg16 => Some(Self::Vgg16),
            BackboneKind::GoogLeNet => None,
        }
    }
}

impl From<VlmSize> for ModelName {
    fn from(size: VlmSize) -> Self {
        if size == VlmSize::Small { Self::SmolVlmSmall } else { Self::SmolVlmLarge }
    }
}

impl From<WhisperSize> for ModelName {
    fn from(size: WhisperSize) -> Self {
        match size {
            WhisperSize::Tiny => Self::WhisperTiny,
            WhisperSize::Base => Self::WhisperBase,
            WhisperSize::BaseMultilingual => Self::WhisperBaseMultilingual,
        }
    }
}
