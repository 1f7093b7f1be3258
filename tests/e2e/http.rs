//! `tests/peers` has the console, and holds the routes to their OpenAPI description.

use std::io::{BufRead, BufReader};
use std::process::Command;
use std::thread;

use serde_json::{Value, json};

use crate::client::Client;
use crate::harness::{Home, Running, eventually, finish, megabytes, text};

fn serving(home: &Home, arguments: &str) -> (Running, Client) {
    let client = Client::new();
    home.draw("still.mp4", "color=white:s=640x480:d=600:r=1,drawbox=160:80:320:320:red:fill");
    let mut docent = home.run("still.mp4", &format!("--listen {} {arguments}", client.address));
    docent.until("type", "caption");
    (docent, client)
}

fn events(client: &Client) -> impl Iterator<Item = Value> + use<> {
    let mut lines = BufReader::new(client.open("GET /v1/events", "")).lines().map_while(Result::ok);
    assert!(lines.any(|line| line.starts_with("retry")));
    lines.filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok())
}

#[test]
fn a_command_gets_its_own_answer_and_every_listener_hears_it() {
    let home = Home::new();
    // The default model. The smaller one cannot tell that a drawn square is red.
    let (mut docent, client) = serving(&home, "--set vlm.model=500m");
    let mut stream = events(&client);
    let more = client.command(r#"{"text":"more","request_id":7}"#).json();
    assert!(more["detail"] == "high" && more["request_id"] == 7, "{more}");
    assert_eq!([stream.next().unwrap(), docent.next()], [more.clone(), more]);

    let red = client.command(r#"{"prompt":"a red"}"#).json();
    assert!(text(&red).starts_with("A red ") && red.get("request_id").is_none(), "{red}");
    assert_eq!(client.get("/v1/caption").json(), red);
    let tell = |words: &str| home.docent(&format!("tell --listen {} {words}", client.address));
    let doubt = if red["unsure"] == true { "Possibly: " } else { "" };
    assert_eq!(tell("again please").expect(0).stdout, format!("{doubt}{}\n", text(&red)));
    assert_eq!(tell("--json detail huge").expect(1).events()[0]["code"], "bad_command");
    assert_eq!(tell("stop").expect(0).stdout, "Stopped.\n");
    let status = client.get("/v1/status").json();
    assert!(
        status["state"] == "stopped" && status["detail"] == "high" && status["healthy"] == true,
        "{status}"
    );

    for (body, status) in [("", 400), ("{more", 400), (&"x".repeat(5000), 413)] {
        let reply = client.command(body);
        assert_eq!((reply.status, &reply.json()["code"]), (status, &json!("bad_command")));
    }
    drop(docent);
    tell("more").expect(1).says("no docent answers");
}

#[test]
fn strangers_are_refused() {
    let home = Home::new();
    home.docent("run --listen 0.0.0.0:7878").expect(2).says("set http.token");
    let (_docent, client) =
        serving(&home, "--set http.token=sesame --set http.hosts=robot.example");
    home.docent(&format!("run --source still.mp4 --listen {}", client.address))
        .expect(1)
        .says("is in use");
    let token = "Authorization: Bearer sesame";
    for (headers, status) in [
        (format!("Host: localhost:9\n{token}"), 200),
        (format!("Host: [::1]:9\nOrigin: http://[::1]:9\n{token}"), 200),
        (format!("Host: Robot.example\n{token}"), 200),
        (format!("Host: other.example\n{token}"), 403),
        (format!("Host: 127.0.0.1.example\n{token}"), 403),
        (format!("Host: localhost:9\nOrigin: http://localhost:8\n{token}"), 403),
        (format!("Host: localhost\nOrigin: null\n{token}"), 403),
        (token.into(), 403),
        ("Host: localhost".into(), 401),
        (format!("Host: localhost\n{token}x"), 401),
    ] {
        let client = client.with(&headers);
        let paths = ["/v1/frame.jpg", "/v1/caption", "/v1/status", "/metrics"];
        assert!(paths.iter().all(|path| client.get(path).status == status), "{headers}");
        assert_eq!(client.command("help").status, status, "{headers}");
    }
    assert_eq!([client.get("/v1/events").status, client.get("/healthz").status], [401, 200]);
    let tell = format!("tell help --listen {}", client.address);
    home.docent(&tell).expect(1).says("another http.token");
    home.docent(&format!("{tell} --set http.token=sesame")).expect(0);
    assert!(
        !home
            .docent("config --set http.token=sesame --set mqtt.password=sesame")
            .stdout
            .contains("sesame")
    );
}

#[test]
fn promtool_accepts_the_metrics() {
    let home = Home::new();
    let (_docent, client) = serving(&home, "");
    client.command("more");
    let metrics = client.get("/metrics");
    home.write("metrics", &metrics.body);
    let file = std::fs::File::open(home.path("metrics")).unwrap();
    finish(Command::new("promtool").args(["check", "metrics"]).stdin(file)).expect(0);
    for line in [
        "docent_healthy 1",
        "docent_frame_age_seconds ",
        "docent_dropped_frames_total{reason=\"corrupt\"} 0",
        "docent_events_total{type=\"caption\"} 2",
        "docent_stage_seconds_count{stage=\"answer\"} 1",
        "process_resident_memory_bytes ",
    ] {
        assert!(
            metrics.text().lines().any(|found| found.starts_with(line)),
            "no {line} in {}",
            metrics.text()
        );
    }
}

#[test]
fn a_job_that_never_ends_is_unhealthy_with_smolvlm() {
    let (home, client) = (Home::new(), Client::new());
    // One frame of this takes longer than is allowed here, though each of its layers does not.
    let slow = "--engine vlm --set vlm.precision=f16 --set threads=1 --set service.hang_seconds=2";
    let mut command = home.command(&format!(
        "run --json {slow} --listen {} --source gst:videotestsrc",
        client.address
    ));
    let mut docent = Running::start(command.env("WATCHDOG_USEC", "10000000"));
    docent.until("state", "ready");
    eventually(|| client.get("/healthz").text() == "A job is overdue.\n");
}

#[test]
fn with_fifty_streams_and_one_never_read_every_command_is_answered_in_flat_memory() {
    const COMMANDS: usize = 3000;
    let home = Home::new();
    let (docent, client) = serving(&home, "");
    let _unread = client.open("GET /v1/events", "");
    let _silent = std::net::TcpStream::connect(&client.address).unwrap();
    let ids = || {
        events(&client)
            .filter_map(|event| event["request_id"][0].as_u64())
            .take_while(|&id| id < COMMANDS as u64)
    };
    let readers: Vec<_> =
        (0..49).map(|_| ids()).map(|ids| thread::spawn(|| ids.collect::<Vec<_>>())).collect();
    let mut sizes = Vec::new();
    for number in 0..=COMMANDS {
        // Large, so that the unread stream's socket fills early.
        let id = json!([number, "x".repeat(3900)]);
        let words = if number % 100 == 0 { "describe" } else { "help" };
        let answer = client.command(&json!({"text": words, "request_id": id}).to_string()).json();
        assert!(
            answer["request_id"] == id && answer["type"] != "error",
            "{number}: {}",
            answer["text"]
        );
        sizes.push(megabytes(docent.id(), "VmRSS"));
        thread::sleep(std::time::Duration::from_millis(6));
    }
    for reader in readers {
        assert!(reader.join().unwrap().into_iter().eq(0..COMMANDS as u64));
    }
    // Were the unread events kept, the last half would add 6 MB.
    let least = |sizes: &[f64]| sizes.iter().copied().fold(f64::MAX, f64::min);
    let (middle, end) =
        (least(&sizes[COMMANDS / 2 - 300..COMMANDS / 2]), least(&sizes[COMMANDS - 300..]));
    assert!(end < middle + 3.0, "{middle} MB, then {end}");
}

#[test]
fn a_client_that_never_reads_is_dropped() {
    let home = Home::new();
    let (_docent, client) = serving(&home, "");
    let mut connection = std::net::TcpStream::connect(&client.address).unwrap();
    let request = format!("GET /openapi.json HTTP/1.1\r\n{}\r\n", client.headers);
    std::io::Write::write_all(&mut connection, request.repeat(1000).as_bytes()).unwrap();
    // It is reset, since the server closes it with requests unread.
    eventually(|| connection.take_error().unwrap().is_some());
}

#[test]
fn a_typo_in_the_config_does_not_keep_stop_from_the_daemon() {
    let home = Home::new();
    let (_docent, client) = serving(&home, "--set http.token=sesame");
    let config = format!(
        "detial = 'low'\nsource = \n[http]\ntoken = 'sesame'\nlisten = '{}'",
        client.address
    );
    home.write("config/docent/docent.toml", config);
    assert_eq!(home.docent("tell stop").expect(0).says("line 2").stdout, "Stopped.\n");
}
