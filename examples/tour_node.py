#!/usr/bin/env python3
"""A ROS 2 node that asks the robot to halt at each exhibit, and to go on when the visitors have heard it.

It publishes `tour/halt`, for the robot's own navigation to obey. Run it in docent's namespace:

    tour_node.py --ros-args -r __ns:=/museum -p seconds:=20.0
"""

import json
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from std_msgs.msg import Bool, String


class Tour:
    def __init__(self) -> None:
        self.node = rclpy.create_node("tour")
        seconds = self.node.declare_parameter("seconds", 20.0).value
        self.halt = self.node.create_publisher(Bool, "tour/halt", 10)
        self.commands = self.node.create_publisher(String, "docent/command", 10)
        self.timer = self.node.create_timer(seconds, self.go_on)
        self.timer.cancel()
        self.node.create_subscription(String, "docent/events", self.on_event, 10)

    def on_event(self, message: String) -> None:
        event = json.loads(message.data)
        is_at_an_exhibit = event["type"] == "exhibit" and not event.get("stale")
        if is_at_an_exhibit:
            self.node.get_logger().info(f"Halting at {event['title']}")
            self.halt.publish(Bool(data=True))
        # Each answer to a visitor gives them more time.
        if is_at_an_exhibit or (event["type"] == "answer" and not self.timer.is_canceled()):
            self.timer.reset()

    def go_on(self) -> None:
        self.timer.cancel()
        self.commands.publish(String(data=json.dumps({"say": "Please follow me."})))
        self.halt.publish(Bool(data=False))


if __name__ == "__main__":
    rclpy.init()
    tour = Tour()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(tour.node)
