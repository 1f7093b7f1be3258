//! Which of many pictures are worth matching with a view. A tree of k-means clusters finds each
//! descriptor's near neighbours, and these vote for their pictures.

use rayon::prelude::*;

use super::sift::{Descriptor, distance};
use docent_kernel::vectorised;

const BRANCHES: usize = 48;
/// The most descriptors that a set of centres is fitted to, and the rounds of that.
const SAMPLE: usize = 40 * BRANCHES;
const ROUNDS: usize = 4;
/// Branches that are searched at each of the two levels.
const PROBES: usize = 2;
/// The neighbours of a descriptor that vote, each by how much nearer it is than the next after them.
const VOTERS: usize = 4;

/// A picture's number, and that of one of its descriptors.
type Entry = (u16, u16);

pub struct Shortlist(Clusters<Clusters<Vec<Entry>>>);

struct Clusters<T> {
    centres: Vec<Descriptor>,
    members: Vec<T>,
}

impl Shortlist {
    /// There are fewer than 65,536 pictures, and descriptors of each.
    pub fn new(pictures: &[&[Descriptor]]) -> Self {
        let entries = pictures.iter().zip(0..).flat_map(|(descriptors, picture)| {
            (0..descriptors.len() as u16).map(move |at| (picture, at))
        });
        let Clusters { centres, members } = cluster(entries.collect(), pictures);
        let members = members.into_par_iter().map(|entries| cluster(entries, pictures)).collect();
        Self(Clusters { centres, members })
    }

    /// The numbers of `pictures`, which are those that it was made from, with the likeliest first.
    pub fn ranked(&self, view: &[Descriptor], pictures: &[&[Descriptor]]) -> Vec<usize> {
        let ballots: Vec<_> =
            view.par_iter().flat_map_iter(|one| self.ballots(one, pictures)).collect();
        let mut votes = vec![0.0; pictures.len()];
        ballots.into_iter().for_each(|(picture, vote)| votes[usize::from(picture)] += vote);
        let mut ranked: Vec<usize> = (0..pictures.len()).collect();
        ranked.sort_by(|&a, &b| f32::total_cmp(&votes[b], &votes[a]));
        ranked
    }

    fn ballots(&self, descriptor: &Descriptor, pictures: &[&[Descriptor]]) -> Vec<(u16, f32)> {
        let leaves = self.0.nearest(descriptor).flat_map(|branch| branch.nearest(descriptor));
        let entries: Vec<Entry> = leaves.flatten().copied().collect();
        let mut near = distances(descriptor, entries.iter().map(|&entry| get(pictures, entry)));
        if near.len() > VOTERS {
            near.select_nth_unstable(VOTERS);
        }
        let Some(&(usual, _)) = near.get(VOTERS) else { return Vec::new() };
        let vote = |&(distance, at): &(u32, usize)| {
            (entries[at].0, (1.0 - distance as f32 / (usual + 1) as f32).powi(2))
        };
        near[..VOTERS].iter().map(vote).collect()
    }
}

impl<T> Clusters<T> {
    fn nearest(&self, descriptor: &Descriptor) -> impl Iterator<Item = &T> {
        let mut near = distances(descriptor, self.centres.iter());
        near.sort_unstable();
        near.into_iter().take(PROBES).map(|(_, at)| &self.members[at])
    }
}

#[inline(always)]
fn get<'a>(pictures: &[&'a [Descriptor]], (picture, at): Entry) -> &'a Descriptor {
    &pictures[usize::from(picture)][usize::from(at)]
}

/// Each with its place among `others`.
fn distances<'a>(
    descriptor: &Descriptor,
    others: impl ExactSizeIterator<Item = &'a Descriptor>,
) -> Vec<(u32, usize)> {
    let mut found = vec![(0, 0); others.len()];
    vectorised(
        #[inline(always)]
        || {
            for (at, other) in others.enumerate() {
                found[at] = (distance(descriptor, other), at);
            }
        },
    );
    found
}

fn cluster(entries: Vec<Entry>, pictures: &[&[Descriptor]]) -> Clusters<Vec<Entry>> {
    let spread = |count: usize| entries.iter().step_by(entries.len().div_ceil(count).max(1));
    let assign = |entries: &[Entry], centres: &[Descriptor]| {
        let nearest =
            |&entry: &Entry| distances(get(pictures, entry), centres.iter()).into_iter().min();
        let chosen: Vec<_> =
            entries.par_iter().filter_map(|entry| Some(nearest(entry)?.1)).collect();
        let mut members = vec![Vec::new(); centres.len()];
        entries.iter().zip(chosen).for_each(|(&entry, at)| members[at].push(entry));
        members
    };
    let mean = |members: &Vec<Entry>| {
        let sum = |at: usize| -> usize {
            members.iter().map(|&entry| usize::from(get(pictures, entry)[at])).sum()
        };
        std::array::from_fn(|at| (sum(at) / members.len()) as u8)
    };
    let sample: Vec<Entry> = spread(SAMPLE).copied().collect();
    let mut centres: Vec<Descriptor> =
        spread(BRANCHES).map(|&entry| *get(pictures, entry)).collect();
    for _ in 0..ROUNDS {
        let members = assign(&sample, &centres);
        centres = members.iter().filter(|members| !members.is_empty()).map(mean).collect();
    }
    Clusters { members: assign(&entries, &centres), centres }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_picture_that_a_few_noisy_descriptors_come_from_is_first() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = |count| -> Vec<Descriptor> {
            (0..count).map(|_| std::array::from_fn(|_| rng.u8(..100))).collect()
        };
        let owned: Vec<_> = (0..200).map(|_| random(100)).collect();
        let (pictures, mut view) =
            (owned.iter().map(Vec::as_slice).collect::<Vec<_>>(), random(500));
        view.extend(owned[123][..20].iter().map(|one| one.map(|value| value + rng.u8(..20))));
        assert_eq!(Shortlist::new(&pictures).ranked(&view, &pictures)[0], 123);
        assert_eq!(Shortlist::new(&[]).ranked(&view, &[]), [0; 0]);
    }
}
