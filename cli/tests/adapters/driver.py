"""A whole driver in one file, for a language that has only JSON's text, integers, lists and maps."""

import json
import runpy

LANGUAGE = {
    "unwritable": "object()",
    "plain": {"text": "text", "list": "list", "map": "map", "null": "0", "yes": "1", "no": "0"},
    "kinds": [
        {"name": "text", "type": "str", "forms": ["<text>"]},
        {"name": "int", "forms": ["<integer>"]},
        {"name": "list", "each": "<value>", "forms": ["[]", "[<...>]"]},
        {"name": "map", "type": "dict", "each": "<key>: <value>", "forms": ["{}", "{<...>}"]},
    ],
    "syntax": {
        "power": "2**<exponent>",
        "astral": "\\U<hex>",
        "assign": "<name> = <value>",
        "item": "<it>[<index>]",
        "entry": "<it>[<key>]",
        "nth_key": "list(<it>)[<index>]",
        "nth_value": "list(<it>.values())[<index>]",
        "size": "len(<it>)",
        "keys": "list(<it>)",
    },
    "script": {
        "comment": "# <text>",
        "bind": "<name> = <value>",
        "statement": "<statement>",
        "call": "<function>(<argument>)",
        "unless_refused": "try:\n    <name> = <call>\nexcept Exception:\n    raise SystemExit(0)",
        "attempt": "try:\n    <statements>\nexcept Exception:\n    pass",
        "same_type": "assert type(<back>) is type(<sent>)",
        "equal": "assert <back> == <sent>",
        "frames": {
            "only": "<comment>\nimport pathlib, runpy\n"
            "globals().update(runpy.run_path(pathlib.Path(__file__).parent / <path>))\n\n<body>"
        },
    },
}


def describe(root):
    nodes = [None]

    def part(value):
        if type(value) not in (list, dict):
            return f"{type(value).__name__} {value!a}"
        node = {"type": type(value).__name__}
        nodes.append(node)
        number = len(nodes) - 1
        if type(value) is list:
            node["items"] = [part(item) for item in value]
        else:
            node["entries"] = [part(half) for entry in value.items() for half in entry]
        return number

    nodes[0] = part(root)
    return nodes


def answer(call):
    function = None
    try:
        exec("\n".join([*call["steps"], f"made = {call['value']}"]), scope)
        if call["do"] not in ("trip", "late"):
            return {"unmade": "this driver makes only round trips"}
        function = "encode"
        data = adapter["encode"](scope["made"])
        function = "decode"
        return {"sent": describe(scope["made"]), "back": describe(adapter["decode"](data))}
    except Exception as error:
        return {"raised": [function, type(error).__name__, ascii(error)]} if function else {"unmade": ""}


scope = {}
with open(3) as requests, open(4, "w", buffering=1) as replies:
    print(json.dumps({"protocol": 1, "about": "a small language"}), file=replies)
    for request in map(json.loads, requests):
        if request["op"] == "open":
            adapter = runpy.run_path(request["adapter"])
            reply = {"functions": ["encode", "decode"], "frame": "only", "language": LANGUAGE}
        else:
            reply = {"calls": [answer(call) for call in request["calls"]]}
        print(json.dumps(reply), file=replies)
