"""Runs Untether, which has no setting for its API address, against the Telegram double."""

import os
from importlib.metadata import entry_points

import httpx

DOUBLE = httpx.URL(os.environ["TELEGRAM_DOUBLE"])
build_request = httpx.AsyncClient.build_request


def build_for_the_double(client, method, url, **details):
    local = httpx.URL(url).copy_with(scheme=DOUBLE.scheme, host=DOUBLE.host, port=DOUBLE.port)
    return build_request(client, method, local, **details)


httpx.AsyncClient.build_request = build_for_the_double
entry_points(group="console_scripts")["untether"].load()()
