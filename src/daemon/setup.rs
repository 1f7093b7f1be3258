//! The settings of a run, checked as a whole.

use std::sync::Arc;

use anyhow::Result;

use crate::api::config::{Config, RosConfig};
use crate::capture::{self, Address, Feed, Opener, Ring, Sampling};
use crate::language::Languages;
use crate::link::{http, ros};

#[derive(Clone)]
pub struct Setup {
    pub config: Config,
    pub address: Address,
    pub languages: Languages,
}

impl Setup {
    pub fn new(config: Config) -> Result<Self> {
        http::Port::check(&config.http)?;
        Ok(Self {
            address: Address::parse(&config.source)?,
            languages: Languages::load(&config)?,
            config,
        })
    }

    /// `None` unless ROS 2 is to be joined.
    pub fn ros(&self) -> Option<&RosConfig> {
        let ros = &self.config.ros;
        (ros.enabled || matches!(self.address, Address::Topic(_))).then_some(ros)
    }

    pub fn join_ros(&self) -> Result<Option<Arc<ros::Node>>> {
        self.ros().map(|config| ros::Node::join(config).map(Arc::new)).transpose()
    }

    /// The ring gets frames with this short side, and a few at full size.
    pub fn feed(&self, side: u32, node: Option<Arc<ros::Node>>, ring: Ring) -> Feed {
        let (address, config) = (self.address.clone(), self.config.capture.clone());
        let sampling =
            Sampling { side: (!config.full_size).then_some(side), fps: self.config.window.fps };
        let opener: Opener = match (&address, node) {
            (Address::Topic(topic), Some(node)) => ros::opener(node, topic, sampling),
            _ => Arc::new(move || capture::open(&address, &config, sampling)),
        };
        Feed::start(self.address.clone(), opener, side, &self.config, ring)
    }
}
