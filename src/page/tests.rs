use super::*;
use crate::engine::reader::Region;
use crate::language::{Field, Pack};

/// Two or more spaces part the spans of `drawn`, whose characters are 10 pixels wide. It is turned by `angle`.
fn page(drawn: &str, angle: f32) -> Page {
    let (mut spans, (sin, cos)) = (Vec::new(), angle.sin_cos());
    let span = regex::Regex::new(r"\S+(?: \S+)*").unwrap();
    for (row, line) in drawn.lines().enumerate() {
        for found in span.find_iter(line) {
            let (x, y) = (5.0 * (found.start() + found.end()) as f32, 24.0 * row as f32);
            let region = Region {
                centre: [x * cos - y * sin, x * sin + y * cos],
                width: 10.0 * found.len() as f32,
                height: 20.0,
                angle,
            };
            let word = |text: &str| Word {
                text: text.trim_end_matches('?').into(),
                probability: if text.ends_with('?') { 0.5 } else { 0.99 },
            };
            spans.push(Span { words: found.as_str().split(' ').map(word).collect(), region });
        }
    }
    spans.reverse();
    Page::of(&Scan { spans, angle, is_cut_short: false }, (1000, 1000))
}

/// The value, with a question mark if it is not sure.
fn answer(drawn: &str, question: &str) -> Option<String> {
    let (words, question) = (&Pack::english().reading, text::words(question));
    let found = page(drawn, 0.0).find(words.field_asked(&question).unwrap(), &question, words)?;
    Some(found.value + if found.is_sure { "" } else { "?" })
}

#[test]
fn columns_are_read_in_turn_and_a_table_row_by_row_at_any_angle() {
    let drawn = "\
      Notice to all of our visitors here today
The garden opens at     The tower is closed      Dogs are welcome on
nine each morning       for repairs until        all of the paths
and shuts at dusk.      the end of June.         but not the lawn.
Prices for this season are as follows, for every visitor who comes
Adult day ticket                 12.00
Child under twelve               4.50";
    for degrees in [0.0f32, 12.0, 90.0, 180.0, -90.0] {
        let lines = Vec::from_iter(page(drawn, degrees.to_radians()).lines.iter().map(Line::text));
        assert_eq!(
            lines[1..10].join(" "),
            "The garden opens at nine each morning and shuts at dusk. The tower is closed for repairs until the end of June. Dogs are welcome on all of the paths but not the lawn.",
            "{degrees}"
        );
        assert_eq!(lines[11..], ["Adult day ticket 12.00", "Child under twelve 4.50"], "{degrees}");
    }
}

#[test]
fn the_total_is_the_one_that_was_paid() {
    for (receipt, total) in [
        (
            "Subtotal  9.00\nTotal tax  0.90\nTotal  9.90\nCash  20.00\nChange  10.10\nTotal  9.00  0.90",
            Some("9.90"),
        ),
        (
            "Total  9.92\nRounding  -0.02\nTotal rounded  9.90\nCash  10.00\nChange  0.10",
            Some("9.90"),
        ),
        ("Total  12.00\nDiscount  2.00\nTotal due  10.00\nVisa  10.00", Some("10.00")),
        ("Total  12.00\nDiscount  2.00\nTotal due  10.00", Some("12.00?")),
        ("Total (VAT incl)  12.00\nTotal VAT  2.00", Some("12.00")),
        ("Total with tax  6.83\nTotal saving  0.10  Total  6.85\nCash  6.85", Some("6.85")),
        ("Totsl  7.40", Some("7.40")),
        ("Hotel  7.40", None),
        ("Total  7.42\nRounded  7.40\nCash  10.00\nChange  2.60", Some("7.40")),
        ("Amount due  1,204.50", Some("1,204.50")),
        ("Total  9.90?", Some("9.90?")),
        ("Milk  1.45\nSubtotal  1.45", None),
    ] {
        assert_eq!(answer(receipt, "what is the total").as_deref(), total, "{receipt}");
    }
}

#[test]
fn a_value_comes_from_the_line_with_its_label_or_not_at_all() {
    let label = "Packed 01/03/2027\nBest before:\n12 MAR 2027\nBoil for 8-10 minutes\nFax 020 7946 0001  Tel 020 7946 0000\nRye bread  2.10\nMilk  1.45";
    for (question, value) in [
        ("what is the use by date", Some("12 MAR 2027")),
        ("how long do I cook it", Some("8-10 minutes")),
        ("what is the phone number", Some("020 7946 0000")),
        ("how much is the bread", Some("2.10")),
        ("how much is the cheese", None),
        ("what is the date", Some("01/03/2027?")),
    ] {
        assert_eq!(answer(label, question).as_deref(), value, "{question}");
    }
    assert_eq!(answer("Packed 01/03/2027", "when does it expire"), None);
    assert_eq!(
        answer("Dear Sam,\nYours sincerely,\nG. Baroody", "who is this letter from").as_deref(),
        Some("G. Baroody")
    );
}

#[test]
fn a_dose_or_an_allergen_is_quoted_with_all_of_its_sentence() {
    let label = "Keep cool.\nDo not\ntake more than two\nin a day.\nMade in Leeds.";
    assert_eq!(
        answer(label, "what is the dose").as_deref(),
        Some("Do not take more than two in a day.")
    );
    assert_eq!(answer(label, "does it contain nuts"), None);
}

#[test]
fn a_receipt_is_known_and_a_page_past_the_limit_is_cut() {
    let words = &Pack::english().reading;
    assert_eq!(page("Milk  1.45\nTea  2.00\nTotal  3.45", 0.0).kind(words), Kind::Receipt);
    let long = page(&"a line of it\n".repeat(MAX_LINES + 1), 0.0);
    assert!(long.is_cut_short && long.lines.len() == MAX_LINES && long.kind(words) == Kind::Text);
    assert_eq!(long.find(Field::Total, &[], words), None);
}
