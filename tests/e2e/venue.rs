//! A venue, from a spreadsheet to what a visitor is told.

mod fleet;
mod identity;
mod reimport;
mod sheets;
mod stored;
mod writers;

use rustix::process::Signal;
use serde_json::Value;

use crate::client::Client;
use crate::harness::{Finished, Home, data, finish, free_port, kinds, text};

const SHEET: &str = "Hall 2\nPicture;Title;Low;Medium;High;Facts
reef.png;The Reef;A reef.;A woman's study of a reef, signed “ANNA”.;Look at the coral.;Anna Atkins painted it in 1843.
dunes.png;Dunes;;Dunes at dusk.;;It weighs two kilos.\n";

/// Blots of colour, which differ with `seed`.
fn paint(home: &Home, name: &str, seed: u32) {
    let shade =
        |channel| format!("'255*mod(abs(sin(X*12.9+Y*78.2+{seed}*3.7+{channel})*43758),1)'");
    let [r, g, b] = [0, 1, 2].map(shade);
    home.draw(
        name,
        &format!(
            "nullsrc=s=32x24:d=1:r=1,format=gbrp,geq=r={r}:g={g}:b={b},scale=640:480:flags=bicubic"
        ),
    );
}

/// The graph of a wall on which each of `pictures` hangs, turned a little, at its distance from the left.
fn wall(pictures: &[(&str, u32)], seconds: u32) -> String {
    let hang = |(name, left): &(&str, u32)| {
        format!("[w];movie={name},scale=360:300,rotate=0.1[p];[w][p]overlay={left}:200")
    };
    format!("color=tan:s=1280x720:r=5:d={seconds}") + &pictures.iter().map(hang).collect::<String>()
}

pub fn hang(home: &Home, name: &str, pictures: &[(&str, u32)], seconds: u32) {
    let paths: Vec<_> =
        pictures.iter().map(|(name, _)| home.path(name).display().to_string()).collect();
    let pictures: Vec<_> =
        paths.iter().zip(pictures).map(|(path, (_, left))| (&path[..], *left)).collect();
    let frames = if name.ends_with("png") { ",trim=end_frame=1" } else { "" };
    home.draw(name, &(wall(&pictures, seconds) + frames));
}

/// An empty venue, and a painting in each of the files `pictures`, no two alike.
fn studio(pictures: &[&str]) -> Home {
    let home = Home::scvc();
    home.configure(&format!("venue.dir = {:?}\nscvc.backbone = 'resnet50'", home.path("venue")));
    for (name, seed) in pictures.iter().zip(1..) {
        std::fs::create_dir_all(home.path(name).parent().unwrap()).unwrap();
        paint(&home, name, seed);
    }
    home
}

/// Saves `rows` as the sheet `name`, and imports it with the pictures in `folder`.
fn import(home: &Home, folder: &str, name: &str, rows: impl AsRef<[u8]>) -> Finished {
    home.write(name, rows);
    home.docent(&format!("exhibits import {folder} {name}"))
}

/// The names in a folder, in order and without the hidden ones.
fn names_in(home: &Home, folder: &str) -> Vec<String> {
    let entries = home.path(folder).read_dir().into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names
}

fn label_text(home: &Home, exhibit: &str) -> String {
    std::fs::read_to_string(home.path(&format!("venue/{exhibit}/exhibit.toml"))).unwrap_or_default()
}

/// An exhibit's file, less its version.
fn label(home: &Home, exhibit: &str) -> Value {
    let mut table: toml::Table = label_text(home, exhibit).parse().unwrap();
    table.remove("version");
    serde_json::to_value(table).unwrap()
}

/// Changes an exhibit's file as a curator would, in an editor.
fn correct(home: &Home, exhibit: &str, from: &str, to: &str) {
    let text = label_text(home, exhibit);
    assert!(text.contains(from), "{text}");
    home.write(&format!("venue/{exhibit}/exhibit.toml"), text.replace(from, to));
}

pub fn museum() -> Home {
    let home = Home::scvc();
    home.configure(&format!(
        "venue.dir = {:?}\nscvc.backbone = 'resnet50'\nwording.neutral_people = true",
        home.path("venue")
    ));
    home.write("sheet.csv", SHEET);
    home.write("photos/.keep", "");
    for (name, seed) in [("photos/reef.png", 1), ("photos/dunes.png", 2), ("other.png", 3)] {
        paint(&home, name, seed);
    }
    let imported = home.docent("exhibits import photos sheet.csv").expect(0);
    assert!(imported.stdout.ends_with("\nImported 2 exhibits, with 2 new pictures.\n"));
    home
}

