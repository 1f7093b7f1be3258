//! Spreadsheets as catalogues and old programs save them.

use std::process::Command;

use serde_json::json;

use super::{import, label, names_in, studio};
use crate::harness::{data, finish};

#[test]
fn html_a_catalogues_headings_and_cells_of_several_lines_give_what_they_mean() {
    let home = studio(&["photos/a.png"]);
    for (sheet, expected) in [
        (
            "picture,title,description\na.png,<em>Eve</em>,<p>Carved oak</p><p>Lent by Byrne &amp; Co<br>in her aunt&#39;s name.</p>",
            json!({"title": "Eve", "medium": "Carved oak. Lent by Byrne & Co in her aunt's name."}),
        ),
        (
            "Accession No.,Title,Artist,Date,Medium,Dimensions,Gallery,Image\n1921.40,Eve,Ada Byrne,c. 1650,Oak,61 × 50 cm,7,a.png",
            json!({"title": "Eve", "number": "1921.40", "maker": "Ada Byrne", "date": "c. 1650", "material": "Oak", "size": "61 × 50 cm", "room": "7"}),
        ),
        (
            "Dublin Core:Title,Dublin Core:Creator,Dublin Core:Description,file\nEve,Ada Byrne,In oak.,a.png",
            json!({"title": "Eve", "maker": "Ada Byrne", "medium": "In oak."}),
        ),
        (
            "picture,text,facts\r\na.png,\"Eve\nAda Byrne\nOak\",\"It was not\ncarved in Rome.\nIt is old.\"\r\n",
            json!({"medium": "Eve. Ada Byrne. Oak", "facts": ["It was not carved in Rome.", "It is old."]}),
        ),
    ] {
        import(&home, "photos", "sheet.csv", sheet).expect(0);
        assert_eq!(label(&home, "a"), expected);
        std::fs::remove_dir_all(home.path("venue")).unwrap();
    }
}

#[test]
fn a_row_of_totals_is_named_and_makes_no_exhibit() {
    let home = studio(&["photos/a.png"]);
    let sheet = "picture,title,room\n---,---,---\na.png,Eve,7\nTotal,,7";
    let report = import(&home, "photos", "sheet.csv", sheet).expect(1).stdout;
    assert!(report.contains("line 4: photos has no picture \"Total\""), "{report}");
    assert_eq!(names_in(&home, "venue"), ["a"]);
}

#[test]
fn a_quote_that_is_left_open_is_named_and_swallows_no_row() {
    let home = studio(&["photos/a.png", "photos/b.png"]);
    for delimiter in ["\t", ",", ";"] {
        let sheet =
            "picture|text\na.png|\"So she said.\nb.png|Its width is 9\"\n".replace('|', delimiter);
        // If the next line is no whole row, it may be a part of the cell.
        let doubtful = sheet.replace("said.\n", "said.\nAnd left.\n");
        import(&home, "photos", "sheet.csv", doubtful).expect(1).says("line 2: a quotation mark");
        assert!(names_in(&home, "venue").is_empty());

        let report = import(&home, "photos", "sheet.csv", sheet).expect(1).stdout;
        assert!(report.contains("fault: line 2: a quotation mark"), "{report}");
        assert_eq!(label(&home, "a"), json!({"medium": "\"So she said."}));
        assert_eq!(label(&home, "b"), json!({"medium": "Its width is 9\""}));
        std::fs::remove_dir_all(home.path("venue")).unwrap();
    }
}

#[test]
fn a_workbook_gives_what_its_cells_show_and_needs_no_pictures() {
    let home = studio(&[]);
    for format in ["xlsx", "ods"] {
        let sheet =
            format!("{}/tests/fixtures/venue/catalogue.{format}", env!("CARGO_MANIFEST_DIR"));
        let report = finish(home.command("exhibits import").arg(&sheet)).expect(0).stdout;
        assert!(report.contains("2 exhibits without a picture can be asked about"), "{report}");
        assert_eq!(
            label(&home, "eve"),
            json!({"title": "Eve", "number": "1921.40", "date": "1650", "room": "Room 7", "medium": "Eve, in oak.", "fr": {"medium": "Ève, en chêne."}})
        );
        let adam = label(&home, "adam");
        assert_eq!([&adam["date"], &adam["room"]], ["1902-03-04", "Room 7"]);
        finish(home.command("exhibits import --sheet Loans").arg(&sheet))
            .expect(1)
            .says("\"Works\"");
        home.write("cut.xlsx", &std::fs::read(&sheet).unwrap()[..600]);
        home.docent("exhibits import cut.xlsx").expect(1).says("cannot be read as xlsx");
        std::fs::remove_dir_all(home.path("venue")).unwrap();
    }
}

