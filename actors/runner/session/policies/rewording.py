"""An edit to a message whose prompt is queued."""

from actors.runner.session.part import Part
from messages.sessions import Reword, Reworded


class Rewording(Part):
    def on(self, news: object) -> None:
        if not isinstance(news, Reword):
            return
        queue = self.session.queue
        found = next((p for p in queue.waiting if p.id == news.prompt_id), None)
        is_in_time = found is not None and news.old in found.text
        queue.waiting = tuple(
            prompt.but(text=prompt.text.replace(news.old, news.new, 1))
            if prompt is found
            else prompt
            for prompt in queue.waiting
        )
        self.session.post(Reworded(place=news.said.place, asked=news, is_in_time=is_in_time))


PART = Rewording
