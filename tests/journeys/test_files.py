"""Files, photos and voice notes, between the Telegram double and a real repository."""

import base64
import io
import random
import threading
import zipfile

import pytest

from tests.support.bridge import UNASKED, telegram
from tests.support.files import Transcriber, files, png, write
from tests.support.model import bash
from tests.support.telegram import ApiError, Fault


def document(tg, name, content=b"data", **fields):
    return {"document": tg.offer_file(content) | {"file_name": name} | fields}


def photo(tg, content):
    return {"photo": [tg.offer_file(content) | {"width": 1, "height": 1}]}


def test_put_get_and_browse_on_a_branch(bridge, tg):
    bridge.start(files(), telegram(media_group_debounce_s=0.5))
    tg.say("/file put @feat/x docs", media_group_id="1", **document(tg, "a.txt", b"alpha"))
    tg.say("", media_group_id="1", **document(tg, "huge.bin", file_size=21 * 2**20))
    reply = bridge.see("saved docs/a.txt in demo @feat/x (5 b)")
    assert "huge.bin (too large: 21 MB, and the limit is 20 MB)" in reply.text
    assert [call[0] for call in tg.calls].count("getFile") == 1
    write(bridge.project / ".worktrees/feat/x", {"docs/.env": "secret"})
    tg.say("/file get @feat/x docs")
    name, content = bridge.see(lambda message: message.file).file
    assert (name, zipfile.ZipFile(io.BytesIO(content)).namelist()) == ("docs.zip", ["docs/a.txt"])
    bridge.until(lambda: not any(bridge.state.glob("parcels/*")), "the zip's removal")
    tg.say("/browse @feat/x docs")
    tg.tap(page := bridge.offered("a.txt"), "a.txt")
    assert bridge.see("alpha") is page


def test_an_upload_outlasts_an_outage_and_a_crash_but_not_a_refusal(bridge, tg):
    bridge.start(files())
    tg.faults.append(Fault("getFile", ApiError(400, "Bad Request: wrong file_id")))
    tg.say("", **document(tg, "gone.txt"))
    bridge.see("failed to download")
    tg.faults.append(Fault("getFile", ApiError(500, "Internal Server Error"), 5))
    tg.say("", **document(tg, "broken.txt"))
    bridge.see("send it again")
    tg.faults += [Fault(call, ApiError(502, "Bad Gateway"), 999) for call in ("getFile", "getMe")]
    tg.say("", **document(tg, "a.txt"))
    notice = bridge.see("Downloading")
    bridge.kill()
    tg.faults.clear()
    bridge.start()
    assert bridge.see("saved incoming/a.txt").id >= notice.id
    assert [path.name for path in bridge.project.glob("incoming/*")] == ["a.txt"]


@pytest.mark.parametrize("engine", ["claude", "codex", "opencode", "pi", "gemini"])
def test_a_photo_reaches_the_model_with_files_off(bridge, tg, engine):
    bridge.start({"default_engine": engine})
    image = png(random.Random(1).randbytes(900))
    asked = bridge.exchange(**photo(tg, image))
    assert asked.script.saw(base64.b64encode(image).decode())


def test_an_outbox_file_stays_until_telegram_has_it(bridge, tg):
    write(bridge.project, {"chart.png": png()})
    tg.faults.append(fault := Fault("sendPhoto", ApiError(500, "Internal Server Error"), 999))
    bridge.start(UNASKED, files())
    bridge.exchange(bash("mkdir .untether-outbox && cp chart.png .untether-outbox"))
    bridge.until(lambda: fault.times < 998, "two attempts")
    assert (bridge.project / ".untether-outbox/chart.png").exists()
    tg.faults.clear()
    assert bridge.see(lambda message: message.is_photo).file == ("chart.png", png())
    bridge.until(lambda: not (bridge.project / ".untether-outbox").exists(), "the clean-up")


def test_a_slow_voice_note_keeps_its_place_and_holds_up_no_command(bridge, tg, model):
    script, is_done = model.script(), threading.Event()

    def answer():
        is_done.wait(60)
        return {"text": f"water the ferns {script.key}"}, 200

    with Transcriber(answer) as server:
        bridge.start(server.settings)
        tg.say("", voice=tg.offer_file(b"OggS") | {"duration": 1})
        later = bridge.ask()
        bridge.see("Transcribing")
        assert "pong" in bridge.reply_to("/ping").text
        is_done.set()
        bridge.final(later)
    bridge.see("🎙 water the ferns")
    assert later.script.saw(f"(voice transcribed) water the ferns {script.key}")
    assert "voice.base_url.permitted" in bridge.log()


def test_an_old_album_has_one_run_button(bridge, tg):
    for name in ("a.txt", "b.txt"):
        tg.say("", age=3600, media_group_id="1", **document(tg, name))
    bridge.start(files(), telegram(media_group_debounce_s=0.1))
    bridge.reply_to("/ping")
    (offer,) = (message for message in tg.shown() if message.button("Run"))
    tg.tap(offer, "Run")
    bridge.see("saved 2 files")
    assert not (bridge.state / "downloads").stat().st_mode & 0o077


def test_a_file_that_telegram_refuses_leaves_no_sign_of_progress(bridge, tg):
    write(bridge.project, {"big.bin": bytes(2**21)})
    tg.faults.append(Fault("sendDocument", ApiError(400, "Bad Request: file is too big"), 999))
    bridge.start(files())
    tg.say("/file get big.bin")
    bridge.see("Could not send big.bin")
    bridge.until(lambda: not any("Sending" in each.text for each in tg.shown()), "its removal")
