"""Against a real Cyclone DDS, with the messages laid out as Humble's rmw_cyclonedds has them."""

import time
from dataclasses import dataclass

from conftest import eventually
from cyclonedds.core import Policy, Qos
from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import IdlStruct, types
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

RELIABLE = [
    Policy.Reliability.Reliable(10**9),
    Policy.DataRepresentation(use_cdrv0_representation=True),
]


@dataclass
class Gid(IdlStruct):
    data: types.array[types.uint8, 24]


@dataclass
class Node(IdlStruct):
    namespace: str
    name: str
    readers: types.sequence[Gid]
    writers: types.sequence[Gid]


@dataclass
class Participant(IdlStruct, typename="rmw_dds_common::msg::dds_::ParticipantEntitiesInfo_"):
    gid: Gid
    nodes: types.sequence[Node]


@dataclass
class Request(IdlStruct, typename="std_srvs::srv::dds_::Trigger_Request_"):
    client: types.uint64
    number: types.int64
    nothing: types.uint8


@dataclass
class Response(IdlStruct, typename="std_srvs::srv::dds_::Trigger_Response_"):
    client: types.uint64
    number: types.int64
    success: bool
    message: str


def test_the_service_and_the_graph_take_humbles_form(docent, still):
    docent(still, "engine=scvc", "ros.enabled=true", ROS_DOMAIN_ID="9")
    peer = DomainParticipant(9)
    graph = Topic(peer, "ros_discovery_info", Participant)
    latched = Qos(*RELIABLE, Policy.Durability.TransientLocal, Policy.IgnoreLocal.Participant)
    announcer, nodes = DataWriter(peer, graph, latched), DataReader(peer, graph, latched)
    announcer.write(Participant(Gid(bytes(range(16)) + bytes(8)), [Node("/", "peer", [], [])]))
    (node,) = eventually(nodes.take)[0].nodes
    assert (node.namespace, node.name, len(node.readers)) == ("/", "docent", 10)

    requests = DataWriter(peer, Topic(peer, "rq/docent/describeRequest", Request), Qos(*RELIABLE))
    responses = DataReader(peer, Topic(peer, "rr/docent/describeReply", Response), Qos(*RELIABLE))

    def ask():
        requests.write(Request(77, 5, 0))
        time.sleep(1)
        return responses.take()

    answer = eventually(ask)[0]
    assert (answer.client, answer.number, answer.success) == (77, 5, True)
    assert answer.message.startswith("A ")
