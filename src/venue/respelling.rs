//! Putting a venue's own pronunciations, its `[say]` table, into a text that is about to be spoken.

use unicode_normalization::UnicodeNormalization;

use super::label::Place;

impl Place {
    /// `text` with each name in the table replaced by its sound. Names match as whole words in any letter case, and
    /// the longest one wins.
    pub fn respelt(&self, text: &str) -> String {
        let (text, mut spoken, mut at) = (Vec::from_iter(text.nfc()), String::new(), 0);
        let is_in_a_word = |at: usize| text.get(at).is_some_and(|c| c.is_alphanumeric());
        while at < text.len() {
            let starts_a_word = at == 0 || !is_in_a_word(at - 1);
            let found = self.say.iter().filter(|_| starts_a_word).filter_map(|(name, sound)| {
                let end = name.nfc().try_fold(at, |end, letter| {
                    text.get(end)?.to_lowercase().eq(letter.to_lowercase()).then_some(end + 1)
                })?;
                (end > at && !is_in_a_word(end)).then_some((end, sound))
            });
            match found.max_by_key(|&(end, _)| end) {
                Some((end, sound)) => (spoken, at) = (spoken + sound, end),
                None => {
                    spoken.push(text[at]);
                    at += 1;
                }
            }
        }
        spoken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_names_are_respelt_once_and_the_longest_first() {
        let say =
            [("Pieta\u{300}", "pyeh-ta"), ("van", "fan"), ("van Gogh", "van Goff"), ("", "x")];
        let say = say.map(|(name, sound)| (name.into(), sound.into())).into();
        assert_eq!(
            Place { say, ..Place::default() }
                .respelt("The PIETÀ, Van Gogh's caravan, vans, van Eyck"),
            "The pyeh-ta, van Goff's caravan, vans, fan Eyck"
        );
    }
}
