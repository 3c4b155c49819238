from actors.system.shell import Shell


class Budget(Shell):
    linger = 5.0
