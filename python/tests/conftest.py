"""These tests run against an installed wheel; `python/test` builds one and runs them."""

import subprocess
import sysconfig
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def saxpy(root):
    return (root / "examples/saxpy.s").read_text()


@pytest.fixture(scope="session")
def program():
    return Path(sysconfig.get_path("scripts")) / "gfxas"


@pytest.fixture(scope="session")
def command(program):
    """Runs the wheel's program on standard input, and gives its output."""

    def run(line, stdin):
        return subprocess.run([program, *line.split()], input=stdin, capture_output=True).stdout

    return run
