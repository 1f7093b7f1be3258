//! The settings of the links to other programs.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

const USUAL_ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 7878);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HttpConfig {
    pub listen: Listen,
    pub token: String,
    pub hosts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Listen {
    /// The usual address, unless it is taken.
    Auto,
    Off,
    At(SocketAddr),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RosConfig {
    pub enabled: bool,
    pub namespace: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MqttConfig {
    pub broker: String,
    pub topic: String,
    pub username: String,
    pub password: String,
    ca_file: PathBuf,
}

#[derive(Debug, PartialEq)]
pub struct Broker {
    pub host: String,
    pub port: u16,
    pub has_tls: bool,
}

impl HttpConfig {
    pub(super) fn check(&self) -> Result<(), String> {
        match self.token.bytes().all(|byte| byte.is_ascii_graphic()) {
            true => Ok(()),
            false => Err("a token has only ASCII letters, digits and marks, and no spaces".into()),
        }
    }
}

impl Listen {
    pub fn address(self) -> Option<SocketAddr> {
        match self {
            Self::Auto => Some(USUAL_ADDRESS),
            Self::Off => None,
            Self::At(address) => Some(address),
        }
    }
}

impl std::str::FromStr for Listen {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let plain = typed.trim().to_lowercase();
        let address = match plain.trim_start_matches("http://").trim_end_matches('/') {
            "auto" => return Ok(Self::Auto),
            "off" => return Ok(Self::Off),
            port if port.parse::<u16>().is_ok() => format!("127.0.0.1:{port}"),
            address => address.replacen("localhost:", "127.0.0.1:", 1),
        };
        let refusal = |_| {
            format!(
                "{typed:?} is not \"auto\", \"off\", or an address and a port such as \"{USUAL_ADDRESS}\""
            )
        };
        address.parse().map(Self::At).map_err(refusal)
    }
}

impl TryFrom<String> for Listen {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        typed.parse()
    }
}

impl From<Listen> for String {
    fn from(listen: Listen) -> String {
        match listen {
            Listen::Auto => "auto".into(),
            Listen::Off => "off".into(),
            Listen::At(address) => address.to_string(),
        }
    }
}

impl RosConfig {
    pub(super) fn check(&self) -> Result<(), String> {
        let name = self.namespace.trim_end_matches('/');
        match name.is_empty() || is_ros_name(name) {
            true => Ok(()),
            false => Err(format!("{name:?} is not a namespace, such as \"/robot_1\"")),
        }
    }
}

pub fn is_ros_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    name.len() < 200 && name.strip_prefix('/').unwrap_or(name).split('/').all(is_part)
}

impl MqttConfig {
    pub fn broker(&self) -> Result<Option<Broker>, String> {
        let typed = self.broker.trim().trim_end_matches('/').to_lowercase();
        if typed.is_empty() {
            return Ok(None);
        }
        if typed.contains('@') {
            return Err("the login goes in mqtt.username and mqtt.password".into());
        }
        let refusal =
            || format!("{typed:?} is not such as \"mqtt://host:1883\" or \"mqtts://host\"");
        let (has_tls, place) = match typed.split_once("://").unwrap_or(("mqtt", &typed)) {
            ("mqtt" | "tcp", place) => (false, place),
            ("mqtts" | "ssl" | "tls", place) => (true, place),
            _ => return Err(refusal()),
        };
        let (host, port) = match place.rsplit_once(':').filter(|_| !place.ends_with(']')) {
            Some((host, port)) => (host, port.parse().map_err(|_| refusal())?),
            None => (place, if has_tls { 8883 } else { 1883 }),
        };
        if host.is_empty() || host.contains(['/', ' ']) {
            return Err(refusal());
        }
        Ok(Some(Broker { host: host.into(), port, has_tls }))
    }

    pub fn ca_file(&self) -> Option<PathBuf> {
        super::given(&self.ca_file)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let topic = &self.topic;
        if topic.contains(|c: char| c.is_control() || "+#$".contains(c)) || topic.len() > 200 {
            return Err(format!(
                "{topic:?} is not a topic without wildcards, such as \"museum/robot-1\""
            ));
        }
        self.broker().map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::config::Config;

    #[test]
    fn addresses_are_read_as_people_type_them() {
        for typed in ["7878", "localhost:7878", "HTTP://127.0.0.1:7878/"] {
            assert_eq!(typed.parse(), Ok(Listen::At(USUAL_ADDRESS)));
        }
        let broker = |typed: &str| {
            Config::load(None, &[format!("mqtt.broker={typed}")]).ok()?.mqtt.broker().ok()?
        };
        for (typed, host, port, has_tls) in [
            ("hub", "hub", 1883, false),
            ("MQTTS://hub/", "hub", 8883, true),
            ("tcp://[::1]:9", "[::1]", 9, false),
        ] {
            assert_eq!(broker(typed), Some(Broker { host: host.into(), port, has_tls }));
        }
        assert!(
            ["ws://hub", "hub:x", "mqtt://me:secret@hub", "mqtt://:1"]
                .map(broker)
                .iter()
                .all(Option::is_none)
        );
    }
}
