"""A scripted reply in the form of Anthropic's Messages API."""

import json
import secrets


def respond(request, body, reply):
    if "count_tokens" in request.path:
        return request.respond({"input_tokens": 1000})
    usage = {"input_tokens": reply.tokens[0], "output_tokens": 1}
    message = {"id": f"msg_{secrets.token_hex(8)}", "type": "message", "role": "assistant"}
    message |= {"model": body["model"], "content": [], "stop_reason": None, "usage": usage}
    if not body.get("stream"):
        content = [{"type": "text", "text": step.text} for kind, step in reply if kind == "say"]
        return request.respond(message | {"content": content, "stop_reason": "end_turn"})

    def send(kind, **fields):
        request.event({"type": kind, **fields}, kind)

    request.begin_events()
    send("message_start", message=message)
    stop = "end_turn"
    for index, (kind, step) in enumerate(reply):
        if kind == "tool":
            stop = "tool_use"
            block = {"type": "tool_use", "id": reply.call_id, "name": step.name, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}]
        else:
            block = {"type": "text", "text": ""}
            deltas = ({"type": "text_delta", "text": piece} for piece in reply.pieces(step))
        send("content_block_start", index=index, content_block=block)
        for delta in deltas:
            send("content_block_delta", index=index, delta=delta)
        send("content_block_stop", index=index)
    send("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": reply.tokens[1]})
    return send("message_stop")
