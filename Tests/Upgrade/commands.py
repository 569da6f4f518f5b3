"""The commands, flags and configuration keys of a binary, and the members of what its commands print as JSON."""

import json
import re

from home import members


def key_paths(schema, path=""):
    if isinstance(schema, dict):
        for key, below in schema.get("properties", {}).items():
            yield f"{path}/{key}"
            yield from key_paths(below, f"{path}/{key}")
        for below in [schema.get("additionalProperties"), schema.get("items"), *schema.get("anyOf", [])]:
            yield from key_paths(below, path)


def facts(home):
    for command in re.findall(r"^  ([a-z][a-z-]*(?: [a-z][a-z-]*)?)", home.hubd("--help").stdout, re.MULTILINE):
        yield f"command {command}"
        for flag in re.findall(r"^ +(--[a-z-]+)", home.hubd(*command.split(), "--help").stdout, re.MULTILINE):
            yield f"flag {command} {flag}"
    yield from (f"key {path}" for path in key_paths(json.loads(home.hubd("schema").stdout)))
    for line in [
        "status", "doctor", "trace", "phone mira", "arrival simulate-exit", "door hold", "door release",
        "pin add Anna --uses 2", "pin edit Anna --until 2d", "pin list", "pin remove Anna",
        *(f"pin unlock {channel}" for channel in ("broker", "keypad", "bluetooth", "web", "sealed:van")),
        "key add van", "key list", "key remove van",
        "client add mira", "client add wall --role dashboard", "client add van --role remote", "client add fan --topic fan",
        "client list", "client acl", "client remove van", "log --last 1", "reload",
    ]:
        answer = home.ask(*line.split())
        yield from (f"output of {line}: {member}" for member in members(answer))
        if isinstance(answer, dict):
            yield f"output of {line}: error {answer.get('error')}"
