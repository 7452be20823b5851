//! Order through LDS, and barriers.

use crate::support::*;

const READ: &str = "ds_read_b32 v2, v3 | s_waitcnt lgkmcnt(0)";
const LOAD_TO_LDS: &str = "buffer_load_dword v0, s[4:7], 0 offen lds";

#[test]
fn a_write_in_flight_at_a_barrier_is_an_error_only_where_nothing_else_can_be_read() {
    let racing = format!("ds_write_b32 v0, v1 | s_barrier | {READ}");
    assert_eq!(leveled("gfx942", &racing), ["error lds-write-at-barrier@2"]);
    let second_buffer = format!("ds_write_b32 v4, v1 | s_waitcnt lgkmcnt(0) | {racing}");
    assert_eq!(leveled("gfx942", &second_buffer), ["warning lds-write-at-barrier@4"]);
    assert_clean("gfx942", &racing.replace("s_barrier", "s_waitcnt lgkmcnt(0) | s_barrier"));
}

#[test]
fn a_later_permute_may_stay_in_flight() {
    let text = format!("ds_store_b32 v0, v1 | ds_swizzle_b32 v5, v6 | s_barrier | {READ}");
    assert_eq!(check("gfx1100", &text).findings[0].insert, ["s_waitcnt lgkmcnt(1)"]);
}

#[test]
fn a_read_in_flight_matters_only_before_a_write() {
    let text = "ds_read_b32 v2, v3 | s_barrier | ds_write_b32 v0, v1";
    assert_eq!(leveled("gfx942", text), ["warning lds-read-at-barrier@2"]);
    assert_clean(
        "gfx942",
        &text.replace("s_barrier", "s_barrier | s_waitcnt lgkmcnt(0) | s_barrier"),
    );
}

#[test]
fn a_load_to_lds_needs_a_wait_before_its_barrier() {
    for (body, findings) in [
        ("s_barrier", &["error load-to-lds-before-wait@2"][..]),
        ("s_barrier | s_waitcnt vmcnt(0)", &["error load-to-lds-before-wait@2"]),
        ("s_nop 0", &["error load-to-lds-before-wait@3"]),
        ("s_waitcnt vmcnt(0) | s_barrier", &[]),
        (&format!("{LOAD_TO_LDS} | s_waitcnt vmcnt(1) | s_barrier"), &[]),
    ] {
        assert_eq!(
            leveled("gfx950", &format!("{LOAD_TO_LDS} | {body} | {READ}")),
            findings,
            "{body}"
        );
    }
}

#[test]
fn a_wait_counts_for_a_tile_that_a_full_counter_has_ended() {
    let others = |count| "buffer_load_dword v1, v0, s[4:7], 0 offen | ".repeat(count);
    for (count, wait, findings) in [
        (61, "s_waitcnt vmcnt(58)", &[][..]),
        (70, "s_waitcnt vmcnt(58)", &[]),
        (50, "s_waitcnt vmcnt(58)", &["error load-to-lds-before-wait@54"]),
        (70, "s_waitcnt lgkmcnt(0)", &["error load-to-lds-before-wait@74"]),
    ] {
        let text =
            format!("{LOAD_TO_LDS} | {}{LOAD_TO_LDS} | {wait} | s_barrier | {READ}", others(count));
        assert_eq!(leveled("gfx950", &text), findings, "{count}, {wait}");
    }
}

#[test]
fn a_full_counter_does_not_excuse_a_long_run_of_writes() {
    let text = format!("{}s_barrier | {READ}", "ds_write_b32 v0, v1 | ".repeat(20));
    assert_eq!(leveled("gfx942", &text), ["error lds-write-at-barrier@21"]);
    let looping = format!("again: {LOAD_TO_LDS} | s_barrier | {READ} | s_cbranch_scc1 again");
    assert_eq!(
        leveled("gfx950", &looping)[..],
        ["warning lds-refill@1", "error load-to-lds-before-wait@2"]
    );
}

#[test]
fn a_double_buffered_loop_is_silent_unless_it_never_waits() {
    let looping = |wait: &str| {
        format!(
            "{LOAD_TO_LDS} | s_waitcnt vmcnt(0) | again: s_xor_b32 m0, m0, 0x1000 | s_nop 0 | \
             {LOAD_TO_LDS} | {wait} | s_barrier | {READ} | s_barrier | s_cbranch_scc1 again"
        )
    };
    assert_clean("gfx950", &looping("s_waitcnt vmcnt(1)"));
    let findings = check("gfx950", &looping("s_nop 0")).findings;
    assert_eq!((findings.len(), line(&findings[0])), (1, 7));
    assert_eq!(findings[0].insert, ["s_waitcnt vmcnt(1)"]);
}

#[test]
fn asynchronous_and_tensor_loads_have_their_own_counters() {
    for (load, wait) in [
        ("global_load_async_to_lds_b32 v1, v[4:5], off", "s_wait_asynccnt 0"),
        ("tensor_load_to_lds s[4:7], s[8:15]", "s_wait_tensorcnt 0"),
    ] {
        let text = format!("{load} | s_barrier_signal -1 | s_barrier_wait -1 | ds_load_b32 v2, v0");
        let findings = check("gfx1250", &text).findings;
        assert_eq!(findings[0].insert, [wait]);
        assert_clean("gfx1250", &mended(&text, &findings));
    }
}

#[test]
fn one_buffer_needs_two_barriers() {
    let looping = |end: &str| {
        format!(
            "again: ds_write_b32 v0, v1 | s_waitcnt lgkmcnt(0) | s_barrier | {READ} | {end} | \
             s_cbranch_scc1 again"
        )
    };
    assert_eq!(leveled("gfx942", &looping("s_nop 0")), ["warning lds-refill@1"]);
    assert_clean("gfx942", &looping("s_barrier"));
    assert_clean("gfx942", &looping("v_xor_b32 v0, 0x1000, v0"));
}

#[test]
fn signals_and_waits_alternate() {
    let (signal, wait) = ("s_barrier_signal -1", "s_barrier_wait -1");
    for (text, findings) in [
        (format!("{signal} | {wait} | {signal} | {wait}"), &[][..]),
        (wait.into(), &["error uneven-barrier@1"]),
        (format!("{signal} | {signal} | {wait}"), &["error uneven-barrier@2"]),
        (format!("s_cbranch_scc0 1f | {signal} | 1: {wait}"), &["warning uneven-barrier@3"]),
        ("s_barrier_wait -3".into(), &[]),
    ] {
        assert_eq!(leveled("gfx1201", &text), findings, "{text}");
    }
}

#[test]
fn a_load_to_lds_may_be_in_flight_while_written_data_is_read() {
    let staged =
        format!("ds_write_b32 v0, v1 | s_waitcnt lgkmcnt(0) | s_barrier | {LOAD_TO_LDS} | {READ}");
    assert_clean("gfx950", &staged);
    let then_the_tile = format!("{staged} | s_barrier | {READ}");
    assert_eq!(leveled("gfx950", &then_the_tile), ["warning load-to-lds-before-wait@7"]);
}
