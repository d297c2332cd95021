"""The adapter's dataclasses and pydantic models, as kinds of value. docs/drivers.md explains kinds."""

from __future__ import annotations

import collections.abc
import dataclasses
import enum
import inspect
import types
import typing
from keyword import iskeyword
from typing import Any

# The brackets of an empty one, and of one with items.
CONTAINERS: dict[Any, tuple[str, str, str]] = {
    list: ("list", "[]", "[<...>]"),
    set: ("set", "set()", "{<...>}"),
    frozenset: ("frozenset", "frozenset()", "frozenset([<...>])"),
    tuple: ("tuple", "()", "(<...>,)"),
    dict: ("dict", "{}", "{<...>}"),
    collections.deque: ("deque", "deque()", "deque([<...>])"),
    collections.OrderedDict: ("OrderedDict", "OrderedDict()", "OrderedDict({<...>})"),
    collections.defaultdict: ("defaultdict", "defaultdict(list)", "defaultdict(list, {<...>})"),
}
ABSTRACT = {
    collections.abc.Sequence: list,
    collections.abc.MutableSequence: list,
    collections.abc.Iterable: list,
    collections.abc.Set: set,
    collections.abc.Mapping: dict,
    collections.abc.MutableMapping: dict,
}


def is_model(hint: object) -> bool:
    return isinstance(hint, type) and (dataclasses.is_dataclass(hint) or hasattr(hint, "model_fields"))


def literal(value: object) -> str:
    """With no `<`, which would begin a hole."""
    return ascii(value).replace("<", r"\x3c")


def parameters(model: Any) -> list[tuple[str, str, Any, bool]]:
    """For each field that the constructor takes: its name, its keyword, its type, and whether it is required."""
    if dataclasses.is_dataclass(model) and isinstance(model, type):
        hints = typing.get_type_hints(model)
        taken = inspect.signature(model).parameters.values()
        return [(it.name, it.name, hints.get(it.name, Any), it.default is it.empty) for it in taken]
    model.model_rebuild()
    return [
        (name, alias if isinstance(alias, str) else name, field.annotation, field.is_required())
        for name, field in model.model_fields.items()
        for alias in [field.validation_alias]
    ]


class Models:
    def __init__(self, named: Any, in_examples: list[object], taken: list[str]) -> None:
        """`taken` has the names of the language's own kinds and definitions."""
        self.kinds: dict[str, dict[str, Any]] = {}
        self.definitions: dict[str, str] = {}
        self.notes: list[str] = []
        self.taken = taken
        self.names: dict[type, str] = {}
        # After `import models`, that name is a module.
        for model in [] if isinstance(named, types.ModuleType) else named:
            if not is_model(model):
                raise TypeError(f"`models` has {model!r}, which is not a dataclass or a pydantic model")
            self.kinds[self.hole(model)]["named"] = True
        for example in in_examples:
            if is_model(type(example)) and "<locals>" not in type(example).__qualname__:
                self.hole(type(example))

    def name(self, kind: type) -> str:
        name = "".join(letter if letter.isalnum() else "_" for letter in kind.__name__)
        while name in self.taken or name in self.definitions:
            name += "_"
        outer, _, inner = kind.__qualname__.partition(".")
        self.definitions[name] = f"from {kind.__module__} import {outer}"
        if inner:
            self.definitions[name] += f"\n{name} = {kind.__qualname__}"
        elif name != outer:
            self.definitions[name] += f" as {name}"
        self.names[kind] = name
        return name

    def add(self, type_name: str, forms: list[Any], **more: Any) -> str:
        name = f"{type_name}#{len(self.kinds)}"
        self.kinds[name] = {"name": name, "type": type_name, "forms": forms, **more}
        return name

    def hole(self, hint: Any) -> str:
        """What stands between `<` and `>` for a value of this type."""
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if hint is None or hint is type(None):
            return "None"
        if (
            str(origin).rpartition(".")[2] in ("Final", "Required", "NotRequired")
            or origin is typing.Annotated
        ):
            return self.hole(arguments[0])
        if origin in (typing.Union, getattr(types, "UnionType", typing.Union)):
            # With None first, the plainest value of a recursive type is finite.
            holes = sorted(map(self.hole, arguments), key=lambda hole: hole != "None")
            return "value" if "value" in holes else "|".join(holes)
        if origin is typing.Literal:
            return self.add("literal", [self.constant(value) for value in arguments])
        for wrapped in ("__supertype__", "__value__", "type"):
            if not isinstance(hint, type) and hasattr(hint, wrapped):
                return self.hole(getattr(hint, wrapped))
        if isinstance(hint, type) and hint in self.names and self.names[hint] in self.kinds:
            return self.names[hint]
        if is_model(origin):
            return self.model(origin)
        if isinstance(hint, enum.EnumMeta) and len(hint) > 0:
            forms = [self.constant(member) for member in typing.cast(Any, hint)]
            self.kinds[self.names[hint]] = {"name": self.names[hint], "type": hint.__name__, "forms": forms}
            return self.names[hint]
        origin = ABSTRACT.get(origin, origin)
        if origin is tuple and arguments and ... not in arguments:
            return self.add("tuple", ["(" + " ".join(f"<{self.hole(it)}>," for it in arguments) + ")"])
        if origin in CONTAINERS and arguments:
            like, empty, filled = CONTAINERS[origin]
            each = ": ".join(f"<{self.hole(it)}>" for it in arguments if it is not ...)
            return self.add(like, [empty, filled], each=each, like=like)
        if hasattr(hint, "__total__") or hasattr(hint, "_fields"):
            return self.record(hint)
        name = getattr(origin, "__name__", str(hint))
        if name in self.taken and hint is not Any and hint is not object:
            return name
        if hint is not Any and hint is not object and not isinstance(hint, typing.TypeVar):
            self.notes.append(f"No value of the type {name} can be made, so other values stand in for it.")
        return "value"

    def constant(self, value: object) -> str:
        if not isinstance(value, enum.Enum):
            return literal(value)
        name = self.names.get(type(value)) or self.name(type(value))
        is_word = value.name.isidentifier() and not iskeyword(value.name)
        return f"{name}.{value.name}" if is_word else f"{name}[{literal(value.name)}]"

    def record(self, hint: Any) -> str:
        """A TypedDict or a named tuple."""
        name = self.name(hint)
        self.kinds[name] = {"name": name, "type": hint.__name__}
        hints = {**dict.fromkeys(getattr(hint, "_fields", ()), Any), **typing.get_type_hints(hint)}
        arguments = [self.argument(keyword, inner) for keyword, inner in hints.items()]
        self.kinds[name]["forms"] = [f"{name}({', '.join(arguments)})"]
        return name

    def argument(self, keyword: str, hint: Any) -> str:
        if keyword.isidentifier() and not iskeyword(keyword):
            return f"{keyword}=<{self.hole(hint)}>"
        return f"**{{{literal(keyword)}: <{self.hole(hint)}>}}"

    def model(self, model: type) -> str:
        name = self.name(model)
        forms: list[Any] = []
        self.kinds[name] = {"name": name, "type": model.__name__, "forms": forms}
        fields = parameters(model)
        arguments = {field: self.argument(keyword, hint) for field, keyword, hint, _ in fields}
        required = [field for field, _, _, is_required in fields if is_required]
        choices = {"": required} | {f"with {it}": [*required, it] for it in arguments if it not in required}
        if len(choices) > 2:
            choices["with every field"] = list(arguments)
        for variant, chosen in choices.items():
            forms.append([variant, f"{name}({', '.join(arguments[it] for it in chosen)})", chosen])
        return name
