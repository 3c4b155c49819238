"""`python -m tests.manual.picture` records a run and draws it as docs/run.svg.

The bridge and Claude Code are the real ones. Telegram is the double, and the model is scripted.
"""

import copy
import re
from html import escape
from itertools import groupby
from pathlib import Path

from tests.support import engines
from tests.support.bridge import Bridge, telegram
from tests.support.model import Model, Say, Tool, Wait, bash, write
from tests.support.telegram import Telegram

PICTURE = Path(__file__).parents[2] / "docs" / "run.svg"
CAPTION = (
    "Drawn from a recorded run of the bridge and Claude Code, "
    "on a Telegram double and a scripted model"
)

PROMPT = "slug() leaves a dash at the end. Fix it and add a test."
SOURCE = 'import re\n\n\ndef slug(title):\n    return re.sub(r"\\W+", "-", title.lower())\n'
TEST = """import unittest

from slug import slug


class SlugTest(unittest.TestCase):
    def test_ends(self):
        self.assertEqual(slug("Hi, there!"), "hi-there")
"""
ANSWER = (
    "**Fixed.** `slug()` now strips dashes from both ends, so `Hi, there!` becomes `hi-there`.\n\n"
    "The new test in `test_slug.py` passes."
)

PHONE, GAP, BAR, MARGIN, PADDING, LINE, BUTTON = 390, 28, 56, 14, 11, 19, 34  # pixels
BUBBLE = PHONE - 2 * MARGIN - 16
# SVG wraps no text, and the viewer picks the font. These are the widths in a wide one.
WIDTHS = {"": 6.9, "bold": 7.8, "code": 7.6, "pre": 7.6}
STYLE = """
text { font: 13px system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; fill: #16202a;
       white-space: pre }
.bold { font-weight: 600 }
.code, .pre { font: 12.5px ui-monospace, Menlo, Consolas, monospace; fill: #1d6294 }
.light { fill: #fff; font-weight: 600; text-anchor: middle }
.caption { font-size: 12px; fill: #768390; text-anchor: middle }
"""


def record():
    """The chat while it waits for an approval, and after the answer."""
    with Telegram() as tg, Model() as model, Bridge(tg, model, engines.install()) as bridge:
        _stage(bridge)
        bridge.start(telegram(show_resume_line=False, forward_coalesce_s=1))
        bridge.see("is ready")
        prompt = tg.say(PROMPT)

        def chat():
            return copy.deepcopy([prompt, *(m for m in tg.shown() if m.id > prompt.id)])

        card = bridge.offered("Approve")
        bridge.see("Waiting for your answer")
        waiting = chat()
        tg.tap(card, "Approve")
        bridge.offered("Undo")
        bridge.settle()
        bridge.see("Approved")
        answered = chat()
        assert not any(str(bridge.home) in message.text for message in waiting + answered)
        assert any("Ran 1 test" in sent and "FAILED" not in sent for sent in model.requests)
        return waiting, answered


def _stage(bridge):
    source = bridge.project / "slug.py"
    source.write_text(SOURCE)
    (bridge.project / ".gitignore").write_text("__pycache__\n")
    bridge.git("add", ".")
    bridge.git("commit", "-qm", "Add slug")
    edit = {"old_string": "title.lower())", "new_string": 'title.lower()).strip("-")'}
    script = bridge.model.script(
        *(Wait(2), Tool("Read", {"file_path": str(source)})),
        *(Wait(2), Tool("Edit", {"file_path": str(source), **edit})),
        *(Wait(2), write(bridge.project / "test_slug.py", TEST)),
        *(Wait(1), bash("python3 -m unittest")),
    )
    # The script's markers stay out of the chat.
    script.replies[-1] = [Wait(2), Say(ANSWER)]
    (bridge.home / ".claude" / "CLAUDE.md").write_text(script.key)


def draw(chats):
    screens = [_screen(chat) for chat in chats]
    height = max(bottom for _, bottom in screens) + MARGIN
    width = len(chats) * (PHONE + GAP) - GAP
    phones = (
        f'<g transform="translate({number * (PHONE + GAP)})">\n'
        f"{_box(0, 0, PHONE, height, '#33597d', 26)}\n"
        f"{_box(5, BAR - 12, PHONE - 10, height - BAR + 7, '#d9e4ee', 21)}\n"
        f"{_label(PHONE / 2, 27, 'untether', 'light')}\n{shapes}\n</g>"
        for number, (shapes, _) in enumerate(screens)
    )
    size = f'width="{width}" height="{height + 28}" viewBox="0 0 {width} {height + 28}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n<style>{STYLE}</style>'
    return "\n".join(
        [head, *phones, _label(width / 2, height + 20, CAPTION, "caption"), "</svg>\n"]
    )


def _screen(chat):
    shapes, y = [], BAR
    for message in chat:
        x, colour = (PHONE - MARGIN - BUBBLE, "#e3f9cf") if message.sender else (MARGIN, "#fff")
        texts, bottom = [], y + PADDING - 3
        for line in _wrapped(message):
            bottom += LINE if line else LINE // 2
            texts += [_line(x + PADDING, bottom - 5, line)] if line else []
        shapes += [_box(x, y, BUBBLE, bottom + PADDING - 3 - y, colour, 12), *texts]
        y = bottom + PADDING
        for row in filter(None, message.keyboard):
            step = (BUBBLE + 3) / len(row)
            for number, button in enumerate(row):
                left = x + number * step
                shapes.append(_box(left, y, step - 3, BUTTON - 3, "#5f7f9c", 8))
                shapes.append(_label(left + step / 2, y + 20, button["text"], "light"))
            y += BUTTON
        y += 8
    return "\n".join(shapes), y


def _wrapped(message):
    """Its lines, each a list of characters with their styles."""
    styled, offset = [], 0
    for character in message.text:
        around = (e for e in message.entities if 0 <= offset - e["offset"] < e["length"])
        styled.append((character, next((e["type"] for e in around if e["type"] in WIDTHS), "")))
        offset += len(character.encode("utf-16-le")) // 2
    line = []
    for found in re.finditer(r"\n|\S+ *|\s", message.text):
        word = [] if found[0] == "\n" else styled[found.start() : found.end()]
        if not word or sum(WIDTHS[style] for _, style in line + word) > BUBBLE - 2 * PADDING:
            yield line
            line = []
        line += word
    yield line


def _line(x, y, line):
    runs = groupby(line, key=lambda styled: styled[1])
    spans = (f'<tspan class="{s}">{escape("".join(c for c, _ in run))}</tspan>' for s, run in runs)
    return f'<text x="{x}" y="{y}">{"".join(spans)}</text>'


def _label(x, y, words, style):
    return f'<text x="{x:g}" y="{y}" class="{style}">{escape(words)}</text>'


def _box(x, y, width, height, colour, radius):
    size = f'width="{width:g}" height="{height}"'
    return f'<rect x="{x:g}" y="{y}" {size} rx="{radius}" fill="{colour}"/>'


if __name__ == "__main__":
    PICTURE.write_text(draw(record()))
