"""Makes values, calls an adapter with them and describes what came back. docs/drivers.md has the protocol."""

from __future__ import annotations

import array
import collections
import dataclasses
import datetime
import enum
import functools
import importlib.util
import json
import math
import platform
import re
import sys
import traceback
import types
from collections.abc import Awaitable, Callable, Container, Iterable, Mapping
from pathlib import Path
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
    (re.Pattern, {"pattern": "<it>.pattern", "flags": "<it>.flags"}),
    (collections.deque, {"maxlen": "<it>.maxlen"}),
    (collections.defaultdict, {"default_factory": "repr(<it>.default_factory)"}),
    (array.array, {"": "repr(<it>)"}),
]
NUMPY_ASPECTS = {"": "repr(<it>.tolist())", "dtype": "str(<it>.dtype)", "shape": "<it>.shape"}
# Their attributes are caches, or private.
SHOWN_BY_REPR = {"fractions", "ipaddress", "pathlib", "uuid"}


@functools.cache
def aspects_of(kind: type) -> dict[str, str]:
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
    kind = type(value)
    if isinstance(value, (enum.Enum, type, types.FunctionType)) or aspects_of(kind).get("") == "repr(<it>)":
        return {}
    names = [name for name in getattr(value, "__dict__", ()) if isinstance(name, str)]
    if hasattr(kind, "__pydantic_fields_set__"):
        names += value.model_extra or ()
    elif dataclasses.is_dataclass(kind):
        names += [field.name for field in dataclasses.fields(kind)]
    elif isinstance(value, BaseException):
        names += ["args", "__cause__"]
    else:
        slots = [vars(base).get("__slots__", ()) for base in kind.__mro__]
        names += [name for some in slots for name in some if not name.startswith("__")]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def node(value: Any, part: Callable[[Any], str | int]) -> Json:
    kind = type(value)
    described: Json = {"type": f"{kind.__module__}.{kind.__qualname__}"}
    # What hashes by its contents cannot change, so nobody can tell one such object from two.
    if kind.__hash__ in (None, object.__hash__) and not (callable(value) or isinstance(value, datetime.tzinfo)):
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


def encodable(text: str) -> str:
    return text[:2000].encode(errors="backslashreplace").decode()


def message_of(error: Exception) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def texts_in(data: object) -> Iterable[str]:
    if isinstance(data, (bytes, bytearray, memoryview)):
        return [bytes(data).decode(errors="replace")]
    if isinstance(data, tuple):
        return [text for part in data for text in texts_in(part)]
    try:
        return [data if isinstance(data, str) else json.dumps(data, default=repr)]
    except (TypeError, ValueError):
        return [repr(data)]


