//! `gfxas lsp`, driven as an editor drives it, and the project file.

mod diagnostics;
mod editor;
mod names;
mod project;
mod session;

use editor::Editor;

const GFX942: (&str, &str) = ("gfxas.toml", "mcpu = 'gfx942'");
const TILE: (&str, &str) =
    ("tile.inc", "TILE = 16 * 4\n.macro twice reg, by=2\n  v_add_f32 v2, \\reg, \\reg\n.endm\n");
const KERNEL: (&str, &str) = (
    "k.s",
    "\
.include \"tile.inc\"
top:
  global_load_dword v1, v0, s[0:1] offset:TILE
  twice v1
  /* \u{1d465} */ s_mov_b32 s2, TILE
  s_cbranch_scc1 top
  s_endpgm
",
);

/// An editor with `k.s` open, which includes `tile.inc`.
fn kernel() -> Editor {
    let mut editor = Editor::with(&[GFX942, TILE, KERNEL]);
    editor.open("k.s");
    editor
}

/// An editor with one source open.
fn source(text: &str) -> Editor {
    let mut editor = Editor::with(&[GFX942]);
    editor.type_in("k.s", text);
    editor
}
