"""Analyzing and comparing."""

import dataclasses
import json

import gfxas
import pytest

LOOP = """\
top: ds_read_b64 v[2:3], v0
ds_read_b32 v4, v0 offset:8
s_waitcnt lgkmcnt(0)
v_add_f32 v1, v2, v3
s_waitcnt lgkmcnt(0)
s_cbranch_scc1 top
s_endpgm
"""
NOP, SLEEP, END = (bytes.fromhex(word) for word in ["000080bf", "03008ebf", "000081bf"])


def test_an_analysis_has_the_keys_and_the_text_of_the_command(root, command):
    text = (root / "examples/matrix_tile.s").read_text()
    printed = json.loads(command("analyze --json --dynamic-lds 40000 -", text.encode()))
    analyses = gfxas.analyze(text, dynamic_lds=40000, name="<stdin>")
    records = [dataclasses.asdict(analysis) for analysis in analyses]
    rendered = "\n".join(record.pop("rendered") for record in records)
    assert records == printed
    assert rendered == command("analyze --dynamic-lds 40000 -", text.encode()).decode()
    assert analyses[0].occupancy.limited_by == "lds"


def test_text_a_code_object_and_a_bundle_give_the_same_counts():
    code = gfxas.assemble(LOOP, mcpu="gfx942")
    for analyzed in [LOOP, code, gfxas.bundle.create([code])]:
        (analysis,) = gfxas.analyze(analyzed, mcpu="gfx942")
        (loop,) = analysis.loops
        assert (loop.instructions, loop.mix.lds, loop.bytes.lds_read) == (6, 2, 12 * 64)
        assert analysis.advice[0].weaker == ["s_waitcnt lgkmcnt(1)"]


def test_the_page_goes_to_a_file(saxpy, tmp_path, command):
    gfxas.analyze(saxpy, html=tmp_path / "k.html", name="<stdin>")
    assert (tmp_path / "k.html").read_bytes() == command("analyze - --html -", saxpy.encode())


def test_an_unknown_kernel_is_an_error(saxpy):
    with pytest.raises(gfxas.Error, match="daxpy"):
        gfxas.analyze(saxpy, kernels="daxpy")


def test_a_diff_shows_an_added_line(saxpy):
    old, new = gfxas.assemble(saxpy), saxpy.replace("s_endpgm", "s_sleep 3\ns_endpgm")
    assert gfxas.diff(old, saxpy).changes == []
    difference = gfxas.diff(old, new, context=0)
    assert ["+   s_sleep 3"] in [hunk.lines for hunk in difference.changes[0].hunks]
    assert "s_sleep 3" in str(difference)


def test_bare_instructions_serve_as_code():
    assert gfxas.analyze(NOP + END, mcpu="gfx942")[0].mix.nops == 1
    (change,) = gfxas.diff(NOP + END, NOP + SLEEP + END, mcpu="gfx942", context=0).changes
    assert change.hunks[0].lines == ["+   s_sleep 3"]
    assert gfxas.kernels(NOP + END, mcpu="gfx942") == []
