//! Which questions mean the same.

use anyhow::Result;

use crate::api::config::Config;
use crate::language::understanding::Embedder;
use crate::models::catalogue::ModelName;
use crate::sys::text;

/// Two wordings mean the same from this cosine of their MiniLM vectors.
const SAME_FROM: f32 = 0.62;

/// For each of `wordings`, which have the commonest first, the place of the one that heads its group.
/// A wording joins the likest head that is like enough, so no chain of small steps joins two meanings.
pub fn groups(wordings: &[&str], config: &Config) -> Result<Vec<usize>> {
    if wordings.len() < 2 {
        return Ok(vec![0; wordings.len()]);
    }
    let embedder = Embedder::load(config, ModelName::MiniLm)?;
    let (mut heads, mut firsts) = (Vec::<(usize, Vec<f32>)>::new(), Vec::new());
    for (at, wording) in wordings.iter().enumerate() {
        let vector = embedder.embed(&text::words(wording))?.sentence;
        let cosine = |head: &[f32]| -> f32 { head.iter().zip(&vector).map(|(a, b)| a * b).sum() };
        let likest = heads
            .iter()
            .map(|(first, head)| (*first, cosine(head)))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let first =
            likest.filter(|&(_, cosine)| cosine >= SAME_FROM).map_or(at, |(first, _)| first);
        heads.extend((first == at).then_some((at, vector)));
        firsts.push(first);
    }
    Ok(firsts)
}
