//! An HTTP client that sends exactly what it is told to.

#![allow(dead_code, reason = "each test program uses a part of it")]

use std::io::{Read, Write};
use std::net::TcpStream;

use image::RgbImage;
use serde_json::Value;

use crate::harness::{eventually, free_port};

pub struct Client {
    pub address: String,
    pub headers: String,
}

pub struct Reply {
    pub status: u16,
    pub body: Vec<u8>,
}

impl Client {
    /// Of an address that nothing listens on yet.
    pub fn new() -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        Self { headers: format!("Host: {address}\r\n"), address }
    }

    pub fn with(&self, headers: &str) -> Self {
        Self { address: self.address.clone(), headers: headers.replace('\n', "\r\n") + "\r\n" }
    }

    /// As HTTP/1.0, so that the body comes as it is.
    pub fn open(&self, request: &str, body: &str) -> TcpStream {
        let mut connection = TcpStream::connect(&self.address).unwrap();
        let whole = format!(
            "{request} HTTP/1.0\r\n{}Content-Length: {}\r\n\r\n{body}",
            self.headers,
            body.len()
        );
        connection.write_all(whole.as_bytes()).unwrap();
        connection
    }

    pub fn send(&self, request: &str, body: &str) -> Reply {
        let mut bytes = Vec::new();
        // A server that refuses a body unread resets the connection after its reply.
        self.open(request, body).read_to_end(&mut bytes).ok();
        let end = bytes.windows(4).position(|four| four == b"\r\n\r\n").unwrap();
        Reply {
            status: str::from_utf8(&bytes[9..12]).unwrap().parse().unwrap(),
            body: bytes[end + 4..].into(),
        }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), "")
    }

    pub fn command(&self, body: &str) -> Reply {
        self.send("POST /v1/command", body)
    }

    pub fn frame(&self) -> RgbImage {
        let mut jpeg = Vec::new();
        eventually(|| {
            let reply = self.get("/v1/frame.jpg");
            jpeg = reply.body;
            reply.status == 200
        });
        image::load_from_memory(&jpeg).unwrap().into_rgb8()
    }
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }
}

/// Which of red, green and blue are lit, at these shares of the width and the height.
pub fn lit(picture: &RgbImage, x: f32, y: f32) -> [u8; 3] {
    let pixel = picture
        .get_pixel((x * picture.width() as f32) as u32, (y * picture.height() as f32) as u32)
        .0;
    assert!(pixel.iter().all(|channel| !(30..160).contains(channel)), "{pixel:?} at {x}, {y}");
    pixel.map(|channel| channel / 128)
}
