"""Looks a model up in the price list that comes with genai-prices. Nothing is downloaded."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from actors.jobs.table import perform
from config.settings import Config
from messages.meters import LookUpPrice, Price, Rates
from messages.system import Invocation

PROBE = 1000  # tokens; few enough for the rates of an ordinary request


@perform.register
def look_up(work: LookUpPrice, _config: Config, _invocation: Invocation) -> Iterator[Price]:
    os.nice(10)  # loading the list takes a second of CPU, and a run is under way
    yield Price(model=work.id, rates=rates_of(work.id), found_at=time.time())


def rates_of(model: str) -> Rates | None:
    """`model` may begin with its provider, as in `openai/gpt-5`."""
    provider, _, rest = model.partition("/")
    qualified = [(rest, provider)] if rest else []
    for name, provider_id in (*qualified, (model.rpartition("/")[2], None)):
        with suppress(LookupError):
            return Rates(
                input=_rate(name, provider_id, input_tokens=PROBE),
                cached=_rate(name, provider_id, input_tokens=PROBE, cache_read_tokens=PROBE),
                output=_rate(name, provider_id, output_tokens=PROBE),
            )
    return None


def _rate(model: str, provider_id: str | None, **tokens: int) -> float:
    import genai_prices

    price = genai_prices.calc_price(genai_prices.Usage(**tokens), model, provider_id=provider_id)
    return float(price.input_price + price.output_price) / PROBE
