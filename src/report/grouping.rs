//! Which questions mean the same.

use anyhow::Result;

use crate::api::config::Config;
use crate::language::understanding::Embedder;
use crate::models::catalogue::ModelName;
use crate::sys::text;
use crate::venue::topics_of;

/// Two wordings mean the same from this cosine of their MiniLM vectors, or from the second if they
/// have the same topics. With other topics they never do, as "when was he born" and "when did he die".
const SAME_FROM: f32 = 0.62;
const SAME_ON_A_TOPIC_FROM: f32 = 0.35;

/// The commonest wording of a group.
struct Head {
    place: usize,
    vector: Vec<f32>,
    topics: Vec<&'static str>,
}

/// For each of `wordings`, which have the commonest first, the place of the one that heads its group.
/// A wording joins the likest head that is like enough, so no chain of small steps joins two meanings.
pub fn groups(wordings: &[&str], config: &Config) -> Result<Vec<usize>> {
    if wordings.len() < 2 {
        return Ok(vec![0; wordings.len()]);
    }
    let embedder = Embedder::load(config, ModelName::MiniLm)?;
    let (mut heads, mut firsts) = (Vec::<Head>::new(), Vec::new());
    for (place, wording) in wordings.iter().enumerate() {
        let words = text::words(wording);
        let own =
            Head { place, vector: embedder.embed(&words)?.sentence, topics: topics_of(&words) };
        let alike = heads.iter().filter_map(|head| Some((head.place, head.likeness(&own)?)));
        let first = alike.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(place, |(first, _)| first);
        heads.extend((first == place).then_some(own));
        firsts.push(first);
    }
    Ok(firsts)
}

impl Head {
    /// The cosine of the two, if they mean the same.
    fn likeness(&self, other: &Self) -> Option<f32> {
        let least = match self.topics.is_empty() || other.topics.is_empty() {
            true => SAME_FROM,
            false => (self.topics == other.topics).then_some(SAME_ON_A_TOPIC_FROM)?,
        };
        Some(self.vector.iter().zip(&other.vector).map(|(a, b)| a * b).sum())
            .filter(|&cosine| cosine >= least)
    }
}
