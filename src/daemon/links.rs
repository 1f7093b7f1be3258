//! The network links, as far as the settings ask for them.

use std::sync::Arc;

use anyhow::Result;
use crossbeam_channel::Sender;

use super::Setup;
use crate::api::request::Request;
use crate::link::bus::EventBus;
use crate::link::http::Port;
use crate::link::{LinkThread, mqtt, ros};

pub struct Links {
    bus: Arc<EventBus>,
    commands: Sender<Request>,
    http: Option<(LinkThread, Port)>,
    ros: Option<(LinkThread, Arc<ros::Node>)>,
    mqtt: Option<LinkThread>,
}

impl Links {
    pub fn start(setup: &Setup, bus: Arc<EventBus>, commands: Sender<Request>) -> Result<Self> {
        let mut links = Self { bus, commands, http: None, ros: None, mqtt: None };
        links.change(None, setup).map(|()| links)
    }

    pub fn node(&self) -> Option<Arc<ros::Node>> {
        self.ros.as_ref().map(|(_, node)| Arc::clone(node))
    }

    /// Restarts those whose settings differ. If a setting cannot be used, none is touched.
    pub fn change(&mut self, old: Option<&Setup>, new: &Setup) -> Result<()> {
        let (before, config) = (old.map(|old| &old.config), &new.config);
        let bind = || Port::bind(&config.http, self.http.as_ref().map(|(_, port)| port));
        let join = || {
            let node = new.join_ros()?;
            node.map(|node| anyhow::Ok((ros::Link::new(Arc::clone(&node))?, node))).transpose()
        };
        let is_unbound = self.http.is_none();
        let port = before
            .is_none_or(|old| old.http != config.http || is_unbound)
            .then(bind)
            .transpose()?;
        let connector = before
            .is_none_or(|old| old.mqtt != config.mqtt)
            .then(|| mqtt::Connector::new(&config.mqtt))
            .transpose()?;
        let joined = old.is_none_or(|old| old.ros() != new.ros()).then(join).transpose()?;

        let (bus, commands) = (|| Arc::clone(&self.bus), || self.commands.clone());
        if let Some(port) = port {
            self.http = None;
            let serve = |port: Port| {
                anyhow::Ok((port.serve(config.http.clone(), bus(), commands())?, port))
            };
            self.http = port.map(serve).transpose()?;
        }
        if let Some(connector) = connector {
            self.mqtt = None;
            self.mqtt =
                connector.map(|connector| connector.start(bus(), commands())).transpose()?;
        }
        if let Some(joined) = joined {
            self.ros = None;
            self.ros = joined
                .map(|(link, node)| link.start(bus(), commands()).map(|thread| (thread, node)))
                .transpose()?;
        }
        Ok(())
    }
}

impl Drop for Links {
    /// All are told before any is waited for.
    fn drop(&mut self) {
        let (http, ros) =
            (self.http.iter().map(|(thread, _)| thread), self.ros.iter().map(|(thread, _)| thread));
        http.chain(ros).chain(&self.mqtt).for_each(LinkThread::stop);
    }
}
