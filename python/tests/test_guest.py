"""The module shares its process politely."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import gfxas
import pytest

# Large enough for the disassembler to use several threads.
LARGE = "".join(f"v_add_f32 v{i % 200}, {i}, v{i % 197}\n" for i in range(20_000))


def round_trip(_=None):
    return gfxas.disassemble(gfxas.assemble(LARGE, mcpu="gfx942"))


@pytest.fixture(scope="module")
def expected():
    return round_trip()


def test_a_panic_is_an_exception_and_nothing_prints(capfd):
    with pytest.raises(RuntimeError, match=r"a bug in gfxas.*on purpose"):
        gfxas._native.panic_for_test()
    gfxas.assemble('.print "hello"', mcpu="gfx942")
    assert capfd.readouterr() == ("", "")


def test_another_thread_runs_during_a_call():
    calling, progress = threading.Event(), []

    def call():
        calling.set()
        for _ in range(1000):
            gfxas.assemble(LARGE, mcpu="gfx942")
            if progress:
                return progress.append("seen")

    # With so long an interval, only a call that releases the GIL lets this thread go on.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        caller = threading.Thread(target=call)
        caller.start()
        calling.wait()
        progress.append("made")
        caller.join()
    finally:
        sys.setswitchinterval(interval)
    assert progress == ["made", "seen"]


def test_several_threads_get_the_same_result(expected):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(round_trip, range(3))) == [expected] * 3


def test_a_limit_on_threads_changes_no_result(expected):
    gfxas.set_max_threads(1)
    try:
        assert round_trip() == expected
    finally:
        gfxas.set_max_threads(None)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_workers_run_and_fail_after_a_fork(expected):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(round_trip, range(2)).get(120) == [expected] * 2
        with pytest.raises(gfxas.Error, match="no processor"):
            pool.apply_async(gfxas.assemble, ["s_endpgm"]).get(120)


def test_work_goes_on_where_no_thread_can_start(expected):
    script = "import gfxas, sys; print(gfxas.disassemble(sys.stdin.buffer.read()), end='')"
    # No system gives a thread a stack of this size.
    environment = os.environ | {"RUST_MIN_STACK": str(2**60), "GFXAS_THREADS": "4"}
    code = gfxas.assemble(LARGE, mcpu="gfx942")
    output = subprocess.check_output([sys.executable, "-c", script], input=code, env=environment)
    assert output.decode() == expected
