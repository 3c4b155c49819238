"""What `untether doctor` finds out about file transfer and voice notes."""

from collections.abc import Iterator

from actors.cli.finding import Finding
from actors.jobs.transcription import NO_KEY, Endpoint, VoiceError
from config.settings import Config
from config.telegram import Files, Telegram


def check(config: Config) -> Iterator[Finding]:
    yield _file_transfer(config.telegram.files)
    yield from _voice(config.telegram)


def _file_transfer(files: Files) -> Finding:
    name = "file transfer"
    if not files.enabled:
        return Finding(name, "ok", "disabled")
    if files.allowed_user_ids:
        return Finding(name, "ok", f"restricted to {len(files.allowed_user_ids)} user id(s)")
    return Finding(name, "warning", "enabled for all users; files.allowed_user_ids narrows it")


def _voice(settings: Telegram) -> Iterator[Finding]:
    name, endpoint = "voice transcription", Endpoint(settings)
    if not settings.voice_transcription:
        yield Finding(name, "ok", "disabled")
        return
    if endpoint.key:
        own = settings.voice_transcription_api_key
        yield Finding(
            name, "ok", f"{'voice_transcription_api_key' if own else 'OPENAI_API_KEY'} set"
        )
    elif endpoint.custom_url:
        yield Finding(name, "warning", "API key not set; a server of your own may need none")
    else:
        yield Finding(name, "error", NO_KEY)
        return
    try:
        endpoint.probe()
        yield Finding("voice endpoint", "ok", "reachable")
    except VoiceError as problem:
        fix = "check voice_transcription_base_url and the key"
        yield Finding("voice endpoint", "error", f"{problem}; {fix}")
