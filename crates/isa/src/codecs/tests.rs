//! What the scalar and memory operands say about mistakes, and which registers they name.

use gfxas_target::{Processor, Target};

use crate::{Assembled, Context, Deferred, Error, Isa, Value};

/// Reads numbers, takes every name as undefined, and keeps what is lost.
#[derive(Default)]
struct Bare {
    loss: Option<Error>,
}

impl Context for Bare {
    fn expression(&mut self, text: &str, start: usize, _: bool) -> Result<(Value, usize), Error> {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let word = text[start..].split(|c| !is_word(c)).next().unwrap_or_default();
        if word.is_empty() {
            return Err(Error::new(start..start, "expected an expression"));
        }
        Ok((word.parse().map_or(Value::Deferred(Deferred(0)), Value::Known), start + word.len()))
    }

    fn folds_case(&mut self, _: &str) -> bool {
        false
    }

    fn lossy(&mut self, loss: Error) {
        self.loss = Some(loss);
    }
}

fn isa(processor: &str) -> Isa {
    Isa::new(&Target::new(Processor::named(processor).unwrap()))
}

fn assemble(processor: &str, statement: &str) -> (Result<Assembled, Error>, Option<Error>) {
    let mut context = Bare::default();
    (isa(processor).assemble(statement, &mut context), context.loss)
}

