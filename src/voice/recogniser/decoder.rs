//! Turning Whisper's scores into words.

use anyhow::{Context, Result, anyhow, ensure};
use tokenizers::Tokenizer;

use crate::language::Pack;
use crate::language::english::phrase;
use crate::nn::WhisperCache;
use crate::sys::text;
use docent_kernel::log_softmax;

/// Whisper names a noise inside one of these, as in "(dog barking)".
pub const NOISE_MARKS: [char; 4] = ['(', '[', '*', '♪'];
/// A word alone is this many times likelier to be one of these than Whisper expects.
const COMMANDS: &[&str] = &["stop", "more", "less", "start", "help", "repeat", "describe", "again"];
const COMMAND_PRIOR: f32 = 10.0;
/// Below this probability, not even a command is heard in a word.
const LEAST_CHANCE: f32 = 0.03;
/// Words are not scored further once their log-probability is below this.
const HOPELESS: f32 = -12.0;

pub struct Decoder {
    tokenizer: Tokenizer,
    is_multilingual: bool,
    pub special: SpecialTokens,
}

/// Their numbers differ between the English and the multilingual models.
pub struct SpecialTokens {
    /// All tokens of text come before it.
    end: u32,
    pub earlier_text: u32,
    pub start: u32,
    pub no_speech: u32,
}

pub struct Hypothesis {
    pub words: Vec<String>,
    /// The log-probability of its tokens: their sum, and their mean.
    pub score: f32,
    pub certainty: f32,
    /// The probability of its first token.
    first_chance: f32,
}

/// A point in a transcript, and the log-probability of each token there.
#[derive(Clone)]
pub struct DecoderState<'a> {
    pub cache: WhisperCache<'a>,
    pub scores: Vec<f32>,
}

impl<'a> DecoderState<'a> {
    pub fn after(mut cache: WhisperCache<'a>, tokens: &[u32]) -> Result<Self> {
        let mut scores = cache.read(tokens, 1)?.remove(0);
        ensure!(scores.iter().all(|score| score.is_finite()), "Whisper's output is not a number");
        log_softmax(&mut scores);
        Ok(Self { cache, scores })
    }
}

impl Decoder {
    pub fn new(tokenizer: Tokenizer, is_multilingual: bool) -> Result<Self> {
        let id = |name| special_token(&tokenizer, name);
        let special = SpecialTokens {
            end: id("endoftext")?,
            earlier_text: id("startofprev")?,
            start: id("startoftranscript")?,
            // Tokenizers spell it in two ways, and keep it in one place.
            no_speech: id("notimestamps")? - 1,
        };
        Ok(Self { tokenizer, is_multilingual, special })
    }

    /// What follows `start`, to ask for text in the language with this code, and no times.
    pub fn task(&self, code: &str) -> Result<Vec<u32>> {
        let names = [code, "transcribe", "notimestamps"].into_iter();
        names
            .skip(if self.is_multilingual { 0 } else { 2 })
            .map(|name| special_token(&self.tokenizer, name))
            .collect()
    }

    /// Those that a multilingual model can write. Their tokens follow `start`.
    pub fn language_codes(&self) -> Vec<String> {
        let names = (self.special.start + 1..).map_while(|token| self.tokenizer.id_to_token(token));
        let codes = names.map(|name| name.trim_matches(['<', '|', '>']).to_owned());
        codes.take_while(|code| code != "translate").collect()
    }

