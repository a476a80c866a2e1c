"""The fallback alert on every scenario. To replay one: python3 -m tests.matrix --alert NAME"""

import shutil
from pathlib import Path

import pytest

from .alerts import Alert, judge_all
from .platforms import PLATFORMS
from .scenarios import WORKLOADS, all_scenarios
from .session import play_all


@pytest.fixture(scope="module")
def alerts(driver: Path) -> list[Alert]:
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed")
    scenarios = [
        scenario
        for scenario in all_scenarios()
        if scenario.workload in (PLATFORMS[scenario.machine].alert_workloads or WORKLOADS)
    ]
    return play_all(judge_all, driver, scenarios)


@pytest.mark.parametrize("machine", PLATFORMS)
def test_the_alert_fires_for_fallbacks_and_only_for_them(alerts: list[Alert], machine: str) -> None:
    own = [alert for alert in alerts if alert.scenario.machine == machine]
    faults = [f"{alert.scenario.name}: {fault}" for alert in own for fault in alert.faults]
    assert own and not faults, "\n".join(sorted(faults))
