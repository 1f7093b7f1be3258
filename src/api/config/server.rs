//! The settings of a larger vision model on a server.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::api::choice;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServerConfig {
    url: String,
    pub model: String,
    pub token: String,
    #[serde(rename = "use", with = "choice")]
    pub when: ServerUse,
    seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum ServerUse {
    Doubt,
    Always,
}

impl ServerConfig {
    /// The address that ends in "/v1", or in whatever path was given. `None` if there is no server.
    pub fn url(&self) -> Option<String> {
        let typed = self.url.trim().trim_end_matches('/').trim_end_matches("/chat/completions");
        let (scheme, rest) = typed.split_once("://").unwrap_or(("http", typed));
        let path = if rest.contains('/') { "" } else { "/v1" };
        (!typed.is_empty()).then(|| format!("{}://{rest}{path}", scheme.to_lowercase()))
    }

    pub fn patience(&self) -> Duration {
        Duration::from_secs_f64(self.seconds)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        super::limits::within(self.seconds, 0.1..=120.0)?;
        if !self.token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("a token has only ASCII letters, digits and marks, and no spaces".into());
        }
        let Some(url) = self.url() else { return Ok(()) };
        // The address is shown and logged, so it must hold no secret.
        if url.contains(['@', '?']) {
            return Err("the address has no login or query; the key goes in server.token".into());
        }
        let uri = url.parse::<hyper::Uri>().ok();
        match uri.as_ref().and_then(|uri| uri.scheme_str().zip(uri.host())) {
            Some(("http" | "https", host)) if !host.is_empty() => Ok(()),
            _ => Err(format!("{:?} is not such as \"http://gpu-box:8000/v1\"", self.url)),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::api::config::Config;

    #[test]
    fn an_address_is_read_as_people_type_it() {
        let url = |typed: &str| {
            Config::load(None, &[format!("server.url={typed}")]).map(|all| all.server.url())
        };
        for typed in [
            "box:8000",
            "HTTP://box:8000/",
            "http://box:8000/v1/",
            "http://box:8000/v1/chat/completions",
        ] {
            assert_eq!(url(typed).unwrap().as_deref(), Some("http://box:8000/v1"), "{typed}");
        }
        assert_eq!(url("").unwrap(), None);
        for typed in
            ["ftp://box", "http://me:hunter2@box/v1", "http://box/v1?key=hunter2", "http://a b"]
        {
            assert!(!format!("{:#}", url(typed).unwrap_err()).contains("hunter2"), "{typed}");
        }
    }
}
