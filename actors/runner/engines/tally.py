"""A turn's usage, from that of its model requests."""

from messages.runs import Usage


def plus(total: Usage, request: Usage) -> Usage:
    """A cost of 0 is how engines say that they know no price."""
    return Usage(
        cost=(total.cost or 0) + (request.cost or 0) or None,
        input_tokens=total.input_tokens + request.input_tokens,
        output_tokens=total.output_tokens + request.output_tokens,
        cached_tokens=total.cached_tokens + request.cached_tokens,
        model_calls=(total.model_calls or 0) + 1,
    )
