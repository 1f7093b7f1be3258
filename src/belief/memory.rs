//! What the camera has lately shown, as small frames in RAM, and finding the moments that may show a thing.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::api::answer::Claim;
use crate::engine::{Embedding, Impression};

/// Past this, the frame that is most like the next one goes.
const MAX_BYTES: usize = 64 << 20;
/// Two frames whose vectors have this cosine show much the same view.
const ALIKE_FROM: f32 = 0.92;
/// A later frame of a view stands for it if its cosine with the words is at most this much lower.
const AS_GOOD_WITHIN: f32 = 0.005;

/// One frame, as it is remembered.
pub struct Glimpse {
    pub jpeg: Vec<u8>,
    pub impression: Impression,
    /// The kind of place that it surely shows.
    pub place: Option<Claim>,
}

/// A glimpse, and how long ago the camera last showed it.
#[derive(Clone)]
pub struct Recollection {
    pub glimpse: Arc<Glimpse>,
    pub age: Duration,
}

/// Oldest first.
#[derive(Default)]
pub struct Memory(VecDeque<Moment>);

struct Moment {
    glimpse: Arc<Glimpse>,
    last_shown: Instant,
    /// The cosine with the next one's vector.
    likeness: f32,
}

/// Whether the two are of much the same view.
pub fn are_alike(one: &Impression, other: &Impression) -> bool {
    one.embedding.cosine(&other.embedding) >= ALIKE_FROM
}

impl Glimpse {
    pub fn is_like(&self, other: &Self) -> bool {
        are_alike(&self.impression, &other.impression)
    }

    fn bytes(&self) -> usize {
        let Impression { embedding, landmarks, .. } = &self.impression;
        self.jpeg.capacity() + size_of_val(&embedding.0[..]) + size_of_val(&landmarks[..])
    }
}

impl Memory {
    pub fn add(&mut self, glimpse: Arc<Glimpse>, shown: Instant) {
        self.0.push_back(Moment { glimpse, last_shown: shown, likeness: -1.0 });
        self.compare_with_the_last(self.0.len() - 1);
        while self.bytes() > MAX_BYTES {
            let likeness = |&at: &usize| self.0[at].likeness;
            let at = (0..self.0.len()).rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            self.0.remove(at.unwrap_or(0));
            self.compare_with_the_last(at.unwrap_or(0));
        }
    }

    /// The newest glimpse is still what the camera shows.
    pub fn prolong(&mut self, now: Instant) {
        self.0.back_mut().into_iter().for_each(|newest| newest.last_shown = now);
    }

    pub fn forget_older_than(&mut self, span: Duration, now: Instant) {
        while self.0.pop_front_if(|oldest| now >= oldest.last_shown + span).is_some() {}
    }

    /// Newest first.
    pub fn recollections(&self, now: Instant) -> Vec<Recollection> {
        let recollection = |moment: &Moment| Recollection {
            glimpse: Arc::clone(&moment.glimpse),
            age: now.saturating_duration_since(moment.last_shown),
        };
        self.0.iter().rev().map(recollection).collect()
    }

    fn bytes(&self) -> usize {
        self.0.iter().map(|moment| moment.glimpse.bytes()).sum()
    }

    /// Sets the likeness of the moment before the one at `at`.
    fn compare_with_the_last(&mut self, at: usize) {
        if let Some(last) = at.checked_sub(1).filter(|_| at < self.0.len()) {
            self.0[last].likeness = self.0[last]
                .glimpse
                .impression
                .embedding
                .cosine(&self.0[at].glimpse.impression.embedding);
        }
    }
}

/// Of `all`, which has the newest first, the `count` different views that best fit `words`, in the same order.
pub fn likeliest_moments<'a>(
    all: &'a [Recollection],
    words: &Embedding,
    count: usize,
) -> Vec<&'a Recollection> {
    let mut rest: Vec<_> =
        all.iter().map(|one| (one, one.glimpse.impression.embedding.cosine(words))).collect();
    let mut chosen = Vec::new();
    while chosen.len() < count
        && let Some(&(best, fit)) = rest.iter().max_by(|a, b| a.1.total_cmp(&b.1))
    {
        let view: Vec<_> =
            rest.extract_if(.., |(one, _)| one.glimpse.is_like(&best.glimpse)).collect();
        let newest = view.into_iter().find(|&(_, own)| own >= fit - AS_GOOD_WITHIN);
        chosen.push(newest.map_or(best, |(one, _)| one));
    }
    chosen.sort_by_key(|one| one.age);
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Views at different angles are unlike.
    fn at_angle(degrees: u64) -> Embedding {
        let (sine, cosine) = (degrees as f32).to_radians().sin_cos();
        Embedding(vec![cosine, sine])
    }

    fn remembered(views: impl Iterator<Item = u64>, bytes: usize) -> (Memory, Instant) {
        let (mut memory, mut now) = (Memory::default(), Instant::now());
        for degrees in views {
            now += Duration::from_secs(1);
            memory.add(
                Arc::new(Glimpse {
                    jpeg: vec![0; bytes],
                    impression: Impression {
                        embedding: at_angle(degrees),
                        ..Impression::default()
                    },
                    place: None,
                }),
                now,
            );
        }
        (memory, now)
    }

    #[test]
    fn an_hour_stays_within_its_size_and_keeps_a_view_that_came_only_once() {
        let views = (0..3600).map(|second| if second == 5 { 90 } else { second % 3 });
        let (memory, now) = remembered(views, 60_000);
        let all = memory.recollections(now);
        assert!(memory.bytes() <= MAX_BYTES && all.len() > 1000 && all[0].age.is_zero());
        assert_eq!(likeliest_moments(&all, &at_angle(90), 1)[0].age.as_secs(), 3594);
    }

    #[test]
    fn each_view_is_offered_once_by_its_last_frame_and_the_newest_comes_first() {
        let (mut memory, now) = remembered([0, 0, 0, 170, 40, 40, 100].into_iter(), 1);
        let ages = |memory: &Memory| {
            let all = memory.recollections(now);
            likeliest_moments(&all, &at_angle(5), 2)
                .iter()
                .map(|one| one.age.as_secs())
                .collect::<Vec<_>>()
        };
        assert_eq!(ages(&memory), [1, 4]);
        memory.forget_older_than(Duration::from_secs(3), now);
        assert_eq!(ages(&memory), [0, 1]);
    }
}