    /// The likeliest words.
    pub fn write(
        &self,
        mut state: DecoderState,
        most: usize,
        is_one_sentence: bool,
        is_english: bool,
    ) -> Result<Hypothesis> {
        let (mut tokens, mut sum, mut first_chance) = (Vec::new(), 0.0, None);
        while tokens.len() < most {
            let scores = (0..=self.special.end).zip(&state.scores);
            let (token, score) =
                scores.max_by(|a, b| a.1.total_cmp(b.1)).context("there are no tokens")?;
            sum += score;
            first_chance.get_or_insert(score.exp());
            let ends_sentence = || {
                self.tokenizer
                    .id_to_token(token)
                    .is_some_and(|piece| piece.ends_with(['.', '?', '!']))
            };
            if token == self.special.end || (is_one_sentence && ends_sentence()) {
                break;
            }
            tokens.push(token);
            state = DecoderState::after(state.cache, &[token])?;
        }
        let text = self.tokenizer.decode(&tokens, true).map_err(|error| anyhow!(error))?;
        let text = without_noises(&text);
        let words = once(if is_english { spelt(&text) } else { text::words(&text) });
        let (certainty, first_chance) =
            (sum / (tokens.len() + 1) as f32, first_chance.unwrap_or(0.0));
        Ok(Hypothesis { words, score: sum, certainty, first_chance })
    }

    /// `heard`, which was written from `start`, or else the command that a word alone is likelier to be.
    pub fn or_command(&self, mut heard: Hypothesis, start: &DecoderState) -> Result<Hypothesis> {
        if let [word] = &mut heard.words[..]
            && !Pack::english().is_command(std::slice::from_ref(word))
        {
            let mut best = LEAST_CHANCE.max(heard.first_chance / COMMAND_PRIOR);
            for &command in COMMANDS {
                let chance = self.score(command, start)?.exp();
                if chance > best {
                    (best, *word) = (chance, command.into());
                }
            }
        }
        Ok(heard)
    }

    /// The log-probability that `words` come next.
    pub fn score(&self, words: &str, start: &DecoderState) -> Result<f32> {
        let mut chance = 0.0;
        for spelling in self.spellings(words)? {
            let (mut state, mut score) = (start.clone(), start.scores[spelling[0] as usize]);
            for pair in spelling.windows(2) {
                if score < HOPELESS {
                    break;
                }
                state = DecoderState::after(state.cache, &pair[..1])?;
                score += state.scores[pair[1] as usize];
            }
            chance += score.exp();
        }
        Ok(chance.ln())
    }

    fn spellings(&self, words: &str) -> Result<Vec<Vec<u32>>> {
        let mut forms = vec![words.to_owned(), text::capitalised(words)];
        forms.dedup();
        forms.iter().map(|form| self.encode(&format!(" {form}"))).collect()
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self
            .tokenizer
            .encode_fast(text, false)
            .map_err(|error| anyhow!(error))?
            .get_ids()
            .into())
    }
}

fn special_token(tokenizer: &Tokenizer, name: &str) -> Result<u32> {
    tokenizer.token_to_id(&format!("<|{name}|>")).with_context(|| format!("no token is {name}"))
}

fn without_noises(text: &str) -> String {
    let parts = text.split(|c| NOISE_MARKS.contains(&c) || [')', ']'].contains(&c));
    parts.step_by(2).collect::<Vec<_>>().join(" ")
}

/// Captions have no digits.
fn spelt(text: &str) -> Vec<String> {
    text::words(&text.replace('%', " percent"))
        .into_iter()
        .map(|word| word.parse().map_or(word, phrase::spelt))
        .collect()
}

/// People say "stop, stop", and Whisper can repeat a short phrase until it runs out of tokens.
fn once(mut words: Vec<String>) -> Vec<String> {
    let repeats = |&length: &usize| {
        let last = words.len() - 1;
        let is_cut_short =
            |at: usize| at == last && at > length && words[at - length].starts_with(&words[at]);
        (length..=last).all(|at| words[at] == words[at - length] || is_cut_short(at))
    };
    let length = (1..=words.len() / 2).find(repeats).unwrap_or(words.len());
    words.truncate(length);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transcript_loses_its_named_noises_its_digits_and_its_repeats() {
        for (written, words) in [
            (" (dog barking) 2 dogs [MUSIC]", "two dogs"),
            (" *coughs*", ""),
            (" Stop, stop! Stop.", "stop"),
            (" palm tree palm tree palm tr", "palm tree"),
            (" apples a", "apples a"),
            (" a dog and a cat", "a dog and a cat"),
        ] {
            assert_eq!(once(spelt(&without_noises(written))).join(" "), words);
        }
    }
}
