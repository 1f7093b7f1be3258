//! Against mediamtx, with the usual time-outs.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::Signal;

use crate::client::Client;
use crate::harness::{Home, Peer, eventually, finish, free_port, kinds, signal};
use crate::server::serve;

const PASSWORD: &str = "hun@ter#swo/rdf";
/// Its SHA-256: mediamtx takes no slash in a plain one.
const HASHED: &str = "sha256:c8vytdj7Jr01ZnG78fFNG7CPdl0n30q9FYg8d02RXjg=";

fn server(home: &Home, port: u16) -> Peer {
    server_with(home, port, "")
}

fn server_with(home: &Home, port: u16, more: &str) -> Peer {
    let users = format!(
        "[{{user: any, permissions: [{{action: publish}}]}}, {{user: me, pass: '{HASHED}', permissions: [{{action: read}}]}}]"
    );
    let others =
        "rtspTransports: [tcp]\nrtmp: no\nhls: no\nwebrtc: no\nsrt: no\npaths: {all_others: {}}";
    home.write(
        "server.yml",
        format!("rtspAddress: 127.0.0.1:{port}\nauthInternalUsers: {users}\n{others}\n{more}"),
    );
    let peer =
        Peer::start(Command::new("mediamtx").arg(home.path("server.yml")).stdout(Stdio::null()));
    eventually(|| std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    peer
}

fn camera(port: u16, graph: &str, more: &str) -> Peer {
    let encode = "-pix_fmt yuv420p -c:v libx264 -preset ultrafast -g 10";
    let line = format!(
        "-v quiet -re -f lavfi -i {graph} {encode} {more} -f rtsp -rtsp_transport tcp rtsp://127.0.0.1:{port}/live"
    );
    Peer::start(Command::new("ffmpeg").args(line.split_whitespace()))
}

#[test]
fn a_stream_comes_back_from_every_fault_and_its_password_is_never_shown() {
    let (home, port, client) = (Home::new(), free_port(), Client::new());
    let source = format!("rtsp://me:{PASSWORD}@127.0.0.1:{port}/live");
    let mut docent = home.logged(
        &mut home.command(&format!("run --json --listen {} --source {source}", client.address)),
    );
    docent.until("state", "camera_lost");
    let _server = server(&home, port);
    let mut works_until = |graph: &str, width: u32, fault: &dyn Fn(&mut Peer)| {
        let mut camera = camera(port, graph, "");
        docent.until("state", "camera_back");
        assert_eq!(docent.ask("describe")["type"], "caption");
        assert_eq!((client.frame().width(), client.get("/healthz").status), (width, 200));
        fault(&mut camera);
        docent.until("state", "camera_lost");
        assert_eq!(client.get("/healthz").status, 503);
    };
    works_until("testsrc2=s=320x240", 299, &|camera| camera.0.kill().unwrap());
    works_until("testsrc2=s=640x360", 398, &|camera| signal(camera.0.id(), Signal::STOP));

    let corrupt = camera(port, "testsrc2", "-g 1 -bsf:v noise=amount=900");
    eventually(|| home.log().contains("only corrupt frames"));
    drop(corrupt);
    let _frozen = camera(port, "smptebars", "-qp 0");
    assert_eq!(
        kinds(&[docent.next(), docent.next(), docent.next()]),
        ["camera_back", "caption", "frozen"]
    );

    let wrong = home
        .docent(&format!("doctor --set source={}", source.replace("rdf", "rdfish")))
        .expect(1)
        .stdout;
    assert!(wrong.contains("correct the user name and password"), "{wrong}");
    let shown =
        [home.log(), wrong, client.get("/v1/status").text().into(), format!("{:?}", docent.seen)]
            .concat();
    assert!(
        ["hun", "ter#", "ter%", "swo/", "rdf"].iter().all(|piece| !shown.contains(piece)),
        "{shown}"
    );
}

#[test]
fn frames_that_have_queued_up_are_dropped() {
    let (home, port, client) = (Home::new(), free_port(), Client::new());
    let (_server, _camera) = (server(&home, port), camera(port, "testsrc2", ""));
    let source = format!("rtsp://me:{PASSWORD}@127.0.0.1:{port}/live");
    let mut docent =
        home.run(&source, &format!("--set capture.stall_seconds=30 --listen {}", client.address));
    docent.until("type", "caption");
    let (ffmpeg, _) = docent.children().into_iter().find(|(_, name)| name == "ffmpeg").unwrap();
    signal(ffmpeg, Signal::STOP);
    std::thread::sleep(Duration::from_secs(6));
    signal(ffmpeg, Signal::CONT);
    // The first frames of the backlog can reach docent before it can tell that they are late.
    eventually(|| {
        let metrics = client.get("/metrics");
        let mut lines = metrics.text().lines();
        let late = lines
            .find_map(|line| line.strip_prefix("docent_dropped_frames_total{reason=\"late\"} "));
        late.is_some_and(|late| late.parse::<u32>().unwrap() >= 40)
    });
    assert_eq!(docent.ask("describe")["type"], "caption");
}

#[test]
fn a_stream_may_take_forty_seconds_to_start() {
    let home = Home::new();
    home.draw("clip.ts", "testsrc=r=20:d=60:s=64x48");
    let clip = std::fs::read(home.path("clip.ts")).unwrap();
    let server = serve(move |_, mut connection| {
        connection.write_all(b"HTTP/1.0 200 OK\r\n\r\n").unwrap();
        std::thread::sleep(Duration::from_secs(40));
        connection.write_all(&clip).ok();
    });
    let mut docent = home.run(&format!("http://{server}/"), "");
    assert_eq!(
        kinds(&[docent.next(), docent.next(), docent.next()]),
        ["loading", "ready", "caption"]
    );
}

#[test]
fn rtsps_is_checked_if_asked_and_no_child_is_given_the_password() {
    let (home, port, secure) = (Home::new(), free_port(), free_port());
    let new = "req -x509 -newkey rsa:2048 -nodes -subj /CN=camera -keyout own.key -out own.pem";
    finish(Command::new("openssl").args(new.split(' ')).current_dir(home.path(""))).expect(0);
    let [key, certificate] = ["own.key", "own.pem"].map(|name| home.path(name));
    let tls = format!(
        "rtspEncryption: optional\nrtspsAddress: 127.0.0.1:{secure}\nrtspServerKey: {key:?}\nrtspServerCert: {certificate:?}"
    );
    let (_server, _camera) = (server_with(&home, port, &tls), camera(port, "testsrc2", ""));
    let is_old =
        finish(Command::new("ffmpeg").arg("-version")).stdout.starts_with("ffmpeg version 4");
    for (scheme, port, setting, is_hidden) in [
        ("rtsp", port, "check_certificate=false", !is_old),
        ("rtsps", secure, "check_certificate=false", true),
        ("rtsps", secure, "ca_file=own.pem", !is_old),
    ] {
        let run = format!(
            "run --json --set capture.{setting} --source {scheme}://me:{PASSWORD}@127.0.0.1:{port}/live"
        );
        let mut docent = home.logged(&mut home.command(&run));
        docent.until("type", "caption");
        assert_eq!(
            !docent.arguments_of_children().contains("hun"),
            is_hidden,
            "{scheme} {setting}"
        );
        assert_eq!(!home.log().contains("can read the camera's password"), is_hidden);
    }
    let run = format!(
        "run --json --set capture.check_certificate=true --source rtsps://127.0.0.1:{secure}/live"
    );
    home.logged(&mut home.command(&run)).until("state", "camera_lost");
    assert!(home.log().contains("invalid peer certificate"), "{}", home.log());
}
