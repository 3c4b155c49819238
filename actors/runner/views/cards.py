"""Approvals, plans and questions, each as a pushed message of its own."""

from actors.runner.engines.events import ApprovalAsked, Change, PlanProposed
from actors.runner.session.approvals import SESSION_CHOICE, Asking, TappedTooLate, Typed, card_key
from actors.runner.session.questions import Questionnaire
from actors.runner.views.rows import is_secret, relative, title
from messages.content import (
    Content,
    block,
    bold,
    code,
    collapsed,
    lines,
    markdown,
    paragraphs,
    text,
)
from messages.phrases import clipped
from messages.runs import Chosen, Options
from messages.screen import Attachment, Keyboard, Show, Urgency

LONG_LINES, LONG_LENGTH = 15, 900  # past either, the details are collapsed
HUGE_LENGTH = 2800  # past this, they are a file
LABELS = {
    "approve": "✅ Approve",
    "deny": "❌ Deny",
    "session": "Allow for this session",
    "outline": "📋 Pause & Outline Plan",
    "discuss": "💬 Let's discuss",
}
DATA = {"session": SESSION_CHOICE}
VERDICTS = {
    "approve": "✅ Approved",
    "session": "✅ Approved for this session",
    "deny": "❌ Denied",
    "outline": "📋 Asked for an outline of the plan",
    "discuss": "💬 Asked to discuss the plan",
    "withdrawn": "⏹️ No longer needed: the agent withdrew this request",
    "expired": "⏹️ This request has expired: its run has ended",
}


def card(asking: Asking, runner: str) -> Show:
    prompt, request = asking.prompt, asking.request
    show = Show(key=asking.key, place=prompt.place, reply_to=prompt.reply_to)
    if asking.verdict:  # as urgent as what follows it, or its buttons would outlast the answer
        return show.but(body=_outcome(asking), silent=True, trim=True)
    if asking.questionnaire:
        return _question(show, asking.questionnaire, asking, runner)
    labels = LABELS | ({"approve": "✅ Approve Plan"} if isinstance(request, PlanProposed) else {})
    buttons = [
        Chosen.button(labels[choice], runner, asking.id, DATA.get(choice, choice))
        for choice in asking.choices
    ]
    show = show.but(buttons=tuple(filter(None, (tuple(buttons[:2]), tuple(buttons[2:])))))
    if isinstance(request, ApprovalAsked):
        return _approval(show, request, prompt.options)
    assert isinstance(request, PlanProposed)
    plan = markdown(asking.outline or request.plan) or text("(The agent wrote no plan file.)")
    caption = f"If you approve, {request.afterwards}. " if request.afterwards else ""
    foot = text(caption, "Reply to this message to ask for changes.")
    return show.but(body=paragraphs(bold("📋 Plan for your approval"), plan), foot=foot)


def expired(late: TappedTooLate) -> Show:
    return Show(
        key=card_key(late.subject),
        place=late.tap.place,
        body=text(VERDICTS["expired"]),
        replaces=late.tap.message_id,
        urgency=Urgency.NOTICE,
        silent=True,
    )


def receipt(typed: Typed) -> Show:
    said = typed.said
    return Show(
        key=f"answered:{said.id}",
        place=said.place,
        body=text(f"↩️ Answered: {clipped(said.text, 300)}"),
        urgency=Urgency.NOTICE,
        silent=True,
        reply_to=said.message_id,
    )


def _approval(show: Show, request: ApprovalAsked, options: Options) -> Show:
    action = request.action
    agent = clipped(request.agent, 60)
    who = f"A background agent ({agent})" if agent else options.info.title
    wish = {"shell": "run a command", "edit": "change files"}.get(action.kind)
    heading = bold(f"🔐 {who} wants to {wish or f'use {clipped(action.tool, 80)}'}")
    files = lines(*(_change(change, options) for change in action.changes))
    if action.changes:
        shown = [c for c in action.changes if options.diff_preview and not is_secret(c, options)]
        named = (f"{c.path}\n{c.diff}" if len(action.changes) > 1 else c.diff for c in shown)
        details, language, name = "\n".join(named), "diff", "changes.diff"
    elif action.kind == "shell":
        details, language, name = _visible(action.subject), "bash", "command.txt"
    else:
        details, language, name = _visible(request.arguments or action.subject), "", "arguments.txt"
    file = None
    if len(details) > HUGE_LENGTH:
        file = Attachment(name=name, text=details)
        shown_details = text(f"It is {len(details):,} characters long: read all of it in {name}.")
    elif len(details) > LONG_LENGTH or details.count("\n") > LONG_LINES:
        shown_details = collapsed(details)
    else:
        shown_details = block(details, language)
    scope = request.scope and text("For this session, until it closes: ", code(request.scope))
    body = paragraphs(
        lines(heading, clipped(request.reason, 300)), lines(files, shown_details), scope
    )
    return show.but(body=body, file=file)


def _change(change: Change, options: Options) -> Content:
    signs = [line[:1] for line in change.diff.splitlines()]
    counts = f" +{signs.count('+')} −{signs.count('-')}" if signs else ""
    deleted = " (delete)" if change.kind == "delete" else ""
    return text("📝 ", code(_visible(relative(change.path, options))), counts, deleted)


def _visible(words: str) -> str:
    """What is approved must be what is seen, so characters that hide or reorder are spelt out."""
    return "".join(
        each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in words
    )


def _question(show: Show, questionnaire: Questionnaire, asking: Asking, runner: str) -> Show:
    question, number = questionnaire.current, questionnaire.number
    count = len(questionnaire.questions)
    position = f"Question {number + 1} of {count}: " if count > 1 else ""
    described = (f"• {c.label}: {c.description}" for c in question.choices if c.description)
    how = "Choose all that apply, then tap Done." if question.is_multiple else None
    labels = {
        str(index): ("☑️ " if index in questionnaire.ticked else "") + clipped(choice.label, 60)
        for index, choice in enumerate(question.choices)
    }
    labels |= {"done": "✔️ Done"} if question.is_multiple else {}
    labels |= {"other": "Other (type reply)"}
    buttons: Keyboard = tuple(
        (Chosen.button(label or "…", runner, asking.id, f"{number}.{option}"),)
        for option, label in labels.items()
    )
    body = paragraphs(bold(f"❓ {position}{question.text}"), lines(*described), how)
    return show.but(body=body, buttons=buttons)


def _outcome(asking: Asking) -> Content:
    request, verdict = asking.request, asking.verdict or "expired"
    if asking.questionnaire and verdict == "answered":
        pairs = zip(asking.questionnaire.questions, asking.questionnaire.answers, strict=True)
        sent = (f"Q: {q.text}\nA: {clipped(', '.join(answer), 300)}" for q, answer in pairs)
        return paragraphs("✅ All questions answered", "Answers sent:", *sent)
    reason = asking.reason and f"↩️ {clipped(asking.reason, 300)}"
    if isinstance(request, ApprovalAsked):
        noun = " permission request" if verdict in ("approve", "deny") else ""
        return lines(VERDICTS[verdict] + noun, title(request.action, asking.prompt.options), reason)
    if isinstance(request, PlanProposed) and verdict in ("approve", "deny"):
        heading = "✅ Plan approved" if verdict == "approve" else "❌ Plan denied"
        return lines(heading, reason, collapsed(request.plan))
    return text(VERDICTS[verdict])
