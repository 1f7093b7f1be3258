//! Two works never become one exhibit unasked, and one work never becomes two.

use serde_json::json;

use super::{correct, import, label, names_in, studio};
use crate::harness::{Home, text};

/// What docent says of the exhibits in `pictures`.
fn said_of(home: &Home, pictures: &str) -> Vec<String> {
    let events = home.docent(&format!("caption --json {pictures}")).expect(0).events();
    let exhibits = events.iter().filter(|event| event["type"] == "exhibit");
    exhibits.map(|event| text(event).to_owned()).collect()
}

#[test]
fn two_rooms_with_one_file_name_stay_two_works_however_often_they_are_imported() {
    let home = studio(&["east/1.png", "west/1.png"]);
    for _ in 0..2 {
        import(
            &home,
            "east",
            "east.csv",
            "picture,title,text,fact\n1.png,Eve,In oak.,Ada made it.",
        )
        .expect(0);
        import(&home, "west", "west.csv", "picture,title,text\n1.png,Adam,In ash.").expect(0);
        assert_eq!(names_in(&home, "venue"), ["1", "1-2"]);
    }
    assert_eq!(label(&home, "1-2"), json!({"title": "Adam", "medium": "In ash."}));
    assert_eq!(said_of(&home, "east/1.png west/1.png"), ["In oak.", "In ash."]);
}

#[test]
fn a_shared_stem_title_or_row_number_joins_nothing() {
    let home = studio(&[
        "a/1.png",
        "b/1.png",
        "a/1984.12.png",
        "b/1984.13.png",
        "a/untitled.png",
        "b/untitled.png",
    ]);
    for (first, second) in [
        ("picture,text\n1984.12,Red.", "picture,text\n1984.13,Blue."),
        ("picture,title\n1.png,Untitled", "picture,title\n1.png,Untitled"),
        ("picture,text\n1.png,Red.", "picture,text\n1.png,Blue."),
        ("title,text\nUntitled,Red.", "title,text\nUntitled,Blue."),
        ("id,picture,title\n7,1.png,Eve", "id,picture,title\n7,1.png,Adam"),
        ("number,picture,title\nn/a,1.png,Untitled", "number,picture,title\nn/a,1.png,Untitled"),
        ("number,picture,title\n7,1.png,Eve", "number,picture,title\n7,1.png,Adam"),
    ] {
        for _ in 0..2 {
            import(&home, "a", "sheet.csv", first).expect(0);
            import(&home, "b", "sheet.csv", second).expect(0);
            let exhibits = names_in(&home, "venue");
            let files = exhibits.iter().map(|name| names_in(&home, &format!("venue/{name}")).len());
            assert_eq!(Vec::from_iter(files), [2, 2], "{first}");
        }
        std::fs::remove_dir_all(home.path("venue")).unwrap();
    }
    for _ in 0..2 {
        import(&home, ".", "sheet.csv", "picture,title\na/1.png,Untitled\nb/1.png,Untitled")
            .expect(0);
        assert_eq!(names_in(&home, "venue"), ["1", "1-2"]);
    }
}

#[test]
fn works_that_have_no_picture_and_one_title_are_imported_again_as_they_were() {
    let home = studio(&[]);
    home.write("photos/.keep", "");
    let sheet = "title,text,room\nBox,,\nBox,Red.,\nBox,Red.,2\n---,,\n";
    for sheet in [sheet, sheet, &sheet.replace(",2", ",3")] {
        assert!(
            import(&home, "photos", "sheet.csv", sheet).expect(0).stdout.contains("Imported 3")
        );
        assert_eq!(names_in(&home, "venue"), ["box", "box-2", "box-3"]);
    }
    assert_eq!(label(&home, "box-3")["room"], "3");
}

#[test]
fn a_row_that_may_be_either_changes_nothing_until_it_names_its_exhibit() {
    let home = studio(&["a/1.png", "b/1.png"]);
    home.write("none/.keep", "");
    import(&home, "a", "a.csv", "id,picture,title,text\n7,1.png,Untitled,Red.").expect(0);
    for (folder, name, sheet) in [
        ("b", "a.csv", "id,picture,title,fact\n7,1.png,Untitled,It is blue."),
        ("b", "b.csv", "id,picture,title,text\n7,1.png,Untitled,Blue."),
        ("b", "b.csv", "id,picture,title\n7,1.png,Untitled"),
        ("b", "b.csv", "exhibit,picture,title\n7,1.png,Adam"),
        ("none", "a.csv", "id,title\n7,Adam"),
        ("none", "b.csv", "title,text\nUntitled,Blue."),
    ] {
        import(&home, folder, name, sheet).expect(1).says("line 2 may be the exhibit \"7\"");
        assert_eq!(label(&home, "7"), json!({"title": "Untitled", "medium": "Red."}));
    }
    import(&home, "b", "b.csv", "exhibit,picture,text\n7,1.png,Blue.").expect(0);
    assert_eq!(label(&home, "7"), json!({"title": "Untitled", "medium": "Blue."}));
    assert_eq!(names_in(&home, "venue/7"), ["1-2.png", "1.png", "exhibit.toml"]);
}

#[test]
fn a_work_that_is_renamed_moved_or_cropped_is_still_one_exhibit() {
    let home = studio(&["photos/eve.png"]);
    let rename = |from, to| std::fs::rename(home.path(from), home.path(to)).unwrap();
    import(&home, "photos", "may.csv", "picture,title,text\neve.png,Eve,In oak.").expect(0);
    rename("venue/eve", "venue/first-woman");
    correct(&home, "first-woman", "\"Eve\"", "\"Eva\"");
    rename("photos", "moved");
    import(&home, "moved", "june.csv", "picture,title,text\neve.png,Eve,In ash.").expect(0);
    home.write("cropped/.keep", "");
    home.draw(
        "cropped/front.png",
        &format!("movie={},crop=600:440", home.path("moved/eve.png").display()),
    );
    import(&home, "cropped", "july.csv", "picture,title,text\nfront.png,Eve,In ash.").expect(0);
    assert_eq!(names_in(&home, "venue"), ["first-woman"]);
    assert_eq!(label(&home, "first-woman"), json!({"title": "Eva", "medium": "In ash."}));
}

#[test]
fn a_name_in_another_case_or_with_its_accent_apart_is_the_same_exhibit() {
    let home = studio(&["front.png", "side.png"]);
    home.docent("exhibits add pietà front.png").expect(0);
    home.docent("exhibits add Pieta\u{300} front.png").expect(0);
    import(&home, ".", "sheet.csv", "exhibit,picture,text\nPIETÀ,front.png,In oak.").expect(0);
    assert_eq!(names_in(&home, "venue"), ["pietà"]);
    assert_eq!(said_of(&home, "front.png"), ["In oak."]);

    // Twins that were made by hand are named, and each can be reached by its own spelling.
    std::fs::create_dir(home.path("venue/Pietà")).unwrap();
    home.docent("exhibits list").expect(0).says("\"Pietà\" and \"pietà\" are one name");
    home.docent("exhibits add PIETÀ side.png").expect(1).says("could be");
    home.docent("exhibits remove Pietà").expect(0);
    assert_eq!(names_in(&home, "venue"), ["pietà"]);
}
