//! What is known of one view.

use std::sync::Arc;

use anyhow::Result;

use super::Verifier;
use crate::api::answer::Detection;
use crate::capture::Picture;
use crate::engine::categories::Category;
use crate::engine::{Resolution, SharedScene};
use crate::nn::Yield;

/// Each part is worked out only when it is asked for.
pub trait Evidence {
    fn verifier(&self) -> &Verifier;

    /// Whether `detections` needs no download.
    fn has_detector(&self) -> bool;

    /// The likeliest first. `None` if the detector cannot be had.
    fn detections(
        &mut self,
        resolution: Resolution,
        yield_now: Yield,
    ) -> Result<Option<Vec<Detection>>>;

    /// `None` if there are no frames, or the engine has no `Vlm` and none has been made yet.
    fn scene(&mut self, yield_now: Yield) -> Result<Option<SharedScene>>;
}

pub type Detect<'a> =
    &'a dyn Fn(&Arc<Picture>, Resolution, Yield) -> Result<Option<Vec<Detection>>>;

/// The evidence of a picture that is not the camera's present view.
pub struct Still<'a> {
    pub verifier: &'a Verifier,
    pub scene: Option<SharedScene>,
    /// The detector, with the picture to show it.
    pub detector: Option<(Detect<'a>, Arc<Picture>)>,
}

impl Evidence for Still<'_> {
    fn verifier(&self) -> &Verifier {
        self.verifier
    }

    fn has_detector(&self) -> bool {
        self.detector.is_some()
    }

    fn detections(
        &mut self,
        resolution: Resolution,
        yield_now: Yield,
    ) -> Result<Option<Vec<Detection>>> {
        self.detector
            .as_ref()
            .map_or(Ok(None), |(detect, picture)| detect(picture, resolution, yield_now))
    }

    fn scene(&mut self, _: Yield) -> Result<Option<SharedScene>> {
        Ok(self.scene.clone())
    }
}

/// The boxes of one kind of thing. `None` if the detector cannot be had.
pub fn detected(
    category: &Category,
    resolution: Resolution,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Option<Vec<Detection>>> {
    let of_category = |all: Vec<Detection>| {
        all.into_iter().filter(|thing| category.names.contains(&thing.name)).collect()
    };
    Ok(evidence.detections(resolution, yield_now)?.map(of_category))
}
