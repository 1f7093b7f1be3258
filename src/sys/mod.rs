//! What any daemon needs of its system: child processes, heartbeats, files, secrets and back-off.

pub mod backoff;
pub mod child;
pub mod clock;
pub mod files;
pub mod heartbeat;
pub mod memory;
pub mod progress;
pub mod secret;
pub mod table;
pub mod text;
pub mod tls;
