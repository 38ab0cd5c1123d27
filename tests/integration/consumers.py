"""Runs the programs that read luge's timelines and CSV. tools/deps.sh matrix installs them."""

import atexit
import contextlib
import functools
import json
import os
import select
import shutil
import socket
import subprocess
import time
from collections import namedtuple
from pathlib import Path

import harness
from call_trees import HELD, LIBRARY, STATE_ROLE

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "luge"

Slice = namedtuple("Slice", "pid process tid thread depth module name ts dur end")
SLICES = """
    select p.pid, p.name as process, t.tid, t.name as thread, s.depth, s.category, s.name, s.ts,
           s.dur, coalesce(extract_arg(s.arg_set_id, 'debug.end'),
                           extract_arg(s.arg_set_id, 'args.end'),
                           extract_arg(s.arg_set_id, 'end'), 'return') as ending
    from slice s join thread_track k on s.track_id = k.id join thread t using (utid)
                 left join process p using (upid)
    order by s.ts, s.id"""

CLICKHOUSE_CONFIG = """<yandex>
    <logger><level>warning</level><console>1</console></logger>
    <listen_host>127.0.0.1</listen_host>
    <tcp_port>{port}</tcp_port>
    <path>{folder}/clickhouse/</path>
    <mark_cache_size>5368709120</mark_cache_size>
    <users_config>clickhouse.xml</users_config>
    <profiles><default/></profiles>
    <quotas><default/></quotas>
    <users><default>
        <password/><profile>default</profile><quota>default</quota>
        <networks><ip>127.0.0.1</ip></networks>
    </default></users>
</yandex>"""


@functools.cache
def trace_processor():
    """One for each worker, since it takes longer to start than to answer."""
    engine = next(CACHE.glob("perfetto/**/trace_processor.wasm"), None)
    if not engine:
        harness.missing("Perfetto's trace processor")
    process = subprocess.Popen(
        [harness.need("node"), Path(__file__).with_name("tpquery.cjs"), engine.parent],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8")
    atexit.register(process.wait)
    atexit.register(process.kill)
    return process


def ask_trace_processor(*request):
    process = trace_processor()
    try:
        print(json.dumps(request), file=process.stdin, flush=True)
        assert select.select([process.stdout], [], [], harness.TIMEOUT_SECONDS)[0], "no answer"
        return json.loads(process.stdout.readline())
    except BaseException:
        # The next test must not get a dead process, or this one's late answer.
        process.kill()
        trace_processor.cache_clear()
        raise


def perfetto_rows(box, path, query):
    """Each cell is a text. Perfetto drops bad events silently, so this checks its stats."""
    errors = "select 'error', name from stats where value > 0 and severity != 'info'"
    answer = ask_trace_processor(str(box.path / path), errors, query)
    assert "error" not in answer, answer["error"]
    assert [row for row in answer["rows"] if row[0] == "error"] == []
    return answer["rows"]


def perfetto_slices(box, path, everything=False):
    """Unless asked, it leaves out library calls, threads' states and the marks of held locks."""
    query = f"""select pid, hex(process), tid, hex(thread), depth, hex(category), hex(name), ts,
                       dur, ending from ({SLICES})"""

    def text(digits):
        return bytes.fromhex(digits).decode()

    types = int, text, int, text, int, text, text, int, int, str
    slices = [Slice._make(convert(cell) for convert, cell in zip(types, row))
              for row in perfetto_rows(box, path, query)]
    return [piece for piece in slices if everything or not (
        piece.module in (LIBRARY, STATE_ROLE) or (piece.module, piece.name) == ("luge", HELD))]


def duckdb(box, query):
    program = shutil.which("duckdb", path=CACHE / "duckdb" / "bin") or harness.need("duckdb")
    rows = json.loads(box.run(program, "-json", "-c", query).stdout)
    return [tuple(row.values()) for row in rows]


@contextlib.contextmanager
def clickhouse(box):
    """Runs a server on loopback, and gives the command of a client for it."""
    program = shutil.which("clickhouse-server", path="/usr/sbin") or \
        harness.need("clickhouse-server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    client = [harness.need("clickhouse-client"), "--host=127.0.0.1", f"--port={port}"]
    config, log = box.path / "clickhouse.xml", box.path / "clickhouse.log"
    config.write_text(CLICKHOUSE_CONFIG.format(port=port, folder=box.path))
    with log.open("w") as output, subprocess.Popen(
            [program, f"--config-file={config}"], cwd=box.path, stdout=output,
            stderr=output) as server:
        try:
            deadline = time.monotonic() + harness.TIMEOUT_SECONDS
            while box.run(*client, "--query", "SELECT 1", status=None).returncode:
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield client
        finally:
            server.kill()
