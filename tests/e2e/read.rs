//! Reading signs, pages and codes. The reader needs no language model, so most of these run on `scvc`.

use std::process::Command;

use serde_json::Value;

use crate::harness::{Home, data, finish, models, text};

const WALL: &str = "color=tan:s=1920x1080:d=1:r=1,drawbox=200:300:400:780:teal:fill,noise=alls=8";
const PAPER: &str = "color=0xe8e8e0:s=1000x700:d=1:r=1";

fn ask(home: &Home, file: &str, questions: &[&str]) -> Vec<Value> {
    let events = finish(home.command("ask --json").arg(file).args(questions)).expect(0).events();
    assert_eq!(events.len(), questions.len(), "{events:?}");
    events
}

/// The filters that write `lines` from that place down, at that size.
fn written(lines: &[&str], (x, y, size): (i32, i32, i32)) -> String {
    let line = |(text, row): (&&str, i32)| {
        format!(",drawtext=text='{text}':x={x}:y={}-ascent:fontsize={size}", y + row * size * 8 / 5)
    };
    lines.iter().zip(1..).map(line).collect()
}

#[test]
fn small_text_is_read_with_its_price_and_none_is_invented() {
    let home = Home::scvc();
    let coffee = ["Fresh coffee", "$2.50"];
    for (name, graph) in [
        ("small.png", format!("{WALL}{}", written(&coffee, (1400, 200, 26)))),
        (
            "bare-wall.png",
            format!("color=tan:s=1280x720:d=1:r=1{}", written(&coffee, (600, 300, 20))),
        ),
        ("large.png", format!("{WALL},scale=3840:2160{}", written(&coffee, (2400, 900, 24)))),
    ] {
        home.draw(name, &graph);
        let sign = ask(&home, name, &["what does the sign say"]).remove(0);
        assert!(sign["kind"] == "read" && sign["short"] == "Fresh coffee $2.50", "{sign}");
    }
    home.draw(
        "cut.png",
        &format!("{WALL}{}", written(&["Tickets and information"], (1000, 300, 110))),
    );
    let cut = ask(&home, "cut.png", &["read this"]).remove(0);
    assert!(text(&cut).contains("Tickets and") && text(&cut).ends_with("turn right."), "{cut}");
    home.draw("bars.png", "smptebars=d=1:r=1");
    assert_eq!(ask(&home, "bars.png", &["read this"])[0]["reason"], "no_text");
}

#[test]
fn columns_are_read_in_turn_with_their_accents_however_the_page_is_turned() {
    let home = Home::scvc();
    let (left, right) = (
        ["The café opens at", "nine each day and", "shuts at dusk."],
        ["Herr Müller is at", "number 69 on the", "first floor today."],
    );
    let page =
        format!("{PAPER}{}{}", written(&left, (130, 220, 34)), written(&right, (560, 220, 34)));
    for turn in ["null", "transpose=clock", "transpose=cclock", "hflip,vflip", "rotate=0.3:c=gray"]
    {
        home.draw("page.png", &format!("{page},{turn}"));
        let read = ask(&home, "page.png", &["read all of it"]).remove(0);
        assert_eq!(read["short"], [left, right].concat().join(" "), "{turn}");
        std::fs::remove_file(home.path("page.png")).unwrap();
    }
}

#[test]
fn a_receipt_is_moved_through_and_answered_from() {
    let home = Home::scvc();
    let items = [
        "CORNER SHOP",
        "12/03/2027",
        "Milk",
        "Bread",
        "Apples",
        "Tea",
        "Eggs",
        "Rice",
        "TOTAL",
        "Cash",
        "Change",
    ];
    let amounts = ["1.45", "2.10", "3.85", "4.60", "2.00", "1.00", "15.00", "20.00", "5.00"];
    home.draw(
        "receipt.png",
        &format!("{PAPER}{}{}", written(&items, (200, 40, 30)), written(&amounts, (650, 136, 30))),
    );
    let events = ask(
        &home,
        "receipt.png",
        &[
            "read this",
            "next",
            "What is the total?",
            "find the date",
            "how much is the tea",
            "what is the phone number",
        ],
    );
    assert!(
        text(&events[0])
            .starts_with("A receipt, 11 lines. It says: CORNER SHOP, 12/03/2027, Milk 1.45,"),
        "{events:?}"
    );
    assert_eq!(events[1]["short"], "Eggs 2.00 Rice 1.00 TOTAL 15.00 Cash 20.00 Change 5.00");
    for (event, value) in events[2..].iter().zip(["15.00", "12/03/2027", "4.60"]) {
        assert!(
            event["kind"] == "text" && event["short"] == value && event["unsure"] == false,
            "{event}"
        );
    }
    assert_eq!(
        (text(&events[2]), text(&events[5])),
        ("The line says: TOTAL 15.00.", "I didn't find a phone number.")
    );
}

#[test]
fn a_code_is_read_as_text_and_a_barcode_is_named_from_the_users_table() {
    let home = Home::scvc();
    for (name, kind, content) in [
        ("qr.png", "qrcode", "http://robot.invalid/a?b={ $c }"),
        ("ean.png", "eanx", "400638133393"),
    ] {
        let flags = ["--scale=3", "--quietzones", "--whitesp=20", "-b", kind, "-d", content, "-o"];
        finish(Command::new("zint").args(flags).arg(home.path(name))).expect(0);
    }
    let code = ask(&home, "qr.png", &["scan the QR code", "read this"]);
    assert!(
        code.iter().all(|event| event["short"] == "http://robot.invalid/a?b={ $c }"),
        "{code:?}"
    );
    assert_eq!(text(&ask(&home, "ean.png", &["scan the barcode"])[0]), "A barcode: 4006381333931.");
    home.write("config/docent/pantry.csv", "Name;Barcode\nPink pen;4006381333931\n");
    home.configure("products.file = 'pantry.csv'");
    assert_eq!(
        text(&ask(&home, "ean.png", &["scan the barcode"])[0]),
        "The barcode is for Pink pen."
    );
}

#[test]
fn with_no_reader_the_language_model_guesses_and_says_so_once_with_smolvlm() {
    let home = Home::new();
    std::fs::create_dir(home.path("store")).unwrap();
    std::os::unix::fs::symlink(models().join("HuggingFaceTB"), home.path("store/HuggingFaceTB"))
        .unwrap();
    home.configure(&format!("models.dir = {:?}", home.path("store")));
    home.draw("sign.png", &format!("{PAPER}{}", written(&["FIRE EXIT"], (150, 200, 140))));
    let events = ask(&home, "sign.png", &["read this", "read this"]);
    assert!(
        events.iter().all(|event| event["unsure"] == true && text(event).contains("FIRE EXIT")),
        "{events:?}"
    );
    assert_eq!(
        Vec::from_iter(events.iter().map(|event| text(event).contains("missing"))),
        [true, false]
    );
}

#[test]
#[ignore = "needs DOCENT_TEST_DATA"]
fn a_displays_number_is_exact_or_unsure() {
    for (name, number) in [("a", "37.2"), ("c", "68.5")] {
        let file = data(&format!("faults/reading/seven-segment-{name}.jpg"));
        let read = ask(&Home::scvc(), &file, &["what does it say"]).remove(0);
        assert!(read["short"] == number || read["unsure"] == true, "{read}");
    }
}
