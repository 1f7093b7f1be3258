//! A network camera's password and certificate.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::awkward::{MULTIPART, jpegs, part};
use crate::harness::{Home, Peer, eventually, finish, free_port, kinds};
use crate::server::serve;

#[test]
fn no_kind_of_http_camera_has_its_password_in_the_arguments_of_a_child() {
    let home = Home::new();
    let jpegs = jpegs(&home, "320x240", 5);
    // What comes before the first picture, and `None` for one picture a request.
    for opening in [Some("--b\r\n"), Some(""), None] {
        let mut jpegs = jpegs.clone().into_iter().cycle();
        let server = serve(move |request, mut connection| {
            assert!(request.starts_with("GET /a,b;c?x=[1]&pwd=hun'ter HTTP"), "{request}");
            // The base64 of me:hunter.
            if !request.contains("Basic bWU6aHVudGVy") {
                let refusal = b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=\"a\"\r\n\r\n";
                return drop(connection.write_all(refusal));
            }
            let head = opening
                .map_or("HTTP/1.0 200 OK\r\n".into(), |opening| [MULTIPART, opening].concat());
            connection.write_all(head.as_bytes()).ok();
            while connection.write_all(&part(&jpegs.next().unwrap())).is_ok() && opening.is_some() {
                connection.write_all(b"\r\n--b\r\n").ok();
                std::thread::sleep(std::time::Duration::from_millis(100));
            }
        });
        let source = format!("http://me:hunter@{server}/a,b;c?x=[1]&pwd=hun'ter");
        let mut docent = home.run(&source, "--set capture.frozen_seconds=3");
        docent.until("type", "caption");
        assert_eq!(kinds(&docent.seen), ["loading", "ready", "caption"], "{opening:?}");
        assert_eq!(kinds(&docent.during(5.0)), [""; 0], "{opening:?}");
        let arguments = docent.arguments_of_children();
        assert!(arguments.contains("ffmpeg") && !arguments.contains("hun"), "{arguments}");
    }
}

#[test]
fn a_certificate_is_checked_if_asked() {
    let (home, port) = (Home::new(), free_port());
    home.draw("card.png", "testsrc=d=1:r=1");
    let openssl = |line: &str| {
        let mut command = Command::new("openssl");
        command.args(line.split(' ')).current_dir(home.path("")).stdout(Stdio::null());
        command
    };
    for name in ["own", "other"] {
        let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=camera";
        finish(&mut openssl(&format!("{new} -keyout {name}.key -out {name}.pem"))).expect(0);
    }
    let serve = format!("s_server -quiet -WWW -accept 127.0.0.1:{port} -cert own.pem -key own.key");
    let _camera = Peer::start(openssl(&serve).stderr(Stdio::null()));
    eventually(|| std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    for (setting, is_trusted) in [
        ("check_certificate=false", true),
        ("ca_file=own.pem", true),
        ("check_certificate=true", false),
        ("ca_file=other.pem", false),
    ] {
        let run = format!(
            "run --json --set capture.{setting} --source https://127.0.0.1:{port}/card.png"
        );
        let mut docent = home.logged(&mut home.command(&run));
        docent.until("state", "ready");
        assert_eq!(
            kinds(&[docent.next()]),
            [if is_trusted { "caption" } else { "camera_lost" }],
            "{}",
            home.log()
        );
        assert_eq!(home.log().contains("invalid peer certificate"), !is_trusted, "{}", home.log());
    }
}
