//! docent as a client of llama-server and of Ollama, each with the smaller SmolVLM2: `scripts/check/servers`.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use crate::client::Client;
use crate::harness::{Home, Peer, Running, eventually, finish, text};
use crate::server::metric;

const TOKEN: &str = "sesame";
const QUESTION: &str = "what animal is this";

struct Server {
    process: Peer,
    client: Client,
    _home: Home,
}

/// docent, stopped and looking at a cat.
struct Robot {
    running: Running,
    client: Client,
    _home: Home,
}

fn given(name: &str) -> String {
    std::env::var(name).expect("run scripts/check/servers")
}

impl Server {
    /// It is ready once `/v1/models` gives this status.
    fn start(command: &mut Command, client: Client, home: Home, status: u16) -> Self {
        let process =
            Peer::start(command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()));
        let asker =
            client.with(&format!("Host: {}\nAuthorization: Bearer {TOKEN}", client.address));
        let is_listening = || std::net::TcpStream::connect(&client.address).is_ok();
        eventually(|| is_listening() && asker.get("/v1/models").status == status);
        Self { process, client, _home: home }
    }

    fn llama(is_ever_loaded: bool) -> Self {
        let (home, client, gguf) = (Home::scvc(), Client::new(), given("GGUF"));
        let mut command = Command::new("llama-server");
        command.args([
            "--api-key",
            TOKEN,
            "-c",
            "4096",
            "--port",
            client.address.split(':').nth(1).unwrap(),
        ]);
        if is_ever_loaded {
            command.args([
                "-m",
                &format!("{gguf}/text.gguf"),
                "--mmproj",
                &format!("{gguf}/vision.gguf"),
            ]);
        } else {
            // Nothing ever writes to this pipe.
            finish(Command::new("mkfifo").arg(home.path("model"))).expect(0);
            command.arg("-m").arg(home.path("model"));
        }
        Self::start(&mut command, client, home, if is_ever_loaded { 200 } else { 503 })
    }

    /// It queues only one request, and gives any more a 503.
    fn ollama() -> Self {
        let (home, client, gguf) = (Home::scvc(), Client::new(), given("GGUF"));
        let (address, folder) = (client.address.clone(), home.path(""));
        let ollama = |verb: &str| {
            let mut command = Command::new("ollama");
            command.args(verb.split(' ')).current_dir(&folder).env("HOME", &folder);
            command.envs([
                ("OLLAMA_HOST", &*address),
                ("OLLAMA_MAX_QUEUE", "1"),
                ("OLLAMA_NO_CLOUD", "1"),
            ]);
            command
        };
        let template = "<|im_start|>User:{{ .Prompt }}<end_of_utterance>\nAssistant:";
        home.write(
            "Modelfile",
            format!("FROM {gguf}/text.gguf\nFROM {gguf}/vision.gguf\nTEMPLATE \"{template}\""),
        );
        let server = Self::start(&mut ollama("serve"), client, home, 200);
        finish(&mut ollama("create smolvlm")).expect(0);
        server
    }

    /// To it and to its children.
    fn signal(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.process.0), signal).unwrap();
    }

    fn has_a_client(&self) -> bool {
        let port: u16 = self.client.address.split(':').nth(1).unwrap().parse().unwrap();
        let is_established = |socket: &procfs::net::TcpNetEntry| {
            socket.local_address.port() == port
                && socket.state == procfs::net::TcpState::Established
        };
        procfs::net::tcp().unwrap().iter().any(is_established)
    }

    fn robot(&self, settings: &str) -> Robot {
        let (home, client) = (Home::new(), Client::new());
        let own = format!("--set server.url={} --set server.token={TOKEN}", self.client.address);
        let flags = format!(
            "--listen {} {own} --set vlm.model=500m --set server.use=always --set server.seconds=120 {settings}",
            client.address
        );
        let mut running = home.run(&given("CAT"), &flags);
        running.until("type", "caption");
        running.ask("stop");
        Robot { running, client, _home: home }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

impl Robot {
    fn put(&mut self, words: &str) {
        self.running.say(&json!({"text": words, "request_id": "put"}).to_string());
    }

    fn answer(&mut self) -> Value {
        self.running.until("request_id", "put")
    }

    fn count(&self, outcome: &str) -> usize {
        let metrics = String::from_utf8(self.client.get("/metrics").body).unwrap();
        metric(&metrics, &format!("docent_server_questions_total{{outcome=\"{outcome}\"}}"))
    }

    fn seconds_waited(&self) -> f64 {
        let metrics = self.client.get("/metrics");
        let sum = |line: &str| {
            line.strip_prefix("docent_stage_seconds_sum{stage=\"server\"} ")?.parse().ok()
        };
        metrics.text().lines().find_map(sum).unwrap()
    }

    #[track_caller]
    fn falls_back(&mut self, outcome: &str) {
        let answer = self.answer();
        assert_eq!(
            (&answer["short"], &answer["source"]),
            (&json!("cat"), &json!("local")),
            "{answer}"
        );
        assert_eq!(self.count(outcome), 1);
        let state = || {
            serde_json::from_slice::<Value>(&self.client.get("/v1/status").body).unwrap()["server"]
                .clone()
        };
        eventually(|| state() == "lost");
    }
}

fn answers_stalls_and_is_killed(server: &Server) {
    let mut robot = server.robot("");
    let answer = robot.running.ask(QUESTION);
    assert_eq!(
        (&answer["short"], &answer["source"]),
        (&json!("cat"), &json!("server")),
        "{answer}"
    );
    let refined = robot.running.ask("a cat");
    assert!(refined["source"] == "server" && text(&refined).starts_with("A cat"), "{refined}");
    assert_eq!(robot.running.ask("is it safe to cross")["reason"], "safety");
    assert_eq!(robot.count("answered"), 2);

    server.signal(Signal::STOP);
    let mut hasty = server.robot("--set server.seconds=1");
    hasty.put(QUESTION);
    hasty.falls_back("late");
    robot.put(QUESTION);
    eventually(|| server.has_a_client());
    assert_eq!(robot.running.ask("stop")["state"], "stopped");
    eventually(|| !server.has_a_client());
    server.signal(Signal::CONT);

    // With another picture, so that the server has not cached it and is still at work.
    let mut robot = server.robot("--set capture.crop=left");
    robot.put(QUESTION);
    eventually(|| server.has_a_client());
    robot.running.during(0.5);
    server.signal(Signal::KILL);
    robot.falls_back("gone");
}

/// Returns how many had each outcome: answered, late, busy and gone.
fn ten_at_once_are_all_answered(server: &Server) -> [usize; 4] {
    let mut robots = Vec::from_iter((0..10).map(|_| server.robot("--set server.seconds=4")));
    robots.iter_mut().for_each(|robot| robot.put(QUESTION));
    let (mut all, mut slowest, mut waited) = ([0; 4], 0, 0.0);
    for robot in &mut robots {
        let answer = robot.answer();
        let own = ["answered", "late", "busy", "gone"].map(|outcome| robot.count(outcome));
        let source = if own[0] == 1 { "server" } else { "local" };
        assert_eq!(
            (&answer["short"], &answer["source"]),
            (&json!("cat"), &json!(source)),
            "{answer}"
        );
        assert_eq!(own.iter().sum::<usize>(), 1);
        all.iter_mut().zip(own).for_each(|(all, own)| *all += own);
        slowest = slowest.max(answer["latency_ms"].as_u64().unwrap());
        waited = robot.seconds_waited().max(waited);
    }
    println!(
        "answered, late, busy and gone: {all:?}; slowest answer: {slowest} ms; longest wait: {waited:.3} s"
    );
    all
}

#[test]
fn llama_server_answers_and_each_of_its_faults_leaves_the_local_answer() {
    let server = Server::llama(true);
    let mut stranger = server.robot("--set server.token=wrong");
    stranger.put(QUESTION);
    stranger.falls_back("refused");
    answers_stalls_and_is_killed(&server);
    assert_eq!(ten_at_once_are_all_answered(&server), [0, 0, 0, 10]);

    let loading = Server::llama(false);
    let mut early = loading.robot("");
    early.put(QUESTION);
    early.falls_back("busy");
    let [_, _, busy, gone] = ten_at_once_are_all_answered(&Server::llama(true));
    assert_eq!([busy, gone], [0, 0], "it queues them");
}

#[test]
fn ollama_answers_and_each_of_its_faults_leaves_the_local_answer() {
    let server = Server::ollama();
    // It has no tokens, so what it can refuse is a model's name.
    let mut stranger = server.robot("--set server.model=other");
    stranger.put(QUESTION);
    stranger.falls_back("refused");
    answers_stalls_and_is_killed(&server);
    let [_, _, busy, gone] = ten_at_once_are_all_answered(&Server::ollama());
    assert!(busy > 0 && gone == 0);
}
