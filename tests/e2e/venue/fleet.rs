//! A venue's folder that another program copies to a running robot.

use std::fs;

use super::{correct, hang, museum};
use crate::client::Client;
use crate::harness::{Home, eventually, text};

fn revision(home: &Home, arguments: &str) -> String {
    home.docent(&format!("exhibits revision {arguments}")).expect(0).stdout.trim().to_owned()
}

#[test]
fn a_change_is_taken_up_only_once_it_is_whole() {
    let (home, client) = (museum(), Client::new());
    hang(&home, "wall.mp4", &[("photos/reef.png", 460)], 200);
    let arguments = format!("--listen {} --set venue.settle_seconds=0.5", client.address);
    let mut docent = home.run("wall.mp4", &arguments);
    docent.until("type", "exhibit");
    let status = |field: &str| client.get("/v1/status").json()[field].clone();
    let first = revision(&home, "");
    assert_eq!(
        (status("venue_revision"), status("venue_pending")),
        (first.clone().into(), false.into())
    );
    assert!(
        client
            .get("/metrics")
            .text()
            .contains(&format!("docent_venue_info{{revision=\"{first}\"}} 1"))
    );

    // rsync has brought the text, and is still at the picture.
    let picture = fs::read(home.path("other.png")).unwrap();
    home.write("venue/dunes/.side.png.Xy3k9Q", &picture[..100]);
    correct(&home, "reef", "study of", "sketch of");
    eventually(|| status("venue_pending") == true);
    assert_eq!(docent.during(3.0), Vec::<serde_json::Value>::new());

    // The copy breaks off, and leaves half of the picture.
    fs::rename(home.path("venue/dunes/.side.png.Xy3k9Q"), home.path("venue/dunes/side.png"))
        .unwrap();
    assert!(text(&docent.until("type", "error")).contains("cannot be read"));
    assert_eq!((status("venue_revision"), status("venue_pending")), (first.into(), true.into()));

    home.write("venue/dunes/side.png", &picture);
    assert!(text(&docent.until("type", "exhibit")).contains("sketch of"));
    assert_eq!(
        (status("venue_revision"), status("venue_pending")),
        (revision(&home, "").into(), false.into())
    );

    // A seal tells of a copy that has stopped between two files.
    home.write("venue/.revision.Xy3k9Q", "");
    correct(&home, "reef", "sketch of", "print of");
    let sealed = revision(&home, "--seal");
    fs::rename(home.path("venue/dunes"), home.path("dunes")).unwrap();
    fs::remove_file(home.path("venue/.revision.Xy3k9Q")).unwrap();
    assert!(text(&docent.until("type", "error")).contains(&format!("sealed as revision {sealed}")));
    fs::rename(home.path("dunes"), home.path("venue/dunes")).unwrap();
    eventually(|| status("venue_revision") == sealed.as_str());
}

#[test]
fn a_copy_has_the_same_revision_until_a_text_or_a_picture_differs() {
    let home = museum();
    let first = revision(&home, "");
    fs::rename(home.path("venue"), home.path("copy")).unwrap();
    let label = fs::read_to_string(home.path("copy/reef/exhibit.toml")).unwrap();
    home.write("copy/reef/exhibit.toml", label.replace('\n', "\r\n"));
    let of_the_copy = || revision(&home, "--set venue.dir=copy");
    assert_eq!(of_the_copy(), first);
    fs::copy(home.path("other.png"), home.path("copy/reef/reef.png")).unwrap();
    let second = of_the_copy();
    home.write("copy/venue.toml", "[de]\nhelp = 'Hilfe kommt.'");
    assert!(second != first && ![first, second].contains(&of_the_copy()));
}