class Driver:
    def __init__(self) -> None:
        # Values and their classes live in `__main__`, as they do in a finding's script.
        self.own_module, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
        self.scope = vars(sys.modules["__main__"])
        self.adapter: Any = None
        self.loop: Any = None

    def open(self, request: Json) -> Json:
        from truecopy_models import Models

        path = Path(request["adapter"])
        del sys.path[0]
        taken = path.stem.isidentifier() and importlib.util.find_spec(path.stem)
        is_named = path.suffix == ".py" and path.stem.isidentifier() and not taken
        sys.path.insert(0 if is_named else len(sys.path), str(path.parent))
        name = path.stem if is_named else "adapter"
        self.adapter = sys.modules[name] = types.ModuleType(name)
        self.adapter.__file__ = str(path)
        sys.argv = [str(path)]
        try:
            # Not by `import`, which would leave bytecode beside it and may trust stale bytecode.
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(self.adapter))
            self.scope["examples"] = getattr(self.adapter, "examples", [])
            examples, objects = describe(self.scope["examples"])
            models = Models(getattr(self.adapter, "models", []), objects, request["taken"])
        except BaseException as error:
            below = error.__traceback__ and error.__traceback__.tb_next
            return {"failed": encodable("".join(traceback.format_exception(type(error), error, below))[-1900:])}
        functions = [it for it in ("encode", "decode", "copy") if callable(getattr(self.adapter, it, None))]
        # After `from copy import copy`, that name is not the adapter's own.
        if getattr(getattr(self.adapter, "copy", None), "__name__", "") == "copy" == self.adapter.copy.__module__:
            functions.remove("copy")
        return {
            "functions": functions,
            "frame": "named" if is_named else "located",
            "examples": examples,
            "kinds": list(models.kinds.values()),
            "definitions": models.definitions,
            "notes": models.notes,
        }

    def call(self, outcome: Json, function: str, argument: object) -> Any:
        try:
            result = getattr(self.adapter, function)(argument)
            if isinstance(result, Awaitable):
                import asyncio

                self.loop = self.loop or asyncio.new_event_loop()
                result = self.loop.run_until_complete(result)
            return result
        except Exception as error:
            if isinstance(error, MemoryError):
                raise
            outcome["raised"] = [function, type(error).__name__, encodable(message_of(error))]

    def write(self, call: Json) -> Json:
        outcome: Json = {}
        try:
            exec("\n".join([*call["steps"], "made = " + call["value"]]), self.scope)
        except Exception as error:
            return {"unmade": encodable(f"{type(error).__name__}: {error}")}
        value = outcome["value"] = self.scope.pop("made")
        if call["judged"]:
            outcome["sent"], objects = describe(value)
            outcome["source"] = {id(it): it for it in objects[1:]} if call["do"] == "copy" else {}
        if call["do"] != "race":
            outcome["data"] = self.call(outcome, "copy" if call["do"] == "copy" else "encode", value)
        if call["judged"] and "raised" not in outcome and (after := describe(value)[0]) != outcome["sent"]:
            outcome["after"] = after
        return outcome

    def read(self, call: Json, outcome: Json) -> None:
        if "raised" in outcome or "unmade" in outcome:
            return
        data = outcome["data"]
        if call["do"] == "cut" and not isinstance(data, (str, bytes, bytearray)):
            outcome["unmade"] = "the data is not text or bytes"
        elif call["do"] == "cut":
            outcome["back"] = self.call(outcome, "decode", data[: -call["cut"]])
        else:
            outcome["back"] = data if call["do"] == "copy" else self.call(outcome, "decode", data)

    def race(self, calls: list[Json], outcomes: list[Json], pauses: list[int]) -> int:
        def trip(call: Json, outcome: Json) -> None:
            outcome["data"] = self.call(outcome, "encode", outcome["value"])
            self.read(call, outcome)

        trips = [functools.partial(trip, *pair) for pair in zip(calls, outcomes)]
        # Lazy imports and caches would give the first call other lines than the rest.
        for warm_up in trips:
            warm_up()
        lines: list[int] = []
        self.scope["interleave"](*trips, *pauses, lines=lines)
        return lines.count(0)

    def run(self, request: Json) -> Json:
        for definition in request.get("define", ()):
            try:
                exec(compile(definition, "<definition>", "exec", dont_inherit=True), self.scope)
            except Exception:
                # It needs a package or a later Python. The values that use it will say so.
                continue
        calls, outcomes, reply = request["calls"], [], {}
        for call in calls:
            outcomes.append(self.write(call))
            if call["do"] not in ("late", "race"):
                self.read(call, outcomes[-1])
        if "pauses" in request and all("value" in outcome for outcome in outcomes):
            reply["lines"] = self.race(calls, outcomes, request["pauses"])
        for call, outcome in zip(calls, outcomes):
            if call["do"] == "late":
                self.read(call, outcome)
        told = [self.tell(outcome, request.get("show", False)) for outcome in outcomes]
        return {**reply, "calls": told, "awaited": self.loop is not None}

    def tell(self, outcome: Json, shows: bool) -> Json:
        told = {key: outcome[key] for key in ("unmade", "raised", "after") if key in outcome}
        if "sent" in outcome and "back" in outcome and "raised" not in told:
            if (back := describe(outcome["back"], outcome["source"])[0]) != outcome["sent"]:
                told["back"] = back
            if shows:
                shown = outcome["value" if "after" in told else "back"]
                told["shown"] = encodable(aspect(shown, "<it>"))
                told["data"] = [encodable(text) for text in texts_in(outcome["data"])]
        if "back" in told or "after" in told:
            told["sent"] = outcome["sent"]
        return told


def main() -> None:
    driver = Driver()
    with open(3, "rb") as requests, open(4, "w") as replies:
        about = f"{platform.python_implementation()} {platform.python_version()}"
        print(json.dumps({"protocol": 1, "about": about}), file=replies, flush=True)
        for line in requests:
            request = json.loads(line)
            try:
                reply = driver.open(request) if request["op"] == "open" else driver.run(request)
            except Exception as error:
                cause = "out-of-memory" if isinstance(error, MemoryError) else "refused"
                reply = {"error": encodable(traceback.format_exc(-1)), "cause": cause}
            except BaseException as error:
                # Such as a panic in Rust, which `except Exception` lets through.
                reply = {"error": encodable(f"{type(error).__name__}: {error}"), "cause": "crash"}
            print(json.dumps(reply), file=replies, flush=True)


main()
