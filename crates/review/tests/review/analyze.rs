use gfxas_diag::Source;
use gfxas_review::analyze::{self, Analysis, Kernel, Options};
use gfxas_target::Target;

use crate::{kernel, linked};

fn analysis(processor: &str, text: &str, options: &Options) -> Analysis {
    let assembly = gfxas_asm::Options::new(Target::parse(processor).unwrap());
    analyze::source(&Source::new("k.s", text), &assembly, &gfxas_asm::no_files, options).unwrap()
}

fn only(processor: &str, body: &str, vgprs: u32) -> Kernel {
    analysis(processor, &kernel("k", body, vgprs), &Options::default()).kernels.remove(0)
}

const NESTED: &str = "\
    v_mov_b32 v1, 0
    outer: global_load_dwordx4 v[4:7], v0, s[0:1]
    global_load_ubyte v8, v0, s[0:1]
    s_waitcnt vmcnt(0)
    inner: ds_write2_b32 v0, v4, v7 offset1:1
    v_add_f32 v1, v1, v8
    s_nop 0
    s_cbranch_scc1 inner
    s_cbranch_vccnz outer
    global_store_dword v0, v1, s[0:1]";

#[test]
fn an_outer_loop_counts_one_round_of_the_inner_one() {
    let kernel = only("gfx906", NESTED, 12);
    let [outer, inner] = &kernel.loops[..] else { panic!("{kernel}") };
    assert_eq!([outer, inner].map(|it| (it.depth, it.instructions)), [(1, 8), (2, 4)]);
    let mix = outer.mix;
    assert_eq!(
        [mix.vmem, mix.waits, mix.lds, mix.valu, mix.nops, mix.branches],
        [2, 1, 1, 1, 1, 2]
    );
    assert_eq!((outer.bytes.vmem_read, outer.bytes.lds_written), (17 * 64, 8 * 64));
    assert_eq!((inner.bytes.vmem_read, inner.at.location.as_ref().unwrap().line), (0, 10));
}

#[test]
fn a_source_and_its_binary_have_the_same_registers() {
    let file = linked("gfx906", &kernel("k", NESTED, 12));
    let of_binary = analyze::binary("k.co", &file, &Options::default()).unwrap().kernels.remove(0);
    for kernel in [only("gfx906", NESTED, 12), of_binary] {
        assert_eq!((kernel.peak_live_vgprs, kernel.vgprs.peak_at.unwrap().offset), (6, 4));
        assert_eq!((kernel.vgprs.declared, kernel.vgprs.unused), (Some(12), vec![[2, 3], [9, 11]]));
    }
}

#[test]
fn the_savings_give_the_waves_that_they_promise() {
    let occupancy = |vgprs, dynamic_lds| {
        let mut options = Options::default();
        options.dynamic_lds = dynamic_lds;
        analysis("gfx906", &kernel("k", "", vgprs), &options).kernels.remove(0).occupancy.unwrap()
    };
    for (vgprs, lds) in [(70, 0), (129, 0), (8, 40000), (60, 40000)] {
        let now = occupancy(vgprs, lds);
        let fewer = now.for_more_waves.unwrap();
        let (vgprs, lds) = (vgprs - fewer.vgprs, lds - fewer.lds_bytes);
        assert!(occupancy(vgprs, lds).waves == fewer.waves && fewer.waves > now.waves);
        let almost = occupancy(vgprs + fewer.vgprs.min(1), lds + fewer.lds_bytes.min(1));
        assert_eq!(almost.waves, now.waves);
    }
}

#[test]
fn a_callees_registers_are_not_called_unused() {
    let callee = ".text\n.type f,@function\nf: v_mov_b32 v3, v0\ns_setpc_b64 s[4:5]\n";
    let text = kernel("k", "s_call_b64 s[4:5], f", 4) + callee;
    let mut options = Options::default();
    assert!(
        matches!(&analysis("gfx906", &text, &options).kernels[..], [k] if k.vgprs.unused == [[1, 2]])
    );
    options.functions = true;
    let all = analysis("gfx906", &text, &options).kernels;
    assert_eq!((&*all[1].name, all[1].instructions, &all[1].occupancy), ("f", 2, &None));
}

#[test]
fn a_strong_wait_is_printed_with_its_line_and_its_weaker_form() {
    let body = "global_load_dword v1, v0, s[0:1]\nglobal_load_dword v2, v0, s[0:1]\n\
                s_waitcnt vmcnt(0)\nv_mov_b32 v1, v1\ns_waitcnt vmcnt(0)\nv_mov_b32 v2, v2";
    let text = only("gfx906", body, 4).to_string();
    assert!(text.contains("k.s:8: `s_waitcnt vmcnt(0)` can be `s_waitcnt vmcnt(1)`"), "{text}");
}

#[test]
fn the_page_keeps_the_inputs_text_inside_its_data() {
    let mut options = Options::default();
    options.for_page = true;
    let body =
        "ds_read_b32 v1, v0 // </script><!-- /*script*/\ns_waitcnt lgkmcnt(0)\nv_mov_b32 v1, v1";
    let page = analyze::page(&[analysis("gfx906", &kernel("k", body, 4), &options)]);
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    assert!(!data.contains('<') && !page.contains("http:") && !page.contains("https:"));
    let kernels: serde_json::Value = serde_json::from_str(data).unwrap();
    assert_eq!(kernels[0]["sources"]["0"][1], body.lines().next().unwrap());
    assert_eq!(kernels[0]["covers"], serde_json::json!({"1": [0]}));
}
