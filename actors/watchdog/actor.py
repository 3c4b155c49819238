from actors.system.shell import Shell


class Watchdog(Shell):
    linger = 5.0
