//! What users stored with release 1f030ca. `fixtures/1f030ca/venue` was made by its `exhibits add`,
//! `import` and `remove`, with files typed by hand in UTF-8, UTF-16 and Windows-1252. It is never remade.

use std::process::Command;

use serde_json::json;

use super::{correct, hang, import, label, named, names_in, studio};
use crate::client::Client;
use crate::harness::{Home, finish, text};

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/1f030ca/venue");

fn stored_venue() -> Home {
    let home = studio(&[]);
    finish(Command::new("cp").arg("-r").arg(STORED).arg(home.path("venue"))).expect(0);
    home
}

#[test]
fn its_venue_opens_with_every_exhibit_text_fact_and_picture() {
    let (home, client) = (stored_venue(), Client::new());
    assert!(
        home.docent("exhibits check")
            .expect(0)
            .stdout
            .ends_with("Musée du Port: 5 exhibits, 0 faults.\n")
    );
    let pictures = [
        "Minerva/front",
        "Minerva/side",
        "dunes/dunes",
        "east_wall/wall",
        "pieta/pieta",
        "reef/reef",
    ];
    let files = pictures.map(|picture| format!("venue/{picture}.jpg")).join(" ");
    assert_eq!(
        named(&home.docent(&format!("caption --json {files}")).expect(0).events()),
        pictures.map(|picture| format!("{} ahead", picture.split('/').next().unwrap()))
    );

    hang(&home, "wall.mp4", &[("venue/reef/reef.jpg", 460)], 60);
    let mut docent = home.run("wall.mp4", &format!("--listen {}", client.address));
    docent.until("type", "exhibit");
    assert_eq!(text(&docent.ask("where is the cafe")), "The café is upstairs.");
    let mut listed = client.get("/v1/exhibits").json();
    for exhibit in listed["exhibits"].as_array_mut().unwrap() {
        exhibit.as_object_mut().unwrap().retain(|key, _| key != "revision" && key != "files");
        exhibit["label"].as_object_mut().unwrap().retain(|_, value| !value.is_null());
    }
    let expected = json!([
        {"exhibit": "Minerva", "title": "Minerva", "pictures": 2, "label": {
            "title": "Minerva",
            "medium": "A marble bust of Minerva,\nthe Roman goddess of wisdom.",
            "solid": false,
            "facts": ["It came here from the duke's palace."],
        }},
        {"exhibit": "dunes", "title": "Dunes", "pictures": 1, "label": {
            "title": "Dunes", "medium": "Dunes at dusk.", "facts": ["It weighs two kilos."],
        }},
        {"exhibit": "east_wall", "title": "east wall", "pictures": 1, "label": {}},
        {"exhibit": "pieta", "title": "Pietà", "pictures": 1, "label": {
            "title": "Pietà", "high": "It cost £5, and measures 3 × 2 m.",
        }},
        {"exhibit": "reef", "title": "The Reef", "pictures": 1, "label": {
            "title": "The Reef",
            "low": "A reef.",
            "medium": "A study of a reef, signed “ANNA”.",
            "high": "Look at the coral.",
            "facts": ["Anna Byrne painted it in 1843.", "It isn’t a copy."],
        }},
    ]);
    assert_eq!(listed, json!({"exhibits": expected, "faults": []}));
}

#[test]
fn importing_into_its_venue_makes_no_twin_and_undoes_no_correction() {
    let home = stored_venue();
    let before = names_in(&home, "venue");
    home.write("photos/dunes.jpg", std::fs::read(home.path("venue/dunes/dunes.jpg")).unwrap());
    correct(&home, "dunes", "at dusk", "at noon");
    let sheet = "picture,title,medium,fact\ndunes.jpg,Dunes,Dunes at dusk.,It weighs two kilos.";
    let report = import(&home, "photos", "sheet.csv", sheet).expect(0).stdout;
    assert_eq!(label(&home, "dunes")["medium"], "Dunes at noon.");
    assert!(report.contains("dunes keeps its own medium"), "{report}");
    import(&home, "photos", "sheet.csv", sheet.replace("dusk", "night")).expect(0);
    assert_eq!(label(&home, "dunes")["medium"], "Dunes at night.");
    assert_eq!(names_in(&home, "venue"), before);
}

#[test]
fn a_config_in_windows_1252_still_finds_its_venue() {
    let home = stored_venue();
    std::fs::rename(home.path("venue"), home.path("città")).unwrap();
    home.write("old.toml", b"# Costs \xa35.\r\n[venue]\r\ndir = 'citt\xe0'\r\n");
    assert_eq!(home.docent("exhibits list --config old.toml").expect(0).stdout.lines().count(), 5);
}
