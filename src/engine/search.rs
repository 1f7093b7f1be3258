//! Beam search, within the rules of a grammar.

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};

use crate::nn::Decoding;
use docent_kernel::{at_least, log_softmax};

/// The `margin` for a network whose steps are slow: it drops a draft that is under 55% as likely as the best.
pub const MARGIN: f32 = 0.6;
/// Words are sorted a band of log-probability at a time, and the first band is nearly always enough.
const FLOORS: [f32; 3] = [-7.0, -14.0, f32::MIN];

pub trait Grammar {
    /// The token that is read before a sentence, and the one that is written after it.
    fn ends(&self) -> (u32, u32);

    /// Whether `next` may follow `tokens`, of which the first `given` were not ours.
    fn may_follow(&self, tokens: &[u32], given: usize, next: u32) -> bool;

    /// Tokens that may not be written, each with the one that takes its probability.
    fn stand_ins(&self) -> &[(u32, u32)];
}

/// Several sentences being written. Each call leaves the logits of their next words, row by row.
pub trait BeamDecoder {
    /// Each of `count` sentences reads `words`.
    fn start(&mut self, count: usize, words: &[u32], logits: &mut Vec<f32>) -> Result<()>;

    /// Each new sentence is one of `parents`, and one more word.
    fn step(&mut self, parents: &[u32], words: &[u32], logits: &mut Vec<f32>) -> Result<()>;
}

/// A network that is written in tensors.
struct OnDevice<'a, D>(D, &'a Device);

impl<D: Decoding> BeamDecoder for OnDevice<'_, D> {
    fn start(&mut self, count: usize, words: &[u32], logits: &mut Vec<f32>) -> Result<()> {
        for &word in words {
            *logits =
                self.0.step(&Tensor::new(vec![word; count], self.1)?)?.flatten_all()?.to_vec1()?;
        }
        Ok(())
    }

    fn step(&mut self, parents: &[u32], words: &[u32], logits: &mut Vec<f32>) -> Result<()> {
        self.0.keep(&Tensor::new(parents, self.1)?)?;
        *logits = self.0.step(&Tensor::new(words, self.1)?)?.flatten_all()?.to_vec1()?;
        Ok(())
    }
}

pub struct Search<'a> {
    pub grammar: &'a dyn Grammar,
    pub beams: usize,
    /// With this, a draft is dropped once its log-probability is so far below the best of its length. The search then
    /// also stops once no draft could beat a finished one, even with a next word that is certain.
    pub margin: Option<f32>,
    pub device: &'a Device,
}

#[derive(Clone)]
struct Beam {
    sentence: usize,
    words: Vec<u32>,
    log_probability: f32,
}

impl Beam {
    /// The mean log-probability of its own words and its end, had it `more` words at no cost.
    fn merit(&self, given: usize, more: usize) -> f32 {
        self.log_probability / (self.words.len() - given + more + 1) as f32
    }
}

