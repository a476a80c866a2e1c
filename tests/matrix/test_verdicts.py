"""`run` on every scenario. To replay one: python3 -m tests.matrix NAME"""

import os
from pathlib import Path

import pytest

from ..simulator.machines import MACHINES
from . import table
from .platforms import PLATFORMS
from .scenarios import SEED, all_scenarios
from .session import play_all
from .verdicts import Verdict, judge_all


@pytest.fixture(scope="module")
def verdicts(driver: Path) -> list[Verdict]:
    return play_all(judge_all, driver, all_scenarios())


def test_every_simulated_machine_is_in_the_matrix() -> None:
    assert set(PLATFORMS) == set(MACHINES), "Add the machine to tests/matrix/platforms.py."
    assert len(all_scenarios()) >= 500


@pytest.mark.parametrize("machine", PLATFORMS)
def test_no_report_is_wrong(verdicts: list[Verdict], machine: str) -> None:
    own = [verdict for verdict in verdicts if verdict.scenario.machine == machine]
    faults = [f"{verdict.scenario.name}: {fault}" for verdict in own for fault in verdict.faults]
    assert own and not faults, "\n".join(sorted(faults))


def test_time_per_process_nearly_always_gives_an_answer(verdicts: list[Verdict]) -> None:
    timed = [verdict for verdict in verdicts if verdict.scenario.has_time_per_process]
    unsure = [verdict.scenario.name for verdict in timed if verdict.answer == "cannot_tell"]
    assert timed and len(unsure) <= 0.05 * len(timed), "\n".join(sorted(unsure))


def test_time_per_process_mostly_gives_an_answer_for_a_phase(verdicts: list[Verdict]) -> None:
    timed = [verdict for verdict in verdicts if verdict.scenario.has_time_per_process]
    unsure = [one.scenario.name for one in timed if one.last_phase_answer == "cannot_tell"]
    assert timed and len(unsure) <= 0.15 * len(timed), "\n".join(sorted(unsure))


@pytest.mark.skipif(SEED != "", reason="the table is for the default seed")
def test_the_table_in_the_manual_is_current(verdicts: list[Verdict]) -> None:
    page = table.page_with_table(verdicts)
    if os.environ.get("UPDATE_GOLDEN"):
        table.PAGE.write_text(page)
    assert table.PAGE.read_text() == page, "Run scripts/update-generated."
