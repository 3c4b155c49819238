"""A plain chat with a project, whose downloads and jobs the test carries out."""

import struct
import zlib

import actors.jobs.actor  # noqa: F401 - registers the kinds of work
from actors.jobs.table import perform
from messages.base import ToChat, Work
from messages.files import Download, too_large
from messages.incoming import Upload
from tests.support.bridge import telegram
from tests.support.plain import PlainChat
from tests.support.web import Server


def png(pixels=b"\0\0\0"):
    """One row of them, three bytes each."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", len(pixels) // 3, 1, 8, 2, 0, 0, 0)
    body = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(b"\0" + pixels))
    return b"\x89PNG\r\n\x1a\n" + body + chunk(b"IEND", b"")


def files(**settings):
    return telegram(files={"enabled": True, **settings})


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


class Transcriber(Server):
    """Gives its `answers` in turn, each a body and a status, and then repeats the last."""

    def __init__(self, *answers):
        super().__init__()
        self.answers, self.requests = list(answers), []
        self.settings = telegram(
            voice_transcription=True,
            voice_transcription_base_url=f"{self.url}/v1",
            voice_transcription_url_allowlist=["127.0.0.1"],
            voice_transcription_api_key="dummy-voice-key",
        )

    def serve(self, request):
        self.requests.append((request.path, request.headers, request.body))
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        request.respond(*(answer() if callable(answer) else answer))


class FileChat(PlainChat):
    def __init__(self, folder, *changes):
        self.project = folder / "project"
        self.project.mkdir(exist_ok=True)
        demo = {"default_project": "demo", "projects": {"demo": {"path": str(self.project)}}}
        super().__init__(folder, demo, *changes)
        self.chat.invocation.paths.state.mkdir(exist_ok=True)
        self._contents, self._done = {}, 0

    def offer(self, name, content=b"data", kind="document", **fields):
        self._contents[file_id := str(len(self._contents))] = content
        return Upload(kind=kind, file_id=file_id, name=name, **{"size": len(content)} | fields)

    def send(self, name, caption="", content=b"data", kind="document", **fields):
        said = self.say(caption, upload=self.offer(name, content, kind), **fields)
        self.wait(0)
        return said

    def work(self):
        """Carry out what has been posted since the last time."""
        while self._done < len(self.mail):
            message, self._done = self.mail[self._done], self._done + 1
            match message:
                case Download(work=work):
                    fetched = tuple(self._fetch(file, message.limit) for file in work.files)
                    self.mail.append(work.but(files=fetched))
                case Work():
                    self.mail += perform(message, self.chat.config, self.chat.invocation)
                case ToChat():
                    self.receive(message)

    def answer(self, text, **fields):
        said = self.say(text, **fields)
        self.wait(0)
        self.work()
        return self.text(f"reply:{said.id}")

    def _fetch(self, file, limit):
        write(file.path.parent, {file.path.name: self._contents[file.upload.file_id]})
        return file.but(problem=too_large(file.upload.size, limit))
