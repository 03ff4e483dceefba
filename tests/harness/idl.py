"""Turns one of the project's IDL files into a table like those in wire/, with the Thrift compiler."""

import functools
import json
import subprocess
import tempfile
from pathlib import Path

IDL_FOLDER = Path(__file__).resolve().parents[2] / "thrift"


def idl_path(service):
    return next(path for path in IDL_FOLDER.rglob("*.thrift") if f"service {service} " in path.read_text())


@functools.cache
def wire_table(service):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["thrift", "--gen", "json", "-out", folder, idl_path(service)], check=True)
        program = json.loads(next(Path(folder).iterdir()).read_text())
    functions = next(entry["functions"] for entry in program["services"] if entry["name"] == service)
    return {
        "service": service,
        "java_package": program["namespaces"].get("java"),
        "enums": {enum["name"]: {m["name"]: m["value"] for m in enum["members"]} for enum in program["enums"]},
        "structs": {struct["name"]: _struct(struct) for struct in program["structs"]},
        "methods": {function["name"]: _method(function) for function in functions},
    }


def _struct(struct):
    kind = "exception" if struct["isException"] else "union" if struct["isUnion"] else "struct"
    return {"kind": kind, "fields": [_field(field) for field in struct["fields"]]}


def _method(function):
    returned = _type(function["returnTypeId"], function.get("returnType"))
    success = [] if returned == "void" else [{"id": 0, "name": "success", "type": returned}]
    return {
        "args": [_field(field) for field in function["arguments"]],
        "result": success + [_field(field) for field in function["exceptions"]],
    }


def _field(field):
    entry = {"id": field["key"], "name": field["name"], "type": _type(field["typeId"], field.get("type"))}
    if field["required"] in ("required", "optional"):
        entry["presence"] = field["required"]
    if "default" in field:
        entry["default"] = field["default"]
    return entry


def _type(type_id, details):
    def part(name):
        return _type(details[f"{name}TypeId"], details.get(f"{name}Type"))

    if type_id == "map":
        return ["map", part("key"), part("value")]
    if type_id in ("list", "set"):
        return [type_id, part("elem")]
    return details["class"].rpartition(".")[2] if details and "class" in details else type_id
