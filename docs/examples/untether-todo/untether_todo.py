"""/todo lists the project's TODO comments, and has a button that sets the agent on them."""

import subprocess

from messages.plugin_api import Reply, Request, Run


def todo(request: Request):
    marker = request.settings.get("marker", "TODO")
    search = ["git", "grep", "--line-number", "--fixed-strings", "-e", marker]
    found = subprocess.run(search, cwd=request.folder, capture_output=True, text=True).stdout
    if request.arguments == "count":
        yield Reply(text=f"{len(found.splitlines())} left.")
    elif not found:
        yield Reply(text=f"No {marker} here.")
    elif request.arguments == "fix":
        yield Run(prompt=f"Resolve these comments:\n{found}", then="count")
    else:
        yield Reply(text=found, buttons={"Fix them": "fix"})
