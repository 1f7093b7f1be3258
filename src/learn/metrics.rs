//! BLEU, ROUGE-L and CIDEr as pycocoevalcap computes them, and average precision as scikit-learn does.

use std::collections::{BTreeMap, BTreeSet};

const ORDERS: usize = 4;
const ROUGE_BETA: f64 = 1.2;
const CIDER_SIGMA: f64 = 6.0;

pub type Words = Vec<String>;
/// A candidate and its references, of which there is at least one.
pub type Pair = (Words, Vec<Words>);
type Counts<'a> = BTreeMap<&'a [String], f64>;

/// What BLEU sums over a corpus: the candidate's length and the nearest reference's, and then for
/// each order the n-grams that match and those that there are.
pub fn bleu_counts((candidate, references): &Pair) -> Vec<f64> {
    let lengths = references.iter().map(Vec::len);
    let nearest = lengths
        .min_by_key(|&length| (length.abs_diff(candidate.len()), length))
        .unwrap_or_default();
    let of_order = |order| {
        let (own, theirs): (_, Vec<_>) =
            (grams(candidate, order), references.iter().map(|words| grams(words, order)).collect());
        let most =
            |gram| theirs.iter().filter_map(|counts| counts.get(gram).copied()).fold(0.0, f64::max);
        [own.iter().map(|(gram, count)| count.min(most(gram))).sum(), own.values().sum()]
    };
    [candidate.len() as f64, nearest as f64]
        .into_iter()
        .chain((1..=ORDERS).flat_map(of_order))
        .collect()
}

pub fn bleu(sums: &[f64], order: usize) -> f64 {
    let ratio = |pair: &[f64]| (pair[0] + 1e-15) / (pair[1] + 1e-9);
    let precision: f64 = sums.chunks_exact(2).skip(1).take(order).map(ratio).product();
    precision.powf(1.0 / order as f64) * (1.0 - 1.0 / ratio(sums).min(1.0)).exp()
}

pub fn rouge_l((candidate, references): &Pair) -> f64 {
    let (mut precision, mut recall) = (0f64, 0f64);
    for reference in references {
        let common = longest_common(candidate, reference) as f64;
        precision = precision.max(common / candidate.len().max(1) as f64);
        recall = recall.max(common / reference.len().max(1) as f64);
    }
    let weight = ROUGE_BETA * ROUGE_BETA;
    if recall == 0.0 {
        0.0
    } else {
        (1.0 + weight) * precision * recall / (recall + weight * precision)
    }
}

/// CIDEr-D of each pair. An n-gram's rarity is judged from these pairs' references.
pub fn cider(pairs: &[Pair]) -> Vec<f64> {
    let mut frequencies = Counts::new();
    for (_, references) in pairs {
        let all =
            references.iter().flat_map(|words| (1..=ORDERS).flat_map(|order| words.windows(order)));
        all.collect::<BTreeSet<_>>()
            .into_iter()
            .for_each(|gram| *frequencies.entry(gram).or_default() += 1.0);
    }
    let rarity =
        |gram: &[String]| (pairs.len() as f64 / frequencies.get(gram).copied().unwrap_or(1.0)).ln();
    let likeness = |candidate: &Words, reference: &Words, order| {
        let [own, theirs] = [candidate, reference].map(|words| grams(words, order));
        let length = |counts: &Counts| {
            counts.iter().map(|(gram, count)| (count * rarity(gram)).powi(2)).sum::<f64>().sqrt()
        };
        let shared = own.iter().filter_map(|(gram, count)| {
            theirs.get(gram).map(|other| count.min(*other) * other * rarity(gram).powi(2))
        });
        let gap = candidate.len().max(1).abs_diff(reference.len().max(1)) as f64;
        shared.sum::<f64>() / (length(&own) * length(&theirs)).max(f64::MIN_POSITIVE)
            * (-0.5 * (gap / CIDER_SIGMA).powi(2)).exp()
    };
    let score = |(candidate, references): &Pair| {
        let all = references
            .iter()
            .flat_map(|reference| (1..=ORDERS).map(|order| likeness(candidate, reference, order)));
        10.0 * all.sum::<f64>() / (ORDERS * references.len()) as f64
    };
    pairs.iter().map(score).collect()
}

