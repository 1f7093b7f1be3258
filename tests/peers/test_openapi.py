"""Holds the server to the description that it serves."""

import json

from conftest import ENGINE, call, eventually, status
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

KEY = {"Authorization": "Bearer sesame"}


def closed(schema):
    """So that a field that is not described is a failure."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    more = {"additionalProperties": False} if "properties" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | more


class Description:
    def __init__(self):
        self.document = json.load(call("/openapi.json"))
        self.entry = 1
        validate(self.document)

    def holds(self, schema, value):
        Draft202012Validator(closed(schema | {"components": self.document["components"]})).validate(
            value
        )

    def check(self, path, body=None, headers=KEY, method=None):
        method = method or ("post" if body else "get")
        filled = path.format(name="bird", entry=self.entry)
        with call(filled, body, headers, method.upper()) as response:
            described = self.document["paths"][path][method]["responses"][str(response.status)]
            if "$ref" in described:
                described = self.document["components"]["responses"][
                    described["$ref"].split("/")[-1]
                ]
            content = described["content"][response.headers.get_content_type()]
            if "schema" in content:
                self.holds(content["schema"], json.load(response))
            return response.status

    def check_all(self, headers=KEY):
        paths = self.document["paths"]
        return {
            path: self.check(path, "help" if "post" in paths[path] else None, headers)
            for path in paths
            if "{name}" not in path and (path != "/v1/reload" or headers != KEY)
        }


def test_every_route_and_event_is_as_described(docent, still, tmp_path):
    kept = [f"history.dir={tmp_path}/history", f"venue.dir={tmp_path}/venue", "venue.editable=true"]
    docent(still, "http.token=sesame", *kept)
    description = Description()
    stream = call("/v1/events", headers=KEY)
    eventually(lambda: call("/v1/caption", headers=KEY).status == 200)
    newest = eventually(
        lambda: [one for one in json.load(call("/v1/history", headers=KEY)) if one["has_picture"]]
    )
    description.entry = newest[0]["entry"]
    assert set(description.check_all().values()) == {200}
    assert set(description.check_all(KEY | {"Origin": "http://other.example"}).values()) == {403}
    for path, code in description.check_all({}).items():
        (operation,) = description.document["paths"][path].values()
        assert code == (200 if operation.get("security") == [] else 401)

    words = ["more", "a bird", "a bus", "why " * 26, "stop"]
    commands = [json.dumps({"text": text, "request_id": text}) for text in words]
    codes = [description.check("/v1/command", body) for body in [*commands, "x" * 4097]]
    assert codes == [200, 200, 200, 400, 200, 413]
    types = set()
    for line in stream:
        if line.startswith(b"data: "):
            event = json.loads(line[6:])
            description.holds({"$ref": "#/components/schemas/Event"}, event)
            types.add(event["type"])
            if event.get("request_id") == "stop":
                break
    checked = {"not_seen"} if ENGINE == "vlm" else set()
    assert types == {"caption", "refined", "status", "help", "error"} | checked
    assert description.check("/v1/reload", "{}") == 200

    for path, method, body, code in [
        ("/v1/exhibits/{name}/views", "post", None, 200),
        ("/v1/exhibits/{name}/photographs", "post", "no picture", 400),
        ("/v1/exhibits/{name}", "put", '{"facts": ["It is white."]}', 200),
        ("/v1/exhibits", "get", None, 200),
        ("/v1/in-view", "get", None, 200),
        ("/v1/exhibits/{name}", "delete", None, 200),
    ]:
        assert [description.check(path, body, key, method) for key in ({}, KEY)] == [401, code]


def test_a_lost_camera_is_as_described(docent):
    docent("/dev/v4l/by-id/absent", "engine=scvc")
    eventually(lambda: status()["camera"] == "lost")
    failing = {path for path, code in Description().check_all().items() if code == 503}
    assert failing == {"/healthz", "/v1/caption", "/v1/frame.jpg", "/v1/full-frame.jpg"}
