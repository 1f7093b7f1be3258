//! Whether one picture shows a solid thing or a flat work, by a logistic regression on DINOv2's output.
//! `scripts/train/solidity.py` fits it.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::nn::Dinov2;

static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../weights/solidity.json"))
        .expect("the built-in weights are sound")
});

#[derive(Deserialize)]
struct Weights {
    bias: f32,
    /// For how like the picture's edge is to what is attended to. A solid thing stands out from its background.
    edge: f32,
    class_token: Vec<f32>,
}

/// `tokens` are the class token and then the patches', and `attended` has the places of the foremost patches.
pub fn log_odds(tokens: &[Vec<f32>], attended: &[usize]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| -> f32 { a.iter().zip(b).map(|(a, b)| a * b).sum() };
    let likest = |patch: usize| {
        attended
            .iter()
            .map(|other| dot(&tokens[1 + patch], &tokens[1 + other]))
            .fold(f32::MIN, f32::max)
    };
    // The bottom edge is left out, since a thing stands on it.
    let side = Dinov2::GRID;
    let edge = (0..side).flat_map(|at| [at, at * side, at * side + side - 1]);
    let likeness = edge.map(likest).sum::<f32>() / (3 * side) as f32;
    WEIGHTS.bias + WEIGHTS.edge * likeness + dot(&WEIGHTS.class_token, &tokens[0])
}