/// Checks lines of `processor | statement | the text at fault | words of the message or help`.
fn check(cases: &str, fault_of: fn(&str, &str) -> Option<Error>) {
    let mut wrong = Vec::new();
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let [processor, statement, place, words] = case.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("malformed case: {case}");
        };
        let said = fault_of(processor, statement).map(Error::into_fault).map(|fault| {
            let help = fault.help.unwrap_or_default();
            (&statement[fault.range], format!("{}; {help}", fault.message))
        });
        if !said.as_ref().is_some_and(|said| said.0 == place && said.1.contains(words)) {
            wrong.push(format!("{case}\n    {said:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn check_errors(cases: &str) {
    check(cases, |processor, statement| assemble(processor, statement).0.err());
}

#[test]
fn dropped_bits_are_reported() {
    let cases = "
        gfx942 | buffer_load_dword v1, off, s[0:3], 0 offset:4100 | offset:4100 | would become 4: it must be from 0 to 4095
        gfx900 | s_nop 100000 | 100000 | to 65535
        gfx900 | s_sleep 1.5 | 1.5 | a float would lose
        gfx900 | s_waitcnt 0x10000 | 0x10000 | does not fit
        gfx900 | s_waitcnt vmcnt(0) vmcnt(5) | vmcnt | named twice
        gfx900 | s_atc_probe 200, s[0:1], 0 | 200 | to 127
        gfx900 | s_mov_b32 scc, s0 | scc | another register
        gfx900 | s_load_dword s0, s[0:1], src_scc | src_scc | another register
        gfx900 | exp mrt0 v1, v2, v3, v3 compr | v2 | names each source twice
        gfx942 | buffer_inv sc0 nt | nt | no bit for `nt`
        gfx1030 | image_load v0, v1, s[0:7] dmask:0x11 dim:1D | 0x11 | to 15
        gfx1100 | s_delay_alu instid0(VALU_DEP_1)|instid0(VALU_DEP_2) | instid0 | named twice
        gfx1100 | s_sendmsg sendmsg(MSG_SYSMSG, 1) | MSG_SYSMSG, 1 | another message
        gfx1100 | s_sendmsg_rtn_b32 s0, 0x180 | 0x180 | to 255
        gfx1030 | buffer_atomic_add v0, off, s[0:3], 0 dlc | dlc | no bit for `dlc`
        gfx90a | global_atomic_add_f32 v[0:1], v2, off scc | scc | no bit for `scc`
        gfx1200 | s_ceil_f16 s0, 3.14 | 3.14 | low half
        gfx1200 | flat_atomic_add_u32 v[0:1], v2 th:TH_ATOMIC_RETURN | th:TH_ATOMIC_RETURN | `v0` would take it
        gfx1200 | global_load_b32 v0, v[0:1], off nv | nv | takes no `nv`
        gfx1200 | s_wait_kmcnt 32 | 32 | would become 0: it must be from 0 to 31
        gfx1200 | s_prefetch_data s[0:1], 0, null, 32 | 32 | to 31
    ";
    check(cases, |processor, statement| assemble(processor, statement).1);
}

#[test]
fn the_largest_values_lose_nothing() {
    for statement in [
        "buffer_load_dword v1, off, s[0:3], 0 offset:4095",
        "s_nop 65535",
        "s_waitcnt vmcnt(63) expcnt(7) lgkmcnt_sat(99)",
        "exp mrt0 v1, v1, off, off compr",
    ] {
        let (assembled, loss) = assemble("gfx900", statement);
        assert!(assembled.is_ok() && loss.is_none(), "{statement}");
    }
}

#[test]
fn symbolic_operands_suggest_names_and_give_ranges() {
    check_errors(
        r#"
        gfx900 | s_waitcnt vmcnt(64) | 64 | from 0 to 63
        gfx900 | s_waitcnt lgkcnt(0) | lgkcnt | did you mean `lgkmcnt`
        gfx1010 | s_waitcnt_depctr depctr_hold_cnt(0) | depctr_hold_cnt | depctr_sa_sdst
        gfx1100 | s_delay_alu instid0(VALU_DEP1) | VALU_DEP1 | did you mean `VALU_DEP_1`
        gfx900 | s_getreg_b32 s0, hwreg(HW_REG_MOED) | HW_REG_MOED | did you mean `HW_REG_MODE`
        gfx900 | s_getreg_b32 s0, hwreg(HW_REG_XCC_ID) | HW_REG_XCC_ID | gfx900 has no
        gfx900 | s_getreg_b32 s0, hwreg(1, 0, 33) | 33 | from 1 to 32
        gfx900 | s_sendmsg MSG_INTERRUPT | MSG_INTERRUPT | expected `sendmsg(…)`
        gfx900 | s_sendmsg sendmsg(MSG_GS) | MSG_GS | needs an operation
        gfx900 | s_set_gpr_idx_mode gpr_idx(DST,DST) | DST | named twice
        gfx900 | ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,3) | 3 | power of two
        gfx803 | ds_swizzle_b32 v0, v1 offset:swizzle(FFT,3) | FFT | gfx803 has no
        gfx900 | ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM,"01x00") | " | five letters
        gfx1100 | tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_FMT_32_FLAOT] | BUF_FMT_32_FLAOT | `BUF_FMT_32_FLOAT`
        gfx900 | tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_FMT_32_FLOAT] | BUF_FMT_32_FLOAT | no unified formats
        gfx1100 | exp param0 v0, v0, v0, v0 | param0 | mrt0 to mrt7
        "#,
    );
}

