import time

import pytest


@pytest.fixture(autouse=True)
def zone(monkeypatch):
    """The tests begin at 19:00 here."""
    monkeypatch.setenv("TZ", "Australia/Sydney")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()
