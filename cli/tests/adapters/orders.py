"""Reads nothing but its own models. With FAULTS=round it rounds a weight, and with FAULTS=unit it drops a unit."""

from __future__ import annotations

import dataclasses
import enum
import os
import pickle
from typing import Literal

import pydantic

FAULT = os.environ["FAULTS"]


class Unit(enum.Enum):
    GRAM = "g"
    OUNCE = "oz"


class Line(pydantic.BaseModel):
    count: int = pydantic.Field(gt=0)
    unit: Unit = Unit.GRAM
    source: Literal["<shop>", "web"] = pydantic.Field("web", alias="from")


@dataclasses.dataclass
class Order:
    lines: list[Line]
    weight: float = 0.0
    parent: Order | None = None


models = [Order]


def encode(order):
    weight = round(order.weight, 3) if FAULT == "round" else order.weight
    lines = [it.model_copy(update={"unit": Unit.GRAM}) if FAULT == "unit" else it for it in order.lines]
    return pickle.dumps((lines, weight, order.parent))


def decode(data):
    return Order(*pickle.loads(data))
