use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use crate::harness::{Home, finish, models};
use crate::server::serve;

const RESNET18: &str = "timm/resnet18.a1_in1k/model.safetensors";

struct Hub {
    address: String,
    /// The head of each request, in lower case.
    requests: Receiver<String>,
}

impl Hub {
    /// Serves `file` at every path that has `served` in it, and hangs up after `most` bytes.
    fn new(file: Vec<u8>, served: &'static str, most: usize) -> Self {
        let (asked, requests) = channel();
        let address = serve(move |request, mut connection| {
            let request = request.to_lowercase();
            let range = request.lines().find_map(|line| line.strip_prefix("range: bytes="));
            let (status, body) = match range {
                _ if !request.contains(served) => (404, &[][..]),
                Some(range) => (206, &file[range.trim_end_matches('-').parse().unwrap()..]),
                None => (200, &file[..]),
            };
            asked.send(request).unwrap();
            let head = format!(
                "HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            );
            connection.write_all(&[head.as_bytes(), &body[..most.min(body.len())]].concat()).ok();
        });
        Self { address, requests }
    }

    fn of(file: &str) -> Self {
        Self::new(published(file), "/", usize::MAX)
    }

    fn command(&self, home: &Home, arguments: &str) -> Command {
        let mut command =
            home.command(&format!("{arguments} --set models.dir=store --set models.download=true"));
        command.env("HF_ENDPOINT", format!("http://{}", self.address)).env("NO_PROXY", "127.0.0.1");
        command.env_remove("HF_HOME").env_remove("HF_HUB_CACHE").env_remove("HF_HUB_OFFLINE");
        command
    }

    fn asked(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}

fn published(file: &str) -> Vec<u8> {
    std::fs::read(models().join(file)).unwrap()
}

fn stored(home: &Home, file: &str) -> Vec<u8> {
    std::fs::read(home.path("store").join(file)).unwrap()
}

#[test]
fn a_damaged_copy_is_replaced_from_a_fixed_revision() {
    let (home, hub) = (Home::scvc(), Hub::of(RESNET18));
    home.write(&format!("store/{RESNET18}"), "cut short");
    let docent = |arguments| finish(&mut hub.command(&home, arguments));
    docent("models verify resnet18").expect(1).says("damaged").says("docent models pull resnet18");
    docent("models pull resnet18").expect(0);
    assert!(stored(&home, RESNET18) == published(RESNET18));
    let [request] = &hub.asked()[..] else { panic!() };
    assert!(request.contains("/resolve/491b427b45c94c7fb0e78b5474cc919aff584bbf/"), "{request}");

    let listed = docent("models list").expect(0).stdout;
    let states: Vec<_> =
        listed.lines().map(|line| line.split_whitespace().take(2).collect::<Vec<_>>()).collect();
    assert_eq!(
        states[2..5],
        [["resnet50", "missing"], ["resnet18", "present"], ["vgg16", "missing"]]
    );
}

#[test]
fn a_cut_download_resumes_also_from_a_mirror_that_serves_only_main() {
    let (home, whole) = (Home::scvc(), published(RESNET18));
    home.write(&format!("store/{RESNET18}.download"), &whole[..1000]);
    let hub = Hub::new(whole.clone(), "/resolve/main/", 30_000_000);
    finish(&mut hub.command(&home, "models pull resnet18")).expect(0);
    assert!(stored(&home, RESNET18) == whole);
    let [_, first, second] = &hub.asked()[..] else { panic!() };
    assert!(first.contains("bytes=1000-") && second.contains("bytes=30001000-"), "{first}{second}");
}

#[test]
fn a_wrong_file_is_not_kept_and_a_restart_does_not_fetch_it_again() {
    let (home, hub) = (Home::scvc(), Hub::new(b"another file".into(), "/", usize::MAX));
    home.draw("card.png", "testsrc=d=1:r=1");
    let docent = |arguments| finish(&mut hub.command(&home, arguments)).expect(1);
    docent("caption card.png").says("has the checksum");
    docent("caption card.png").says("less than an hour ago");
    assert_eq!(hub.asked().len(), 1);
    docent("models pull vgg16").says("has the checksum");
    docent("models verify vgg16").says("is missing");
}

#[test]
fn the_variables_of_the_hubs_own_clients_are_honoured() {
    let (home, hub) = (Home::scvc(), Hub::of(RESNET18));
    let pull = || hub.command(&home, "models pull resnet18");
    finish(pull().env("HF_HUB_OFFLINE", "1")).expect(1).says("HF_HUB_OFFLINE is set");
    let mut proxied = pull();
    proxied.env_remove("NO_PROXY").env_remove("no_proxy");
    finish(proxied.env("ALL_PROXY", format!("socks5://{}", hub.address)))
        .expect(1)
        .says("ALL_PROXY");

    let snapshot = "hf/hub/models--timm--resnet18.a1_in1k/snapshots/any/model.safetensors";
    home.write(snapshot, published(RESNET18));
    finish(pull().env("HF_HUB_OFFLINE", "1").env("HF_HOME", home.path("hf"))).expect(0);
    assert!(stored(&home, RESNET18) == published(RESNET18));
    assert_eq!(hub.asked(), [""; 0]);
}

#[test]
fn the_first_use_downloads_vgg16_and_the_second_asks_nothing() {
    let (home, hub) = (Home::scvc(), Hub::of("timm/vgg16.tv_in1k/model.safetensors"));
    home.draw("card.png", "testsrc=d=1:r=1");
    let docent = |arguments| finish(&mut hub.command(&home, arguments)).expect(0);
    let first = docent("caption card.png").says("downloading");
    assert_eq!(docent("caption card.png").stdout, first.stdout);
    docent("models pull vgg16");
    assert_eq!(hub.asked().len(), 1);
}

#[test]
fn a_missing_model_is_named_when_downloads_are_off() {
    Home::scvc()
        .docent("caption a.png --set models.dir=empty")
        .expect(1)
        .says("model.safetensors is missing");
}

#[test]
fn the_8_bit_copy_is_made_once_and_again_when_it_is_damaged() {
    const REPOSITORY: &str = "openai/whisper-base";
    let home = Home::scvc();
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
    assert!(first.stdout.ends_with("red car\n"), "{}", first.stdout);
    let second = hear();
    assert!(
        second.stdout == first.stdout && !second.stderr.contains("rounding"),
        "{}",
        second.stderr
    );

    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut copies = files.filter(|path| path.to_string_lossy().contains("model.int8"));
    let (Some(copy), None) = (&copies.next(), copies.next()) else { panic!() };
    File::options().write(true).open(copy).unwrap().write_all_at(b"damage", 10_000_000).unwrap();
    assert_eq!(hear().says("cut short or damaged").says("rounding").stdout, first.stdout);

    // Even root cannot write a file where a folder is.
    std::fs::remove_file(copy).unwrap();
    std::fs::create_dir(copy.with_added_extension("partial")).unwrap();
    assert_eq!(hear().says("cannot write").stdout, first.stdout);
    assert!(!hear().stderr.contains("rounding"));
}

#[test]
fn the_hubs_rate_limit_is_waited_out_and_its_token_goes_to_no_other_host() {
    let (home, files) = (Home::scvc(), Hub::of(RESNET18));
    let (storage, mut limit_ends) = (files.address.replace("127.0.0.1", "localhost"), None);
    let hub = serve(move |request, mut connection| {
        let ends = *limit_ends.get_or_insert_with(|| Instant::now() + Duration::from_secs(6));
        let head = match ends.checked_duration_since(Instant::now()) {
            _ if !request.contains("Bearer hf_secret") => "401 \r\nWWW-Authenticate: Bearer".into(),
            Some(left) => format!("429 \r\nRateLimit: \"resolvers\";r=0;t={}", left.as_secs() + 1),
            None => format!("302 \r\nLocation: http://{storage}/file"),
        };
        write!(connection, "HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
            .ok();
    });
    let pull = |token| {
        let mut command = files.command(&home, "models pull resnet18");
        command.env("HF_ENDPOINT", format!("http://{hub}")).env("NO_PROXY", "127.0.0.1,localhost");
        finish(command.env("HF_TOKEN", token))
    };
    pull("hf_wrong").expect(1).says("does not accept HF_TOKEN");
    let waited = pull("hf_secret").expect(0).says("rate limit").stderr;
    assert!(
        waited.matches("trying again").count() == 1 && !waited.contains("hf_secret"),
        "{waited}"
    );
    let [request] = &files.asked()[..] else { panic!() };
    assert!(!request.contains("hf_secret"), "{request}");
}
