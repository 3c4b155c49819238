from actors.system.shell import Shell


class Scheduler(Shell):
    linger = 5.0
