"""Gives back what it was given, but for the faults in FAULTS. With `refuse` there, it raises in their place."""

import dataclasses
import datetime
import decimal
import os

FAULTS = os.environ["FAULTS"].split(",")


def is_on(fault):
    if fault in FAULTS and "refuse" in FAULTS:
        raise ValueError(fault)
    return fault in FAULTS


def is_minus_zero(value):
    return type(value) is float and repr(value) == "-0.0"


def spoiled(value):
    kind = type(value)
    if kind is tuple and is_on("tuple"):
        # The rarer loss shows only inside the common one.
        return [0.0 if is_minus_zero(it) and is_on("zero") else it for it in value]
    if kind is tuple and any(map(is_minus_zero, value)) and is_on("zero"):
        return tuple(0.0 if is_minus_zero(it) else it for it in value)
    if kind is datetime.time and value.microsecond % 1000 and is_on("micros"):
        return value.replace(microsecond=0)
    if kind is bytes and len(value) > 4096 and is_on("long"):
        return value[:4096]
    if kind is dict and any(type(key) is str and "~" in key for key in value) and is_on("key"):
        return {key: it for key, it in value.items() if type(key) is not str or "~" not in key}
    if kind is list and len(value) == 2 and type(value[0]) is set and value[0] is value[1] and is_on("split"):
        return [value[0], set(value[0])]
    if kind is bytearray and value and is_on("argument"):
        whole = bytearray(value)
        value.clear()
        return whole
    if kind is decimal.Decimal and value.is_nan() and is_on("unreadable"):
        return Unreadable()
    return value


@dataclasses.dataclass
class Unreadable:
    pass


def encode(value):
    print('{"calls": []}')
    os.write(1, b'{"half a line')
    return [spoiled(value)]


def decode(data):
    if type(data[0]) is Unreadable:
        raise ValueError("no such tag")
    return data[0]
