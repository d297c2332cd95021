"""Makes values, calls an adapter with them and describes what came back. docs/drivers.md has the protocol."""

from __future__ import annotations

import copy
import functools
import importlib.util
import json
import keyword
import platform
import sys
import traceback
import types
from collections.abc import Awaitable, Iterable
from pathlib import Path
from typing import Any

from truecopy_describe import Json, aspect, describe
from truecopy_models import Models


def encodable(text: str) -> str:
    return text[:2000].encode(errors="backslashreplace").decode()


def raised(function: str, error: Exception) -> list[str]:
    if isinstance(error, MemoryError):
        raise error
    try:
        return [function, type(error).__name__, encodable(str(error))]
    except Exception:
        return [function, type(error).__name__, ""]


def identities(value: object) -> dict[int, object]:
    """It keeps each object alive, so that no other takes its id."""
    return {id(it): it for it in describe(value)[1][1:]}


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
        path = Path(request["adapter"])
        del sys.path[0]
        taken = path.stem.isidentifier() and importlib.util.find_spec(path.stem)
        is_named = (
            path.suffix == ".py"
            and path.stem.isidentifier()
            and not keyword.iskeyword(path.stem)
            and not taken
        )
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
            return {
                "failed": encodable("".join(traceback.format_exception(type(error), error, below))[-1900:])
            }
        functions = [it for it in ("encode", "decode", "copy") if callable(getattr(self.adapter, it, None))]
        # After `from copy import copy`, that name is not the adapter's own.
        if getattr(self.adapter, "copy", None) is copy.copy:
            functions.remove("copy")
        return {
            "functions": functions,
            "frame": "named" if is_named else "located",
            "examples": examples,
            "kinds": list(models.kinds.values()),
            "definitions": models.definitions,
            "notes": models.notes,
        }

    def wait(self, awaitable: Awaitable[Any]) -> Any:
        # It takes longer to import than most adapters do.
        import asyncio

        self.loop = self.loop or asyncio.new_event_loop()
        return self.loop.run_until_complete(awaitable)

    async def overlap(self, outcomes: list[Json]) -> None:
        import asyncio

        async def trip(outcome: Json) -> None:
            result = outcome["value"]
            for function, key in [("encode", "data"), ("decode", "back")]:
                try:
                    result = getattr(self.adapter, function)(result)
                    result = outcome[key] = await result if isinstance(result, Awaitable) else result
                except Exception as error:
                    return outcome.update(raised=raised(function, error))

        await asyncio.gather(*map(trip, outcomes))

    def call(self, outcome: Json, function: str, argument: object) -> Any:
        try:
            result = getattr(self.adapter, function)(argument)
            if isinstance(result, Awaitable):
                result = self.wait(result)
            return result
        except Exception as error:
            outcome["raised"] = raised(function, error)

    def write(self, call: Json) -> Json:
        outcome: Json = {}
        try:
            exec("\n".join([*call["steps"], "made = " + call["value"]]), self.scope)
        except Exception as error:
            return {"unmade": encodable(f"{type(error).__name__}: {error}")}
        value = outcome["value"] = self.scope.pop("made")
        if call["judged"]:
            outcome["sent"] = describe(value)[0]
            outcome["source"] = identities(value) if call["do"] == "copy" else {}
        if call["do"] not in ("race", "overlap"):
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
            if call["do"] not in ("late", "race", "overlap"):
                self.read(call, outcomes[-1])
            if call["do"] == "anew":
                earlier, given = (
                    identities(outcomes[at].get(key)) for at, key in [(-2, "back"), (-1, "value")]
                )
                outcomes[-1]["source"] = {key: it for key, it in earlier.items() if key not in given}
        if calls[0]["do"] == "overlap" and all("value" in outcome for outcome in outcomes):
            self.wait(self.overlap(outcomes))
        if "pauses" in request and all("value" in outcome for outcome in outcomes):
            reply["lines"] = self.race(calls, outcomes, request["pauses"])
        for call, outcome in zip(calls, outcomes):
            if call["do"] == "late":
                self.read(call, outcome)
        told = [self.tell(outcome, request.get("show", False)) for outcome in outcomes]
        return {**reply, "calls": told, "awaited": self.loop is not None}

    def tell(self, outcome: Json, shows: bool) -> Json:
        told: Json = {key: outcome[key] for key in ("unmade", "raised", "after") if key in outcome}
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
