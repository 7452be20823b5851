//! Descriptors and metadata: what is refused, and what `asm` works out.

use gfxas_asm::{Options, assemble, no_files};
use gfxas_diag::Source;
use gfxas_target::{Target, WaveSize};

use crate::report;

const COUNTS: &str = "next_free_vgpr 8; next_free_sgpr 8";
const AUTO: &str = "next_free_vgpr auto; next_free_sgpr auto";

/// A kernel whose code is line 1, with a line for each of its `;`-separated fields from line 4.
fn kernel(name: &str, code: &str, fields: &str) -> String {
    let lines: String = fields.split("; ").map(|field| format!(".amdhsa_{field}\n")).collect();
    format!("{name}: {code}\n.rodata\n.amdhsa_kernel {name}\n{lines}.end_amdhsa_kernel\n.text\n")
}

fn metadata(keys: &str) -> String {
    format!(
        ".amdgpu_metadata\namdhsa.kernels:\n- {{.name: k, .kernarg_segment_align: 8, {keys}}}\n\
         .end_amdgpu_metadata\n"
    )
}

/// The object, or all that was reported.
fn object(processor: &str, source: &str) -> Result<Vec<u8>, String> {
    object_with(&Options::new(Target::parse(processor).unwrap()), source)
}

fn object_with(options: &Options, source: &str) -> Result<Vec<u8>, String> {
    let source = Source::new("k.s", source);
    let assembly = assemble(&source, options, &no_files);
    let object = assembly.object.as_ref().filter(|_| assembly.diagnostics.is_empty());
    object.map(|object| object.to_bytes()).ok_or_else(|| report(&assembly))
}

#[test]
fn a_faulty_field_is_placed_and_explained() {
    for (processor, field, expected) in [
        ("gfx900", "next_free_vgpr 9", "already has"),
        ("gfx900", "kernarg_sise 8", "did you mean `.amdhsa_kernarg_size`?"),
        ("gfx900", "float_round_mode_32 4", "0 to 3"),
        ("gfx900", "system_vgpr_workitem_id 3", "0 to 2"),
        ("gfx900", "group_segment_fixed_size 70000", "65536"),
        ("gfx900", "wavefront_size32 1", "gfx10 and later"),
        ("gfx942", "accum_offset 6", "multiple of 4"),
        ("gfx1100", "shared_vgpr_count 1", "wave64"),
        ("gfx1201", "ieee_mode 0", "before gfx1170"),
    ] {
        let source = kernel("k", "", &format!("{COUNTS}; {field}"));
        let said = object(processor, &source).expect_err(field);
        assert!(said.starts_with("k.s:6:") && said.contains(expected), "{field}: {said}");
    }
}

const WAVE64: &str = "next_free_vgpr 8; next_free_sgpr 8; wavefront_size32 0";

#[test]
fn descriptors_choose_wave64() {
    let mut stated = Options::new(Target::parse("gfx1100").unwrap());
    stated.wave = Some(WaveSize::Wave64);
    // The last has more lane masks before its descriptor than the limit on errors.
    let compare = "v_cmp_eq_u32 s[0:1], v0, v1\n";
    for code in ["s_endpgm", compare, &compare.repeat(200)] {
        let source = kernel("k", code, WAVE64);
        let expected = object_with(&stated, &source).unwrap();
        assert_eq!(object("gfx1100", &source), Ok(expected));
    }
}

#[test]
fn a_mistake_in_a_wave64_source_is_the_only_error() {
    let said = object("gfx1100", &kernel("k", "v_cmp_eq_u32 vcc, v0, v1\nv_oops", WAVE64));
    assert!(said.as_ref().is_err_and(|it| it.starts_with("k.s:2:") && !it.contains("vcc")));
}

#[test]
fn wave32_stays_where_it_was_chosen_or_the_source_needs_it() {
    let wide = kernel("k", "v_cmp_eq_u32 vcc, v0, v1", WAVE64);
    let mut stated = Options::new(Target::parse("gfx1100").unwrap());
    stated.wave = Some(WaveSize::Wave32);
    let mixed = wide.clone() + &kernel("other", "", &format!("{COUNTS}; wavefront_size32 1"));
    let unstated = kernel("k", &"v_cmp_eq_u32 vcc, v0, v1\n".repeat(200), COUNTS);
    for said in
        [object_with(&stated, &wide), object("gfx1100", &mixed), object("gfx1100", &unstated)]
    {
        assert!(said.unwrap_err().contains("expected `vcc_lo`"));
    }
    let narrow = kernel("k", "v_cmp_eq_u32 vcc_lo, v0, v1", WAVE64);
    let said = object("gfx1100", &narrow).unwrap_err();
    assert!(said.starts_with("k.s:6:") && said.contains("warning: this kernel runs in wave64"));
}

