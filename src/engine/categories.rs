//! The kinds of thing that the detector knows, and people's words for them.

use crate::api::intent::Subject;
use crate::language::english::inflection::singular;
use crate::language::english::phrase;

/// By COCO's category id, some of which are not used.
#[rustfmt::skip]
pub const NAMES: [&str; 91] = [
    "", "person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat", "traffic light",
    "fire hydrant", "", "stop sign", "parking meter", "bench", "bird", "cat", "dog", "horse", "sheep", "cow",
    "elephant", "bear", "zebra", "giraffe", "", "backpack", "umbrella", "", "", "handbag", "tie", "suitcase",
    "frisbee", "ski", "snowboard", "sports ball", "kite", "baseball bat", "baseball glove", "skateboard",
    "surfboard", "tennis racket", "bottle", "", "wine glass", "cup", "fork", "knife", "spoon", "bowl", "banana",
    "apple", "sandwich", "orange", "broccoli", "carrot", "hot dog", "pizza", "donut", "cake", "chair", "couch",
    "potted plant", "bed", "", "table", "", "", "toilet", "", "tv", "laptop", "mouse", "remote", "keyboard",
    "cell phone", "microwave", "oven", "toaster", "sink", "refrigerator", "", "book", "clock", "vase", "scissors",
    "teddy bear", "hair drier", "toothbrush",
];

const ANIMALS: &[&str] =
    &["bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"];

#[rustfmt::skip]
const OTHER_WORDS: &[(&[&str], &[&str])] = &[
    (&["human", "individual", "visitor"], &["person"]),
    (&["bike"], &["bicycle", "motorcycle"]), (&["motorbike"], &["motorcycle"]),
    (&["plane", "aeroplane", "jet", "aircraft"], &["airplane"]), (&["lorry"], &["truck"]), (&["ship"], &["boat"]),
    (&["vehicle"], &["car", "truck", "bus", "motorcycle"]), (&["hydrant"], &["fire hydrant"]),
    (&["animal"], ANIMALS),
    (&["puppy"], &["dog"]), (&["kitten"], &["cat"]), (&["cattle"], &["cow"]),
    (&["rucksack"], &["backpack"]), (&["purse"], &["handbag"]), (&["bag"], &["backpack", "handbag", "suitcase"]),
    (&["luggage"], &["suitcase"]), (&["ball"], &["sports ball"]), (&["racket", "racquet"], &["tennis racket"]),
    (&["mug"], &["cup"]), (&["doughnut"], &["donut"]), (&["hotdog"], &["hot dog"]),
    (&["seat"], &["chair", "bench", "couch"]), (&["sofa", "settee"], &["couch"]), (&["plant", "houseplant"], &["potted plant"]),
    (&["dining table", "desk"], &["table"]), (&["television", "monitor"], &["tv"]), (&["computer"], &["laptop", "tv"]),
    (&["remote control"], &["remote"]), (&["phone", "mobile", "mobile phone", "cellphone", "smartphone"], &["cell phone"]),
    (&["stove", "cooker"], &["oven"]), (&["fridge"], &["refrigerator"]), (&["teddy"], &["teddy bear"]),
    (&["hair dryer", "hairdryer"], &["hair drier"]), (&["scissor"], &["scissors"]),
];

/// The detector's names that a subject may have.
#[derive(Debug, PartialEq)]
pub struct Category {
    pub names: Vec<&'static str>,
    /// False if the subject is narrower, as "red car" and "woman" are.
    pub is_exact: bool,
}

impl Category {
    pub fn of(subject: &Subject) -> Option<Self> {
        let (noun, before) = subject.0.split_last()?;
        let noun = singular(noun);
        let pair = before.last().map(|word| (format!("{word} {noun}"), 2));
        let named = pair.into_iter().chain([(noun.to_string(), 1)]).find_map(|(name, length)| {
            let own = NAMES.iter().find(|&&own| own == name).map(|&own| vec![own]);
            let other = || {
                OTHER_WORDS
                    .iter()
                    .find(|(words, _)| words.contains(&name.as_str()))
                    .map(|(_, names)| names.to_vec())
            };
            Some(Self { names: own.or_else(other)?, is_exact: length == subject.0.len() })
        });
        named.or(phrase::is_person(&noun).then(|| Self { names: vec!["person"], is_exact: false }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::text::words;

    #[test]
    fn people_s_words_find_their_category() {
        for (said, expected) in [
            ("people", Some(("person", true))),
            ("women", Some(("person", false))),
            ("hot dogs", Some(("hot dog", true))),
            ("brown dog", Some(("dog", false))),
            ("fridge", Some(("refrigerator", true))),
            ("scissors", Some(("scissors", true))),
            ("door", None),
        ] {
            let expected =
                expected.map(|(name, is_exact)| Category { names: vec![name], is_exact });
            assert_eq!(Category::of(&Subject(words(said))), expected, "{said}");
        }
    }
}
