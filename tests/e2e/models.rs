use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::sync::mpsc::channel;

use sha2::{Digest, Sha256};

use crate::harness::{Finished, Home, finish, models};
use crate::server::serve;

const RESNET18: &str = "timm/resnet18.a1_in1k/model.safetensors";

/// A hub that promises `promised` bytes with the checksum of `whole`, and sends `body`.
fn hub(whole: &[u8], promised: usize, body: &[u8]) -> String {
    let head = format!(
        "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {promised}\r\nX-Linked-Etag: \"{:x}\"\r\n\r\n",
        Sha256::digest(whole)
    );
    let body = body.to_vec();
    serve(move |request, mut connection| {
        let body = if request.starts_with("GET") { &body[..] } else { &[] };
        connection.write_all(head.as_bytes()).and_then(|()| connection.write_all(body)).ok();
    })
}

fn with_hub(home: &Home, hub: &str, arguments: &str) -> Finished {
    let mut command =
        home.command(&format!("{arguments} --set models.dir=store --set models.download=true"));
    finish(command.env("HF_ENDPOINT", format!("http://{hub}")).env("NO_PROXY", "127.0.0.1"))
}

#[test]
fn a_broken_download_leaves_nothing_and_a_damaged_copy_is_replaced() {
    let home = Home::new();
    let whole = std::fs::read(models().join(RESNET18)).unwrap();
    let stored = home.path("store").join(RESNET18);
    for (promised, reason) in [(whole.len(), "broke off"), (1000, "checksum")] {
        with_hub(&home, &hub(&whole, promised, &whole[..1000]), "models pull resnet18")
            .expect(1)
            .says(reason);
        assert_eq!(stored.parent().unwrap().read_dir().unwrap().count(), 0);
    }

    let hub = hub(&whole, whole.len(), &whole);
    std::fs::write(&stored, &whole[..1000]).unwrap();
    with_hub(&home, &hub, "models verify resnet18")
        .expect(1)
        .says("damaged")
        .says("docent models pull resnet18");
    with_hub(&home, &hub, "models pull resnet18").expect(0);
    assert!(std::fs::read(&stored).unwrap() == whole);
    let listed = with_hub(&home, &hub, "models list").expect(0).stdout;
    let states: Vec<_> =
        listed.lines().map(|line| line.split_whitespace().take(2).collect::<Vec<_>>()).collect();
    assert_eq!(
        states[2..5],
        [["resnet50", "missing"], ["resnet18", "present"], ["vgg16", "missing"]]
    );
}

#[test]
fn a_model_with_no_pinned_checksum_is_held_to_the_hubs() {
    let home = Home::new();
    with_hub(&home, &hub(b"whole", 5, b"wrong"), "models pull vgg16").expect(1).says("checksum");
    let hub = hub(b"whole", 5, b"whole");
    with_hub(&home, &hub, "models pull vgg16").expect(0);
    home.write("store/timm/vgg16.tv_in1k/model.safetensors", "wrong");
    with_hub(&home, &hub, "models verify vgg16").expect(1).says("damaged");
}

#[test]
fn the_first_use_downloads_and_the_second_asks_nothing() {
    let home = Home::new();
    home.draw("card.png", "testsrc=d=1:r=1");
    let whole = std::fs::read(models().join("timm/resnet50.a1_in1k/model.safetensors")).unwrap();
    let first = with_hub(&home, &hub(&whole, whole.len(), &whole), "caption card.png")
        .expect(0)
        .says("downloading");

    let (asked, requests) = channel();
    let watched = serve(move |request, _| asked.send(request.to_owned()).unwrap());
    assert_eq!(with_hub(&home, &watched, "caption card.png").expect(0).stdout, first.stdout);
    with_hub(&home, &watched, "models pull").expect(0);
    assert_eq!(requests.try_recv().ok(), None);
}

#[test]
fn a_missing_model_is_named_when_downloads_are_off() {
    Home::new()
        .docent("caption a.png --set models.dir=empty")
        .expect(1)
        .says("model.safetensors is missing");
}

#[test]
fn the_8_bit_copy_is_made_once_and_again_when_it_is_damaged() {
    const REPOSITORY: &str = "openai/whisper-base";
    let home = Home::new();
    crate::hear::record(&home, "said.wav", "A red car.");
    let folder = home.path("store").join(REPOSITORY);
    std::fs::create_dir_all(&folder).unwrap();
    for file in ["model.safetensors", "tokenizer.json"] {
        std::os::unix::fs::symlink(models().join(REPOSITORY).join(file), folder.join(file))
            .unwrap();
    }
    let hear = || {
        home.docent("hear said.wav --set listening.model=base-multilingual --set models.dir=store")
            .expect(0)
    };
    let first = hear().says("rounding");
    assert_eq!(first.stdout, "a red car\n");
    let second = hear();
    assert!(
        second.stdout == first.stdout && !second.stderr.contains("rounding"),
        "{}",
        second.stderr
    );

    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let [copy] = &files.filter(|path| !path.is_symlink()).collect::<Vec<_>>()[..] else { panic!() };
    File::options().write(true).open(copy).unwrap().write_all_at(b"damage", 10_000_000).unwrap();
    assert_eq!(hear().says("it is damaged").says("rounding").stdout, first.stdout);

    // Even root cannot write a file where a folder is.
    std::fs::remove_file(copy).unwrap();
    std::fs::create_dir(copy.with_added_extension("partial")).unwrap();
    assert_eq!(hear().says("cannot write").stdout, first.stdout);
    assert!(!hear().stderr.contains("rounding"));
}
