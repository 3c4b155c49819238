import pytest

from actors.guards.redaction import redact, redact_all

SECRET = "a1B2c3D4e5F6g7H8i9J0k1L2"


@pytest.mark.parametrize(
    "form",
    [
        "https://api.example/bot123456:{}/getMe",
        "key sk-ant-api03-{} failed",
        "ghp_{}",
        "github_pat_{}",
        "eyJhbGciOi.{}.signature",
        "Authorization: Basic {}",
        "bearer {}",
        "https://user:{}@host/",
        "https://user:p@{}@host/",
        "x-api-key: {}",
        "password: {}",
        'secret = "two {}"',
        '{{"password": "two {}"}}',
        "?api_key={}&x=1",
        '{{"password": "{}"}}',
    ],
)
def test_secrets_are_masked(form):
    assert SECRET not in redact(form.format(SECRET))


@pytest.mark.parametrize(
    "text", ["total_tokens=52000", "token=true", "task-management-system-design"]
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_nested_values_and_configured_secrets_are_masked():
    event = {"a": [{"secret": "x", "note": "is hunter22"}], "token": 5, "ok": None}
    masked = [{"secret": "[REDACTED]", "note": "is [REDACTED]"}]
    assert redact_all(event, ["hunter22"]) == {"a": masked, "token": 5, "ok": None}


def test_a_secret_that_holds_another_is_masked_whole():
    assert redact("is hunter22-and-more", ["hunter22", "hunter22-and-more"]) == "is [REDACTED]"


def test_a_secret_field_is_masked_whatever_holds_it():
    assert SECRET not in str(redact_all({"token": [SECRET], "password": SECRET.encode()}))