#[test]
fn a_missing_count_suggests_auto() {
    let said = object("gfx942", &kernel("k", "", COUNTS)).unwrap_err();
    assert!(said.contains(".amdhsa_accum_offset") && said.contains("`auto`"), "{said}");
}

#[test]
fn auto_counts_the_code_and_the_inputs() {
    for (processor, code, automatic, counted) in [
        ("gfx900", "v_mov_b32 v40, s50", "", "next_free_vgpr 41; next_free_sgpr 51"),
        (
            "gfx942",
            "v_accvgpr_write_b32 a16, v9",
            "; accum_offset auto",
            "next_free_vgpr 29; next_free_sgpr 1; accum_offset 12",
        ),
        (
            "gfx803",
            "s_endpgm",
            "; user_sgpr_count 16",
            "next_free_vgpr 1; next_free_sgpr 17; user_sgpr_count 16",
        ),
    ] {
        let [automatic, counted] = [&format!("{AUTO}{automatic}"), counted]
            .map(|fields| object(processor, &kernel("k", code, fields)).unwrap());
        assert!(automatic == counted, "{code}");
    }
}

#[test]
fn auto_counts_the_code_that_a_kernel_reaches() {
    let others = kernel("big", "v_mov_b32 v200, s90\ns_endpgm", AUTO)
        + "helper: v_mov_b32 v30, s40\ns_setpc_b64 s[4:5]\n";
    for (code, vgprs, sgprs) in [
        ("v_mov_b32 v1, s1\ns_endpgm", 2, 2),
        ("s_call_b64 s[4:5], helper\ns_endpgm", 31, 41),
        ("s_swappc_b64 s[4:5], s[6:7]\ns_endpgm", 31, 41),
        ("s_nop 0\n.data\ntable: .long 1\n.text\nv_mov_b32 v20, s20\ns_endpgm", 21, 21),
        (".vgpr tile, 24\nv_mov_b32 tile[1], tile[0]\ns_endpgm", 24, 1),
        ("image_load v0, v[7:10], s[0:7] dmask:1\ns_endpgm", 11, 8),
    ] {
        let source = |fields: &str| kernel("k", code, fields) + &others;
        let counted = source(&format!("next_free_vgpr {vgprs}; next_free_sgpr {sgprs}"));
        assert!(
            object("gfx900", &source(AUTO)).unwrap() == object("gfx900", &counted).unwrap(),
            "{code}"
        );
    }
}

#[test]
fn auto_takes_a_kernel_that_has_no_code_here() {
    for label in ["", ".data\nk: .long 0\n"] {
        let descriptor = kernel("k", "", AUTO).replacen("k: ", label, 1);
        assert!(object("gfx900", &descriptor).is_ok(), "{label}");
    }
}

#[test]
fn derived_metadata_counts_the_accumulation_registers_of_gfx908() {
    let source = |keys: &str| {
        let keys = format!(".max_flat_workgroup_size: 64{keys}");
        kernel("k", "v_accvgpr_write_b32 a4, v1\ns_endpgm", COUNTS) + &metadata(&keys)
    };
    let stated = object("gfx908", &source(", .agpr_count: 5")).unwrap();
    assert!(object("gfx908", &source("")).unwrap() == stated);
}

#[test]
fn metadata_is_completed_from_the_descriptor() {
    let fields =
        "next_free_vgpr 8; next_free_sgpr 8; kernarg_size 16; group_segment_fixed_size 512";
    let short = metadata(".max_flat_workgroup_size: 2 * WAVE") + "WAVE = 64\n";
    let long = metadata(
        ".max_flat_workgroup_size: 128, .symbol: k.kd, .kernarg_segment_size: 16, \
         .group_segment_fixed_size: 512, .private_segment_fixed_size: 0, .wavefront_size: 64, \
         .sgpr_count: 14, .vgpr_count: 8",
    );
    let long = long.replace(
        "amdhsa.kernels",
        "amdhsa.version: [1, 2]\namdhsa.target: amdgcn-amd-amdhsa--gfx900\namdhsa.kernels",
    ) + "WAVE = 64\n";
    let [short, long] =
        [short, long].map(|text| object("gfx900", &(kernel("k", "", fields) + &text)).unwrap());
    assert!(short == long);
}

#[test]
fn a_fault_in_metadata_points_at_its_key_or_value() {
    for (keys, expected) in [
        (".max_flat_workgroup_sise: 64", "10:41: error"),
        (".max_flat_workgroup_size: WIDTH", "10:67: error"),
        (".max_flat_workgroup_size: 64, .vgpr_cuont: 1", "did you mean `.vgpr_count`?"),
    ] {
        let said = object("gfx900", &(kernel("k", "", COUNTS) + &metadata(keys))).unwrap_err();
        assert!(said.contains(expected), "{keys}: {said}");
    }
}
