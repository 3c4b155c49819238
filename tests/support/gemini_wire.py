"""A scripted reply in the form of the Gemini API."""

NAMES = {"Bash": "run_shell_command", "Write": "write_file"}


def respond(request, _body, reply):
    if "countTokens" in request.path:
        return request.respond({"totalTokens": 1000})
    read, written = reply.tokens
    usage = {"promptTokenCount": read, "candidatesTokenCount": written}
    last = {"usageMetadata": usage | {"totalTokenCount": read + written}}
    if "stream" not in request.path:
        return request.respond(_chunk({"text": "{}"}, finishReason="STOP") | last)
    request.begin_events()
    for kind, step in reply:
        if kind == "tool":
            call = {"id": reply.call_id, "name": NAMES.get(step.name, step.name)}
            request.event(_chunk({"functionCall": call | {"args": step.arguments}}))
        else:
            for piece in reply.pieces(step):
                request.event(_chunk({"text": piece}))
    return request.event(_chunk({"text": ""}, finishReason="STOP") | last)


def _chunk(part, **fields):
    return {"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, **fields}]}
