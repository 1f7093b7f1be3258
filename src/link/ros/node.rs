//! A ROS 2 node, straight on DDS.

use std::net::Ipv4Addr;

use anyhow::{Context, Result, ensure};
use parking_lot::{Mutex, MutexGuard};
use rustdds::no_key::{DataWriterCdr, SimpleDataReaderCdr};
use rustdds::policy::{Durability, History, Reliability, ResourceLimits};
use rustdds::{
    DomainParticipant, DomainParticipantBuilder, GUID, Publisher, QosPolicies, QosPolicyBuilder,
    RTPSEntity, Subscriber, Topic, TopicKind,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::messages::Message;
use crate::api::config::{RosConfig, is_ros_name};

pub const NAME: &str = "docent";
/// Above this, a domain's ports do not fit in 16 bits.
const LAST_DOMAIN: u16 = 232;

pub struct Node {
    participant: DomainParticipant,
    publisher: Publisher,
    subscriber: Subscriber,
    /// Empty, or with a slash before it and none after.
    pub namespace: String,
    endpoints: Mutex<Endpoints>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Endpoints {
    pub readers: Vec<GUID>,
    pub writers: Vec<GUID>,
}

#[derive(Clone, Copy)]
pub enum Qos {
    /// Best effort, and only the newest. It matches every publisher.
    Newest,
    /// Reliable, with this many kept. A writer never waits for a slow reader.
    Reliable(i32),
    /// The newest is kept for those who join later.
    Latched,
}

impl Node {
    pub fn join(config: &RosConfig) -> Result<Self> {
        let variable = |name| std::env::var(name).unwrap_or_default().trim().to_owned();
        let typed = variable("ROS_DOMAIN_ID");
        let domain = if typed.is_empty() {
            Some(0)
        } else {
            typed.parse().ok().filter(|&id| id <= LAST_DOMAIN)
        };
        let domain = domain.with_context(|| {
            format!("ROS_DOMAIN_ID is {typed:?}, not a number from 0 to {LAST_DOMAIN}")
        })?;
        let named = if config.namespace.is_empty() {
            variable("ROS_NAMESPACE")
        } else {
            config.namespace.clone()
        };
        let namespace = format!("/{}", named.trim_matches('/')).trim_end_matches('/').to_owned();
        ensure!(
            namespace.is_empty() || is_ros_name(&namespace),
            "ROS_NAMESPACE is {named:?}, not a name such as /robot_1"
        );
        let range = variable("ROS_AUTOMATIC_DISCOVERY_RANGE").to_uppercase();
        let is_local =
            variable("ROS_LOCALHOST_ONLY") == "1" || range == "LOCALHOST" || range == "OFF";
        let mut builder = DomainParticipantBuilder::new(domain);
        if is_local {
            builder = builder.with_only_networks([Ipv4Addr::LOCALHOST]);
        }
        let participant = builder.build().context("cannot join ROS 2")?;
        log::info!(
            "ROS 2: {namespace}/{NAME} in domain {domain}{}",
            if is_local { ", on localhost only" } else { "" }
        );
        Ok(Self {
            publisher: participant.create_publisher(&QosPolicies::qos_none())?,
            subscriber: participant.create_subscriber(&QosPolicies::qos_none())?,
            participant,
            namespace,
            endpoints: Mutex::default(),
        })
    }

    pub fn guid(&self) -> GUID {
        self.participant.guid()
    }

    /// The whole name of a topic, which is under the namespace unless it starts with a slash.
    pub fn resolve(&self, name: &str) -> String {
        if name.starts_with('/') { name.into() } else { format!("{}/{name}", self.namespace) }
    }

    /// Each topic that has a publisher, and its type, as DDS names them.
    pub fn published(&self) -> Vec<(String, String)> {
        let writers = self
            .participant
            .discovered_writers()
            .into_iter()
            .map(|writer| writer.publication_topic_data);
        writers.map(|about| (about.topic_name, about.type_name)).collect()
    }

    pub fn endpoints(&self) -> MutexGuard<'_, Endpoints> {
        self.endpoints.lock()
    }

    /// `name` is as DDS has it, here and in `writer`.
    pub fn reader<M: Message + DeserializeOwned + 'static>(
        &self,
        name: &str,
        qos: Qos,
    ) -> Result<SimpleDataReaderCdr<M>> {
        self.reader_as(name, M::TYPE, qos)
    }

    /// For a message that is read as bytes, and so does not name its own type.
    pub fn reader_as<M: DeserializeOwned + 'static>(
        &self,
        name: &str,
        kind: &str,
        qos: Qos,
    ) -> Result<SimpleDataReaderCdr<M>> {
        let topic = self.topic(name, kind, qos)?;
        let reader =
            self.subscriber.create_simple_datareader_no_key(&topic, Some(qos.policies()))?;
        self.endpoints().readers.push(reader.guid());
        Ok(reader)
    }

    pub fn writer<M: Message + Serialize>(&self, name: &str, qos: Qos) -> Result<DataWriterCdr<M>> {
        self.writer_as(name, M::TYPE, qos)
    }

    pub fn writer_as<M: Serialize>(
        &self,
        name: &str,
        kind: &str,
        qos: Qos,
    ) -> Result<DataWriterCdr<M>> {
        let topic = self.topic(name, kind, qos)?;
        let writer = self.publisher.create_datawriter_no_key_cdr(&topic, Some(qos.policies()))?;
        self.endpoints().writers.push(writer.guid());
        Ok(writer)
    }

    fn topic(&self, name: &str, kind: &str, qos: Qos) -> Result<Topic> {
        Ok(self.participant.create_topic(
            name.into(),
            kind.into(),
            &qos.policies(),
            TopicKind::NoKey,
        )?)
    }
}

impl Qos {
    fn policies(self) -> QosPolicies {
        let reliable = Reliability::Reliable { max_blocking_time: rustdds::Duration::ZERO };
        let (reliability, durability, depth) = match self {
            Self::Newest => (Reliability::BestEffort, Durability::Volatile, 1),
            Self::Reliable(depth) => (reliable, Durability::Volatile, depth),
            Self::Latched => (reliable, Durability::TransientLocal, 1),
        };
        let policies = QosPolicyBuilder::new()
            .reliability(reliability)
            .durability(durability)
            .history(History::KeepLast { depth });
        match self {
            // Or RustDDS would hold 64 frames.
            Self::Newest => policies.resource_limits(ResourceLimits {
                max_samples: 2,
                max_instances: 1,
                max_samples_per_instance: 2,
            }),
            _ => policies,
        }
        .build()
    }
}
