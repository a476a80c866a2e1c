from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--driver", default=Path(__file__).parents[2] / "build" / "matrix_driver")


@pytest.fixture(scope="session")
def driver(request: pytest.FixtureRequest) -> Path:
    return Path(request.config.getoption("--driver")).resolve()
