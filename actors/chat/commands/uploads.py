"""Documents, photos, albums and voice notes, from their arrival to a reply or a prompt."""

from actors.chat import arrivals, dispatch, replies, routing, window, worktrees
from actors.chat.arrivals import Arrival, Plan
from actors.chat.chat import Chat
from actors.chat.feature import Clearing, Feature, RefusalError
from actors.chat.upload_plans import is_image, plan_for, uploads_of
from actors.guards.mentions import defuse_mentions
from messages.content import Content, code, lines, paragraphs, text
from messages.files import (
    MAX_DOWNLOAD,
    MAX_IMAGE,
    CheckVoiceEndpoint,
    Download,
    Incoming,
    TakenIn,
    Transcribe,
    Unpack,
    file_size,
)
from messages.incoming import Said
from messages.phrases import counted
from messages.system import Started
from messages.workspace import Reloaded, WorktreeMade


def intercept(chat: Chat, said: Said) -> bool:
    if not said.upload and not said.forwarded and dispatch.as_answer(chat, said):
        return False
    if said.upload or _asks_about_image(chat, said):
        arrivals.join(chat, said)
    elif arrivals.must_wait(chat, said):
        arrivals.wait(chat, Arrival(items=(said,), at=chat.now, state="ready"))
    else:
        return False
    return True


def _asks_about_image(chat: Chat, said: Said) -> bool:
    """A run that the image began has seen it already."""
    shown = said.replied and said.replied.upload
    if not shown or replies.run_replied_to(chat, said):
        return False
    return is_image(shown) and (shown.size or 0) <= MAX_IMAGE


def mind_unused(chat: Chat, said: Said) -> None:
    if said.upload and (found := chat.command_in(said)) and (name := found[0].name) != "file":
        words = f"/{name} takes no attachment; send that again by itself."
        chat.reply(said, words, key=f"unused:{said.id}")


def advance(chat: Chat) -> None:
    for arrival in arrivals.gathered(chat):
        try:
            _fetch(chat, arrival)
        except RefusalError as refusal:
            del arrivals.table(chat)[arrival.id]
            chat.reply(arrival.lead, str(refusal))
    latest = {}
    for arrival in arrivals.released(chat):
        _finish(chat, arrival)
        latest[arrival.lead.place, arrival.lead.sender] = arrival
    for arrival in latest.values():  # the wait has served as the merge window
        is_over = chat.now >= arrival.at + chat.config.telegram.forward_coalesce_s
        if is_over and not arrivals.line_of(chat, arrival.lead):
            window.close(chat, arrival.lead)
    arrivals.announce_slow(chat)


def _fetch(chat: Chat, arrival: Arrival) -> None:
    if not (planned := plan_for(chat, arrival)):
        arrivals.table(chat)[arrival.id] = arrival.but(state="checking")
        return
    (plan, context), said = planned, arrival.lead
    if plan.runs:
        _warm_up(chat, said, plan)
    arrivals.wait(chat, arrival.but(state="fetching", plan=plan))
    folder = arrivals.downloads(chat, arrival.id)
    files = tuple(
        Incoming(upload=upload, name=name, path=folder / f"{arrival.id}-{index}")
        for index, (upload, name) in enumerate(uploads_of(arrival))
    )
    if plan.transcribes:
        limit = min(chat.config.telegram.voice_max_bytes, MAX_DOWNLOAD)
        note = Transcribe(id=arrival.id, place=said.place, files=files)
        chat.post(Download(work=note, limit=limit))
        return
    work = Unpack(
        id=arrival.id,
        place=said.place,
        files=files,
        destination=plan.destination,
        reads_images=plan.runs,
    )
    if context:
        worktrees.post(chat, context, Download(work=work, limit=MAX_DOWNLOAD), said)
    else:
        chat.post(Download(work=work, limit=MAX_IMAGE))


def _warm_up(chat: Chat, said: Said, plan: Plan) -> None:
    try:
        prompt = routing.compose(chat, said)
    except RefusalError:
        if not (plan.destination or plan.transcribes):  # or the download is of no use
            raise
    else:
        if not window.is_open(chat, said) and len(arrivals.line_of(chat, said)) == 1:
            window.warm_up(chat, prompt)


