"""The pages of /config: which options each holds, and what it says about them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from actors.chat import choices
from actors.chat.choices import Here, Option
from messages.phrases import dollars

MODE_EFFECTS = {
    "acceptEdits": "no plan; edits in the project are free, and the rest asks",
    "default": "asks before edits and commands",
    "auto": "the engine judges what is safe, and asks about the rest",
    "plan": "plans first, and waits for your approval",
    "plan-auto": "plans first, and the plan is approved for you",
    "read-only": "changes nothing",
    "ask": "asks before every command and edit",
    "edit": "edits in the project and sandboxed commands are free",
    "full": "never asks, and may do anything that you could",
}


@dataclass(frozen=True)
class Page:
    icon: str
    section: Literal["Agent controls", "Display", "Routing"]
    options: tuple[Option, ...]
    about: str | Callable[[Here], str]
    name: str = ""  # if not its first option's
    stays_open: bool = False
    see_also: "Page | None" = None

    @property
    def key(self) -> str:
        return self.options[0].key

    def applies(self, here: Here) -> bool:
        return bool(self.options[0].choices(here))

    def title(self, here: Here) -> str:
        return self.name or title_of(self.options[0], here)

    def explanation(self, here: Here) -> str:
        return self.about if isinstance(self.about, str) else self.about(here)


def title_of(option: Option, here: Here) -> str:
    return here.engine.mode_title if option is choices.MODE else option.title


def _modes(here: Here) -> str:
    offered = choices.MODE.choices(here).items()
    effects = (f"• {choice.label}: {MODE_EFFECTS[mode]}" for mode, choice in offered)
    return "\n".join([f"What {here.engine.title} may do, from the next message.", *effects])


def _costs(here: Here) -> str:
    budget = here.options.budget
    per_run, per_day = (
        "none" if limit is None else dollars(limit)
        for limit in (budget.max_cost_per_run, budget.max_cost_per_day)
    )
    return (
        "The lines under each answer, and whether the budget warns or also stops runs.\n"
        f"Limits, from [cost_budget] in the config: {per_run} per run, {per_day} per day."
    )


COSTS = Page(
    "💰",
    "Display",
    (choices.COST, choices.QUOTA, choices.BUDGET, choices.STOP_AT_LIMIT),
    _costs,
    name="Cost & usage",
    stays_open=True,
)
PAGES = (
    Page("📋", "Agent controls", (choices.MODE,), _modes),
    Page(
        "❓",
        "Agent controls",
        (choices.ASK,),
        "On, the agent asks when it needs a decision. Off, it chooses and states its assumptions.",
    ),
    Page(
        "📝",
        "Agent controls",
        (choices.DIFF,),
        "Whether a request to edit a file shows the change. It does not alter what is asked.",
    ),
    Page(
        "🔁",
        "Agent controls",
        (choices.LOOP,),
        "Lets the agent schedule its own repeats, as with /loop.\n"
        "⚠️ Each repeat is a paid run, so set a budget first.",
        see_also=COSTS,
    ),
    Page(
        "↪️",
        "Agent controls",
        (choices.FOLLOW_UP,),
        "A message sent during a run waits for it to end (Queue), or joins it (Steer).",
    ),
    Page(
        "🧠",
        "Agent controls",
        (choices.REASONING,),
        "How long the model thinks. Higher levels are slower and cost more.",
    ),
    COSTS,
    Page("🔍", "Display", (choices.VERBOSE,), "Shows more of each step while a run works."),
    Page(
        "↩️",
        "Display",
        (choices.RESUME_LINE,),
        "The command under each answer that resumes its session, in a terminal or by a reply.",
    ),
    Page(
        "⚙️",
        "Routing",
        (choices.ENGINE, choices.MODEL),
        "The engine that plain messages go to; ⚠️ marks a deprecated one. /model sets the model.",
        name="Engine & model",
    ),
    Page(
        "📡",
        "Routing",
        (choices.LISTEN,),
        "All answers every message. Mentions answers only @mentions, replies and commands.",
    ),
)
