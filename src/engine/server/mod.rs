//! A larger vision model, on a server that has OpenAI's chat-completions API.

mod client;
mod scene;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::SharedScene;
use crate::api::config::Config;
use crate::capture::Picture;
use crate::nn::Yield;
use client::Client;
pub use client::ServerFault;
use scene::ServerScene;

/// The most that every server gives.
const ALTERNATIVES: usize = 5;

pub struct Server {
    client: Client,
    /// Empty until a server that was not told one has been asked.
    model: Mutex<String>,
    patience: Duration,
    lettering: bool,
    lacks_probabilities: AtomicBool,
}

/// A part of a reply, as it is streamed.
struct Token {
    text: String,
    /// `None` from a server that gives none.
    probabilities: Option<Logprob>,
}

#[derive(Deserialize)]
struct Logprob {
    token: String,
    logprob: f32,
    #[serde(default)]
    top_logprobs: Option<Vec<Logprob>>,
}

impl Server {
    /// `None` without `server.url`. It sends nothing yet.
    pub fn new(config: &Config) -> Option<Arc<Self>> {
        let settings = &config.server;
        Some(Arc::new(Self {
            client: Client { url: settings.url()?, token: settings.token.clone() },
            model: settings.model.clone().into(),
            patience: settings.patience(),
            lettering: config.vlm.lettering,
            lacks_probabilities: AtomicBool::default(),
        }))
    }

    /// All that is asked of it shares `server.seconds`, from now on.
    pub fn scene(self: &Arc<Self>, picture: &Arc<Picture>) -> Result<SharedScene> {
        self.scene_within(picture, self.patience)
    }

    pub fn scene_within(
        self: &Arc<Self>,
        picture: &Arc<Picture>,
        patience: Duration,
    ) -> Result<SharedScene> {
        let image =
            format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(picture.to_jpeg()?));
        let scene =
            ServerScene { server: Arc::clone(self), image, deadline: Instant::now() + patience };
        let (captions, keyframes) = Default::default();
        Ok(SharedScene {
            scene: Arc::new(scene),
            picture: Arc::clone(picture),
            captions,
            keyframes,
        })
    }

    /// Whether every reply so far has come with them.
    pub fn gives_probabilities(&self) -> bool {
        !self.lacks_probabilities.load(Relaxed)
    }

    /// The model's name, once it is known.
    pub fn model(&self) -> String {
        self.model.lock().clone()
    }

    /// The one in `server.model`, or else the server's only one.
    fn find_model(&self, deadline: Instant, yield_now: Yield) -> Result<String> {
        if self.model().is_empty() {
            let mut listed = String::new();
            let mut take = |line: &str| {
                listed += line;
                Ok(ControlFlow::Continue(()))
            };
            _ = self.client.send(("/models", None), deadline, &mut take, yield_now)?;
            let listed: Value =
                serde_json::from_str(&listed).context("its list of models is not JSON")?;
            let names = listed["data"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|model| model["id"].as_str());
            match Vec::from_iter(names)[..] {
                [only] => *self.model.lock() = only.into(),
                ref all => {
                    let all = self.client.quoted(&all.join(", "));
                    return Err(
                        anyhow!("set server.model to one of: {all}").context(ServerFault::Refused)
                    );
                }
            }
        }
        Ok(self.model())
    }

    /// Gives `take` each token of the reply to `request` about `image`, until it breaks.
    /// Returns whether the reply came to its own end.
    fn complete(
        &self,
        (image, request): (&str, &str),
        (most_tokens, deadline): (usize, Instant),
        take: &mut dyn FnMut(Token) -> ControlFlow<()>,
        yield_now: Yield,
    ) -> Result<bool> {
        // The picture comes first, so that a server's cache of it serves each follow-up.
        let content = json!([{"type": "image_url", "image_url": {"url": image}}, {"type": "text", "text": request}]);
        let body = json!({
            "model": self.find_model(deadline, yield_now)?,
            "messages": [{"role": "user", "content": content}],
            "max_tokens": most_tokens,
            "temperature": 0,
            "stream": true,
            "logprobs": true,
            "top_logprobs": ALTERNATIVES,
            // Servers differ in which of these turns thinking off.
            "chat_template_kwargs": {"enable_thinking": false},
            "reasoning_effort": "none",
        });
        let (mut has_ended, mut is_thinking) = (false, false);
        let mut read = |line: &str| {
            let chunk: Value = match line.strip_prefix("data:").map(str::trim) {
                None => return Ok(ControlFlow::Continue(())),
                Some("[DONE]") => return Ok(ControlFlow::Break(())),
                Some(data) => {
                    serde_json::from_str(data).context("the server's stream is not JSON")?
                }
            };
            if let Some(error) = chunk.get("error") {
                bail!("the server broke off: {}", self.client.quoted(&error.to_string()));
            }
            let choice = &chunk["choices"][0];
            has_ended |= choice["finish_reason"] == "stop";
            for token in tokens_of(choice) {
                is_thinking |= token.text.contains("<think>");
                if is_thinking {
                    is_thinking = !token.text.contains("</think>");
                    continue;
                }
                self.lacks_probabilities.fetch_or(token.probabilities.is_none(), Relaxed);
                if take(token).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        };
        let flow =
            self.client.send(("/chat/completions", Some(&body)), deadline, &mut read, yield_now)?;
        // Half an answer can mean the opposite of the whole.
        ensure!(flow.is_break(), ServerFault::Gone);
        Ok(has_ended)
    }
}

/// Those of one chunk. Its thinking and its end have probabilities too, but no text.
fn tokens_of(choice: &Value) -> Vec<Token> {
    let text = choice["delta"]["content"].as_str().unwrap_or_default();
    let listed = Vec::<Logprob>::deserialize(&choice["logprobs"]["content"]).unwrap_or_default();
    match listed.len() {
        _ if text.is_empty() => Vec::new(),
        0 | 1 => vec![Token { text: text.into(), probabilities: listed.into_iter().next() }],
        _ => listed
            .into_iter()
            .map(|one| Token { text: one.token.clone(), probabilities: Some(one) })
            .collect(),
    }
}
