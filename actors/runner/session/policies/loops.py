"""The agent's own schedules, which would end with its process."""

from actors.runner.engines.events import Decision, ScheduleAsked
from actors.runner.session.part import Part

NO_LOOPS = "Schedules are off here. Suggest Loop mode in /config, or /at for a single delay."


class Loops(Part):
    def on(self, news: object) -> None:
        if isinstance(news, ScheduleAsked):
            self.session.dialect.answer(
                news.id, Decision(allow=news.kind != "cron", reason=NO_LOOPS)
            )


PART = Loops
