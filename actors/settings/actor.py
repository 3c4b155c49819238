from actors.system.shell import Shell


class SettingsWatcher(Shell):
    linger = 5.0
