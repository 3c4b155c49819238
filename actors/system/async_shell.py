"""An actor with an asyncio loop on its own thread, so coroutines share its state without locks."""

import asyncio
import selectors
from collections.abc import Coroutine
from typing import Any

from actors.system.clock import on_wall_clock
from actors.system.shell import Shell

ROUNDS_PER_TURN = 32  # then the mailbox gets its turn


class AsyncShell(Shell):
    def __init__(self) -> None:
        super().__init__()
        selector = selectors.DefaultSelector()
        self.loop = asyncio.SelectorEventLoop(selector)
        asyncio.set_event_loop(self.loop)
        self.watch(selector.fileno(), lambda: None)  # every turn runs the loop
        self._tasks: set[asyncio.Task[None]] = set()
        self._failure: BaseException | None = None
        self.resources.callback(self._close_loop)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """An exception that escapes `work` ends the actor."""
        task = self.loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            self._failure = self._failure or task.exception()

    def _close_loop(self) -> None:
        tasks = asyncio.all_tasks(self.loop)
        for task in tasks:
            task.cancel()
        if tasks:
            self.loop.run_until_complete(asyncio.wait(tasks, timeout=1))
        self.loop.close()

    def _finish_turn(self) -> None:
        self._run_loop()
        super()._finish_turn()

    def _run_loop(self) -> None:
        for _ in range(ROUNDS_PER_TURN):
            self.loop.stop()  # before run_forever, this means one round that does not block
            self.loop.run_forever()
            if self._failure:
                raise self._failure
            if not self.loop._ready:  # type: ignore[attr-defined]
                return

    def _next_wakeup(self, now: float) -> list[float | None]:
        # asyncio has no public way to ask when it is next due.
        loop: Any = self.loop
        due = [on_wall_clock(timer.when()) for timer in loop._scheduled[:1]]
        return [*super()._next_wakeup(now), *([0.0] if loop._ready else due)]
