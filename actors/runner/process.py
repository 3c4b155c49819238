"""Brings an engine's process to the state that its session wants. Doing it twice is harmless."""

import os
import signal
from pathlib import Path

from actors.runner.engines.dialect import Launch
from actors.runner.session.lifetime import Stage
from actors.runner.spool import Spool
from actors.system import environment, tree
from actors.system.logs import log
from messages.runs import Options


class Process:
    def __init__(self, folder: Path) -> None:
        self.spool = Spool(folder)
        self.is_started = self.spool.attach()
        self._mark = folder.name
        self._stage = Stage.OPEN

    def start(self, launch: Launch, options: Options) -> None:
        own = {*launch.variables, *environment.own_variables(options.info, options.folder)}
        variables = environment.allowed(os.environ, options.security, own)
        given = {**launch.defaults, **variables, **launch.environment}
        given |= {name: amend(variables.get(name, "")) for name, amend in launch.amendments.items()}
        given |= {"UNTETHER_SESSION": "1", tree.MARK: self._mark}
        self.spool.launch(launch, {k: v for k, v in given.items() if v is not None}, options.folder)
        self.is_started = True
        log.info("subprocess.spawn", engine=options.engine, folder=str(options.folder))

    def reach(self, stage: Stage) -> None:
        if stage <= self._stage:
            return
        self._stage = stage
        if stage is Stage.INTERRUPTING and (keeper := self.spool.pid):
            tree.signal_commands(self._mark, keeper, signal.SIGTERM)  # sooner than the engine would
        elif stage is Stage.CLOSING:
            self.spool.close_input()
        elif stage is Stage.TERMINATING:  # the keeper stays, to record the engine's last words
            tree.signal_all(self._mark, signal.SIGTERM, spare=self.spool.pid)
        elif stage is Stage.KILLING:
            tree.signal_all(self._mark, signal.SIGKILL)

    def remove(self, *, reap: bool = True) -> None:
        if reap and self.is_started:
            tree.signal_all(self._mark, signal.SIGKILL)
        self.spool.remove()
