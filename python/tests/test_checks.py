"""Checking and fixing."""

import dataclasses
import json

import gfxas
import pytest

EARLY = "global_load_dword v1, v0, s[0:1]\nv_add_f32 v2, v1, v1\ns_endpgm\n"
EARLY_BYTES = bytes.fromhex("008050dc00000001 01030402 000081bf")


def test_text_a_code_object_and_bare_instructions_give_the_same_finding():
    code = gfxas.assemble(EARLY, mcpu="gfx942")
    for checked, line in [(EARLY, 2), (code, None), (EARLY_BYTES, None)]:
        (finding,) = gfxas.check(checked, mcpu="gfx942").errors
        assert (finding.rule, finding.location.line) == ("read-before-wait", line)
        assert finding.insert == ["s_waitcnt vmcnt(0)"]
        assert "[read-before-wait]" in str(finding)


def test_a_report_has_the_keys_of_the_json(command):
    (printed,) = json.loads(command("check --json --mcpu gfx942 -", EARLY.encode()))
    report = dataclasses.asdict(gfxas.check(EARLY, mcpu="gfx942", name="<stdin>"))
    del report["summary"], report["findings"][0]["rendered"]
    assert report == printed


def test_an_edit_mends_its_finding():
    source = "// größer\n" + EARLY
    (edit,) = gfxas.check(source, mcpu="gfx942").errors[0].edits
    saved = source.encode()
    mended = saved[: edit.start] + edit.text.encode() + saved[edit.end :]
    assert mended.decode() == gfxas.fix(source, mcpu="gfx942") != source


def test_a_rule_can_be_allowed_by_its_exact_name():
    assert gfxas.check(EARLY, mcpu="gfx942", allow=["read-before-wait"]).errors == []
    with pytest.raises(gfxas.Error, match="read-before-wait"):
        gfxas.check(EARLY, mcpu="gfx942", allow="read-before-wiat")


def test_assembling_with_checks_raises_or_gives_the_same_bytes(saxpy):
    assert gfxas.assemble(saxpy, check=True) == gfxas.assemble(saxpy)
    with pytest.raises(gfxas.Error, match="read-before-wait") as raised:
        gfxas.assemble(EARLY, mcpu="gfx942", check=True)
    assert raised.value.diagnostics[0].location.line == 2


def test_fix_adds_the_wait_and_keeps_the_line_ends():
    expected = EARLY.replace("v_add", "s_waitcnt vmcnt(0)\nv_add").replace("\n", "\r\n")
    assert gfxas.fix(EARLY.replace("\n", "\r\n"), mcpu="gfx942") == expected


def test_fix_tells_of_what_it_cannot_mend(saxpy, tmp_path):
    too_few = saxpy.replace("next_free_vgpr auto", "next_free_vgpr 4")
    too_few = too_few.replace("accum_offset auto", "accum_offset 4").replace("v2", "v20")
    with pytest.warns(gfxas.InputWarning, match="v20"):
        assert gfxas.fix(too_few) == too_few
    (tmp_path / "early.inc").write_text(EARLY)
    with pytest.raises(gfxas.Error, match=r"early\.inc"):
        gfxas.fix('.include "early.inc"', mcpu="gfx942", include_dirs=tmp_path)