fn named(events: &[Value]) -> Vec<String> {
    let exhibits = events.iter().filter(|event| event["type"] == "exhibit");
    exhibits
        .map(|event| format!("{} {}", event["exhibit"], event["side"]).replace('"', ""))
        .collect()
}

#[test]
fn taught_works_are_named_with_their_sides_and_no_other_is() {
    let home = museum();
    hang(
        &home,
        "wall.png",
        &[("photos/dunes.png", 20), ("other.png", 460), ("photos/reef.png", 860)],
        1,
    );
    let events = home.docent("caption --json wall.png other.png").expect(0).events();
    assert_eq!(kinds(&events), ["exhibit", "exhibit", "caption", "caption"]);
    assert_eq!(named(&events), ["reef right", "dunes left"]);
    assert_eq!(text(&events[0]), "A woman's study of a reef, signed “ANNA”.");

    home.docent("exhibits add copy photos/reef.png").expect(0);
    assert_eq!(named(&home.docent("caption --json wall.png").expect(0).events()), ["dunes left"]);
    let checked = home.docent("exhibits check").expect(1).stdout;
    assert!(checked.contains("copy and reef could be confused"), "{checked}");
    assert!(checked.contains("dunes has no text for low, high"), "{checked}");
}

#[test]
fn a_visitor_hears_the_curator_and_a_reload_takes_up_a_new_exhibit() {
    let home = museum();
    home.write("venue/venue.toml", "facts = ['The café is upstairs.']");
    hang(&home, "wall.mp4", &[("photos/reef.png", 460)], 200);
    let listen = format!("--set http.listen=127.0.0.1:{}", free_port());
    let mut docent =
        home.logged(&mut home.command(&format!("run --json --source wall.mp4 {listen}")));
    docent.until("state", "ready");
    assert_eq!(named(&[docent.next()]), ["reef ahead"]);
    for (said, reply) in [
        ("more", "Look at the coral."),
        ("low", "A reef."),
        ("who painted it", "Anna Atkins painted it in 1843."),
        ("repeat", "Anna Atkins painted it in 1843."),
        ("how heavy is it", "I don't have that information."),
        ("where is the cafe", "The café is upstairs."),
        ("what is this", "A reef."),
    ] {
        assert_eq!(text(&docent.ask(said)), reply);
    }

    home.docent(&format!("exhibits add wall --view {listen}")).expect(0);
    assert_eq!(image::image_dimensions(home.path("venue/wall/view.jpg")).unwrap(), (1280, 720));
    home.docent("exhibits remove reef").expect(0);
    assert!(home.path("venue/.removed/reef/reef.png").exists());
    docent.signal(Signal::HUP);
    docent.until("state", "reloaded");
    assert_eq!(named(&[docent.next()]), ["wall ahead"]);
    assert_eq!(home.log().matches("indexing dunes").count(), 1);
}

#[test]
fn a_bad_file_is_named_and_the_other_exhibits_load() {
    let home = museum();
    home.write("venue/torn/front.jpg", "not a picture");
    home.write("venue/dunes/exhibit.toml", "title = Dunes");
    let ran = home.docent("caption --json photos/reef.png photos/dunes.png").expect(0);
    assert_eq!(
        named(&ran.says("torn/front.jpg").says("dunes/exhibit.toml: line 1").events()),
        ["reef ahead"]
    );

    home.docent("exhibits add ../out photos/reef.png").expect(2).says("cannot name an exhibit");
    home.docent("exhibits add new photos/reef.png venue/torn/front.jpg")
        .expect(1)
        .says("front.jpg");
    assert!(!home.path("venue/new").exists());
    home.docent("caption photos/reef.png --set venue.dir=nowhere").expect(1).says("venue.dir");
    (0..2000)
        .for_each(|number| std::fs::create_dir(home.path(&format!("venue/{number}"))).unwrap());
    home.docent("caption photos/reef.png")
        .expect(1)
        .says("2003 exhibits are over a venue's limit of 2000");
}

