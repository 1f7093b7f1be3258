//! Which exhibits a picture shows, and where.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::folder::{Exhibit, Folder};
use super::index::Index;
use super::vision::{Descriptor, Embedding, Shortlist, Template, View};
use crate::api::answer::Side;
use crate::api::config::Config;
use crate::capture::Picture;
use crate::engine::area;
use crate::nn::Yield;

/// The most taught pictures that are laid over a view.
const SHORTLIST: usize = 8;
/// Two exhibits are rivals for one place if this share of the smaller lies within the other.
const SAME_PLACE: f32 = 0.5;
/// The winner has this many times its rival's matches. Otherwise neither is named.
const CLEAR_LEAD: f32 = 1.5;
/// A solid exhibit is named from the first likeness. From the second, other frames must agree.
const SOLID_FROM: f32 = 0.72;
const DOUBTFUL_FROM: f32 = 0.68;
/// It must lead the venue's next likest exhibit by this much.
const SOLID_MARGIN: f32 = 0.08;
/// A region gets a closer look if it is this near to a taught picture. So many of those are compared with it.
const NEAR_FROM: f32 = 0.3;
const NEAREST: usize = 16;

#[derive(Clone, Debug)]
pub struct Recognised {
    pub exhibit: Arc<Exhibit>,
    /// Left, top, right and bottom, as shares of the picture.
    pub bounds: [f32; 4],
    /// Whether this picture alone is enough to name it. Otherwise an `Agreement` decides.
    pub is_sure: bool,
}

pub struct Recogniser {
    pub exhibits: Vec<Arc<Exhibit>>,
    pub index: Index,
    /// Of all templates, in the index's order.
    shortlist: Shortlist,
}

/// An exhibit, by its number, whose geometry fits a part of the view.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub exhibit: usize,
    inliers: usize,
    bounds: [f32; 4],
}

/// How a solid exhibit, by its number, compares with a part of the view.
#[derive(Debug)]
pub struct Resemblance {
    pub exhibit: usize,
    likeness: f32,
}

impl Resemblance {
    pub fn is_enough(&self) -> bool {
        self.likeness >= SOLID_FROM
    }
}

impl Recognised {
    pub fn side(&self) -> Side {
        Side::at(self.middle())
    }

    /// As a share of the picture's width.
    pub fn middle(&self) -> f32 {
        (self.bounds[0] + self.bounds[2]) / 2.0
    }

    /// Higher for one that is larger and nearer the middle.
    pub fn prominence(&self) -> f32 {
        area(self.bounds).sqrt() * (1.0 - (self.bounds[0] + self.bounds[2] - 1.0).abs() / 2.0)
    }
}

impl Recogniser {
    /// It shares the network of `before`.
    pub fn load(folder: &mut Folder, config: &Config, before: Option<&Self>) -> Result<Self> {
        let index = Index::of(folder, config, before.and_then(|old| old.index.embedder.clone()))?;
        let shortlist = Shortlist::new(&descriptors(&templates(&index)));
        Ok(Self { exhibits: folder.exhibits.clone(), index, shortlist })
    }

    /// The most prominent comes first.
    pub fn recognise(&self, picture: &Picture, yield_now: Yield) -> Result<Vec<Recognised>> {
        let candidates = self.candidates(picture, yield_now)?;
        let mut found: Vec<_> =
            winners(&candidates).map(|one| (one.exhibit, one.bounds, true)).collect();
        // Geometry is the stronger evidence, even where it cannot choose.
        for (one, bounds) in self.solids(picture, yield_now)? {
            let exhibit = one.exhibit;
            let is_taken =
                |other: &Candidate| other.exhibit == exhibit || is_same_place(other.bounds, bounds);
            if !candidates.iter().any(is_taken) {
                found.push((exhibit, bounds, one.is_enough()));
            }
        }
        let recognised = |(exhibit, bounds, is_sure): (usize, _, _)| Recognised {
            exhibit: Arc::clone(&self.exhibits[exhibit]),
            bounds,
            is_sure,
        };
        let mut found: Vec<_> = found.into_iter().map(recognised).collect();
        found.sort_by(|a, b| b.prominence().total_cmp(&a.prominence()));
        Ok(found)
    }

