"""Pickles, with the fault in FAULTS: each is in what one call leaves for another, or ends the process."""

import ctypes
import io
import os
import pickle
import subprocess
import threading
from copy import deepcopy

FAULT = os.environ["FAULTS"]

examples = [{"id": 1, "tags": ["a"]}, ["b", 2]]

lock = threading.Lock()
shared = io.BytesIO()
pool = bytearray(1 << 20)
cache = {}
calls = 0
is_broken = False


def write(value):
    out = shared if FAULT in ("threads", "locked") else io.BytesIO()
    # On one line, since a race needs no more.
    return (out.seek(0), out.truncate(), pickle.dump(value, out), out.getvalue())[-1]


def encode(value):
    global calls, is_broken
    calls += 1
    if FAULT == "failure" and is_broken or FAULT == "many" and calls % 100 == 0:
        return pickle.dumps(None)
    if type(value) is list and value[1:] == [-1]:
        die()
    try:
        with lock if FAULT == "locked" else threading.Lock():
            data = write(value)
    except TypeError:
        is_broken = True
        raise
    if FAULT == "stale" and type(value) is list:
        return cache.setdefault(id(value), (value, data))[1]
    if FAULT == "late":
        pool[: len(data)] = data
        return memoryview(pool)
    return data


def die():
    if FAULT in ("hang", "crash"):
        subprocess.Popen(["sleep", os.environ["MARK"]])
    if FAULT == "crash":
        ctypes.string_at(0)
    hoard = []
    while FAULT in ("hang", "memory"):
        hoard.extend([b"x" * (1 << 24)] if FAULT == "memory" else [])


def decode(data):
    if FAULT == "cut" and not data.endswith(b"."):
        return None
    if FAULT == "cached":
        return cache.setdefault(data, pickle.loads(data))
    return pickle.loads(data)


def copy(value):
    return value.copy() if FAULT == "shallow" and type(value) is dict else deepcopy(value)
