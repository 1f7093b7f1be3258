//! What the links need of this machine.

use std::net::TcpListener;

use super::{Check, Finding};
use crate::capture::Address;
use crate::daemon::Setup;
use crate::link::mqtt;

/// Room for a few raw frames, each of which arrives in one burst.
const RECEIVE_BYTES: u64 = 8 << 20;

pub fn check(Setup { config, address, .. }: &Setup) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(address) = config.http.listen.address() {
        findings.push(match TcpListener::bind(address) {
            Ok(_) => Check("http").ok(format!("{address} is free")),
            Err(error) => Check("http").warning(
                &format!("{address}: {error}"),
                "unless docent is running there, set http.listen to another",
            ),
        });
    }
    let check = Check("mqtt");
    findings.extend(match mqtt::Connector::new(&config.mqtt) {
        Err(error) => Some(check.failed(&error, "correct that setting")),
        Ok(connector) => connector.map(|connector| match connector.probe() {
            Ok(()) => check.ok("the broker takes this login"),
            Err(error) => check.failed(&error, "check the broker, and the settings in [mqtt]"),
        }),
    });
    let allowed = std::fs::read_to_string("/proc/sys/net/core/rmem_max")
        .ok()
        .and_then(|text| text.trim().parse::<u64>().ok());
    if matches!(address, Address::Topic(_)) && allowed.is_some_and(|bytes| bytes < RECEIVE_BYTES) {
        let fix = format!(
            "sudo sysctl -w net.core.rmem_max={RECEIVE_BYTES}, and keep it in /etc/sysctl.d"
        );
        findings
            .push(Check("ros").warning("UDP buffers are small, so raw frames may be lost", &fix));
    }
    findings
}
