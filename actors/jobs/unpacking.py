"""Puts downloaded files into a project, and makes images of them for the engine."""

import base64
import filecmp
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from actors.guards.paths import Fence, PathRefusedError
from actors.guards.privacy import write_privately
from actors.jobs.table import perform
from config.settings import Config
from messages.base import Message
from messages.files import MAX_IMAGE, Destination, Incoming, TakenIn, Unpack
from messages.runs import Image
from messages.system import Invocation

SIGNATURES = re.compile(
    rb"(?P<jpeg>\xff\xd8\xff)|(?P<png>\x89PNG)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)", re.DOTALL
)


@perform.register
def unpack(work: Unpack, config: Config, invocation: Invocation) -> Iterator[Message]:
    saved, failed, images = [], [], []
    for file in work.files:
        problem = file.problem
        try:
            if not problem and (to := work.destination):
                fence = Fence(to.folder, config.telegram.files.deny_globs, invocation.paths)
                saved.append((_save(file, to, fence), file.path.stat().st_size))
            if not problem and work.reads_images:
                if image := _image(file):
                    images.append(image)
                elif not work.destination:
                    problem = "not a JPEG, PNG, GIF or WebP image"
        except PathRefusedError as refusal:
            problem = str(refusal)
        except OSError as error:
            problem = f"could not be saved: {error.strerror}"
        failed += [(file.name, problem)] if problem else []
    yield TakenIn(
        place=work.place, id=work.id, saved=tuple(saved), failed=tuple(failed), images=tuple(images)
    )


def numbered(name: str) -> Iterator[str]:
    """a.txt, a_1.txt, a_2.txt and so on."""
    path = PurePosixPath(name)
    yield name
    yield from (f"{path.stem}_{number}{path.suffix}" for number in itertools.count(1))


def _save(file: Incoming, to: Destination, fence: Fence) -> str:
    """It appears whole or not at all."""
    wanted = PurePosixPath(to.path, file.name if to.is_folder else "")
    target = fence.resolve(wanted)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{file.path.name}.part")
    try:
        draft.unlink(missing_ok=True)
        shutil.copyfile(file.path, draft)
        if not to.overwrites:
            target = _claim(target, fence, file.path)
        elif target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return fence.name_of(target)


def _claim(wanted: Path, fence: Fence, download: Path) -> Path:
    """Another job may be saving under the same name, and this one may have been, before a crash."""
    note = download.with_name(f"{download.name}.claim")
    with suppress(FileNotFoundError):
        path = wanted.with_name(os.fsdecode(note.read_bytes()))
        if not path.lstat().st_size or filecmp.cmp(path, download, shallow=False):
            return path
    for path in map(wanted.with_name, numbered(wanted.name)):
        if refusal := fence.refusal(fence.name_of(path)):
            raise PathRefusedError(refusal)
        if not os.path.lexists(path):
            write_privately(note, os.fsencode(path.name))
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
    return path


def _image(file: Incoming) -> Image | None:
    if file.path.stat().st_size > MAX_IMAGE:
        return None
    content = file.path.read_bytes()
    signature = SIGNATURES.match(content)
    if not signature and file.upload.kind != "photo":
        return None
    mime_type = f"image/{signature.lastgroup if signature else 'jpeg'}"
    return Image(mime_type=mime_type, base64=base64.b64encode(content).decode())
