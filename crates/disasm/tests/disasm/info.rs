//! Kernel summaries.

use gfxas_disasm::{KernelSummary, Limit, summarize};

use crate::{COMPILED, kernel, on, relocatable};

#[test]
fn a_summary_is_the_same_before_and_after_linking() {
    for (processor, relocatable, linked) in COMPILED {
        let summary = summarize(linked).unwrap();
        assert_eq!(summary, summarize(relocatable).unwrap());
        assert_eq!(summary.target.id(), processor);
        let [calls, jumps] = &summary.kernels[..] else { panic!("{summary:?}") };
        assert_eq!((&*calls.name, &*jumps.name), ("calls", "jumps"));
        assert!((400..600).contains(&jumps.code_bytes));
        let visible = jumps.arguments.iter().filter(|argument| !argument.is_hidden());
        let arguments: Vec<_> = visible.map(|it| (&*it.kind, it.offset, it.size)).collect();
        assert_eq!(arguments, [("global_buffer", 0, 8), ("by_value", 8, 4)]);
    }
}

fn summary(processor: &str, [vgprs, sgprs, lds, workgroup]: [u32; 4]) -> KernelSummary {
    let accumulators = if processor == "gfx942" { ".amdhsa_accum_offset 4" } else { "" };
    let code = kernel("k", "", &format!(".amdhsa_group_segment_fixed_size {lds}\n{accumulators}"))
        .replace("vgpr 8", &format!("vgpr {vgprs}"))
        .replace("sgpr 16", &format!("sgpr {}", sgprs - 6));
    let metadata = format!(
        ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: [{{.name: k, .symbol: k.kd, \
         .kernarg_segment_size: 0, .kernarg_segment_align: 4, .group_segment_fixed_size: {lds}, \
         .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: {sgprs}, \
         .vgpr_count: {vgprs}, .max_flat_workgroup_size: {workgroup}}}]\n.end_amdgpu_metadata"
    );
    summarize(&relocatable(&on(processor, &(code + &metadata)))).unwrap().kernels.remove(0)
}

/// The waves are those of clang 22's `; Occupancy` comment.
#[test]
fn occupancy_is_clangs() {
    for (processor, demand, waves, limit) in [
        ("gfx906", [8, 16, 0, 256], 10, Limit::Hardware),
        ("gfx906", [65, 16, 0, 256], 3, Limit::Vgprs),
        ("gfx906", [8, 100, 0, 256], 8, Limit::Sgprs),
        ("gfx906", [8, 101, 0, 256], 7, Limit::Sgprs),
        ("gfx906", [8, 16, 13000, 1024], 8, Limit::Lds),
        ("gfx906", [8, 16, 2000, 128], 8, Limit::Lds),
        ("gfx906", [8, 16, 20000, 64], 1, Limit::Lds),
        ("gfx942", [130, 16, 0, 256], 3, Limit::Vgprs),
        ("gfx942", [8, 16, 32768, 256], 2, Limit::Lds),
        ("gfx1030", [65, 16, 0, 256], 12, Limit::Vgprs),
        ("gfx1100", [97, 16, 0, 256], 12, Limit::Vgprs),
        ("gfx1100", [8, 16, 40000, 256], 6, Limit::Lds),
        ("gfx1250", [130, 16, 0, 256], 7, Limit::Vgprs),
        ("gfx1250", [8, 16, 60000, 128], 5, Limit::Lds),
    ] {
        let occupancy = summary(processor, demand).occupancy;
        assert_eq!((occupancy.waves, occupancy.limit), (waves, limit), "{processor} {demand:?}");
    }
}
