import os
import shlex
import signal
from pathlib import Path

import pytest

import harness
from architectures import ARCHITECTURES, NATIVE, architecture_of
from browser import Browser
from old_glibc import OldGlibc


def pytest_addoption(parser):
    parser.addoption("--build-dir", default=str(harness.ROOT / "build"))
    parser.addoption("--full", action="store_true",
                     help="try every compiler, run the slow tests, and fail on a missing tool")
    parser.addoption("--sampled", action="store_true",
                     help="record under the sampled clock, where a test does not choose one")
    parser.addoption("--arch", choices=ARCHITECTURES, default=NATIVE,
                     help="what --build-dir is built for; another's programs run under qemu")
    parser.addoption("--old-glibc", type=OldGlibc, metavar="PREFIX",
                     help="build and run the programs on this glibc: see tools/test_glibc.sh")
    parser.addoption("--peer-build-dir", action="append", default=[],
                     help="a build for another architecture, to exchange traces with")


def write_emulated_command():
    script = harness.luge_path()
    text = f'#!/bin/sh\nexec {shlex.join(harness.command_line(harness.luge_binary()))} "$@"\n'
    if not script.exists() or script.read_text() != text:
        script.parent.mkdir(exist_ok=True)
        script.write_text(text)
        script.chmod(0o755)


def pytest_configure(config):
    # A script's background job has these ignored, and would pass that on to the programs.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    harness.Settings.full = config.getoption("--full")
    harness.Settings.sampled = config.getoption("--sampled")
    harness.Settings.build_dir = Path(config.getoption("--build-dir")).resolve()
    harness.Settings.arch = config.getoption("--arch")
    harness.Settings.old_glibc = config.getoption("--old-glibc")
    if architecture_of(harness.luge_binary()) != harness.Settings.arch:
        raise pytest.UsageError(f"{harness.Settings.build_dir} holds no build for "
                                f"{harness.Settings.arch}: see --build-dir and --arch")
    if harness.emulated():
        write_emulated_command()
    if hasattr(config, "workerinput"):
        # Linux shares the cores among sessions first, so a test with hundreds of busy threads
        # cannot starve the other workers' tests.
        os.setsid()
    else:
        harness.compile_cache().drop_unused()
    config.addinivalue_line("markers", "starts_early: takes seconds, so must not be left to last")
    config.addinivalue_line("markers", "slow: runs only with --full")
    config.addinivalue_line("markers", "slow_under_emulation: there, runs only with --full")
    config.addinivalue_line("markers", "every_parameter: under emulation too, without --full")
    config.addinivalue_line("markers", "sleds_differ: under emulation, tries every compiler")
    config.addinivalue_line("markers", "exact_clock(reason): skips with --sampled")
    config.addinivalue_line("markers", "system_glibc(reason): skips with --old-glibc")
    config.addinivalue_line("markers", "native(reason): skips under emulation")
    config.addinivalue_line("markers", "arch(*names, reason): skips on the other architectures")
    for name in [name for name in os.environ if name.startswith(("LUGE_", "XRAY_"))]:
        del os.environ[name]


def pytest_ignore_collect(collection_path):
    if collection_path.name == "test_old_glibc.py" and not harness.Settings.old_glibc:
        return True
    return None


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a sleeping program, and two spare workers keep the cores busy."""
    return int(os.environ.get("PYTEST_XDIST_AUTO_NUM_WORKERS") or len(os.sched_getaffinity(0)) + 2)


def pytest_generate_tests(metafunc):
    """A test that takes `compiler` runs once for each."""
    if "compiler" in metafunc.fixturenames:
        tries_all = harness.Settings.full or (
            harness.emulated() and metafunc.definition.get_closest_marker("sleds_differ"))
        metafunc.parametrize("compiler",
                             harness.COMPILERS if tries_all else [harness.DEFAULT_COMPILER])
    if "peer" in metafunc.fixturenames:
        folders = [Path(folder).resolve() for folder in metafunc.config.option.peer_build_dir]
        peers = [(architecture_of(folder / "tools" / "luge"), folder) for folder in folders]
        skip = pytest.mark.skip("it takes a second architecture: see tools/test.sh --arch")
        metafunc.parametrize("peer", [pytest.param(peer, id=peer[0]) for peer in peers] or
                             [pytest.param(None, marks=skip)])


def is_quick(item):
    return not (item.get_closest_marker("slow") or
                harness.emulated() and item.get_closest_marker("slow_under_emulation"))


def first_of_each(items):
    """Emulation is slow, so most tests run there with only their first parameters."""
    seen = set()
    for item in items:
        if item.function not in seen or any(
                map(item.get_closest_marker, ["every_parameter", "sleds_differ", "arch"])):
            yield item
        seen.add(item.function)


def deselect_slow(config, items):
    kept = list(filter(is_quick, items))
    if harness.emulated():
        kept = list(first_of_each(kept))
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


def deal_long_tests_first(items, workers):
    """xdist starts each worker on consecutive tests, a quarter of its share: these head those."""
    long_tests = [item for item in items if item.get_closest_marker("starts_early")]
    batch = len(items) // workers // 4
    items[:] = [item for item in items if item not in long_tests]
    for worker in range(workers):
        items[worker * batch:worker * batch] = long_tests[worker::workers]


@pytest.hookimpl(hookwrapper=True)
def pytest_collection_modifyitems(config, items):
    if not harness.Settings.full:
        deselect_slow(config, items)
    yield  # to pytest's own selection and ordering
    if hasattr(config, "workerinput"):
        deal_long_tests_first(items, config.workerinput["workercount"])


def pytest_runtest_setup(item):
    for marker in item.iter_markers("arch"):
        harness.need_arch(*marker.args, **marker.kwargs)
    for marker in item.iter_markers("native"):
        harness.need_native(*marker.args, **marker.kwargs)
    for marker in item.iter_markers("system_glibc"):
        harness.need_system_glibc(*marker.args)
    for marker in item.iter_markers("exact_clock"):
        if harness.Settings.sampled:
            pytest.skip(*marker.args)


@pytest.fixture
def box(tmp_path):
    return harness.Box(tmp_path)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(harness.need("chromium"), tmp_path_factory.mktemp("chromium"),
                      harness.TIMEOUT_SECONDS)
    yield browser
    browser.close()
