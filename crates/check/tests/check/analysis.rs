//! Loops and liveness. They are tested here, where a source can be assembled.

use gfxas_analysis::{Loops, live_registers};
use gfxas_check::{Checker, Code, Options};
use gfxas_diag::Source;

use crate::support::*;

fn inspect<T>(mode: &str, text: &str, look: impl FnOnce(&Checker) -> T) -> T {
    let source = Source::new("k.s", text.replace(" | ", "\n"));
    let assembly = gfxas_asm::Options::new(target(mode));
    let code = Code::of_source(&source, &assembly, &gfxas_asm::no_files).unwrap();
    code.inspect(&Options::default(), look).unwrap()
}

/// For each instruction, the number of loops that hold it.
fn depths(text: &str) -> Vec<usize> {
    inspect("gfx900", text, |Checker { program, .. }| {
        let loops = Loops::new(program);
        let around = |id| loops.innermost[program.block_of(id)];
        let depth = |id| std::iter::successors(around(id), |&it| loops.all[it].parent).count();
        (0..program.len()).map(depth).collect()
    })
}

fn live_vgprs(mode: &str, text: &str) -> Vec<u16> {
    inspect(mode, text, |it| {
        live_registers(it.program, it.graph).iter().map(|it| it.vgprs).collect()
    })
}

#[test]
fn loops_nest_and_leave_out_what_they_call() {
    let nested = "s_nop 0 | a: s_nop 0 | b: s_cbranch_vccz b | s_cbranch_vccz a | s_endpgm";
    assert_eq!(depths(nested), [0, 1, 2, 1, 0]);
    let calling = "a: s_call_b64 s[4:5], f | s_cbranch_vccz a | s_endpgm | f: s_setpc_b64 s[4:5]";
    assert_eq!(depths(calling), [1, 1, 0, 0]);
    let entered_twice = "s_cbranch_vccz b | a: s_nop 0 | b: s_cbranch_vccz a | s_endpgm";
    assert_eq!(depths(entered_twice), [0, 1, 1, 0]);
}

#[test]
fn a_value_is_live_round_the_loop_that_reads_it() {
    let text =
        "v_mov_b32 v1, 0 | a: v_mov_b32 v2, v1 | v_mov_b32 v3, v2 | s_cbranch_vccz a | s_endpgm";
    assert_eq!(live_vgprs("gfx900", text), [1, 2, 2, 1, 0]);
}

#[test]
fn a_register_is_live_until_both_of_its_halves_are_written() {
    let text = "s_nop 0 | v_mov_b16 v1.l, 0 | v_mov_b16 v1.h, 0 | v_mov_b32 v1, v1";
    assert_eq!(live_vgprs("gfx1100", text), [0, 1, 1, 1]);
    assert_eq!(live_vgprs("gfx1100", &text.replace("v1.h", "v1.l")), [1, 1, 1, 1]);
}
