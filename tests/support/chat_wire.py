"""A scripted reply in the form of OpenAI's Chat Completions, with OpenCode's or Pi's tools."""

import json


def respond(request, body, reply):
    def send(delta, finish=None, **fields):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        request.event({"id": "chat", "model": body["model"], "choices": [choice], **fields})

    request.begin_events()
    send({"role": "assistant"})
    finish = "stop"
    for kind, step in reply:
        if kind == "tool":
            finish = "tool_calls"
            call = {"index": 0, "id": reply.call_id, "type": "function"}
            send({"tool_calls": [call | {"function": _function(step, json.dumps(body["tools"]))}]})
        else:
            for piece in reply.pieces(step):
                send({"content": piece})
    read, written = reply.tokens
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    send({}, finish, usage=usage)
    request.event("[DONE]")


def _function(tool, offered):
    path = "filePath" if '"filePath"' in offered else "path"
    given = {path if key == "file_path" else key: value for key, value in tool.arguments.items()}
    return {"name": tool.name.lower(), "arguments": json.dumps(given)}
