"""A value as a flat list of nodes. docs/drivers.md has the notation."""

from __future__ import annotations

import array
import collections
import dataclasses
import datetime
import enum
import functools
import math
import re
import types
from collections.abc import Callable, Container, Mapping
from typing import Any

Json = dict[str, Any]

PLAIN = {kind: kind.__name__ for kind in (str, int, bool, float, bytes, type(None))}

# What else tells two values of a type apart. A finding's script compares these very expressions.
ASPECTS: list[tuple[Any, dict[str, str]]] = [
    (enum.Enum, {"": "repr(<it>)"}),
    ((bytes, bytearray, memoryview), {"": "bytes(<it>)"}),
    (str, {"": "<it>[:]"}),
    (int, {"": "int(<it>)"}),
    (float, {"": "repr(float(<it>))"}),
    (datetime.datetime, {"instant": "<it>.utctimetuple()[:6]"}),
    (datetime.time, {"": "(<it>.hour, <it>.minute, <it>.second)"}),
    (
        (datetime.datetime, datetime.time),
        {
            "microsecond": "<it>.microsecond",
            "offset": "<it>.utcoffset()",
            "zone": 'getattr(<it>.tzinfo, "key", None)',
            "fold": "<it>.fold",
        },
    ),
    (BaseException, {"cause": "repr(<it>.__cause__)"}),
    (re.Pattern, {"pattern": "<it>.pattern", "flags": "<it>.flags"}),
    (collections.deque, {"maxlen": "<it>.maxlen"}),
    (collections.defaultdict, {"default_factory": "repr(<it>.default_factory)"}),
    (array.array, {"": "repr(<it>)"}),
]
NUMPY_ASPECTS = {"": "repr(<it>.tolist())", "dtype": "str(<it>.dtype)", "shape": "<it>.shape"}
# Their attributes are caches, or private.
SHOWN_BY_REPR = {"fractions", "ipaddress", "pathlib", "uuid"}


@functools.cache
def aspects_of(kind: Any) -> dict[str, str]:
    package = kind.__module__.partition(".")[0]
    if package == "numpy" and hasattr(kind, "tolist"):
        return NUMPY_ASPECTS
    aspects: dict[str, str] = {}
    for classes, more in ASPECTS:
        if issubclass(kind, classes):
            aspects = {**more, **aspects}
    return aspects or ({"": "repr(<it>)"} if package in SHOWN_BY_REPR else {})


@functools.cache
def reader(expression: str) -> Any:
    return eval("lambda it: " + expression.replace("<it>", "it"))


def aspect(value: object, expression: str) -> str:
    try:
        return ascii(reader(expression)(value))
    except Exception as error:
        return f"raises {type(error).__name__}"


def fields_of(value: Any) -> Json:
    kind: Any = type(value)
    if isinstance(value, (enum.Enum, type, types.FunctionType)) or aspects_of(kind).get("") == "repr(<it>)":
        return {}
    names = [name for name in getattr(value, "__dict__", ()) if isinstance(name, str)]
    if hasattr(kind, "__pydantic_fields_set__"):
        names += value.model_extra or ()
    elif dataclasses.is_dataclass(kind):
        names += [field.name for field in dataclasses.fields(kind)]
    elif isinstance(value, BaseException):
        names.append("args")
    else:
        slots = [vars(base).get("__slots__", ()) for base in kind.__mro__]
        names += [name for some in slots for name in some if not name.startswith("__")]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def node(value: Any, part: Callable[[Any], str | int]) -> Json:
    kind: Any = type(value)
    described: Json = {"type": f"{kind.__module__}.{kind.__qualname__}"}
    # What hashes by its contents cannot change, so nobody can tell one such object from two.
    if kind.__hash__ in (None, object.__hash__) and not (
        callable(value) or isinstance(value, datetime.tzinfo)
    ):
        described["identity"] = "own"
    aspects = aspects_of(kind)
    if isinstance(value, (list, tuple, collections.deque, collections.UserList)):
        described["items"] = [part(item) for item in value]
    elif isinstance(value, (set, frozenset)):
        described.update(members=[part(member) for member in value], unordered=True)
    elif isinstance(value, Mapping):
        described["entries"] = [part(half) for entry in value.items() for half in entry]
    elif not aspects and not fields_of(value) and " at 0x" not in aspect(value, "repr(<it>)"):
        aspects = {"": "repr(<it>)"}
    else:
        described["unordered"] = True
    if kind not in (list, tuple, dict, set):
        described["fields"] = [part(half) for field in fields_of(value).items() for half in field]
        described["aspects"] = [[name, how, aspect(value, how)] for name, how in aspects.items()]
    return described


def describe(root: object, source: Container[int] = ()) -> tuple[list[Any], list[Any]]:
    """The description, and the objects in it. `source` has the ids of those that a copy must not hold."""
    objects: list[Any] = [None]
    numbers: dict[int, int] = {}

    def part(value: Any) -> str | int:
        name = PLAIN.get(type(value))
        if name == "float" and not math.isfinite(value):
            return f"float float('{value}')"
        if name == "int" and value.bit_length() > 10_000:
            return f"int {value:#x}"
        if name:
            return f"{name} {value!a}"
        if id(value) not in numbers:
            numbers[id(value)] = len(objects)
            objects.append(value)
        return numbers[id(value)]

    nodes: list[Any] = [part(root)]
    while len(nodes) < len(objects):
        value = objects[len(nodes)]
        try:
            nodes.append(node(value, part))
        except Exception:
            nodes.append({"type": f"{type(value).__module__}.{type(value).__qualname__}"})
        if id(value) in source and "identity" in nodes[-1]:
            nodes[-1]["aliased"] = True
    return nodes, objects
