//! The real binary against real RTSP and model servers and a real V4L2 driver: `scripts/test --all`.

#[path = "../e2e/client.rs"]
mod client;
#[path = "../e2e/harness.rs"]
mod harness;
mod link;
mod model_servers;
mod rtsp;
#[path = "../e2e/server.rs"]
mod server;
mod vivid;
