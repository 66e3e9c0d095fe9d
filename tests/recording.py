from floewise.plugin.core.reporting import Silent


class Recording(Silent):
    """A reporter that keeps what it is told."""

    def __init__(self):
        self.infos, self.warnings = [], []

    def info(self, message):
        self.infos.append(message)

    def warn(self, message):
        self.warnings.append(message)
