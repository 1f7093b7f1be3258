//! The ROS 2 messages in use, field for field. They are the same from Humble on.

use serde::de::{self, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize};

use crate::api::event::SourceTime;

/// Its type's name in DDS.
pub trait Message {
    const TYPE: &'static str;
}

macro_rules! messages {
    ($($name:ident = $dds:literal;)*) => {
        $(impl Message for $name { const TYPE: &'static str = $dds; })*
    };
}

messages! {
    String = "std_msgs::msg::dds_::String_";
    bool = "std_msgs::msg::dds_::Bool_";
    Image = "sensor_msgs::msg::dds_::Image_";
    CompressedImage = "sensor_msgs::msg::dds_::CompressedImage_";
    Diagnostics = "diagnostic_msgs::msg::dds_::DiagnosticArray_";
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub stamp: SourceTime,
    pub frame_id: String,
}

#[derive(Deserialize)]
pub struct Image {
    pub header: Header,
    pub height: u32,
    pub width: u32,
    pub encoding: String,
    _is_bigendian: u8,
    pub step: u32,
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
}

#[derive(Deserialize)]
pub struct CompressedImage {
    pub header: Header,
    _format: String,
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
}

#[derive(Serialize)]
pub struct Diagnostics {
    pub header: Header,
    pub statuses: Vec<Diagnosis>,
}

#[derive(Serialize)]
pub struct Diagnosis {
    /// 0 is well, 1 a warning and 2 an error.
    pub level: u8,
    pub name: String,
    pub message: String,
    pub hardware_id: String,
    pub values: Vec<(String, String)>,
}

#[derive(Serialize)]
pub struct TriggerResponse {
    pub success: bool,
    pub message: String,
}

/// A message's first bytes, as many as it has up to `MOST`, for those whose layout depends on the sender.
pub struct Head<const MOST: usize = 24>(pub Vec<u8>);

impl<'de, const MOST: usize> Deserialize<'de> for Head<MOST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl<'de> de::Visitor<'de> for Bytes {
            type Value = Vec<u8>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("bytes")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut bytes: A) -> Result<Vec<u8>, A::Error> {
                Ok(std::iter::from_fn(|| bytes.next_element::<u8>().ok()?).collect())
            }
        }

        deserializer.deserialize_tuple(MOST, Bytes).map(Self)
    }
}
