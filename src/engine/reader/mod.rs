//! The reader: PP-OCRv6 finds each run of text in a picture, at any angle, and spells it out.

pub mod codes;
mod detection;
mod recognition;
mod region;

use std::f32::consts::{FRAC_PI_2, PI};

use anyhow::Result;

use crate::api::config::Config;
use crate::capture::Picture;
use crate::models::catalogue::{Model, ModelName};
use crate::models::store::Store;
use crate::nn::{Onnx, Yield};
use recognition::Recogniser;
pub use region::{Region, union};

/// The detector's first look has this many pixels. Small text gets a second, with up to the next number, and then one at full size.
const FIRST_PIXELS: f32 = 0.45e6;
const CLOSER_PIXELS: f32 = 2.1e6;
/// A line that is less high than this, in the detector's pixels, is too small to be found surely.
const SMALL_BELOW: f32 = 17.0;
/// The most regions that are read. The smallest go.
const MOST_REGIONS: usize = 600;
/// A sign's look has this many pixels, and reads this many regions with at least this share of the picture's height.
const SIGN_PIXELS: f32 = 0.15e6;
const SIGN_REGIONS: usize = 3;
const SIGN_HEIGHT: f32 = 0.035;
/// The longest few regions tell which way up a page is. It is turned only if they are less likely than this.
const TRIED: usize = 3;
const UPRIGHT_FROM: f32 = 0.9;
/// A region this many times as long as it is high can only run along its length.
const ELONGATED_FROM: f32 = 1.7;
/// Among at most this many regions, a bare number may be a display's.
const FEW_REGIONS: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    pub probability: f32,
}

/// A run of words on one line.
#[derive(Clone, Debug)]
pub struct Span {
    pub words: Vec<Word>,
    pub region: Region,
}

/// What was read in a picture, in no order.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub spans: Vec<Span>,
    /// That of most of its lines, as `Region::angle`.
    pub angle: f32,
    /// Whether it had more regions than are read.
    pub is_cut_short: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    All,
    /// Only the largest text, and quickly.
    Signs,
}

pub trait Reader {
    fn read(&self, picture: &Picture, extent: Extent, yield_now: Yield) -> Result<Scan>;
}

pub struct PpOcr {
    detector: Onnx,
    recogniser: Recogniser,
}

impl PpOcr {
    pub fn load(config: &Config) -> Result<Self> {
        let (store, model) = (Store::new(&config.models)?, Model::of(ModelName::PpOcr));
        Ok(Self {
            detector: Onnx::load(&store.companion(&model)?)?,
            recogniser: Recogniser::new(Onnx::load(&store.get(&model)?)?)?,
        })
    }

    fn regions(&self, picture: &Picture, extent: Extent, yield_now: Yield) -> Result<Vec<Region>> {
        let (width, height) = (picture.size().0 as f32, picture.size().1 as f32);
        let scale_for = |pixels: f32| (pixels / (width * height)).sqrt();
        if extent == Extent::Signs {
            let mut regions =
                detection::detect(&self.detector, picture, scale_for(SIGN_PIXELS), yield_now)?;
            regions.retain(|region| region.height >= SIGN_HEIGHT * height);
            return Ok(regions);
        }
        let mut scale = scale_for(FIRST_PIXELS).min(2.0);
        let mut regions = detection::detect(&self.detector, picture, scale, yield_now)?;
        for closer in [scale_for(CLOSER_PIXELS).min(1.1), 1.0] {
            let small = regions.iter().filter(|region| region.height * scale < SMALL_BELOW).count();
            if 3 * small >= regions.len() && closer > 1.2 * scale {
                scale = closer;
                regions = detection::detect(&self.detector, picture, scale, yield_now)?;
            }
        }
        Ok(regions)
    }

