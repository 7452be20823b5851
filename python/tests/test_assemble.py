"""Assembling and linking, and their errors and warnings."""

import importlib.metadata
import pickle

import gfxas
import pytest


def first_line(source, **choices):
    return gfxas.instructions(gfxas.assemble(source, **choices))[0].text


def test_the_wheel_holds_a_native_program_of_the_same_version(program, command):
    assert not program.read_bytes().startswith(b"#!")
    assert command("--version", b"").decode().split() == ["gfxas", gfxas.__version__]
    assert importlib.metadata.version("gfxas") == gfxas.__version__


def test_the_bytes_are_those_of_the_command(saxpy, command):
    code = gfxas.assemble(saxpy)
    assert code == command("asm - -o -", saxpy.encode())
    assert code == gfxas.link([bytearray(gfxas.assemble(saxpy, link=False))])
    assert code == gfxas.assemble("\ufeff" + saxpy.replace("\n", "\r\n"))


def test_symbols_and_included_files(tmp_path):
    (tmp_path / "tile.inc").write_text("AREA = TILE * TILE\n")
    source = '.include "tile.inc"\ns_mov_b32 s0, AREA\n'
    for folders in ([tmp_path], str(tmp_path)):
        choices = {"mcpu": "gfx942", "defines": {"TILE": 32}, "include_dirs": folders}
        assert first_line(source, **choices) == "s_mov_b32 s0, 0x400"
    ones = first_line("s_mov_b32 s0, N", mcpu="gfx942", defines={"N": 2**64 - 1})
    assert ones == "s_mov_b32 s0, -1"


def test_features_need_no_processor_if_the_source_names_it():
    source = '.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"\nv_mov_b16 v1.h, v2.l\n'
    assert bytes.fromhex("0239027f") in gfxas.assemble(source, features="+real-true16")


def test_the_dialect_and_the_code_object_version_count(saxpy):
    source = "v_mul_lo_u32 v1, v2, v3"
    old, new = (gfxas.assemble(source, mcpu="gfx1100", dialect=it) for it in (None, "llvm23"))
    assert old != new
    assert gfxas.kernels(gfxas.assemble(saxpy, code_object_version=5))[0].code_object_version == 5


def test_an_error_is_located_rendered_and_can_be_pickled():
    with pytest.raises(gfxas.Error) as raised:
        gfxas.assemble("s_nop 0\n  s_nope 0\n", mcpu="gfx942", name="k.s")
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error).startswith("k.s:2:3: error: unknown instruction `s_nope`\n")
    (diagnostic,) = error.diagnostics
    assert (diagnostic.level, diagnostic.help) == ("error", "did you mean `s_nop`?")
    assert diagnostic.location == gfxas.Location("k.s", 2, 3, "  s_nope 0")


@pytest.mark.parametrize(
    ("choices", "says"),
    [
        ({}, "no processor"),
        ({"mcpu": "gfx9042"}, "gfx942"),
        ({"mcpu": "gfx942", "features": "+nonsense"}, "nonsense"),
        ({"mcpu": "gfx942", "dialect": "gas"}, "llvm22"),
        ({"mcpu": "gfx942", "defines": {"N": 2**64}}, "64 bits"),
        ({"mcpu": "gfx942", "code_object_version": -1}, "2 to 6"),
    ],
)
def test_a_wrong_choice_is_an_error_too(choices, says):
    with pytest.raises(gfxas.Error, match=says):
        gfxas.assemble("s_endpgm", **choices)


def test_a_lone_surrogate_is_an_error_at_its_line():
    with pytest.raises(gfxas.Error, match=":2:"):
        gfxas.assemble("s_nop 0\n\ud800", mcpu="gfx942")


def test_a_warning_points_at_the_caller():
    with pytest.warns(gfxas.InputWarning, match="<source>:1:") as caught:
        gfxas.assemble('.warning "mind"\ns_endpgm', mcpu="gfx942")
    assert (caught[0].filename, caught[0].message.diagnostic.message) == (__file__, "mind")


def test_an_undefined_symbol_names_its_object():
    user = gfxas.assemble(".data\n.quad outside", mcpu="gfx942", link=False)
    with pytest.raises(gfxas.Error, match=r"objects\[0\]: error: undefined symbol"):
        gfxas.link([user])
    assert gfxas.link([user], allow_undefined=True).startswith(b"\x7fELF")