    /// At most one for each exhibit.
    pub fn candidates(&self, picture: &Picture, yield_now: Yield) -> Result<Vec<Candidate>> {
        let (view, templates) = (View::of(picture)?, templates(&self.index));
        yield_now()?;
        let ranked = self.shortlist.ranked(&view.features.descriptors, &descriptors(&templates));
        let (mut found, mut misses) = (Vec::<Candidate>::new(), 0);
        for (exhibit, template) in ranked.into_iter().map(|at| templates[at]) {
            if found.iter().any(|known| known.exhibit == exhibit) {
                continue;
            }
            yield_now()?;
            log::trace!("trying {}", self.exhibits[exhibit].name);
            match template.find_in(&view) {
                Some(place) => {
                    found.push(Candidate { exhibit, inliers: place.inliers, bounds: place.bounds })
                }
                None => misses += 1,
            }
            if misses == SHORTLIST || found.len() == 2 * SHORTLIST {
                break;
            }
        }
        Ok(found)
    }

    /// At most one for each exhibit, with its bounds.
    fn solids(&self, picture: &Picture, yield_now: Yield) -> Result<Vec<(Resemblance, [f32; 4])>> {
        let Some(embedder) = &self.index.embedder else { return Ok(Vec::new()) };
        let mut found = Vec::new();
        for region in embedder.regions(picture, yield_now)? {
            if self
                .nearest(&region.embedding)
                .first()
                .is_none_or(|&(nearness, ..)| nearness < NEAR_FROM)
            {
                continue;
            }
            // The crop may have cut the thing, and the whole square then shows it better.
            let closer = embedder.closer(picture, &region, yield_now)?;
            let mut ranked = self.likest(&[&closer, &region.embedding]).into_iter();
            let Some(best) = ranked.next() else { continue };
            let next = ranked.next().map_or(0.0, |next| next.likeness);
            log::trace!(
                "{}: {best:.3?}, and {next:.3} like the next",
                self.exhibits[best.exhibit].name
            );
            if best.likeness >= DOUBTFUL_FROM.max(next + SOLID_MARGIN) {
                found.push((best, region.attended));
            }
        }
        found.sort_by(|(a, _), (b, _)| {
            a.exhibit.cmp(&b.exhibit).then(b.likeness.total_cmp(&a.likeness))
        });
        found.dedup_by_key(|(one, _)| one.exhibit);
        Ok(found)
    }

    /// A few solid exhibits, with the likest first. Each of `views` is of the same thing.
    pub fn likest(&self, views: &[&Embedding]) -> Vec<Resemblance> {
        // An exhibit that was taught from a video must not crowd its rivals out of the comparison.
        let mut counts = HashMap::<usize, usize>::new();
        let nearest = self.nearest(views[0]).into_iter().filter(|&(_, exhibit, _)| {
            let count = counts.entry(exhibit).or_default();
            *count += 1;
            *count <= NEAREST / 4
        });
        let compare = |(_, exhibit, taught): (_, _, &Embedding)| Resemblance {
            exhibit,
            likeness: views.iter().map(|view| taught.likeness(view)).fold(0.0, f32::max),
        };
        let mut ranked: Vec<_> = nearest.take(NEAREST).map(compare).collect();
        ranked.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
        let mut seen = HashSet::new();
        ranked.retain(|one| seen.insert(one.exhibit));
        ranked
    }

    /// Every taught embedding, after its nearness and the number of its exhibit, and the nearest first.
    fn nearest(&self, embedding: &Embedding) -> Vec<(f32, usize, &Embedding)> {
        let entries = self.index.entries.iter().enumerate();
        let all = entries.flat_map(|(at, entry)| {
            entry.embeddings.iter().map(move |one| (one.nearness(embedding), at, one))
        });
        let mut ranked: Vec<_> = all.collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked
    }
}

/// Each with the number of its exhibit.
fn templates(index: &Index) -> Vec<(usize, &Template)> {
    let entries = index.entries.iter().enumerate();
    entries
        .flat_map(|(at, entry)| entry.templates.iter().map(move |(_, template)| (at, template)))
        .collect()
}

fn descriptors<'a>(templates: &[(usize, &'a Template)]) -> Vec<&'a [Descriptor]> {
    templates.iter().map(|(_, template)| &template.features.descriptors[..]).collect()
}

fn winners(candidates: &[Candidate]) -> impl Iterator<Item = &Candidate> {
    candidates.iter().filter(|one| {
        let mut rivals = candidates.iter().filter(|other| {
            other.exhibit != one.exhibit && is_same_place(one.bounds, other.bounds)
        });
        rivals.all(|rival| one.inliers as f32 >= CLEAR_LEAD * rival.inliers as f32)
    })
}

fn is_same_place(a: [f32; 4], b: [f32; 4]) -> bool {
    let shared = [a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])];
    area(shared) >= SAME_PLACE * area(a).min(area(b))
}
