"""Reading code objects, bundles and SPIR-V."""

import dataclasses
import json
import random

import gfxas
import pytest

LOOP = bytes.fromhex("0203027e feff82bf")
MODULE = "spirv.module Logical GLSL450 {\n  spirv.SpecConstant @n = 1 : i32\n}\n"


def test_disassembly_assembles_back(saxpy):
    code = gfxas.assemble(saxpy)
    again = gfxas.assemble(gfxas.disassemble(memoryview(code), kernels="saxpy", listing=True))
    texts = [[it.text for it in gfxas.instructions(each)] for each in (code, again)]
    assert texts[0] == texts[1]


def test_bare_instructions_need_a_processor():
    assert gfxas.instructions(LOOP, mcpu="gfx942") == [
        gfxas.Instruction(0, 4, "v_mov_b32_e32 v1, v2", None),
        gfxas.Instruction(4, 4, "s_branch 65534", 0),
    ]
    assert "s_branch .L0" in gfxas.disassemble(LOOP, mcpu="gfx942")
    with pytest.raises(gfxas.Error, match="not a code object"):
        gfxas.disassemble(LOOP)


def test_a_kernel_has_the_keys_of_the_json(saxpy, command):
    code = gfxas.assemble(saxpy)
    (printed,) = json.loads(command("info --json --dynamic-lds 32768 -", code))
    (kernel,) = gfxas.kernels(code, dynamic_lds=32768)
    assert (
        dataclasses.asdict(kernel) | {"file": "<stdin>", "bundle": None, "entry": None} == printed
    )
    assert (kernel.limited_by, kernel.arguments[0].offset) == ("lds", 0)
    with pytest.raises(gfxas.Error, match="dynamic_lds"):
        gfxas.kernels(code, dynamic_lds=-1)


def test_a_bundle_is_made_read_and_patched(command):
    old, other = (gfxas.assemble("s_endpgm", mcpu=it) for it in ("gfx942", "gfx11-generic"))
    new = gfxas.assemble("s_sleep 3\ns_endpgm", mcpu="gfx942")
    file = gfxas.bundle.create([(gfxas.bundle.HOST_ID, b""), old, other], compress=True)
    file = gfxas.bundle.replace(file, new)

    entries = [dataclasses.asdict(entry) for entry in gfxas.bundle.entries(file)]
    assert [entry.pop("contents") for entry in entries] == [b"", new, other]
    assert entries == json.loads(command("bundle list --json -", file))
    assert [it.target for it in gfxas.bundle.entries(file, mcpu="gfx1100")] == ["gfx11-generic"]
    assert "s_sleep 3" in gfxas.disassemble(file, mcpu="gfx942:xnack-")
    with pytest.raises(gfxas.Error, match="2 entries match"):
        gfxas.kernels(file)
    with pytest.raises(gfxas.Error, match="is for gfx942"):
        gfxas.bundle.replace(file, new, entry=gfxas.bundle.id_for(other))


def test_spirv_goes_to_a_binary_and_back():
    assert gfxas.spirv.format(MODULE) == MODULE
    binary = gfxas.spirv.build(MODULE)
    assert gfxas.spirv.build(gfxas.spirv.import_(binary)) == binary
    with pytest.raises(gfxas.Error, match=r"m\.mlir:2:"):
        gfxas.spirv.check(MODULE.replace("SpecConstant", "SpecConstan"), name="m.mlir")


@pytest.mark.filterwarnings("ignore::gfxas.InputWarning")
def test_damaged_code_gives_a_result_or_an_error(saxpy):
    code, chance, refused = gfxas.assemble(saxpy), random.Random(1), 0
    for _ in range(200):
        damaged = bytearray(code)
        for _ in range(8):
            damaged[chance.randrange(len(code))] = chance.randrange(256)
        for read in (gfxas.disassemble, gfxas.instructions, gfxas.kernels):
            try:
                read(damaged)
            except gfxas.Error:
                refused += 1
    assert 0 < refused < 600
