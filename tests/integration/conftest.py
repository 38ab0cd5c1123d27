import os
from pathlib import Path

import pytest

import harness


def pytest_addoption(parser):
    parser.addoption("--build-dir", default=str(harness.ROOT / "build"))
    parser.addoption("--full", action="store_true",
                     help="try every compiler, run the slow tests, and fail on a missing tool")


def pytest_configure(config):
    harness.Settings.full = config.getoption("--full")
    harness.Settings.build_dir = Path(config.getoption("--build-dir")).resolve()
    config.addinivalue_line("markers", "slow: runs only with --full")
    for name in [name for name in os.environ if name.startswith(("LUGE_", "XRAY_"))]:
        del os.environ[name]


def pytest_generate_tests(metafunc):
    """A test that takes `compiler` runs once for each."""
    if "compiler" in metafunc.fixturenames:
        compilers = harness.COMPILERS if harness.Settings.full else [harness.DEFAULT_COMPILER]
        metafunc.parametrize("compiler", compilers)


def pytest_collection_modifyitems(config, items):
    if not harness.Settings.full:
        config.hook.pytest_deselected(items=[item for item in items if "slow" in item.keywords])
        items[:] = [item for item in items if "slow" not in item.keywords]


@pytest.fixture
def box(tmp_path):
    return harness.Box(tmp_path)
