//! Tells the ROS graph that this node exists, as `ros2 node list` needs.
//!
//! An id in that message has 24 bytes in Humble and 16 from Iron on, and a node that reads the other
//! form takes rubbish for a length. So nothing is sent until a peer has shown which form is in use.
//! This is why the link is not built on ros2-client, which settles the form when it is compiled.

use anyhow::Result;
use rustdds::GUID;
use rustdds::no_key::{DataWriterCdr, SimpleDataReaderCdr};
use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize, Serializer};

use super::messages::{Head, Message};
use super::node::{Endpoints, NAME, Node, Qos};

const TOPIC: &str = "ros_discovery_info";
const TYPE: &str = "rmw_dds_common::msg::dds_::ParticipantEntitiesInfo_";

pub struct Graph {
    reader: SimpleDataReaderCdr<Peer>,
    writer: DataWriterCdr<Participant>,
    id_bytes: Option<usize>,
    announced: Endpoints,
}

#[derive(Deserialize)]
struct Peer(Head);

/// Its id, and each node's namespace, name, readers and writers.
#[derive(Serialize)]
struct Participant(Id, Vec<(String, &'static str, Vec<Id>, Vec<Id>)>);

/// Filled with zeros to this many bytes.
struct Id(GUID, usize);

impl Message for Peer {
    const TYPE: &'static str = TYPE;
}

impl Message for Participant {
    const TYPE: &'static str = TYPE;
}

impl Graph {
    pub fn new(node: &Node) -> Result<Self> {
        let (reader, writer) =
            (node.reader(TOPIC, Qos::Latched)?, node.writer(TOPIC, Qos::Latched)?);
        Ok(Self { reader, writer, id_bytes: None, announced: Endpoints::default() })
    }

    pub fn update(&mut self, node: &Node) {
        self.reader.drain_read_notifications();
        while let Ok(Some(peer)) = self.reader.try_take_one() {
            // After an id of 16 bytes come the number of nodes and, unless that is 0, a string's length.
            let Peer(Head(head)) = peer.into_value();
            self.id_bytes.get_or_insert(if head.get(16..24) == Some(&[0; 8]) { 24 } else { 16 });
        }
        let endpoints = node.endpoints().clone();
        let Some(bytes) = self.id_bytes.filter(|_| endpoints != self.announced) else { return };
        let ids = |guids: &[GUID]| guids.iter().map(|&guid| Id(guid, bytes)).collect();
        let namespace = if node.namespace.is_empty() { "/" } else { &node.namespace };
        let nodes =
            vec![(namespace.into(), NAME, ids(&endpoints.readers), ids(&endpoints.writers))];
        if self.writer.write(Participant(Id(node.guid(), bytes), nodes), None).is_ok() {
            self.announced = endpoints;
        }
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.1)?;
        self.0
            .to_bytes()
            .iter()
            .chain(&[0; 8])
            .take(self.1)
            .try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}