/// Of things with a score, highest first, and whether each is wanted. 0 if none is.
pub fn average_precision(mut ranked: Vec<(f64, bool)>) -> f64 {
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut seen, mut found, mut sum) = (0.0, 0.0, 0.0);
    for tie in ranked.chunk_by(|a, b| a.0 == b.0) {
        let wanted = tie.iter().filter(|(_, is_wanted)| *is_wanted).count() as f64;
        (seen, found) = (seen + tie.len() as f64, found + wanted);
        sum += wanted * found / seen;
    }
    sum / f64::max(found, 1.0)
}

/// Its mean over every order of `count` things, which is above the share that is wanted.
pub fn average_precision_by_chance(wanted: usize, count: usize) -> f64 {
    let others = (wanted as f64 - 1.0) / (count as f64 - 1.0).max(1.0);
    let at_rank = |rank: usize| (1.0 + (rank - 1) as f64 * others) / rank as f64;
    if wanted == 0 { 0.0 } else { (1..=count).map(at_rank).sum::<f64>() / count as f64 }
}

fn grams(words: &[String], order: usize) -> Counts<'_> {
    let mut counts = Counts::new();
    words.windows(order).for_each(|gram| *counts.entry(gram).or_default() += 1.0);
    counts
}

fn longest_common(a: &[String], b: &[String]) -> usize {
    let mut row = vec![0; b.len() + 1];
    for word in a {
        let above = row.clone();
        for (at, other) in b.iter().enumerate() {
            row[at + 1] = if word == other { above[at] + 1 } else { row[at].max(above[at + 1]) };
        }
    }
    row[b.len()]
}

/// `scripts/fixtures/make_metric_fixtures.py` made the expected values.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::fixture;

    #[derive(serde::Deserialize)]
    struct Expected {
        pairs: Vec<(String, Vec<String>)>,
        bleu: [f64; 4],
        rouge: Vec<f64>,
        cider: Vec<f64>,
        rankings: Vec<(Vec<(f64, bool)>, f64)>,
    }

    fn expected() -> Expected {
        serde_json::from_slice(&std::fs::read(fixture("metrics.json")).unwrap()).unwrap()
    }

    fn assert_close(found: impl IntoIterator<Item = f64>, expected: &[f64]) {
        let found: Vec<f64> = found.into_iter().collect();
        assert!(
            found.len() == expected.len()
                && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9),
            "{found:?}, not {expected:?}"
        );
    }

    #[test]
    fn caption_scores_are_pycocoevalcaps() {
        let (expected, words) = (expected(), |text: &String| crate::sys::text::words(text));
        let pairs: Vec<Pair> = expected
            .pairs
            .iter()
            .map(|(own, theirs)| (words(own), theirs.iter().map(words).collect()))
            .collect();
        let sums = pairs
            .iter()
            .map(bleu_counts)
            .reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect())
            .unwrap();
        assert_close((1..=4).map(|order| bleu(&sums, order)), &expected.bleu);
        assert_close(pairs.iter().map(rouge_l), &expected.rouge);
        assert_close(cider(&pairs), &expected.cider);
    }

    #[test]
    fn average_precision_is_scikit_learns() {
        let (rankings, expected): (Vec<_>, Vec<_>) = expected().rankings.into_iter().unzip();
        assert_close(rankings.into_iter().map(average_precision), &expected);
    }

    #[test]
    fn chance_is_the_mean_over_every_order() {
        for wanted in 0..=6 {
            let orders = (0..64u32).filter(|places| places.count_ones() == wanted);
            let all: Vec<f64> = orders
                .map(|places| {
                    average_precision((0..6).map(|at| (at.into(), places >> at & 1 == 1)).collect())
                })
                .collect();
            assert_close(
                [average_precision_by_chance(wanted as usize, 6)],
                &[all.iter().sum::<f64>() / all.len() as f64],
            );
        }
    }
}
