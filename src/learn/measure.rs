//! A figure that is made of a row of sums for each file, so that the files can be drawn again.

use std::fmt;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::metrics;

const DRAWS: usize = 2000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Measure {
    pub name: String,
    formula: Formula,
    rows: Vec<Vec<f64>>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Formula {
    /// The first sum over the second.
    Ratio,
    Bleu(usize),
}

/// With its 95% bootstrap interval.
#[derive(Clone, Copy, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Measure {
    pub fn ratio(name: impl Into<String>, rows: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self {
            name: name.into(),
            formula: Formula::Ratio,
            rows: rows.into_iter().map(Vec::from).collect(),
        }
    }

    /// Of any number of values for each file.
    pub fn mean<V: IntoIterator<Item = f64>>(
        name: impl Into<String>,
        files: impl IntoIterator<Item = V>,
    ) -> Self {
        let row = |values: V| {
            values.into_iter().fold([0.0; 2], |[sum, count], value| [sum + value, count + 1.0])
        };
        Self::ratio(name, files.into_iter().map(row))
    }

    pub fn bleu(name: String, order: usize, rows: Vec<Vec<f64>>) -> Self {
        Self { name, formula: Formula::Bleu(order), rows }
    }

    /// `None` if there was nothing to measure.
    pub fn estimate(&self) -> Option<Estimate> {
        bootstrap(self.rows.len(), |files| self.over(files))
    }

    /// Of the same files, which are drawn alike for both.
    pub fn minus(&self, other: &Self) -> Option<Estimate> {
        let is_paired = self.rows.len() == other.rows.len();
        bootstrap(self.rows.len(), |files| {
            is_paired.then_some(()).and_then(|()| Some(self.over(files)? - other.over(files)?))
        })
    }

    fn over(&self, files: &[usize]) -> Option<f64> {
        let mut sums = [0.0; 10];
        for &file in files {
            sums.iter_mut().zip(&self.rows[file]).for_each(|(sum, value)| *sum += value);
        }
        (sums[1] > 0.0).then(|| match self.formula {
            Formula::Ratio => sums[0] / sums[1],
            Formula::Bleu(order) => 100.0 * metrics::bleu(&sums, order),
        })
    }
}

fn bootstrap(count: usize, figure: impl Fn(&[usize]) -> Option<f64>) -> Option<Estimate> {
    let (value, mut rng) = (figure(&(0..count).collect::<Vec<_>>())?, Rng::with_seed(0));
    let draw = |_| figure(&(0..count).map(|_| rng.usize(..count)).collect::<Vec<_>>());
    let mut drawn: Vec<f64> = (0..DRAWS).filter_map(draw).collect();
    drawn.sort_by(f64::total_cmp);
    let tail = drawn.len() / 40;
    Some(Estimate { value, low: *drawn.get(tail)?, high: drawn[drawn.len() - 1 - tail] })
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{:.1} ({:.1} to {:.1})", self.value, self.low, self.high))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_is_two_standard_errors_and_a_difference_is_paired() {
        let coin = |offset: f64| {
            Measure::mean("", (0..400).map(|file| [f64::from(file % 2) * 100.0 + offset]))
        };
        let Estimate { value, low, high } = coin(0.0).estimate().unwrap();
        assert!(
            value == 50.0 && (low - 45.1).abs() < 0.5 && (high - 54.9).abs() < 0.5,
            "{low} to {high}"
        );
        assert_eq!(coin(3.0).minus(&coin(0.0)).unwrap().to_string(), "3.0 (3.0 to 3.0)");
        assert!(Measure::mean("", [[0.0; 0]; 3]).estimate().is_none());
    }
}
