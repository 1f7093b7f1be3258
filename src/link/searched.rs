//! The frames in which the last answers found something, so that a client can draw the boxes on the right one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::api::answer::AnswerKind;
use crate::api::event::Kind;
use crate::capture::Picture;
use crate::history::JobInputs;

/// One more takes the place of the oldest. They are kept in RAM alone.
const MAX_FRAMES: usize = 3;
const KEPT_FOR: Duration = Duration::from_secs(60);

/// Oldest first.
#[derive(Default)]
pub struct SearchedFrames(VecDeque<SearchedFrame>);

struct SearchedFrame {
    answer: u64,
    at: Instant,
    picture: Arc<Picture>,
}

impl SearchedFrames {
    /// Keeps the frame that the boxes or the side in `kind` are of, if it has any. `inputs` are its job's.
    pub fn keep(&mut self, kind: &Kind, inputs: &JobInputs, now: Instant) {
        let Kind::Answer(answer) = kind else { return };
        // The reader is shown the sharpest frame, the detector the newest, and the language model the keyframes.
        let keyframe = inputs.keyframes.pictures.last();
        let picture = match answer.things.is_empty() {
            false => inputs.sharpest.as_ref().or(inputs.newest.as_ref()).or(keyframe),
            true => keyframe.filter(|_| answer.kind == AnswerKind::Where),
        };
        let Some(picture) = picture.cloned() else { return };
        if self.0.len() == MAX_FRAMES {
            self.0.pop_front();
        }
        self.0.push_back(SearchedFrame { answer: answer.id, at: now, picture });
    }

    pub fn forget_old(&mut self, now: Instant) {
        self.0.retain(|frame| now < frame.at + KEPT_FOR);
    }

    /// `answer` is the event's `id`.
    pub fn of(&self, answer: u64) -> Option<Arc<Picture>> {
        self.0.iter().find(|frame| frame.answer == answer).map(|frame| Arc::clone(&frame.picture))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::answer::{Answer, Detection, Side};
    use crate::engine::ClipPictures;

    const NEWEST: u8 = 1;
    const KEYFRAME: u8 = 2;

    fn keep(frames: &mut SearchedFrames, id: u64, kind: AnswerKind, boxes: usize, now: Instant) {
        let picture = |shade| Arc::new(crate::testing::picture((2, 2), move |_, _| shade));
        let inputs = JobInputs {
            newest: Some(picture(NEWEST)),
            keyframes: ClipPictures::evenly(vec![picture(0), picture(KEYFRAME)]),
            ..JobInputs::default()
        };
        let dog = Detection { name: "dog", side: Side::Left, bounds: [0.0; 4], probability: 1.0 };
        let answer = Answer { id, kind, things: vec![dog; boxes], ..Answer::default() };
        frames.keep(&Kind::Answer(answer), &inputs, now);
    }

    #[test]
    fn a_box_is_of_the_detectors_frame_and_a_side_is_of_the_scenes() {
        let (mut frames, now) = (SearchedFrames::default(), Instant::now());
        keep(&mut frames, 1, AnswerKind::Count, 1, now);
        keep(&mut frames, 2, AnswerKind::Where, 0, now);
        keep(&mut frames, 3, AnswerKind::Open, 0, now);
        let shades = [1, 2, 3].map(|id| frames.of(id).map(|picture| picture.rgb()[0]));
        assert_eq!(shades, [Some(NEWEST), Some(KEYFRAME), None]);
    }

    #[test]
    fn only_the_last_few_are_kept_and_not_for_long() {
        let (mut frames, now) = (SearchedFrames::default(), Instant::now());
        let kept =
            |frames: &SearchedFrames| Vec::from_iter((0..5).filter(|&id| frames.of(id).is_some()));
        for id in 0..5 {
            keep(&mut frames, id, AnswerKind::Where, 1, now + Duration::from_secs(id));
        }
        assert_eq!(kept(&frames), [2, 3, 4]);
        frames.forget_old(now + KEPT_FOR + Duration::from_secs(3));
        assert_eq!(kept(&frames), [4]);
    }
}
