"""A scripted reply in the form of OpenAI's Responses API, with Codex's tools."""

import json
import secrets


def respond(request, body, reply):
    def send(kind, **fields):
        request.event({"type": f"response.{kind}", **fields}, f"response.{kind}")

    request.begin_events()
    response = {"id": f"resp_{secrets.token_hex(8)}", "model": body["model"]}
    send("created", response=response)
    for index, (kind, step) in enumerate(reply):
        item = {"id": f"item_{secrets.token_hex(8)}"}
        if kind == "tool":
            item |= {"call_id": reply.call_id, **_call(step)}
        else:
            item |= {"type": "message", "role": "assistant", "content": []}
            send("output_item.added", item=item, output_index=index)
            for piece in reply.pieces(step):
                send("output_text.delta", delta=piece, item_id=item["id"], output_index=index)
            item["content"] = [{"type": "output_text", "text": step.text}]
        send("output_item.done", item=item, output_index=index)
    read, written = reply.tokens
    usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    send("completed", response=response | {"usage": usage})


def _call(tool):
    name, given = tool.name, tool.arguments
    if name == "Write":
        lines = "".join(f"+{line}\n" for line in given["content"].splitlines())
        patch = f"*** Begin Patch\n*** Add File: {given['file_path']}\n{lines}*** End Patch\n"
        return {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
    if name == "Bash":  # Codex stops waiting for a command after 30 s at most
        name, given = "exec_command", {"cmd": given["command"], "yield_time_ms": 30_000}
    return {"type": "function_call", "name": name, "arguments": json.dumps(given)}
