//! Kernel descriptors, to bytes and back.

use fastrand::Rng;
use gfxas_object::descriptor::{Directives, Field, KernelDescriptor};
use gfxas_object::kernel_code::KernelCode;
use gfxas_target::{Processor, Target};

use crate::hex;

fn block(id: &str, values: &[(Field, u64)]) -> Directives {
    let mut directives = Directives::new(Target::parse(id).unwrap());
    for &(field, value) in [(Field::NextFreeVgpr, 4), (Field::NextFreeSgpr, 8)].iter().chain(values)
    {
        directives.set(field, value);
    }
    directives
}

#[test]
fn defaults_follow_the_processor() {
    for (id, registers) in [
        ("gfx600", "000000004000ac008000000000000000"),
        ("gfx802", "00000000c002ac008000000000000000"),
        ("gfx1030", "000000000000ace08000000000040000"),
        ("gfx1200", "0000000000000ce08000000000040000"),
        ("gfx1250", "0000000000000cc08000000000040000"),
    ] {
        assert_eq!(hex(&block(id, &[]).encode().0[44..60]), registers, "{id}");
    }
}

#[test]
fn a_broken_rule_names_its_field_and_range() {
    use Field::{
        AccumOffset, KernargPreloadLength, KernargSize, NextFreeSgpr, NextFreeVgpr, QueuePtr,
        UserSgprCount,
    };
    for (id, values, said) in [
        ("gfx900", &[(NextFreeVgpr, 257)][..], "`.amdhsa_next_free_vgpr` takes 0 to 256"),
        ("gfx700", &[(NextFreeSgpr, 101)], "takes 0 to 100 beside"),
        ("gfx900", &[(QueuePtr, 1), (UserSgprCount, 1)], "take 2"),
        ("gfx942", &[], "lacks `.amdhsa_accum_offset`"),
        ("gfx942", &[(AccumOffset, 8)], "past the 4 registers"),
        ("gfx942", &[(KernargSize, 4), (KernargPreloadLength, 2)], "end at byte 8"),
    ] {
        let message = block(id, values).check().unwrap_err().message;
        assert!(message.contains(said), "{message}");
    }
}

#[test]
fn any_descriptor_decodes_to_directives_that_give_it_back() {
    let mut random = Rng::with_seed(1);
    for processor in Processor::all() {
        for _ in 0..50 {
            let mut descriptor =
                KernelDescriptor(std::array::from_fn(|_| random.u8(..) & random.u8(..)));
            descriptor.0[KernelDescriptor::ENTRY_OFFSET_AT..][..8].fill(0);
            let directives = descriptor.decode(&Target::new(processor));
            assert_eq!((directives.check(), directives.encode()), (Ok(()), descriptor));
        }
    }
}

#[test]
fn a_sound_descriptor_needs_no_raw_bits() {
    for processor in Processor::all() {
        let most =
            if processor.version.major < 8 || processor.has_sgpr_init_bug { 90 } else { 102 };
        for sgprs in 0..=most {
            let directives =
                block(processor.name, &[(Field::NextFreeSgpr, sgprs), (Field::AccumOffset, 4)]);
            assert_eq!(directives.encode().decode(&directives.target()).raw_bits, []);
        }
    }
}

#[test]
fn an_old_header_keeps_bits_that_no_field_holds() {
    let target = Target::parse("gfx803").unwrap();
    let mut header = KernelCode::new(&target);
    header.0[130] = 7;
    let lines = header.lines(&target).to_string();
    assert!(lines.contains("  call_convention = -1\n"));
    assert!(lines.ends_with("  .gfxas_bits 128, 0x00070000, 0x00070000\n"));
}

#[test]
fn gfx1170_has_no_ieee_mode_or_dx10_clamp() {
    let rsrc1 = |id| hex(&Directives::new(Target::parse(id).unwrap()).encode().0[48..52]);
    assert_eq!([rsrc1("gfx1154"), rsrc1("gfx1170")], ["0000ace0", "00000ce0"]);
}