impl Search<'_> {
    /// The best ending for each of the `count` sentences of `decoding`, all starting with `start`.
    pub fn run(
        &self,
        decoding: impl Decoding,
        count: usize,
        start: &[u32],
    ) -> Result<Vec<Vec<u32>>> {
        self.write(&mut OnDevice(decoding, self.device), count, start)
    }

    /// The same, for any network.
    pub fn write(
        &self,
        decoder: &mut dyn BeamDecoder,
        count: usize,
        start: &[u32],
    ) -> Result<Vec<Vec<u32>>> {
        let ((opening, closing), mut logits) = (self.grammar.ends(), Vec::new());
        decoder.start(count, &[&[opening], start].concat(), &mut logits)?;
        let begin = |sentence| Beam { sentence, words: start.to_vec(), log_probability: 0.0 };
        let mut beams: Vec<Beam> = (0..count).map(begin).collect();
        let mut finished: Vec<Vec<Beam>> = vec![Vec::new(); count];
        loop {
            let (mut options, words) = (Vec::new(), logits.len() / beams.len());
            for (parent, (beam, scores)) in
                beams.iter().zip(logits.chunks_exact_mut(words)).enumerate()
            {
                let is_sound =
                    scores.iter().fold(true, |is_sound, score| is_sound & score.is_finite());
                ensure!(is_sound, "the network's output is not a number");
                log_softmax(scores);
                for &(from, to) in self.grammar.stand_ins() {
                    scores[to as usize] =
                        (scores[to as usize].exp() + scores[from as usize].exp()).ln();
                }
                let next = self.best_words(&beam.words, start.len(), scores);
                if next.is_empty() {
                    finished[beam.sentence].extend(self.cut_back(beam, start.len()));
                }
                options.extend(
                    next.into_iter()
                        .map(|(word, score)| (beam.log_probability + score, parent, word)),
                );
            }
            options.sort_by(|a, b| b.0.total_cmp(&a.0));

            // Each finished draft takes its beam with it.
            let mut room: Vec<usize> =
                finished.iter().map(|done| self.beams - done.len()).collect();
            let (mut longer, mut parents) = (Vec::new(), Vec::new());
            for (log_probability, parent, word) in options {
                let mut beam = Beam { log_probability, ..beams[parent].clone() };
                let Some(left) = room[beam.sentence].checked_sub(1) else { continue };
                room[beam.sentence] = left;
                if word == closing {
                    finished[beam.sentence].push(beam);
                } else if !self.trails(&beam, &longer) {
                    beam.words.push(word);
                    longer.push(beam);
                    parents.push(parent as u32);
                }
            }
            let is_beaten = |beam: &Beam| {
                let hope = beam.merit(start.len(), 1);
                finished[beam.sentence].iter().any(|done| done.merit(start.len(), 0) > hope)
            };
            if longer.iter().all(|beam| self.margin.is_some() && is_beaten(beam)) {
                break;
            }
            let words: Vec<u32> =
                longer.iter().flat_map(|beam| beam.words.last()).copied().collect();
            decoder.step(&parents, &words, &mut logits)?;
            beams = longer;
        }
        let merit = |beam: &Beam| beam.merit(start.len(), 0);
        let best = |done: Vec<Beam>| done.into_iter().max_by(|a, b| merit(a).total_cmp(&merit(b)));
        let sentences: Option<_> =
            finished.into_iter().map(|done| Some(best(done)?.words)).collect();
        sentences.context("no sentence can be made of the words that are known and allowed")
    }

    /// `others` are in order, the best first.
    fn trails(&self, beam: &Beam, others: &[Beam]) -> bool {
        let best = others.iter().find(|other| other.sentence == beam.sentence);
        best.zip(self.margin)
            .is_some_and(|(best, margin)| beam.log_probability < best.log_probability - margin)
    }

    /// A draft at a dead end, cut where it could last have ended.
    fn cut_back(&self, beam: &Beam, given: usize) -> Option<Beam> {
        let (_, closing) = self.grammar.ends();
        let mut parts = (given..beam.words.len()).rev().map(|length| &beam.words[..length]);
        let words = parts.find(|words| self.grammar.may_follow(words, given, closing))?;
        Some(Beam { words: words.to_vec(), ..*beam })
    }

    /// The likeliest words that may follow `words`, of which the first `given` were not ours.
    fn best_words(&self, words: &[u32], given: usize, scores: &[f32]) -> Vec<(u32, f32)> {
        let (mut best, mut ceiling) = (Vec::new(), f32::INFINITY);
        for floor in FLOORS {
            let mut band = at_least(scores, floor);
            band.retain(|&(_, score)| score < ceiling);
            band.sort_by(|a, b| b.1.total_cmp(&a.1));
            let allowed =
                band.into_iter().filter(|&(word, _)| self.grammar.may_follow(words, given, word));
            best.extend(allowed.take(self.beams - best.len()));
            if best.len() == self.beams {
                break;
            }
            ceiling = floor;
        }
        best
    }
}

/// The pairs of a token and the one whose text `other` gives for its own.
pub fn stand_ins(texts: &[String], other: impl Fn(&str) -> Option<String>) -> Vec<(u32, u32)> {
    let pair = |(text, token): (&String, u32)| {
        let other = other(text)?;
        Some((token, texts.iter().position(|text| *text == other)? as u32))
    };
    texts.iter().zip(0..).filter_map(pair).collect()
}
