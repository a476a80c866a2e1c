"""The table of verdicts per platform in docs/run.md."""

import re
from collections import Counter
from pathlib import Path

from .platforms import PLATFORMS
from .verdicts import Verdict

PAGE = Path(__file__).parents[2] / "docs" / "run.md"
HEADER = "| Simulated machine | Scenarios | Yes | No | Cannot tell |\n|---|--:|--:|--:|--:|\n"


def _row(title: str, verdicts: list[Verdict]) -> str:
    counts = Counter(verdict.answer for verdict in verdicts)
    cells = (title, len(verdicts), counts["yes"], counts["no"], counts["cannot_tell"])
    return f"| {' | '.join(map(str, cells))} |\n"


def page_with_table(verdicts: list[Verdict]) -> str:
    rows = [
        _row(platform.title, [v for v in verdicts if v.scenario.machine == machine])
        for machine, platform in PLATFORMS.items()
    ]
    table = HEADER + "".join(rows) + _row("All", verdicts)
    page, count = re.subn(re.escape(HEADER) + r"(\|.*\n)*", lambda _: table, PAGE.read_text())
    assert count == 1, f"{PAGE} must contain this header once:\n{HEADER}"
    return page