#[test]
fn a_dry_run_shows_how_each_column_is_taken_and_a_flag_overrides_that() {
    let home = studio(&[]);
    home.write("sheet.csv", "Titel,Künstler,Text,Notiz\nEva,Ada Byrne,Aus Eiche.,Old.");
    home.docent("exhibits import sheet.csv").expect(1).says("--column");
    let import = "exhibits import sheet.csv --column Titel=title --column Text=text_de";
    let report = home.docent(&format!("{import} --dry-run")).expect(0).stdout;
    for line in [
        "\"Text\" is the medium text in de: Aus Eiche.",
        "\"Künstler\" is not imported",
        "Would import 1 exhibit",
    ] {
        assert!(report.contains(line), "{report}");
    }
    assert!(!home.path("venue").exists());
    home.docent(&format!("{import} --column Maler=maker")).expect(1).says("no column \"Maler\"");
    home.docent(&format!("{import} --column Notiz=colour")).expect(2).says("HEADING=FIELD");
    let import = format!("{import} --column künstler=maker --column Notiz=fact");
    home.docent(&import).expect(0);
    assert_eq!(
        label(&home, "eva"),
        json!({"title": "Eva", "maker": "Ada Byrne", "facts": ["Old."], "de": {"medium": "Aus Eiche."}})
    );

    // A corrected translation outlasts an import, until its cell changes.
    super::correct(&home, "eva", "Eiche", "Ulme");
    assert!(home.docent(&import).expect(0).stdout.contains("keeps its own medium in de"));
    home.write("sheet.csv", "Titel,Künstler,Text,Notiz\nEva,Ada Byrne,Aus Esche.,Old.");
    assert!(
        home.docent(&format!("{import} --dry-run")).expect(0).stdout.contains("would be replaced")
    );
    assert_eq!(label(&home, "eva")["de"]["medium"], "Aus Ulme.");
    home.docent(&import).expect(0);
    assert_eq!(label(&home, "eva")["de"]["medium"], "Aus Esche.");
}

#[test]
#[ignore = "needs DOCENT_TEST_DATA"]
fn the_mets_export_is_imported_with_its_broken_rows_named() {
    let home = studio(&[]);
    let sheet = data("collections/met/MetObjects.csv");
    let report = finish(home.command("exhibits import --dry-run").arg(&sheet)).stdout;
    assert!(report.contains("line 330 was broken inside its \"Dimensions\""), "{report}");
    // Only the first line of a record has its flags.
    let text = String::from_utf8_lossy(&std::fs::read(sheet).unwrap()).into_owned();
    let is_record = |line: &&str| line.contains(";True;") || line.contains(";False;");
    let records = text.lines().filter(is_record).count();
    assert!(report.contains(&format!("Would import {records} exhibits")), "{report}");
}

#[test]
fn an_encoding_that_is_not_unicode_is_named_with_what_it_gave_and_can_be_corrected() {
    let home = studio(&["photos/a.png", "photos/b.png"]);
    let text = "picture,title\ra.png,Noël à Orléans\r";
    for (bytes, sample) in [
        (encoding_rs::WINDOWS_1252.encode(text).0.to_vec(), "Noël / à / Orléans"),
        (["picture,title\na.png,Köln\nb.png,Caf".as_bytes(), b"\xe9"].concat(), "KÃ¶ln / Café"),
        (encoding_rs::MACINTOSH.encode(text).0.to_vec(), "No‘l / ˆ / OrlŽans"),
    ] {
        let report = import(&home, "photos", "sheet.csv", bytes).expect(0).stdout;
        assert!(
            report.contains(&format!("read as windows-1252, which gives: {sample}.")),
            "{report}"
        );
    }
    home.docent("exhibits import photos sheet.csv --encoding utf-8")
        .expect(1)
        .says("line 2 has bytes");
    home.docent("exhibits import photos sheet.csv --encoding macintosh").expect(0);
    assert_eq!(label(&home, "a"), json!({"title": "Noël à Orléans"}));
    assert_eq!(names_in(&home, "venue"), ["a", "b"]);
    assert!(!import(&home, "photos", "sheet.csv", text).expect(0).stdout.contains("Unicode"));
}

#[test]
fn a_sheet_of_30_mb_is_refused_for_its_cause_in_little_memory() {
    let home = studio(&["photos/a.png"]);
    for (start, repeated, cause) in [
        ("", ",", "no row of headings"),
        ("picture,title\na.png,Eve", ",", "line 2: the row is over the limit"),
        ("picture,title\n", "a\n", "over the limit of 5000 rows"),
    ] {
        home.write("sheet.csv", start.to_owned() + &repeated.repeat(30_000_000 / repeated.len()));
        let docent = home.command("exhibits import photos sheet.csv");
        let mut capped = Command::new("prlimit");
        capped.arg("--data=400000000").arg(docent.get_program()).args(docent.get_args());
        capped.current_dir(home.path("")).env("XDG_CONFIG_HOME", home.path("config"));
        finish(&mut capped).expect(1).says(cause);
    }
}
