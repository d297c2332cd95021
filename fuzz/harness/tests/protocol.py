"""JSON behind the protocol, with plans for values. The codecs `clamps` and `dies` have planted faults."""

import json
import sys
from typing import Any

codecs: dict[int, str] = {}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    op, instance = request["op"], request["instance"]
    if op == "write":
        message = json.dumps(request["value"])
        if codecs[instance] == "dies" and '{"bool": true}' in message:
            sys.exit("the truth is fatal")
        return {"hex": message.encode().hex()}
    if op == "read":
        number = (lambda digits: max(int(digits), 0)) if codecs[instance] == "clamps" else int
        return {"value": json.loads(bytes.fromhex(request["hex"]), parse_int=number)}
    if op == "close":
        del codecs[instance]
    else:
        codecs[instance] = request["codec"] if op == "open" else codecs[request["of"]]
    return {"copy": False}


print(json.dumps({"protocol": 1, "about": "Python's json"}), flush=True)
for line in sys.stdin:
    try:
        reply = answer(json.loads(line))
    except ValueError as error:
        reply = {"error": str(error), "cause": "refused"}
    print(json.dumps(reply), flush=True)
