import pytest

from tests.support.files import FileChat


@pytest.fixture
def chat_with(tmp_path, engines_on_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    return lambda *changes: FileChat(tmp_path, *changes)
