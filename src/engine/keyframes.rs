//! Which frames of a window to encode, when not all can be.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use candle_core::Tensor;

use super::Encoder;
use crate::capture::{Frame, Picture, Window};
use crate::nn::{Clip, Yield};

/// Once the view has rested this long, earlier frames show only what is over: a car that has gone
/// would still be "driving".
const AT_REST: Duration = Duration::from_millis(500);

/// The encoded frames of a live window. Each is kept for as long as it is in the window.
#[derive(Clone)]
pub struct Keyframes {
    most: usize,
    /// By the frame's id, each with the picture that the ring may since have let go of.
    features: HashMap<u64, (Tensor, Arc<Picture>)>,
}

impl Keyframes {
    pub fn at_most(most: usize) -> Self {
        Self { most, features: HashMap::new() }
    }

    /// Encodes the newest frame, and others until there are enough or one more would overrun `budget`.
    /// Returns the clip and its pictures.
    pub fn clip(
        &mut self,
        encoder: &dyn Encoder,
        window: &Window,
        budget: Duration,
        yield_now: Yield,
    ) -> Result<(Clip, Vec<Arc<Picture>>)> {
        let window = &window.since_rest(AT_REST);
        let frames = window.frames();
        self.features.retain(|id, _| frames.iter().any(|frame| frame.id == *id));
        let (started, mut count) = (Instant::now(), 0);
        loop {
            // The newest frame goes alone, and its time tells how many more there is time for.
            let room = match (count, budget.checked_sub(started.elapsed())) {
                (_, None) => 0,
                (0, _) => 1,
                (_, Some(left)) => (left * count).div_duration_f64(started.elapsed()) as usize,
            };
            let mut batch: Vec<(u64, &Arc<Picture>)> = Vec::new();
            while batch.len() < encoder.batch().min(room).max(1) {
                let is_taken = |frame: &Frame| {
                    self.features.contains_key(&frame.id)
                        || batch.iter().any(|&(id, _)| id == frame.id)
                };
                let has_room = room > 0 && self.features.len() + batch.len() < self.most;
                let newest = Some(window.newest()).filter(|newest| !is_taken(newest));
                let frame = newest.or_else(|| has_room.then(|| next(window, is_taken)).flatten());
                let Some((id, Some(picture))) = frame.map(|frame| (frame.id, &frame.picture))
                else {
                    break;
                };
                batch.push((id, picture));
            }
            if batch.is_empty() {
                break;
            }
            let pictures: Vec<&Picture> = batch.iter().map(|&(_, picture)| &**picture).collect();
            let features = encoder.features(&pictures, yield_now)?.chunk(batch.len(), 0)?;
            count += batch.len() as u32;
            for ((id, picture), features) in batch.into_iter().zip(features) {
                self.features.insert(id, (features, Arc::clone(picture)));
            }
        }
        let positions = distinct(window).filter(|&at| self.features.contains_key(&frames[at].id));
        let mut positions: Vec<usize> = positions.collect();
        positions.drain(..positions.len().saturating_sub(self.most));
        let (features, pictures): (Vec<_>, _) =
            positions.iter().map(|&at| self.features[&frames[at].id].clone()).unzip();
        Ok((Clip { features: Tensor::cat(&features, 0)?, positions, len: frames.len() }, pictures))
    }
}

/// The position of each frame that differs from the one after it.
fn distinct(window: &Window) -> impl Iterator<Item = usize> {
    let frames = window.frames();
    (0..frames.len()).filter(|&at| frames.get(at + 1).is_none_or(|next| next.id != frames[at].id))
}

