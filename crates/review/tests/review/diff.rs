use gfxas_review::diff::{self, Diff, Options};

use crate::{kernel, linked, object};

const CALL: &str = "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, table@rel32@lo+4\n\
                    s_addc_u32 s1, s1, table@rel32@hi+12\n";
const TABLE: &str = ".rodata\n.type table,@object\ntable: .long 1, 2\n.size table, 8\n";

fn between(old: &[u8], new: &[u8]) -> Diff {
    diff::binaries(("old", old), ("new", new), &Options::default()).unwrap()
}

/// The lines that start with a sign, each after the name of what it is in.
fn changed(processor: &str, old: &str, new: &str) -> Vec<String> {
    let diff = between(&linked(processor, old), &linked(processor, new));
    let mut all = Vec::new();
    for change in &diff.changes {
        let lines =
            change.hunks.iter().flat_map(|hunk| &hunk.lines).filter(|it| !it.starts_with(' '));
        all.extend(
            lines.map(|line| format!("{} {} {}", change.name, &line[..1], line[1..].trim())),
        );
    }
    all
}

#[test]
fn moved_code_and_data_are_no_change() {
    let second = kernel("b", &format!("top:\n{CALL}s_cbranch_scc1 top"), 8) + TABLE;
    let old = kernel("a", "s_cbranch_vccz .Lend\ns_nop 1\n.Lend:", 8) + &second;
    let new =
        old.replace("s_nop 1", "s_nop 1\n.rept 100\ns_sleep 1\n.endr").replace("top", "again");
    assert_eq!(changed("gfx906", &old, &new), vec!["a + s_sleep 1"; 100]);
}

#[test]
fn a_branch_that_leads_elsewhere_is_a_change() {
    let body = |first: &str, second: &str| {
        kernel(
            "k",
            &format!("s_cbranch_scc0 {first}\ns_cbranch_scc1 {second}\nx: s_nop 1\ny: s_nop 2"),
            8,
        )
    };
    assert_eq!(
        changed("gfx906", &body("x", "y"), &body("y", "x")),
        [
            "k - s_cbranch_scc0 x",
            "k - s_cbranch_scc1 y",
            "k + s_cbranch_scc0 y",
            "k + s_cbranch_scc1 x"
        ]
    );
}

#[test]
fn another_dialects_unused_bits_are_no_change() {
    let old = kernel("k", "v_mul_lo_u32 v1, v2, v3", 8);
    let new = format!(".gfxas_dialect llvm23\n{old}");
    assert_ne!(linked("gfx1201", &old), linked("gfx1201", &new));
    assert_eq!(changed("gfx1201", &old, &new), [""; 0]);
}

#[test]
fn an_object_is_the_same_as_its_linked_form() {
    let text = kernel("k", CALL, 8) + TABLE;
    let (before, after) = (object("gfx906", &text).to_bytes(), linked("gfx906", &text));
    assert!(between(&before, &after).is_empty() && between(&after, &before).is_empty());
}

#[test]
fn resources_data_and_missing_kernels_are_shown() {
    let old = kernel("k", "", 8) + &kernel("gone", "", 8) + TABLE;
    let new = kernel("k", "", 128) + &TABLE.replace("1, 2", "1, 3");
    let lines = changed("gfx906", &old, &new);
    for expected in [
        "k + vgprs: 128",
        "k + occupancy: 2",
        "k - .amdhsa_next_free_vgpr 8",
        "table + .long 0x00000001, 0x00000003",
        "gone - kernel gone",
    ] {
        assert!(lines.iter().any(|line| line == expected), "{expected}: {lines:#?}");
    }
}

#[test]
fn lone_kernels_are_paired_whatever_their_names() {
    let lines = changed("gfx906", &kernel("slow", "s_nop 1", 8), &kernel("fast", "", 8));
    assert_eq!(lines, ["fast - name: slow", "fast + name: fast", "fast - s_nop 1"]);
}
