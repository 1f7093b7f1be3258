//! Lists of words. Nouns are in the singular.

/// Words that leave a phrase hanging.
#[rustfmt::skip]
pub const JOINING: &[&str] = &[
    "a", "about", "an", "and", "another", "are", "as", "at", "being", "by", "for", "from", "her",
    "his", "in", "into", "is", "its", "of", "on", "onto", "or", "some", "that", "the", "their",
    "to", "very", "was", "were", "which", "while", "who", "with",
];

/// Prepositions that say where a thing is, whatever it is doing.
#[rustfmt::skip]
pub const PLACING: &[&str] = &[
    "above", "behind", "beside", "by", "in", "inside", "near", "next", "on", "outside", "under",
];

/// Words that come before a noun and its adjectives.
#[rustfmt::skip]
pub const DETERMINERS: &[&str] = &[
    "a", "an", "another", "any", "few", "her", "his", "its", "many", "my", "no", "one", "our",
    "several", "some", "the", "their", "these", "this", "those", "your",
];

pub const NUMBERS: &[&str] =
    &["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/// Other words that name nothing.
#[rustfmt::skip]
pub const LINKS: &[&str] = &[
    "above", "across", "against", "along", "also", "among", "around", "atop", "be", "behind",
    "below", "beneath", "beside", "between", "but", "can", "do", "does", "down", "during", "each",
    "has", "have", "having", "he", "here", "him", "i", "inside", "it", "near", "next", "not", "now",
    "off", "other", "out", "outside", "over", "past", "she", "them", "then", "there", "they",
    "through", "toward", "towards", "under", "underneath", "up", "we", "what", "where", "you",
];

/// Words that start a sentence without an article.
#[rustfmt::skip]
pub const NO_ARTICLE: &[&str] = &[
    "anybody", "anyone", "anything", "bread", "broccoli", "cheese", "food", "fruit", "furniture",
    "grass", "hair", "he", "it", "luggage", "meat", "rice", "sand", "scaffolding", "she", "smoke", "snow",
    "somebody", "someone", "something", "staff", "that", "there", "they", "traffic", "water",
];

/// Colours, sizes and the like.
#[rustfmt::skip]
pub const ADJECTIVES: &[&str] = &[
    "beige", "big", "black", "blond", "blonde", "blue", "bright", "brown", "busy", "clear",
    "colored", "colorful", "dark", "elderly", "empty", "gold", "golden", "grassy", "gray", "green",
    "grey", "huge", "large", "light", "little", "long", "metal", "narrow", "old", "older", "open",
    "orange", "pink", "plastic", "purple", "red", "rocky", "sandy", "short", "silver", "small",
    "snowy", "striped", "tall", "tan", "tiled", "tiny", "white", "wide", "wooden", "yellow",
    "young",
];

/// Nouns for amounts and places, which cannot be looked for.
#[rustfmt::skip]
pub const NOT_THINGS: &[&str] = &[
    "air", "area", "back", "background", "body", "bottom", "bunch", "camera", "center", "close",
    "corner", "couple", "day", "distance", "edge", "end", "foreground", "front", "group", "herd",
    "image", "left", "lot", "middle", "night", "number", "pair", "photo", "picture", "piece",
    "pile", "right", "row", "scene", "set", "side", "slice", "stack", "top", "variety", "video",
    "view", "way",
];

/// Nouns that end as verbs do.
#[rustfmt::skip]
pub const NOT_VERBS: &[&str] = &[
    "anything", "awning", "building", "ceiling", "clothing", "drawing", "dressing", "dumpling",
    "earring", "filling", "frosting", "icing", "lighting", "painting", "pudding", "railing",
    "seaweed", "something", "spring", "string", "swing", "thing", "topping", "wedding",
];

/// Verbs and adverbs that follow a noun, and that no ending gives away.
#[rustfmt::skip]
pub const OTHER_VERBS: &[&str] = &[
    "ahead", "alone", "eat", "eats", "full", "graze", "grazes", "hold", "holds", "indoors", "lie", "lies",
    "lit", "look", "looks", "made", "nearby", "outdoors", "play", "plays", "pose", "poses", "ready",
    "ride", "rides", "run", "runs", "says", "shows", "sit", "sits", "stand", "stands", "together",
    "walk", "walks", "worn",
];

/// People, by a guess at their gender.
#[rustfmt::skip]
pub const MALE: &[&str] = &[
    "boy", "brother", "businessman", "dad", "dude", "father", "fisherman",
    "gentleman", "grandfather", "groom", "guy", "husband", "male", "man", "policeman",
    "son",
];

/// The same.
#[rustfmt::skip]
pub const FEMALE: &[&str] = &[
    "actress", "bride", "businesswoman", "daughter", "female", "girl",
    "grandmother", "lady", "mom", "mother", "sister", "waitress", "wife", "woman",
];

/// Other words for people.
#[rustfmt::skip]
pub const PEOPLE: &[&str] = &[
    "adult", "anybody", "anyone", "athlete", "audience", "baby", "batter", "biker", "chef", "child",
    "climber", "crowd", "customer", "cyclist", "dancer", "doctor", "driver", "family", "friend",
    "hiker", "human", "individual", "infant", "kid", "officer", "passenger", "pedestrian", "person",
    "player", "rider", "runner", "shopper", "singer", "skateboarder", "skater", "skier",
    "snowboarder", "soldier", "somebody", "someone", "spectator", "student", "surfer", "swimmer",
    "teacher", "teen", "teenager", "toddler", "tourist", "worker",
];

/// Pronouns that imply a person.
#[rustfmt::skip]
pub const PRONOUNS: &[&str] = &[
    "he", "her", "herself", "him", "himself", "his", "she",
];

/// Nouns of two words, of which the first looks like a verb.
#[rustfmt::skip]
pub const COMPOUNDS: &[[&str; 2]] = &[
    ["bathing", "suit"], ["cutting", "board"], ["dining", "room"], ["dining", "table"],
    ["frying", "pan"], ["living", "room"], ["mixing", "bowl"], ["parking", "lot"],
    ["parking", "meter"], ["shopping", "cart"], ["steering", "wheel"], ["swimming", "pool"],
    ["vending", "machine"], ["filing", "cabinet"], ["recycling", "bin"], ["watering", "can"],
    ["washing", "machine"], ["waiting", "room"],
];

/// After these, "can" is a noun.
pub const BEFORE_CAN: &[&str] = &["a", "beer", "garbage", "soda", "tin", "trash", "watering"];

/// Words for one and the same thing, between which a captioner wavers. Another place or action is
/// news, however near: a sidewalk is not a street, and crossing is not walking.
#[rustfmt::skip]
pub const SYNONYMS: &[&[&str]] = &[
    &["street", "road"], &["sidewalk", "pavement"], &["path", "walkway"], &["hallway", "corridor", "hall"],
    &["store", "shop"], &["table", "desk"], &["couch", "sofa"], &["car", "vehicle"], &["bicycle", "bike"],
    &["grass", "lawn"], &["floor", "ground"], &["cup", "mug"], &["television", "tv"], &["dog", "puppy"],
    &["bin", "can"], &["cat", "kitten"], &["bird", "parrot", "cockatoo"], &["boat", "ship"], &["airplane", "plane", "jet"],
    &["walking", "strolling"], &["lying", "laying"], &["driving", "moving", "traveling"],
];

/// Things that are easily taken for each other, so that training never calls one absent beside the other.
#[rustfmt::skip]
pub const RELATED: &[&[&str]] = &[
    &["street", "sidewalk", "path"], &["room", "office"], &["table", "counter", "surface"],
    &["grass", "field", "park"], &["walking", "crossing"],
];
