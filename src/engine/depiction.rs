//! Telling a person from a picture of one, which the detector cannot.

use std::sync::Arc;

use anyhow::Result;

use super::Glance;
use crate::api::answer::Detection;
use crate::capture::Picture;
use crate::nn::{SiglipImage, Yield};

/// People are looked at one by one only where the glance proposes one of these landmarks.
const DEPICTIONS: [&str; 6] =
    ["painting", "poster", "sculpture", "television", "monitor", "monument"];
/// Each costs a glance. Any further ones are taken for people.
const MOST_LOOKS: usize = 6;
/// To deny a real person is the worse fault, so a picture of one must fit better by this logit.
const DEPICTED_FROM: f32 = 2.0;
/// On each side, as a share of the box, so that a frame or a pedestal is seen.
const MARGIN: f32 = 0.1;

/// `found` without the people who are pictures or statues.
pub fn without_depictions(
    found: Vec<Detection>,
    picture: &Arc<Picture>,
    glance: &dyn Glance,
    yield_now: Yield,
) -> Result<Vec<Detection>> {
    if found.iter().all(|thing| thing.name != "person") {
        return Ok(found);
    }
    let whole = glance.of_picture(picture, yield_now)?;
    if DEPICTIONS.iter().all(|name| whole.fit_of(name).is_none()) {
        return Ok(found);
    }
    let (mut kept, mut looks, side) = (Vec::new(), 0, SiglipImage::SIDE as u32);
    for thing in found {
        if thing.name == "person" && looks < MOST_LOOKS {
            looks += 1;
            let [left, top, right, bottom] = thing.bounds;
            let (across, down) = (MARGIN * (right - left), MARGIN * (bottom - top));
            let part = picture.part(
                [left - across, top - down, right + across, bottom + down],
                side,
                side,
            )?;
            let depiction = glance.of_picture(&Arc::new(part), yield_now)?.depiction;
            log::debug!(
                "depiction at {:?}: {depiction:.2}, of the whole {:.2}",
                thing.bounds,
                whole.depiction
            );
            if depiction > DEPICTED_FROM {
                continue;
            }
        }
        kept.push(thing);
    }
    Ok(kept)
}