/// The frame most worth encoding after the newest: a sharp one, unlike any that is encoded.
fn next(window: &Window, is_encoded: impl Fn(&Frame) -> bool) -> Option<&Frame> {
    let frames = window.frames();
    let (done, waiting): (Vec<usize>, Vec<usize>) =
        distinct(window).partition(|&at| is_encoded(&frames[at]));
    let worth = |at: usize| {
        let nearest = done.iter().min_by_key(|other| other.abs_diff(at)).map_or(at, |&other| other);
        let unlike = frames[at].thumbnail.change_from(&frames[nearest].thumbnail);
        let apart = nearest.abs_diff(at) as f32 / frames.len() as f32;
        (unlike + apart) * frames[at].thumbnail.sharpness()
    };
    let best = waiting
        .into_iter()
        .filter(|&at| frames[at].picture.is_some())
        .map(|at| (worth(at), at))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, at)| &frames[at])
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;
    use crate::api::config::{BackboneKind, Config};
    use crate::capture::Timestamp;
    use crate::engine::scvc::{Backbone, Framing};
    use crate::testing::{largest_difference, view};

    #[test]
    fn no_frame_is_encoded_twice_and_the_budget_and_the_limit_bound_the_rest() -> Result<()> {
        const YIELDS_IN_A_FRAME: usize = 16;
        let encoder = Backbone::load(
            BackboneKind::ResNet50,
            Framing::Centre,
            &Config::load(None, &[])?,
            &Device::Cpu,
        )?;
        let mut frames: Vec<Frame> = Vec::new();
        for spot in [0, 1, 1, 2, 3, 4] {
            frames.push(Frame::new(view(1, spot), Timestamp::now(), frames.last()));
        }
        // (positions in the clip, frames encoded for it)
        let look = |keyframes: &mut Keyframes, range: std::ops::Range<usize>, seconds| {
            let (window, mut yields) = (Window::new(frames[range].to_vec()).unwrap(), 0);
            let clip = keyframes.clip(&encoder, &window, Duration::from_secs(seconds), &mut || {
                yields += 1;
                Ok(())
            });
            (clip.unwrap().0.positions, yields / YIELDS_IN_A_FRAME)
        };
        let all = &mut Keyframes::at_most(80);
        assert_eq!(look(all, 0..4, 0), (vec![3], 1));
        assert_eq!(look(all, 0..4, 3600), (vec![0, 2, 3], 2));
        assert_eq!(look(all, 0..4, 3600), (vec![0, 2, 3], 0));
        assert_eq!(look(all, 1..6, 0), (vec![1, 2, 4], 1));
        assert_eq!(all.features.len(), 3);

        let two = &mut Keyframes::at_most(2);
        assert_eq!(look(two, 0..4, 3600).1, 2);
        assert_eq!(look(two, 0..6, 3600), (vec![3, 5], 1));
        assert_eq!(look(two, 4..5, 3600), (vec![0], 1));
        Ok(())
    }

    /// The real backbone, taking batches as it does on a GPU.
    struct Batched(Backbone, parking_lot::Mutex<Vec<usize>>);

    impl Encoder for Batched {
        fn side(&self) -> u32 {
            self.0.side()
        }

        fn identity(&self) -> String {
            self.0.identity()
        }

        fn batch(&self) -> usize {
            3
        }

        fn features(&self, pictures: &[&Picture], yield_now: Yield) -> Result<Tensor> {
            self.1.lock().push(pictures.len());
            self.0.features(pictures, yield_now)
        }
    }

    #[test]
    fn batches_give_each_frame_its_own_features_and_pass_over_those_let_go() -> Result<()> {
        let encoder = Batched(
            Backbone::load(
                BackboneKind::ResNet50,
                Framing::Centre,
                &Config::load(None, &[])?,
                &Device::Cpu,
            )?,
            Default::default(),
        );
        let mut frames: Vec<_> =
            (0..8).map(|spot| Frame::new(view(1, spot), Timestamp::now(), None)).collect();
        frames[2].picture = None;
        let pictures: Vec<_> = frames.iter().filter_map(|frame| frame.picture.clone()).collect();
        let window = Window::new(frames).unwrap();
        let (clip, kept) = Keyframes::at_most(80).clip(
            &encoder,
            &window,
            Duration::from_secs(3600),
            &mut || Ok(()),
        )?;
        assert_eq!(clip.positions, [0, 1, 3, 4, 5, 6, 7]);
        assert!(kept == pictures);
        assert_eq!(*encoder.1.lock(), [1, 3, 3]);
        assert!(largest_difference(&clip.features, &encoder.0.features_of_all(&pictures)?) < 1e-4);
        Ok(())
    }

    #[test]
    fn what_moved_before_the_view_came_to_rest_is_left_out() -> Result<()> {
        let encoder = Backbone::load(
            BackboneKind::ResNet50,
            Framing::Centre,
            &Config::load(None, &[])?,
            &Device::Cpu,
        )?;
        let (start, mut frames) = (Timestamp::now(), Vec::<Frame>::new());
        for (spot, milliseconds) in [(0, 0), (1, 1000), (1, 1400), (1, 1600)] {
            let instant = start.instant + Duration::from_millis(milliseconds);
            frames.push(Frame::new(view(1, spot), Timestamp { instant, ..start }, frames.last()));
        }
        let mut keyframes = Keyframes::at_most(3);
        for (length, kept) in [(1, 1), (3, 2), (4, 1)] {
            let window = Window::new(frames[..length].to_vec()).unwrap();
            let (clip, _) = keyframes.clip(&encoder, &window, Duration::ZERO, &mut || Ok(()))?;
            assert_eq!(clip.positions.len(), kept);
        }
        Ok(())
    }
}
