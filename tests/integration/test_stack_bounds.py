"""Finding the bounds of a thread's stack."""

import pytest


@pytest.mark.every_parameter
@pytest.mark.parametrize("tls_bytes", [8, 64 << 10, 4 << 20])
def test_static_tls_of_any_size_leaves_a_tree_whole(box, tls_bytes):
    program = box.compile("trees/large_tls.c", f"-DTLS_BYTES={tls_bytes}")
    assert box.trace(program).trees() == ["worker(roomy(leaf))"]
