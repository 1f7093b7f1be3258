use super::*;

const RECEIPT: &str = "desk\nBAROODY STORES\n12/03/2027\nMilk 1.45\nBread 2.10\nApples 3.85\nTea 4.60\nEggs 2.00\nJam 3.00?\nRice 1.00\nTOTAL 18.00\nCash 20.00\nChange 2.00\nThank you";

fn looking_at(scene: &str) -> Room {
    let mut room = Room::new(&[]);
    room.say("stop").show(1, 0, scene).wait(1.0);
    room
}

impl Room {
    fn reply_to(&mut self, words: &str) -> String {
        self.say(words).wait(1.0).concat()
    }
}

#[test]
fn a_long_text_is_read_in_parts_and_stays_in_hand_when_it_has_left_the_view() {
    const FIRST: &str = "BAROODY STORES, 12/03/2027, Milk 1.45, Bread 2.10, Apples 3.85, Tea 4.60.";
    const SECOND: &str =
        "Eggs 2.00, Jam 3.00 (unsure), Rice 1.00, TOTAL 18.00, Cash 20.00, Change 2.00.";
    let mut room = looking_at(RECEIPT);
    assert_eq!(
        room.reply_to("read this"),
        format!("A receipt, 13 lines. It says: {FIRST} Say next for more.")
    );
    room.darken().wait(1.0);
    for (words, reply) in [
        ("next", SECOND),
        ("again", SECOND),
        ("back", FIRST),
        ("skip ahead", "Thank you. That is the end."),
        ("next", "That is the end."),
        ("start over", FIRST),
        ("spell Barudi", "BAROODY: B, A, R, O, O, D, Y."),
        ("spell zeppelin", "I didn't find that word in the text."),
        ("find the date", "Earlier: The line says: 12/03/2027."),
        ("what is the total", "Earlier: The line says: TOTAL 18.00."),
        ("spell that", "18.00: 1, 8, point, 0, 0."),
    ] {
        assert_eq!(room.reply_to(words), reply, "{words}");
    }
    assert_eq!(
        room.say("forget that").reply_to("next"),
        "I have forgotten what I saw.I haven't read anything. Say read this."
    );
}

#[test]
fn an_answer_quotes_its_line_or_says_that_there_is_none() {
    let mut room = looking_at(RECEIPT);
    for (words, reply) in [
        ("how much is the bread", "The line says: Bread 2.10."),
        ("how much was the jam", "Possibly: The line says: Jam 3.00."),
        ("what is the phone number", "I didn't find a phone number."),
    ] {
        assert_eq!(room.reply_to(words), reply, "{words}");
    }
    room.show(2, 0, "desk\nCORNER SHOP\nSoap 1.00\nThank you").wait(0.1);
    assert_eq!(room.reply_to("what is the total"), "I didn't find a total.");
}

#[test]
fn a_label_is_quoted_on_allergens_and_its_silence_or_an_earlier_label_says_nothing() {
    let mut room = looking_at("tin\nOat bar.\nMay contain nuts.");
    let said = room.reply_to("does this contain nuts");
    assert_eq!(
        said,
        "It says: May contain nuts. I may have missed a line, and I can't judge what is safe."
    );
    room.show(2, 0, "tin\nSoup").wait(0.1);
    assert!(room.reply_to("does this contain nuts").starts_with("I can't judge what is safe"));
}

#[test]
fn a_package_is_named_by_its_label_and_any_other_view_is_described() {
    assert_eq!(looking_at("a carton\nOatly").reply_to("what is this"), "A carton. It says Oatly.");
    for (scene, reply) in [
        ("a can or a carton\nOatly", "A package. It says Oatly."),
        ("a box or a book\nEmma", "It says: Emma."),
    ] {
        assert_eq!(looking_at(scene).reply_to("what is this"), reply);
    }
    assert_eq!(looking_at("a carton of milk").reply_to("what is this"), "a carton.");
    assert_eq!(looking_at("hall").reply_to("what is this"), "hall, medium");
}

#[test]
fn with_no_reader_it_guesses_and_says_why_once() {
    let mut room = looking_at("Exit");
    room.models.script.lock().lacks_reader = true;
    assert!(
        room.reply_to("read this")
            .starts_with("Possibly: It says: Exit. My model for reading is missing")
    );
    assert_eq!(room.reply_to("read this"), "Possibly: It says: Exit.");
}
