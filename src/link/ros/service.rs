//! The server's side of a ROS 2 service, for callers on either Fast DDS or Cyclone DDS.

use anyhow::Result;
use rustdds::no_key::{DataWriterCdr, DeserializedCacheChange, SimpleDataReaderCdr};
use rustdds::serialization::deserialize_from_cdr_with_rep_id;
use rustdds::{
    RepresentationIdentifier, SampleIdentity, SequenceNumber, Timestamp, WriteOptionsBuilder,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::messages::Head;
use super::node::{NAME, Node, Qos};
use crate::link::wire::MAX_BYTES;

/// The first bytes of each id that Cyclone DDS makes.
const CYCLONE: [u8; 2] = [0x01, 0x10];
const KEPT: Qos = Qos::Reliable(256);

/// `R` is its response.
pub struct Service<R: Serialize> {
    pub requests: SimpleDataReaderCdr<Head<MAX_BYTES>>,
    responses: DataWriterCdr<Response<R>>,
}

/// Cyclone DDS starts a request with 16 bytes that name it, and wants them back. Fast DDS and
/// Connext name it beside the message.
pub struct Caller {
    identity: SampleIdentity,
    name: Option<[u8; 16]>,
    request: Vec<u8>,
}

#[derive(Serialize)]
struct Response<R> {
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "bare")]
    name: Option<[u8; 16]>,
    body: R,
}

impl<R: Serialize> Service<R> {
    /// `leaf` is under the node's name, and `kind` is as DDS has it, up to "Request".
    pub fn new(node: &Node, leaf: &str, kind: &str) -> Result<Self> {
        let name = format!("{}/{NAME}/{leaf}", node.namespace);
        Ok(Self {
            requests: node.reader_as(
                &format!("rq{name}Request"),
                &format!("{kind}Request_"),
                KEPT,
            )?,
            responses: node.writer_as(
                &format!("rr{name}Reply"),
                &format!("{kind}Response_"),
                KEPT,
            )?,
        })
    }

    /// Answers each request that is waiting. One that cannot be read is taken for an empty one.
    pub fn answer_all<Q: DeserializeOwned + Default>(&self, mut answer: impl FnMut(Q) -> R) {
        self.requests.drain_read_notifications();
        while let Ok(Some(request)) = self.requests.try_take_one() {
            let caller = Caller::of(request);
            let read =
                deserialize_from_cdr_with_rep_id(&caller.request, RepresentationIdentifier::CDR_LE);
            self.respond(caller, answer(read.map(|(request, _)| request).unwrap_or_default()));
        }
    }

    pub fn respond(&self, Caller { identity, name, .. }: Caller, body: R) {
        let options = WriteOptionsBuilder::new()
            .source_timestamp(Timestamp::now())
            .related_sample_identity(identity);
        if self.responses.write_with_options(Response { name, body }, options.build()).is_err() {
            log::warn!("ROS 2: a service's answer could not be sent");
        }
    }
}

impl Caller {
    pub fn of(request: DeserializedCacheChange<Head<MAX_BYTES>>) -> Self {
        let own = SampleIdentity {
            writer_guid: request.writer_guid,
            sequence_number: request.sequence_number,
        };
        // Fast DDS names the reader that awaits the answer, and leaves the number out.
        let identity = match request.related_sample_identity() {
            Some(named) if named.sequence_number == SequenceNumber::UNKNOWN => {
                SampleIdentity { writer_guid: named.writer_guid, ..own }
            }
            named => named.unwrap_or(own),
        };
        let Head(bytes) = request.into_value();
        match bytes.split_first_chunk().filter(|_| own.writer_guid.to_bytes().starts_with(&CYCLONE))
        {
            Some((&name, rest)) => Self { identity, name: Some(name), request: rest.into() },
            None => Self { identity, name: None, request: bytes },
        }
    }
}

/// Without the mark that CDR gives an optional value.
fn bare<S: serde::Serializer>(name: &Option<[u8; 16]>, serializer: S) -> Result<S::Ok, S::Error> {
    name.unwrap_or_default().serialize(serializer)
}
