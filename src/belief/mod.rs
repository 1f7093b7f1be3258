//! What is to be believed: claims, the verifier that gives each its probability, and what is kept of them over time.

mod answer;
mod beliefs;
mod caption;
pub mod claims;
mod evidence;
mod memory;
mod presence;
mod prompt;
mod quantity;
mod refinement;
mod sighting;
mod survey;
mod tally;
mod verdict;
mod verifier;

pub use answer::{BriefAnswer, brief_answer};
pub use beliefs::Beliefs;
pub use caption::{CaptionRules, caption};
pub use evidence::{Detect, Evidence, Still, detected};
pub use memory::{Glimpse, Memory, Recollection, are_alike, likeliest_moments};
pub use presence::{Origin, presence, presence_support, presences};
pub use prompt::refine;
pub use refinement::Refinement;
pub use sighting::{Lacking, Sighting, box_support, side_supports, sight};
pub use survey::{proposals, survey};
pub use tally::Tally;
pub use verdict::{Belief, Verdict};
pub use verifier::{Fluency, Support, Verifier};
