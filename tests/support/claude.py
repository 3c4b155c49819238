"""A plain session in which the test plays Claude Code, in the shapes that the real one writes."""

import json

from messages.screen import Show
from tests.support.plain import PlainSession, words

MODEL = "claude-opus-4-6"


class PlainClaude(PlainSession):
    def __init__(self, **options):
        super().__init__(**options)
        self.mode = self.options.mode
        self._tasks = {}

    @property
    def is_open(self):
        return self.session.lifetime.is_open

    def inputs(self, kind):
        return [line for line in map(json.loads, self.written) if line["type"] == kind]

    def controls(self, subtype):
        requests = (line["request"] for line in self.inputs("control_request"))
        return [request for request in requests if request["subtype"] == subtype]

    def messages(self, key=""):
        """The latest statement of each key that starts with `key`."""
        return list({s.key: s for s in self.sent(Show) if s.key.startswith(key)}.values())

    def texts(self, key=""):
        return [words(show) for show in self.messages(key)]

    def progress(self):
        self.wait(2)
        return self.text("progress")

    def system(self, subtype, **fields):
        self.read({"type": "system", "subtype": subtype, **fields})

    def init(self):
        self.system("init", session_id="s1", model=MODEL, permissionMode=self.mode)

    def begin(self, text="do it", **fields):
        prompt = self.prompt(text, **{"reply_to": 100 + len(self.inputs("user"))} | fields)
        self.init()
        return prompt

    def call(self, name, call_id="c", parent=None, **arguments):
        block = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        line = {"type": "assistant", "message": {"content": [block]}}
        self.read(line | {"parent_tool_use_id": parent})

    def returns(self, call_id="c", content="ok", **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": content}
        self.read({"type": "user", "message": {"content": [block]}, **fields})

    def ask(self, name, **arguments):
        request = {"subtype": "can_use_tool", "tool_name": name, "input": arguments}
        self.read({"type": "control_request", "request_id": "q", "request": request})

    def answer(self, text="Done.", **fields):
        uuids = [self.inputs("user")[-1]["uuid"]]
        self.read({"type": "result", "result": text, "user_message_uuids": uuids, **fields})

    def launch(self, label, tool="Bash", parent=None, **arguments):
        """Its label is also its task's id, its run's id and its call's id."""
        kind = "local_agent" if tool == "Agent" else "local_bash"
        task = {"task_id": label, "run_id": label, "task_type": kind, "description": label}
        self._tasks[label] = task | ({"parent_task_id": parent} if parent else {})
        self.call(tool, label, parent, **arguments)
        self.system("background_tasks_changed", tasks=list(self._tasks.values()))
        self.system("task_started", tool_use_id=label, **self._tasks[label])
        where = f"Output is being written to: /tmp/{label}.output. You will be notified."
        self.returns(label, where, parent_tool_use_id=parent)

    def finish(self, label, status="completed", **fields):
        del self._tasks[label]
        self.system("task_notification", task_id=label, status=status, **fields)
        self.system("background_tasks_changed", tasks=list(self._tasks.values()))

    def report(self, text, task=None, **fields):
        """End a turn that nobody sent."""
        origin = {"kind": "task-notification", "runId": task}
        self.read({"type": "result", "result": text, "origin": origin, **fields})

    def wake(self, text, task=None, **fields):
        self.init()
        self.report(text, task, **fields)


def at_work(**options):
    run = PlainClaude(**options)
    run.begin()
    return run


def waiting_for(*labels, tool="Bash", **options):
    """It has answered, and its status message shows these tasks."""
    run = at_work(**options)
    for label in labels:
        run.launch(label, tool)
    run.answer("Started.")
    run.wait(1)
    return run
