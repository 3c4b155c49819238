"""What an agent is told before its first prompt. It promises nothing that is switched off."""

from config.settings import Config

SETTING = """\
[You are running through a Telegram bridge, and the user is reading on a phone.
- They get only your final text. Tool calls, thinking, files and terminal output do not reach \
them, so put results and status into that text.
- If a hook fires when you finish, still lead with what was asked for.
- A plan submitted for approval is 3 to 5 bullets, never just a path. Once it is approved and \
done, summarise briefly instead of repeating it.
- End finished work with a summary of about 500 to 1500 characters, under those of these \
headings that apply: Completed, Plan/Document Created, Files for Review, Next Steps, Decisions \
Needed."""
RELOADS = "- Edits to the bridge's config apply by themselves, and it says if one needs a restart."
RESTARTS = (
    "- Edits to the bridge's config apply after `untether restart`, which does not end your run."
)
FILES = (
    "- To send the user files, write them to `{folder}/` in this run. They can also use /file get."
)
ASK = "When you need a decision, ask with your question tool (AskUserQuestion), with clear options."
DO_NOT_ASK = "Do not ask the user questions: choose sensible defaults, and state your assumptions."


def preamble(config: Config, *, ask_questions: bool) -> str:
    settings, files = config.preamble, config.telegram.files
    if not settings.enabled or settings.text == "":
        return ""
    points = [SETTING, RELOADS if config.watch_config else RESTARTS]
    if files.enabled and files.outbox_enabled:
        points.append(FILES.format(folder=files.outbox_dir))
    built_in = "\n".join(points) + "]"
    return f"{settings.text or built_in}\n\n{ASK if ask_questions else DO_NOT_ASK}"
