//! Kernel summaries.

use gfxas_disasm::{Disassembly, Limit, Options, Summary, summarize};

use crate::{COMPILED, kernel, linked, on, relocatable};

#[test]
fn a_summary_is_the_same_before_and_after_linking() {
    for (processor, relocatable, linked) in COMPILED {
        let summary = summarize(linked).unwrap();
        let mut unlinked = summarize(relocatable).unwrap();
        for (before, after) in unlinked.kernels.iter_mut().zip(&summary.kernels) {
            before.descriptor.address = after.descriptor.address;
            before.descriptor.entry_offset = after.descriptor.entry_offset;
        }
        assert_eq!(summary, unlinked);
        assert_eq!(summary.target.id(), processor);
        let [calls, jumps] = &summary.kernels[..] else { panic!("{summary:?}") };
        assert_eq!((&*calls.name, &*jumps.name), ("calls", "jumps"));
        assert!((400..600).contains(&jumps.code_bytes));
        let visible = jumps.arguments.iter().filter(|argument| !argument.is_hidden());
        let arguments: Vec<_> = visible.map(|it| (&*it.kind, it.offset, it.size)).collect();
        assert_eq!(arguments, [("global_buffer", 0, 8), ("by_value", 8, 4)]);
    }
}

fn summary(processor: &str, [vgprs, sgprs, lds, workgroup]: [u32; 4]) -> Summary {
    let accumulators = if processor == "gfx942" { ".amdhsa_accum_offset 4" } else { "" };
    let code = kernel("k", "", &format!(".amdhsa_group_segment_fixed_size {lds}\n{accumulators}"))
        .replace("vgpr 8", &format!("vgpr {vgprs}"))
        .replace("sgpr 16", &format!("sgpr {}", sgprs - 6));
    let metadata = format!(
        ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: [{{.name: k, .symbol: k.kd, \
         .kernarg_segment_size: 0, .kernarg_segment_align: 4, .group_segment_fixed_size: {lds}, \
         .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: {sgprs}, \
         .vgpr_count: {vgprs}, .vgpr_spill_count: 3, .max_flat_workgroup_size: {workgroup}}}]\n.end_amdgpu_metadata"
    );
    summarize(&relocatable(&on(processor, &(code + &metadata)))).unwrap()
}

/// The waves are those of clang 23's `; Occupancy` comment.
#[test]
fn occupancy_is_clangs() {
    for (processor, demand, waves, limit) in [
        ("gfx906", [8, 16, 0, 256], 10, Limit::Hardware),
        ("gfx906", [65, 16, 0, 256], 3, Limit::Vgprs),
        ("gfx906", [8, 64, 0, 256], 10, Limit::Hardware),
        ("gfx906", [8, 65, 0, 256], 8, Limit::Sgprs),
        ("gfx906", [8, 96, 0, 256], 7, Limit::Sgprs),
        ("gfx906", [8, 97, 0, 256], 6, Limit::Sgprs),
        ("gfx700", [8, 35, 0, 256], 9, Limit::Sgprs),
        ("gfx906", [8, 16, 13000, 1024], 8, Limit::Lds),
        ("gfx906", [8, 16, 2000, 128], 8, Limit::Lds),
        ("gfx906", [8, 16, 20000, 64], 1, Limit::Lds),
        ("gfx942", [130, 16, 0, 256], 3, Limit::Vgprs),
        ("gfx942", [8, 16, 32768, 256], 2, Limit::Lds),
        ("gfx1030", [65, 16, 0, 256], 12, Limit::Vgprs),
        ("gfx1100", [97, 16, 0, 256], 12, Limit::Vgprs),
        ("gfx1100", [8, 16, 40000, 256], 6, Limit::Lds),
        ("gfx1250", [8, 16, 20605, 128], 14, Limit::Lds),
        ("gfx1250", [130, 16, 0, 256], 7, Limit::Vgprs),
        ("gfx1250", [8, 16, 60000, 128], 5, Limit::Lds),
    ] {
        let occupancy = summary(processor, demand).kernels[0].occupancy;
        assert_eq!((occupancy.waves, occupancy.limit), (waves, limit), "{processor} {demand:?}");
    }
}

#[test]
fn lds_that_a_launch_adds_lowers_the_occupancy() {
    let with =
        |bytes| summary("gfx942", [8, 16, 1000, 256]).with_dynamic_lds(bytes).kernels.remove(0);
    assert_eq!([0, 20000, 64536, 64537].map(|bytes| with(bytes).occupancy.waves), [8, 3, 1, 0]);
    assert_eq!(
        (with(9).lds_bytes, with(9).vgpr_spills, with(9).sgpr_spills),
        (1000, Some(3), None)
    );
}

#[test]
fn the_descriptor_leads_to_the_first_instruction() {
    let body = "s_mov_b32 s0, 1000\ns_cbranch_scc0 .Lend\ns_nop 1\n.Lend:";
    let file = linked(&on("gfx942", &kernel("k", body, ".amdhsa_accum_offset 8")));
    let descriptor = summarize(&file).unwrap().kernels[0].descriptor;
    assert_eq!([descriptor.rsrc1, descriptor.rsrc2, descriptor.rsrc3], [0xac0080, 0x80, 1]);

    let entry = descriptor.address.wrapping_add_signed(descriptor.entry_offset);
    let disassembly = Disassembly::new(&file, &Options::default()).unwrap();
    let code: Vec<_> = disassembly.instructions().collect();
    assert_eq!((code[0].address, code[0].size, &*code[0].text), (entry, 8, "s_mov_b32 s0, 0x3e8"));
    let targets: Vec<_> = code.iter().map(|it| it.branch_target).collect();
    assert_eq!(targets, [None, Some(code[3].address), None, None]);
}
