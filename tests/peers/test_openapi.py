"""Holds the server to the description that it serves."""

import json

from conftest import ENGINE, call, eventually, status, tell
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

KEY = {"Authorization": "Bearer sesame"}


def closed(schema):
    """So that a field that is not described is a failure, unless the schema says it may be there."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    more = {"additionalProperties": False} if "properties" in schema else {}
    return more | {key: closed(value) for key, value in schema.items()}


class Description:
    def __init__(self):
        self.document = json.load(call("/openapi.json"))
        self.parameters = {
            "name": "bird",
            "file": "view.jpg",
            "entry": 1,
            "answer": 1,
            "alert": "none",
        }
        validate(self.document)

    def holds(self, schema, value):
        Draft202012Validator(closed(schema | {"components": self.document["components"]})).validate(
            value
        )

    def check(self, path, body=None, headers=KEY, method=None):
        method = method or ("post" if body else "get")
        filled = path.format(**self.parameters)
        with call(filled, body, headers, method.upper()) as response:
            described = self.document["paths"][path][method]["responses"][str(response.status)]
            content = described["content"][response.headers.get_content_type()]
            if "schema" in content:
                self.holds(content["schema"], json.load(response))
            return response.status

    def check_all(self, headers=KEY):
        paths = self.document["paths"]
        return {
            path: self.check(path, "help" if "post" in paths[path] else None, headers)
            for path in paths
            if not any(f"{{{name}}}" in path for name in ("name", "answer", "alert"))
            and (path != "/v1/reload" or headers != KEY)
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
    description.parameters["entry"] = newest[0]["entry"]
    assert set(description.check_all().values()) == {200}
    assert set(description.check_all(KEY | {"Origin": "http://other.example"}).values()) == {403}
    for path, code in description.check_all({}).items():
        (operation,) = description.document["paths"][path].values()
        assert code == (200 if operation.get("security") == [] else 401)

    words = ["more", "a bird", "a giraffe", "why " * 61, "help me", "stop"]
    commands = [json.dumps({"text": text, "request_id": text}) for text in words]
    codes = [description.check("/v1/command", body) for body in [*commands, "x" * 4097]]
    assert codes == [200, 200, 200, 400, 200, 200, 413]
    types = set()
    for line in stream:
        if line.startswith(b"data: "):
            event = json.loads(line[6:])
            description.holds({"$ref": "#/components/schemas/Event"}, event)
            types.add(event["type"])
            if event.get("request_id") == "stop":
                break
    checked = {"not_seen"} if ENGINE == "vlm" else set()
    assert types == {"caption", "refined", "status", "help", "error", "alert"} | checked
    assert description.check("/v1/reload", "{}") == 200

    for path, method, body, code in [
        ("/v1/exhibits/{name}/views", "post", None, 200),
        ("/v1/exhibits/{name}/photographs", "post", "no picture", 400),
        ("/v1/exhibits/{name}", "put", '{"facts": ["It is white."]}', 200),
        ("/v1/exhibits/{name}", "put", '{"maker": "Ada Byrne", "room": "7"}', 200),
        ("/v1/exhibits/{name}", "post", '{"label": {}, "view": true}', 409),
        ("/v1/exhibits/{name}", "put", '{"translations": {"de": {"low": "Ein Vogel."}}}', 200),
        ("/v1/exhibits/{name}", "put", '{"translations": {"german": {"low": "Ein Vogel."}}}', 400),
        ("/v1/thumbnails/{name}/{file}", "get", None, 200),
        ("/v1/findings/{name}", "get", None, 200),
        ("/v1/exhibits", "get", None, 200),
        ("/v1/in-view", "get", None, 200),
        ("/v1/exhibits/{name}", "delete", None, 200),
        ("/v1/exhibits/{name}", "post", '{"label": {"title": "Bird"}, "view": true}', 200),
    ]:
        assert [description.check(path, body, key, method) for key in ({}, KEY)] == [401, code]


def test_alerts_answers_and_their_frames_are_as_described(docent, cat):
    docent(cat, "engine=scvc", "http.token=sesame")
    description = Description()
    found = tell("where is the cat", KEY)
    asked = ["help me", "wibble wobble zorp the flarn quickly", "tell me when you see a cat"]
    events = [found, *(tell(words, KEY) for words in asked), tell('{"say": "Welcome."}', KEY)]
    kinds = [event["type"] for event in events]
    assert found["things"] and kinds == ["answer", "alert", "cannot_tell", "status", "said"]
    for event in events:
        description.holds({"$ref": "#/components/schemas/Event"}, event)
    (alert,) = json.load(call("/v1/alerts", headers=KEY))
    description.parameters |= {"answer": found["id"], "alert": alert["id"]}
    for path, method, code in [
        ("/v1/answers/{answer}/frame.jpg", "get", 200),
        ("/v1/updates", "get", 200),
        ("/v1/alerts", "get", 200),
        ("/v1/alerts/{alert}", "delete", 200),
        ("/v1/alerts/{alert}", "delete", 404),
    ]:
        assert [description.check(path, None, key, method) for key in ({}, KEY)] == [401, code]
    description.parameters["answer"] = "none"
    assert description.check("/v1/answers/{answer}/frame.jpg") == 404


def test_a_schema_refuses_what_its_type_could_not_be(docent, still):
    docent(still, "engine=scvc")
    description = Description()
    said = {"text": "", "language": "en"}
    alert = said | {"type": "alert", "reason": "staff", "question": ""}
    refusal = said | {"type": "cannot_tell", "question": ""}
    for name, value, is_valid in [
        ("Event", alert, True),
        ("Alert", alert, True),
        ("Event", alert | {"reason": "safety"}, False),
        ("Event", {"type": "help"}, False),
        ("Event", refusal | {"reason": "not_understood"}, True),
        ("Event", refusal | {"reason": "loading"}, True),
        ("Event", said | {"type": "error", "code": "failed"}, True),
        ("Command", {"prompt": "a dog", "request_id": [1]}, True),
        ("Command", {"prompt": "a dog", "text": "more"}, False),
        ("Label", {"maker": "Ada Byrne"}, True),
        ("Label", {"makr": "Ada Byrne"}, False),
        ("Status", status() | {"camera": "off"}, False),
    ]:
        schema = description.document | {"$ref": f"#/components/schemas/{name}"}
        assert Draft202012Validator(schema).is_valid(value) == is_valid, value
    assert "500" in description.document["paths"]["/v1/command"]["post"]["responses"]


def test_a_lost_camera_is_as_described(docent):
    docent("/dev/v4l/by-id/absent", "engine=scvc")
    eventually(lambda: status()["camera"] == "lost")
    failing = {path for path, code in Description().check_all().items() if code == 503}
    assert failing == {"/healthz", "/v1/caption", "/v1/frame.jpg", "/v1/full-frame.jpg"}
