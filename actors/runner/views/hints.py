"""Advice for an engine's error. Patterns are narrow, because a wrong hint is worse than none."""

import re

from config.engines import Engine

SIGN_IN = "Sign in again: run {login} on the bridge's machine. The session is kept."
TEMPORARY = "The provider has a temporary problem. The session is kept; try again shortly."
NEW_SESSION = "Start a fresh session with /new."
# The first that matches wins.
HINTS = {
    r"ineligibletiererror|gemini code assist for individuals": (
        "Gemini CLI no longer serves individual accounts. Switch engine with /agent."
    ),
    r"this version of amp is no longer supported|\b426 upgrade": "Run `amp update`.",
    r"is no longer supported; remove this setting": "Delete that key from the engine's own config.",
    r"' for '--|a value is required for '--|unexpected argument '-|unknown option '-": (
        "{title} does not accept an option. Check `extra_args`, then update it and the bridge."
    ),
    r"(version|client|cli)\b.{0,40}no longer supported": "Update it{by_install}.",
    r"access token could not be refreshed|log out and sign in again|not logged in"
    r"|please run /login|oauth token (has )?(expired|been revoked)|amp login": SIGN_IN,
    r"no api key found for|no models available": SIGN_IN,
    r"method not found|unrecognized subcommand|unknown arguments?: acp|unknown variant `": (
        "{title} may be too old for the bridge. Update it{by_install}."
    ),
    r"authentication_(error|failed)|invalid[_ ]api[_ ]key|api_key_invalid|invalid x-api-key"
    r"|(api error|status|http):? 401\b|^401\b": (
        "The provider rejected the credentials. Check the API key, or run {login}."
    ),
    r"(anthropic|openai|google|gemini)[_ ]api[_ ]key.{0,40}(not set|missing|required)"
    r"|(missing|set|no) .{0,30}(anthropic|openai|google|gemini)_api_key": (
        "Set that API key in the bridge's environment, then run `untether restart`."
    ),
    r"out of extra usage|hit your (\w+ )?limit|usage limit": (
        "The subscription's limit is used up. The session is kept; continue after the reset."
    ),
    r"insufficient_quota|exceeded your current quota|billing_hard_limit_reached"
    r"|credit balance is too low|require paid credits": "Check your billing with the provider.",
    r"resource_exhausted": "The Google quota is used up. Wait, or raise it.",
    r"overloaded_error|server is overloaded|internal_server_error|bad gateway|service unavailable"
    r"|gateway timeout|(api error|status|http):? 5\d\d\b": TEMPORARY,
    r"rate[ _]limit|too many requests|(api error|status|http):? 429\b": (
        "The provider is limiting requests. The session is kept; try again shortly."
    ),
    r"model_not_found|invalid_model|model not available|issue with the selected model"
    r"|model\b.{0,80}does not exist": "Check the model's name with /model.",
    r"context_length_exceeded|prompt is too long|exceeds? the context window|too many tokens": (
        "The conversation no longer fits the model. Send /compact, or start again with /new."
    ),
    r"content_filter|harm_category|prompt_blocked|safety_block": (
        "The provider's safety filter stopped this. Try other wording."
    ),
    r"cannot be used with reasoning\.effort": "Raise the level with /reasoning.",
    r"reasoning\.effort": "Choose another level with /reasoning.",
    r"invalid_request_error": "The provider refused the request. Check the engine's settings.",
    r"session not found": NEW_SESSION,
    r"connection ?refused|connecttimeout|readtimeout|name or service not known"
    r"|network is unreachable|unable to connect to api": "Check the network, and try again.",
    r"certificate verify failed|ssl handshake|self.signed certificate": (
        "Check the machine's certificates and proxy."
    ),
    r"cannot start .*no such file|command not found": "Install the program, or add it to the PATH.",
    r"no space left": "The disk is full. Free some space.",
    r"read-only file system": "The folder is read-only. Make it writable.",
    r"\beacces\b|cannot start .*permission denied": "Check the permissions of that file.",
    r"cannot be used with root": "Claude Code refuses that mode as root. Run as another user.",
    r"account_(suspended|disabled)": "The account is suspended. See the provider's dashboard.",
    r"407 proxy": "The proxy wants a login. Add it to HTTPS_PROXY.",
    r"deadline exceeded|timeout exceeded|request timed out": "The request timed out. Try again.",
    r"error_during_execution": NEW_SESSION,
    r"exited without a result \(rc=0\)": "Send another message to continue the session.",
}


def hint_for(error: str, engine: Engine) -> str | None:
    if not engine.is_agent:
        return None
    hint = next(
        (hint for sign, hint in HINTS.items() if re.search(sign, error[-5000:], re.I)), None
    )
    by_chat = f" (or send /auth {engine.name})" if engine.device_login else ""
    return hint and hint.format(
        title=engine.title,
        login=f"`{engine.login or engine.program}`{by_chat}",
        by_install=engine.install and f" with `{engine.install}`",
    )
