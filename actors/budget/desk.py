"""Takes the budget's mail to where it belongs, and answers the commands that look back."""

from actors.budget.books import Books, Listener, Lookup, Post
from actors.budget.export import export, usage_line
from actors.budget.history import Contents, History, Shelf
from actors.budget.ledger import Ledger, Period
from actors.budget.quotas import Known, Quotas, debug_report, quota_report
from actors.budget.stats import day_line, stats
from actors.guards.redaction import redact
from actors.system.store import Tables
from config.settings import Config
from messages.base import Message
from messages.content import lines, paragraphs
from messages.meters import (
    AskDayTotal,
    AskExport,
    AskPrice,
    AskQuota,
    AskStats,
    AskUsage,
    Price,
    Quota,
    QuotaFetched,
    Ran,
    Spent,
    reply,
)
from messages.watch import AskHealth


class Desk:
    def __init__(self, config: Config, store: Tables, post: Post) -> None:
        self.config, self._post = config, post
        self.now = 0.0
        table, prices = store.table, store.table("prices", Price)
        self.ledger = Ledger(table("periods", Period))
        self.books = Books(
            self.ledger, prices, table("lookups", Lookup), table("listeners", Listener), post
        )
        self._history = History(
            table("shelves", Shelf), table("contents", Contents), table("turns", Ran), prices
        )
        self._quotas = Quotas(table("quotas", Known), post, self._show_usage)

    def receive(self, message: Message, sender: str) -> None:
        now = self.now
        match message:
            case Spent():
                self.books.spend(message, sender, now)
            case Ran():
                self.books.forget(sender)
                self.ledger.count(message)
                self._history.add(message.but(error=redact(message.error, self.config.secrets())))
            case AskDayTotal():
                self.books.ask_total(message.prompt_id, sender, now)
            case AskPrice():
                self.books.ask_price(message.model, sender, now)
            case Price():
                self.books.learn(message, now)
            case Quota():
                self._quotas.hear(message)
            case QuotaFetched():
                self._quotas.fetched(message)
            case AskQuota(engine=engine) | AskUsage(engine=engine):
                asker = message if isinstance(message, AskUsage) else sender
                self._quotas.ask(engine, message.quota_url, asker, now)
            case AskStats():
                report = stats(self.ledger, message, self.config.cost_budget, now)
                self._post(reply(message.said, report))
            case AskExport():
                self._export(message)
            case AskHealth():
                self._post(message.but(cost=self.ledger.today(now).price))

    def _show_usage(self, asked: AskUsage) -> None:
        known = self._quotas.of(asked.engine)
        session = self._history.latest(asked.said.place, asked.engine)
        used = {"session": session.total, "run": session.last} if session else {}
        has_news = session or known.fetch or known.quota.windows
        report = paragraphs(
            quota_report(known, asked.title, self.now),
            lines(*(f"Last {name}: {usage_line(priced)}" for name, priced in used.items())),
            None if has_news else "Nothing has run here yet.",
            day_line(self.ledger, self.config.cost_budget, self.now),
            debug_report(known, self.now) if asked.debug else None,
        )
        self._post(reply(asked.said, report))

    def _export(self, asked: AskExport) -> None:
        if transcript := self._history.latest(asked.said.place):
            file = export(transcript, self.now, as_json=asked.as_json)
            self._post(reply(asked.said, None).but(file=file))
        else:
            self._post(reply(asked.said, "No session to export: nothing has run here yet."))
