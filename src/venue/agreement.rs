//! Naming an exhibit that no one frame is sure of, when several frames in a row agree on it.

use std::collections::HashMap;

use super::recogniser::Recognised;

const AGREEING_FRAMES: usize = 3;

/// For how many frames in a row each exhibit has been seen, by its name. A sure sighting counts as all that it takes.
#[derive(Default)]
pub struct Agreement(HashMap<String, usize>);

impl Agreement {
    /// Those of the next frame's sightings that are sure, or that the frames before it bear out.
    pub fn confirmed(&mut self, mut sightings: Vec<Recognised>) -> Vec<Recognised> {
        let run = |seen: &Recognised| {
            let before = self.0.get(&seen.exhibit.name).copied().unwrap_or(0);
            (seen.exhibit.name.clone(), if seen.is_sure { AGREEING_FRAMES } else { before + 1 })
        };
        self.0 = sightings.iter().map(run).collect();
        sightings.retain(|seen| self.0[&seen.exhibit.name] >= AGREEING_FRAMES);
        sightings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doubtful_sighting_counts_after_a_sure_one_or_as_the_third_in_a_row() {
        // Each frame has a sure sighting, a doubtful one, or none.
        for (frames, named) in [("dddd", "..xx"), ("dd-dd", "....."), ("sdd-d", "xxx..")] {
            let mut agreement = Agreement::default();
            let mut check = |frame: char| {
                let seen = Recognised {
                    exhibit: Default::default(),
                    bounds: [0.0; 4],
                    is_sure: frame == 's',
                };
                let confirmed = agreement.confirmed(Vec::from_iter((frame != '-').then_some(seen)));
                if confirmed.is_empty() { '.' } else { 'x' }
            };
            assert_eq!(String::from_iter(frames.chars().map(&mut check)), named);
        }
    }
}