def _finish(chat: Chat, arrival: Arrival) -> None:
    said, plan, result = arrival.lead, arrival.plan, arrival.result
    if not (plan and result):
        arrivals.withdraw_notice(chat, arrival)
        dispatch.hear(chat, said, may_answer=False)
        return
    if report := _echo(chat, result) if plan.transcribes else _report(plan, result):
        chat.reply(said, report, silent=plan.runs and not result.failed)
    else:
        arrivals.withdraw_notice(chat, arrival)
    try:
        if result.transcript:
            _run_transcript(chat, said, result.transcript)
        elif plan.runs and (result.saved or result.images):
            _run_caption(chat, said, result)
    except RefusalError as refusal:
        chat.reply(said, str(refusal), key=f"refusal:{said.id}")


def _echo(chat: Chat, result: TakenIn) -> Content:
    if result.failed:
        return text(f"voice transcription failed: {result.failed[0][1]}")
    return text(f"🎙 {result.transcript}" * chat.config.telegram.voice_show_transcription)


def _report(plan: Plan, result: TakenIn) -> Content:
    size, names = file_size(sum(size for _, size in result.saved)), [n for n, _ in result.saved]
    if len(names) > 1:
        heading = f"saved {len(names)} files in {plan.context} ({size}):"
        saved = lines(heading, *(text("- ", code(name)) for name in names))
    else:
        saved = text("saved ", code(names[0]), f" in {plan.context} ({size})") if names else ()
    failed = lines(*(text("failed: ", code(name), f" ({why})") for name, why in result.failed))
    is_lost = plan.runs and not (result.saved or result.images)
    return paragraphs(saved, failed, "Nothing was run." if is_lost else plan.remark)


def _run_transcript(chat: Chat, note: Said, transcript: str) -> None:
    said = note.but(text=f"{note.text}\n{transcript}".strip(), upload=None)
    if not said.forwarded and (answer := dispatch.as_answer(chat, said)):
        chat.post(answer)
        return
    prompt = routing.compose(chat, said)
    window.close(chat, said)
    window.add(chat, said, prompt.but(text=f"(voice transcribed) {prompt.text}"))
    window.close(chat, said)


def _run_caption(chat: Chat, said: Said, result: TakenIn) -> None:
    # File names are added afterwards, or one could pass for a directive or a resume line.
    prompt, has_words = routing.compose(chat, said), routing.context_of(chat, said)[1].strip()
    names = [defuse_mentions(name, prompt.options.folder) for name, _ in result.saved]
    if len(names) > 1:
        added = "\n".join(["[uploaded files]", *(f"- {name}" for name in names)])
    elif names:
        added = f"[uploaded file: {names[0]}]"
    else:
        added = f"[{counted(len(result.images), 'image')} attached]"
    words = f"{prompt.text}\n\n{added}" if has_words else added
    whole = said.but(text=f"{said.text.strip()}\n\n{added}")
    window.add(chat, whole, prompt.but(text=words, images=result.images, steer=False))


def take_result(chat: Chat, result: TakenIn) -> None:
    arrivals.take_result(chat, result)
    advance(chat)


def give_up(chat: Chat, made: WorktreeMade) -> None:
    """The senders are told by whoever made them wait for the worktree."""
    for arrival in list(arrivals.table(chat).values()):
        to = arrival.plan and arrival.plan.destination
        if made.error and to and to.folder == made.folder and arrival.state == "fetching":
            del arrivals.table(chat)[arrival.id]
    advance(chat)


def clear(chat: Chat, clearing: Clearing) -> None:
    """Files are still saved, but nothing that waits is run."""
    line = [
        arrival
        for arrival in arrivals.line_of(chat, clearing.said)
        if (arrival.plan.runs if arrival.plan else True)
    ]
    for arrival in line:
        if arrival.plan and arrival.plan.destination:
            plan = arrival.plan.but(runs=False, remark="The caption was not run.")
            arrivals.table(chat)[arrival.id] = arrival.but(plan=plan)
        else:
            del arrivals.table(chat)[arrival.id]
            chat.reply(arrival.lead, "🗑️ Dropped before it ran. Send it again if still needed.")
    if line:
        clearing.stopped.append(counted(len(line), "waiting message"))
        advance(chat)


def check_voice(chat: Chat, _news: Started | Reloaded) -> None:
    if chat.config.telegram.voice_transcription:
        chat.post(CheckVoiceEndpoint(id=""))


FEATURE = Feature(
    intercept=intercept,
    due=arrivals.due,
    tick=advance,
    listeners={
        Said: mind_unused,
        TakenIn: take_result,
        WorktreeMade: give_up,
        Clearing: clear,
        Started: check_voice,
        Reloaded: check_voice,
    },
)
