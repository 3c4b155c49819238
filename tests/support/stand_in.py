"""A `claude` that is quick to start and misbehaves on request. A prompt's last line is Python."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time


def install(bridge):
    launcher = bridge.home / "bin" / "claude"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", __file__])} "$@"\n')
    launcher.chmod(0o755)


def emit(**line):
    print(json.dumps(line), flush=True)


def tool(number, output="ok"):
    call = {
        "type": "tool_use",
        "id": f"t{number}",
        "name": "Bash",
        "input": {"command": f"step {number}"},
    }
    emit(type="assistant", message={"content": [call]})
    result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
    emit(type="user", message={"content": [result]})


def main():
    resumed = (word.partition("=")[2] for word in sys.argv if word.startswith("--resume="))
    session_id = next(resumed, None) or os.urandom(8).hex()
    for message in map(json.loads, sys.stdin):
        if message["type"] == "user":
            emit(type="system", subtype="init", session_id=session_id, model="stand-in")
            scope = {"answer": "ok", "emit": emit, "tool": tool}
            scope |= {module.__name__: module for module in (os, signal, subprocess, sys, time)}
            code = message["message"]["content"].splitlines()[-1]
            exec("" if code == "continue" else code, scope)
            emit(type="result", result=scope["answer"], user_message_uuids=[message["uuid"]])


if __name__ == "__main__":
    main()
