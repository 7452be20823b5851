//! What can be read from code: instructions that LLVM does not decode, lengths and operands.

use gfxas_isa::{Field, File, Isa, OperandValue, Register, Role};

use crate::support::{assemble, target, text};

fn code(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn unused_bits_do_not_hide_an_instruction() {
    for (mode, line, flipped) in [
        ("gfx1250", "v_nop", &[0x100][..]),
        ("gfx942", "v_nop", &[0x01fe_0001]),
        ("gfx1250", "tensor_load_to_lds s[4:7], s[8:15]", &[0x40_0001, 0x7c00_0000, 0]),
        ("gfx900", "ds_read_b32 v1, v2", &[0, 0x0007_0500]),
        ("gfx1030", "s_barrier", &[0x55]),
    ] {
        let isa = Isa::new(&target(mode));
        let (usual, _) = assemble(&isa, line).unwrap();
        let words: Vec<_> = usual.words().iter().zip(flipped).map(|(a, b)| a ^ b).collect();
        assert_eq!(isa.decode(&code(&words)), None, "{line}");
        let found = isa.decode_lenient(&code(&words)).unwrap();
        assert_eq!((text(&isa, &found).as_str(), found.words()), (line, &words[..]));
        assert_eq!(isa.canonical(&found).words(), usual.words());
    }
}

#[test]
fn bits_that_choose_the_instruction_still_count() {
    let isa = Isa::new(&target("gfx1200"));
    let mut words = assemble(&isa, "global_inv").unwrap().0.words().to_vec();
    words[0] &= !(3 << 24);
    assert_eq!(isa.decode_lenient(&code(&words)), None);
}

#[test]
fn an_unknown_opcode_has_the_length_of_its_encoding() {
    for (mode, words, length) in [
        ("gfx942", &[0x7e01_fe01][..], Some(4)),
        ("gfx942", &[0x7e01_feff, 7], Some(8)),
        ("gfx942", &[0x7e01_fefa, 7], Some(8)),
        ("gfx942", &[0xd37f_0000, 0xff], Some(8)),
        ("gfx1100", &[0xd7ff_0000, 0xff, 7], Some(12)),
        ("gfx1100", &[0xd7ff_0000, 0xff], None),
        ("gfx1250", &[0xbe80_f0fe, 1, 2], Some(12)),
        ("gfx1030", &[0xf1fc_0005, 0, 0, 0], Some(16)),
        ("gfx1200", &[0xffff_ffff, 0, 0], None),
    ] {
        let isa = Isa::new(&target(mode));
        assert_eq!(isa.decode_lenient(&code(words)), None, "{mode} {words:x?}");
        assert_eq!(isa.encoded_length(&code(words)), length, "{mode} {words:x?}");
    }
}

#[test]
fn operands_are_found_by_their_roles() {
    use OperandValue::{Integer, Literal};
    let sgprs = |first, count| OperandValue::Register(Register::new(File::Sgpr, first, count));
    let isa = Isa::new(&target("gfx942"));
    for (line, role, value) in [
        ("s_add_u32 s0, s1, -3", Role::Src1, Some(Integer(-3))),
        ("s_add_u32 s0, 1000, s1", Role::Src0, Some(Literal(1000))),
        ("s_add_u32 s0, s1, s2", Role::Src2, None),
        ("global_load_dword v0, v1, s[2:3] offset:-8", Role::Offset, Some(Integer(-8))),
        ("global_load_dword v0, v1, s[2:3]", Role::ScalarAddress, Some(sgprs(2, 2))),
        ("ds_read_b32 v0, v1 offset:65535", Role::Offset, Some(Integer(65535))),
        ("buffer_load_dword v0, off, s[4:7], s9", Role::Resource, Some(sgprs(4, 4))),
        ("s_nop 5", Role::Immediate, Some(Integer(5))),
    ] {
        assert_eq!(isa.operand(&assemble(&isa, line).unwrap().0, role), value, "{line}");
    }
    let (wait, _) = assemble(&isa, "s_waitcnt vmcnt(17)").unwrap();
    assert_eq!((wait.get(Field::VMCNT), wait.get(Field::VDST)), (Some(17), None));
}

#[test]
fn an_instruction_set_lists_and_describes_its_instructions() {
    let isa = Isa::new(&target("gfx1100"));
    let names: Vec<_> = isa.mnemonics().collect();
    assert!(["s_load_b32", "s_load_dword", "v_dual_mul_f32"].iter().all(|it| names.contains(it)));
    assert!(!names.contains(&"v_mac_f32"));

    let [long] = &isa.describe("v_add_f32_e64")[..] else { panic!("expected one form") };
    assert_eq!((long.encoding, long.opcode, long.size), ("VOP3", 0x103, 8));
    assert_eq!(long.modifiers, ["clamp", "mul", "div"]);
    let operands: Vec<_> = long.operands.iter().map(|it| (it.role, &*it.accepts)).collect();
    let source = "a VGPR, an SGPR or a constant";
    assert_eq!(operands, [(Role::Dest, "a VGPR"), (Role::Src0, source), (Role::Src1, source)]);

    let [half] = &isa.describe("v_dual_and_b32")[..] else { panic!("expected one form") };
    assert_eq!((&*half.mnemonic, half.opcode, half.operands.len()), ("v_dual_and_b32", 0x12, 3));
    assert!(isa.describe("v_nothing").is_empty());
}

/// The text and the words are LLVM 23's.
#[test]
fn forced_literals_and_signed_dot_products_go_both_ways() {
    let cases: [(&str, &str, &[u32]); 6] = [
        ("gfx1250", "s_mov_b64 s[0:1], lit(0x1)", &[0xbe80_01ff, 1]),
        (
            "gfx1250",
            "v_cmp_lg_f64_e32 vcc_lo, lit(0x3ff00000), v[0:1]",
            &[0x7c4a_00ff, 0x3ff0_0000],
        ),
        ("gfx1250", "s_mov_b64 s[0:1], lit64(0xffffffffffffffff)", &[0xbe80_01fe, !0, !0]),
        (
            "gfx1250",
            "v_fmamk_f64 v[0:1], v[254:255], 0x3fe00000, v[0:1]",
            &[0x4600_01fe, 0, 0x3fe0_0000],
        ),
        ("gfx1100", "v_dot4_i32_i8 v0, s0, s0, s0", &[0xcc16_4000, 0x7800_0000]),
        ("gfx1201", "v_dot4_i32_iu8 v0, s0, s0, s0 neg_lo:[1,1,0]", &[0xcc16_4000, 0x7800_0000]),
    ];
    for (processor, line, words) in cases {
        let isa = Isa::new(&target(&format!("{processor} llvm23")));
        let (instruction, _) = assemble(&isa, line).unwrap();
        assert_eq!(instruction.words(), words, "{line}");
        assert_eq!(text(&isa, &isa.decode(&code(words)).unwrap()), line);
    }
}
