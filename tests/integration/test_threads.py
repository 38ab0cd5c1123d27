"""What threads cost. Their counts are checked in test_cases.py."""

import pytest


@pytest.mark.parametrize("drain", ["inline", "thread"])
def test_short_threads_share_their_rings(box, drain):
    trace = box.trace(box.compile("cases/thread_churn.c"), settings={"drain": drain})
    assert trace.trees().count("churn_thread(churn_work*5)") == 2000
    # A ring for each thread would take over ten times this.
    [file] = trace.files()
    assert file.stat().st_size < 32 << 20