#[test]
fn memory_mistakes_are_explained() {
    check_errors(
        "
        gfx942 | global_load_dword v2, v[0:1], off glc | glc | calls it `sc0`
        gfx90a | buffer_load_dword v2, v0, s[0:3], 0 offen nt | nt | calls it `slc`
        gfx1200 | global_load_b32 v2, v[0:1], off glc | glc | a hint and a scope
        gfx1100 | global_load_b32 v2, v[0:1], off scope:SCOPE_SE | scope | glc, slc, dlc
        gfx1200 | global_load_b32 v2, v[0:1], off th:TH_STORE_NT | TH_STORE_NT | TH_LOAD_NT
        gfx1200 | global_load_b32 v2, v[0:1], off th:TH_LOAD_BYPASS | th:TH_LOAD_BYPASS | SCOPE_SYS
        gfx900 | global_atomic_add v[0:1], v2, off glc | glc | no register is there
        gfx900 | global_atomic_add v3, v[0:1], v2, off |  | `glc`
        gfx1200 | global_atomic_add_u32 v3, v[0:1], v2, off |  | TH_ATOMIC_RETURN
        gfx1030 | global_load_dword v2, v[0:1], off offset:2048 | offset:2048 | from -2048 to 2047
        gfx803 | flat_load_dword v2, v[0:1] offset:4 | offset:4 | takes no offset
        gfx900 | s_buffer_load_dword s0, s[0:3], -4 | -4 | from 0 to 1048575
        gfx700 | s_load_dword s0, s[0:1], -4 | -4 | from 0 to
        gfx942 | buffer_load_dword v5, v2, s[8:11], 0 offen lds | v5 | no data register
        gfx942 | buffer_load_dword v5, v2, s[8:11], 0 |  | `offen`
        gfx942 | buffer_load_dword v5, off, s[8:11], 0 offen | offen | one VGPR with `offen`
        gfx90a | ds_write2_b32 v0, a1, v2 | v2 | all VGPRs or all AGPRs
        gfx942 | buffer_load_dword v0, v1, s[0:3], 0 offset:4 offen | offset | `offen` must come before `offset`
        gfx942 | global_atomic_add v0, v[0:1], v2, off glc | glc | name for `glc`
        gfx942 | global_load_dword v0, v1, off | off | a VGPR pair and `off`
        gfx942 | global_load_dword v0, v[0:1], s[0:1] | s | one VGPR and an SGPR pair
        gfx90a | ds_gws_init v1 gds | v1 | must be even
        ",
    );
}

#[test]
fn image_sizes_are_explained() {
    check_errors(
        "
        gfx900 | image_load v[0:1], v4, s[0:7] dmask:7 | v[0:1] | must be 3 VGPRs, not 2
        gfx900 | image_sample_d v0, v4, s[0:7], s[8:11] dmask:1 | v4 | from 2 to 9
        gfx900 | image_gather4 v[0:3], v4, s[0:7], s[8:11] dmask:3 | dmask:3 | one channel
        gfx900 | image_atomic_add v0, v4, s[0:7] dmask:2 | dmask:2 | 0x1, 0x3 or 0xf
        gfx1030 | image_load v0, v4, s[0:7] dmask:1 dim:2D | v4 | must be 2 VGPRs, not 1
        gfx1030 | image_load v0, v4, s[0:7] dmask:1 dim:CUBIC | CUBIC | CUBE
        gfx1100 | image_msaa_load v[0:3], v4, s[0:7] dmask:1 dim:1D | dim:1D | 2D_MSAA
        gfx1200 | image_load v0, v[4:5], s[0:7] dmask:1 dim:2D | v[4:5] | list of single VGPRs
        ",
    );
}

#[test]
fn decoded_instructions_name_their_true_registers() {
    for (processor, statement, expected) in [
        ("gfx900", "buffer_atomic_add v1, off, s[0:3], 0", "v1:r s[0:3]:r"),
        ("gfx900", "buffer_atomic_add v1, off, s[0:3], 0 glc", "v1:rw s[0:3]:r"),
        ("gfx900", "global_load_short_d16 v1, v[2:3], off", "v1:rw v[2:3]:r"),
        (
            "gfx1100",
            "image_sample_d v[0:2], [v9, v7, v5, v3, v[10:11]], s[0:7], s[8:11] dmask:0xf dim:2D tfe d16",
            "v[0:2]:w v9:r s[0:7]:r s[8:11]:r v7:r v5:r v3:r v[10:11]:r",
        ),
    ] {
        let isa = isa(processor);
        let words = assemble(processor, statement).0.unwrap().instruction;
        let bytes: Vec<_> = words.words().iter().flat_map(|word| word.to_le_bytes()).collect();
        let decoded = isa.decode(&bytes).unwrap();
        let uses = isa.registers(&decoded).map(|it| {
            let access = [(it.is_read, "r"), (it.is_written, "w")]
                .map(|(is, letter)| if is { letter } else { "" });
            format!("{}:{}", it.register, access.concat())
        });
        assert_eq!(uses.collect::<Vec<_>>().join(" "), expected);
    }
}
