"""Checks commands through `permd serve --stdio`, one JSON message a line. Usage: python3 stdio.py 'npm test' ..."""
import itertools
import json
import os
import subprocess
import sys

ids = itertools.count(1)


def request(permd, method, **params):
    request_id = next(ids)
    message = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
    print(json.dumps(message), file=permd.stdin, flush=True)
    for line in permd.stdout:
        reply = json.loads(line)
        if reply.get("id") != request_id:
            continue  # a notification
        if "error" in reply:
            raise RuntimeError(reply["error"]["message"])
        return reply["result"]
    raise RuntimeError("permd has ended")


argv = ["permd", "serve", "--stdio"]
with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as permd:
    session = request(permd, "createSession", cwd=os.getcwd(), agent="example")["sessionId"]
    for command in sys.argv[1:]:
        result = request(permd, "checkPermission", sessionId=session, toolName="Bash", input={"command": command})
        print(f"{result['behavior']}: {result['reason']['message']}")
    request(permd, "closeSession", sessionId=session)
