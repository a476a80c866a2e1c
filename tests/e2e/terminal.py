"""A tmux of its own, in which a test types and looks."""

import re
import shlex
import subprocess

from .programs import eventually


class Terminal:
    def __init__(self, folder, cleanup, environment, columns=80, rows=24):
        self.folder = folder
        self.environment = {
            k: v for k, v in environment.items() if not k.startswith(("LC_", "TMUX"))
        }
        self.environment |= {"LANG": "C.UTF-8", "HISTFILE": "/dev/null"}
        self.environment.pop("NO_COLOR", None)
        self.tmux(
            "new-session",
            "-d",
            "-x",
            columns,
            "-y",
            rows,
            "env PS1='ready$ ' bash --norc --noprofile",
        )
        cleanup.callback(self.tmux, "kill-server")
        self.tmux("set", "status", "off")
        self.resize(columns, rows)
        self.wait(r"ready\$")

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux", *map(str, arguments)]
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            check=True,
            capture_output=True,
            encoding="utf-8",
        ).stdout

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def enter(self, line):
        self.tmux("send-keys", "-l", "--", line)
        self.press("Enter")

    def start(self, *command):
        self.enter(shlex.join(map(str, command)))

    def press(self, *keys):
        self.tmux("send-keys", "--", *keys)

    def text(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def wait(self, *patterns, absent=None, where=lambda text: True):
        """The first screen that has all `patterns`, lacks `absent`, and meets `where`.

        A screen may be half drawn, so wait for all that a test expects of it.
        """

        def look():
            text = self.text()
            return (
                all(re.search(pattern, text, re.M) for pattern in patterns)
                and not (absent and re.search(absent, text, re.M))
                and where(text)
                and text
            )

        try:
            return eventually(look)
        except AssertionError:
            raise AssertionError(f"no {patterns} without {absent!r} in:\n{self.text()}") from None

    def modes(self):
        return self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}")
