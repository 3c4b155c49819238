"""Work that goes on in the background, after the answer."""

from actors.runner.engines.events import Task, TasksChanged
from actors.runner.session.part import Part


class Tasks(Part):
    running: tuple[Task, ...] = ()
    wakes_at: float | None = None

    @property
    def output_files(self) -> list[str]:
        return [task.output_file for task in self.running if task.output_file]

    def on(self, news: object) -> None:
        if isinstance(news, TasksChanged):
            self.running = news.tasks

    def holds_open(self) -> bool:
        return bool(self.running)
