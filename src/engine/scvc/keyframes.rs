//! Which frames of a window to encode, when not all can be.

use anyhow::Result;
use candle_core::Tensor;

use super::Backbone;
use crate::capture::{Frame, Window, evenly_spaced};
use crate::nn::Pause;

/// The position of each frame that differs from the one after it.
pub fn distinct(window: &Window) -> impl Iterator<Item = usize> {
    let frames = window.frames();
    (0..frames.len()).filter(|&at| frames.get(at + 1).is_none_or(|next| next.id != frames[at].id))
}

/// The features of up to `count` different frames, evenly spaced: (frames, features).
pub fn spread(backbone: &Backbone, window: &Window, count: usize, pause: Pause) -> Result<Tensor> {
    let distinct: Vec<usize> = distinct(window).collect();
    let frames =
        evenly_spaced(distinct.len(), count).map(|index| &window.frames()[distinct[index]]);
    let features = frames.map(|frame| backbone.features(&frame.picture, pause));
    Ok(Tensor::cat(&features.collect::<Result<Vec<_>>>()?, 0)?)
}

/// The frame most worth encoding next: the newest, then sharp ones unlike any that is encoded.
pub fn next(window: &Window, is_encoded: impl Fn(&Frame) -> bool) -> Option<&Frame> {
    if !is_encoded(window.newest()) {
        return Some(window.newest());
    }
    let frames = window.frames();
    let (done, waiting): (Vec<usize>, Vec<usize>) =
        distinct(window).partition(|&at| is_encoded(&frames[at]));
    let worth = |at: usize| {
        let nearest = done.iter().min_by_key(|other| other.abs_diff(at)).map_or(at, |&other| other);
        let unlike = frames[at].thumbnail.change_from(&frames[nearest].thumbnail);
        let apart = nearest.abs_diff(at) as f32 / frames.len() as f32;
        (unlike + apart) * frames[at].thumbnail.sharpness()
    };
    let best = waiting.into_iter().map(|at| (worth(at), at)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, at)| &frames[at])
}
