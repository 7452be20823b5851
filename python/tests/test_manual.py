"""The examples in docs/python.md run as they are printed.

Triton and tinygrad are stood in for by the one class of each that a recipe touches.
"""

import re
import sys
from types import SimpleNamespace

import gfxas
import pytest


@pytest.fixture
def recipe(root):
    """Runs the first Python block after a heading, and gives the names that it defined."""

    def run(heading):
        section = (root / "docs/python.md").read_text().partition(f"# {heading}\n")[2]
        block, names = re.search(r"```python\n(.*?)```", section, re.S)[1], {}
        assert len(block.splitlines()) < 10
        exec(block, names)
        return SimpleNamespace(block=block, **names)

    return run


def test_the_first_example_prints_what_it_says(recipe, capsys):
    example = recipe("gfxas for Python")
    assert capsys.readouterr().out == example.block.partition("# prints: ")[2]


def test_triton_gets_checked_code(recipe, saxpy, monkeypatch):
    backend = type("HIPBackend", (), {})
    module = SimpleNamespace(HIPBackend=backend)
    monkeypatch.setitem(sys.modules, "triton.backends.amd.compiler", module)
    recipe("Triton")
    rest = {"name": "saxpy"}, SimpleNamespace(arch="gfx942")
    assert backend().make_hsaco(saxpy, *rest) == gfxas.assemble(saxpy)
    with pytest.raises(gfxas.Error, match=r"saxpy\.s:\d+:.*read-before-wait"):
        backend().make_hsaco(saxpy.replace("s_waitcnt vmcnt(0)", ""), *rest)


def test_tinygrad_assembles_and_disassembles(recipe, root, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "tinygrad.device", SimpleNamespace(Compiler=object))
    compiler = recipe("tinygrad").GfxasCompiler()
    compiler.disassemble(compiler.compile((root / "examples/sum.s").read_text()))
    assert "s_endpgm" in capsys.readouterr().out


def test_the_generator_gets_its_waits(recipe):
    lines = recipe("A generator that writes no waits").source.splitlines()
    waits = [line for line in lines if line.startswith("s_waitcnt")]
    assert waits == [f"s_waitcnt vmcnt({count})" for count in (3, 2, 1, 0)]