    /// The direction of reading that most of `regions` share.
    fn direction(
        &self,
        picture: &Picture,
        regions: &[Region],
        yield_now: Yield,
    ) -> Result<(f32, Vec<Vec<Word>>)> {
        let axis = main_axis(regions);
        let tried: Vec<Region> =
            regions.iter().take(TRIED).map(|region| region.facing(axis)).collect();
        let upright = self.recogniser.read(picture, &tried, yield_now)?;
        // No way up is likelier than the other for a page that lies on its side.
        let is_sideways = axis.abs() > PI / 3.0;
        if !is_sideways && legibility(&upright) >= UPRIGHT_FROM {
            return Ok((axis, upright));
        }
        let turned = self.recogniser.read(
            picture,
            &Vec::from_iter(tried.iter().map(|one| one.upside_down())),
            yield_now,
        )?;
        let lead = if is_sideways { 0.0 } else { 1.0 - UPRIGHT_FROM };
        Ok(if legibility(&turned) > legibility(&upright) + lead {
            (axis + PI, turned)
        } else {
            (axis, upright)
        })
    }
}

impl Reader for PpOcr {
    fn read(&self, picture: &Picture, extent: Extent, yield_now: Yield) -> Result<Scan> {
        let mut regions = self.regions(picture, extent, yield_now)?;
        regions.sort_by(|a, b| (b.width * b.height).total_cmp(&(a.width * a.height)));
        let is_cut_short = regions.len() > MOST_REGIONS;
        regions.truncate(if extent == Extent::Signs { SIGN_REGIONS } else { MOST_REGIONS });
        regions.sort_by(|a, b| (b.width / b.height).total_cmp(&(a.width / a.height)));
        let (angle, mut words) = self.direction(picture, &regions, yield_now)?;
        let facing: Vec<Region> = regions.iter().map(|region| region.facing(angle)).collect();
        words.extend(self.recogniser.read(picture, &facing[words.len()..], yield_now)?);

        let mut spans: Vec<Span> =
            words.into_iter().zip(facing).map(|(words, region)| Span { words, region }).collect();
        for span in &mut spans {
            // Text across the page's lines, as on a book's spine, may run either way.
            if span.region.height >= ELONGATED_FROM * span.region.width {
                let across = [FRAC_PI_2, -FRAC_PI_2].map(|turn| span.region.facing(angle + turn));
                for words in self.recogniser.read(picture, &across, yield_now)? {
                    if weight(&words) > weight(&span.words).max(1.0) {
                        span.words = words;
                    }
                }
            }
            if let [word] = &mut span.words[..]
                && regions.len() <= FEW_REGIONS
                && word.text.chars().filter(char::is_ascii_digit).count() * 2
                    > word.text.chars().count()
            {
                self.recogniser.confirm_number(picture, span.region, word, yield_now)?;
            }
        }
        spans.retain(|span| !span.words.is_empty());
        log::debug!(
            "read at {:.0} degrees: {:.2?}",
            angle.to_degrees(),
            Vec::from_iter(
                spans
                    .iter()
                    .flat_map(|span| &span.words)
                    .map(|word| (&word.text, word.probability))
            )
        );
        Ok(Scan { spans, angle, is_cut_short })
    }
}

/// The angle, within a quarter turn of rightwards, along which most of the length of `regions` lies.
fn main_axis(regions: &[Region]) -> f32 {
    let long: Vec<&Region> =
        regions.iter().filter(|one| one.width >= ELONGATED_FROM * one.height).collect();
    let offset =
        |region: &Region, axis: f32| (region.angle - axis + FRAC_PI_2).rem_euclid(PI) - FRAC_PI_2;
    let near = |axis: f32| long.iter().filter(move |one| offset(one, axis).abs() < PI / 12.0);
    let support = |axis: f32| near(axis).map(|one| one.width).sum::<f32>();
    let Some(axis) =
        long.iter().map(|one| offset(one, 0.0)).max_by(|&a, &b| support(a).total_cmp(&support(b)))
    else {
        return 0.0;
    };
    axis + near(axis).map(|one| offset(one, axis) * one.width).sum::<f32>() / support(axis)
}

/// How many of the characters of `words` can be expected to be right.
fn weight(words: &[Word]) -> f32 {
    words.iter().map(|word| word.probability * word.text.chars().count() as f32).sum()
}

/// The same as a share, in which a region with no words counts as one wrong character.
fn legibility(lines: &[Vec<Word>]) -> f32 {
    let length = |words: &Vec<Word>| {
        words.iter().map(|word| word.text.chars().count()).sum::<usize>().max(1)
    };
    lines.iter().map(|words| weight(words)).sum::<f32>()
        / lines.iter().map(length).sum::<usize>().max(1) as f32
}
