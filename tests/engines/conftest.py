import pytest

from tests.support.live import Live


@pytest.fixture
def live(bridge, monkeypatch):
    """Makes sessions of the real engines, in the bridge's throwaway home but with no bridge."""
    monkeypatch.setattr("os.environ", bridge.env)
    return lambda engine, **options: Live(bridge, engine, **options)
