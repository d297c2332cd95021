"""The other end of the tests against Python's cbor2.

`write` prints a cyclic document. `check` reads one, and fails unless it is that same
value with the same sharing. `echo` reads any document and prints it as cbor2 spells it,
and `pack` prints it with string references.
"""

import sys

import cbor2


def family() -> dict[str, object]:
    children: list[object] = []
    toys = ["ball"]
    parent: dict[str, object] = {"children": children}
    children.extend({"parent": parent, "toys": toys} for _ in range(2))
    parent["rest"] = [1.5, -(2**70), b"\x00", cbor2.undefined, cbor2.CBORSimpleValue(99)]
    return parent


def spelled(value: object) -> bytes:
    """Equal for two values only if their containers are shared alike."""
    return cbor2.dumps(value, value_sharing=True)


def main(command: str) -> None:
    value = family() if command == "write" else cbor2.loads(sys.stdin.buffer.read())
    if command == "pack":
        sys.stdout.buffer.write(cbor2.dumps(value, string_referencing=True))
    elif command != "check":
        sys.stdout.buffer.write(spelled(value))
    elif spelled(value) != spelled(family()):
        sys.exit(f"cbor2 read {value!r}")


if __name__ == "__main__":
    main(sys.argv[1])
