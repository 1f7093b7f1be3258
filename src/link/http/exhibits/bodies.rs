//! The JSON that the venue's routes take and give.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::api::answer::Side;
use crate::venue::{Field, Label};

/// All that the console's form holds, which is stored whole or not at all.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Save {
    /// That of the label which the form started from. Without one, the exhibit must be new, and needs a picture.
    pub revision: Option<String>,
    #[schemars(with = "LabelJson")]
    pub label: Label,
    /// A JPEG, PNG, TIFF or WebP of up to 32 MB.
    #[schemars(extend("contentEncoding" = "base64"))]
    pub photograph: Option<String>,
    /// Whether to add the present view.
    #[serde(default)]
    pub view: bool,
    /// The files of pictures that are to move to .removed.
    #[serde(default)]
    pub remove: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Venue {
    pub exhibits: Vec<StoredExhibit>,
    /// What has been left out and why, and the keys that docent does not know.
    pub faults: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct StoredExhibit {
    /// Its folder's name.
    pub exhibit: String,
    pub title: String,
    /// How many pictures it has.
    pub pictures: usize,
    /// The names of their files.
    pub files: Vec<String>,
    #[schemars(with = "LabelJson")]
    pub label: Label,
    /// It changes with the label.
    pub revision: String,
}

/// An exhibit that is recognised.
#[derive(Serialize, JsonSchema)]
pub struct InView {
    /// Its folder's name.
    pub exhibit: String,
    pub title: String,
    pub side: Side,
    /// Left, top, right and bottom, as shares of the picture.
    #[serde(rename = "box")]
    pub bounds: [f32; 4],
}

/// The schema of a `Label`, whose keys may all be left out, in a response as in a request.
pub struct LabelJson;

impl JsonSchema for LabelJson {
    fn schema_name() -> Cow<'static, str> {
        "Label".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut properties = json!({
            "solid": generator.subschema_for::<Option<bool>>(),
            "facts": generator.subschema_for::<Vec<String>>(),
            "translations": generator.subschema_for::<BTreeMap<String, Self>>(),
        });
        for field in Field::ALL {
            properties[field.key()] = generator.subschema_for::<Option<String>>().into();
        }
        json_schema!({
            "description": "What a curator writes about an exhibit, with the keys of exhibit.toml. Its tables for other languages are under translations.",
            "type": "object",
            "properties": properties,
            "additionalProperties": false,
        })
    }
}