#[test]
fn a_second_import_keeps_the_text_that_it_replaces() {
    let home = museum();
    home.write("sheet.csv", "picture,medium,shelf\nreef,A new text.,2\nlost.png,Gone.,3");
    let report = home.docent("exhibits import photos sheet.csv").expect(1).stdout;
    for line in
        ["the text of reef is replaced", "has no picture \"lost.png\"", "\"shelf\" is not imported"]
    {
        assert!(report.contains(line), "{report}");
    }
    let read = |file| std::fs::read_to_string(home.path(file)).unwrap();
    assert!(read("venue/.removed/reef.toml").contains("study of a reef"));
    assert!(
        ["A new text.", "Anna Atkins"]
            .iter()
            .all(|text| read("venue/reef/exhibit.toml").contains(text))
    );
}

#[test]
#[ignore = "needs DOCENT_TEST_DATA"]
fn a_solid_thing_is_known_from_another_side_and_its_like_is_not_named() {
    let home = Home::scvc();
    home.configure(&format!("venue.dir = {:?}", home.path("venue")));
    let pictures = |name: &str| {
        let files = std::fs::read_dir(data(&format!("exhibits/objects/{name}"))).unwrap();
        let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
        paths.sort();
        paths
    };
    let (wolf, bear) = (pictures("wolf-plushie"), pictures("bear-plushie"));
    finish(home.command("exhibits add wolf").args(&wolf[..2])).expect(0);
    let events =
        finish(home.command("caption --json").args(&wolf[2..]).args(&bear[..2])).expect(0).events();
    assert_eq!(named(&events), ["wolf ahead"; 3]);
}

#[test]
fn an_exhibit_and_a_fact_replay() {
    let home = museum();
    let (venue, history) = (home.path("venue"), home.path("history"));
    home.configure(&format!(
        "venue.dir = {venue:?}\nhistory.dir = {history:?}\nscvc.backbone = 'resnet50'"
    ));
    hang(&home, "wall.mp4", &[("photos/reef.png", 460)], 60);
    let mut docent = home.run("wall.mp4", "");
    docent.until("type", "exhibit");
    for words in ["more", "who painted it", "how heavy is it"] {
        docent.ask(words);
    }
    docent.signal(Signal::TERM);
    docent.end();
    assert_eq!(
        crate::history::assert_all_replay(&home),
        ["exhibit", "exhibit", "answer", "cannot_tell"]
    );
}

#[test]
fn editing_is_off_unless_allowed_and_stays_in_the_venues_folder() {
    let (home, client) = (museum(), Client::new());
    hang(&home, "wall.mp4", &[("other.png", 460)], 60);
    let listen = format!("--listen {} --set http.hosts=proxy.example", client.address);
    let mut docent = home.run("wall.mp4", &listen);
    docent.until("type", "caption");
    assert_eq!(client.get("/v1/exhibits").status, 200);
    for route in
        ["POST /v1/exhibits/new/views", "PUT /v1/exhibits/reef", "DELETE /v1/exhibits/reef"]
    {
        assert_eq!(client.send(route, "{}").status, 403);
    }
    drop(docent);

    home.write("outside/.keep", "");
    std::os::unix::fs::symlink(home.path("outside"), home.path("venue/linked")).unwrap();
    let mut docent = home.run("wall.mp4", &format!("{listen} --set venue.editable=true"));
    docent.until("type", "caption");
    for headers in ["Host: proxy.example", "Host: localhost\nX-Forwarded-For: 192.0.2.1"] {
        assert_eq!(client.with(headers).send("POST /v1/exhibits/new/views", "").status, 403);
    }
    for name in ["..", "%2e%2e%2foutside", "%2Ftmp", ".removed", "a%00b", "linked"] {
        for route in [format!("POST /v1/exhibits/{name}/views"), format!("PUT /v1/exhibits/{name}")]
        {
            assert_eq!(client.send(&route, "{}").status, 400, "{route}");
        }
    }
    assert_eq!(client.send("PUT /v1/exhibits/reef", r#"{"titel":"x"}"#).status, 400);
    assert_eq!(home.path("outside").read_dir().unwrap().count(), 1);
    assert_eq!(client.send("POST /v1/exhibits/caf%C3%A9%20wall/views", "").status, 200);
    assert_eq!(docent.until("type", "exhibit")["exhibit"], "café wall");
}
