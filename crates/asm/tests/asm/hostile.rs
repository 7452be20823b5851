//! Runaway and mangled sources get errors, never a panic or a hang.

use gfxas_asm::{Limit, Product, assemble, no_files};
use gfxas_diag::Source;

use crate::{options, report, text, text_with};

#[test]
fn each_limit_is_named_with_its_flag() {
    let nested = format!(".long {}1", "(".repeat(100_000));
    let chain = format!(".long a{}", "+a".repeat(100_000));
    let errors = ".err\n".repeat(200);
    for (source, limit) in [
        (".macro m\nm\nm\n.endm\nm", Limit::MacroDepth),
        (".include \"k.s\"", Limit::IncludeDepth),
        (&nested, Limit::ExpressionDepth),
        (&chain, Limit::ExpressionDepth),
        (".rept 1000000000\ns_nop 0\n.endr", Limit::Expansion),
        (".rept 2000\nl\\+:\n.endr", Limit::Symbols),
        (".macro m x\nm (\\x+\\x)\n.long \\x\n.endm\nm a", Limit::Expansion),
        (".rept 2000\n.macro m\\+\n.endm\n.endr", Limit::Symbols),
        (".rept 100\n.octa 1, 2\n.endr", Limit::Output),
        (".fill 1 << 40, 4", Limit::Output),
        (".space later\nlater = 1 << 40", Limit::Output),
        (&errors, Limit::Errors),
        (".rept 1000000\n.err\n.endr", Limit::Errors),
        (".rept 300\ns_nop 0\n.endr", Limit::Output),
    ] {
        let (source, mut options) = (Source::new("k.s", source), options());
        (options.limits[Limit::Symbols], options.limits[Limit::Output]) = (1000, 1000);
        let said = report(&assemble(&source, &options, &|_| Ok(source.text().into())));
        assert!(said.ends_with(&format!("`--limit {}=N` raises it\n", limit.name())), "{said}");
    }
}

#[test]
fn a_raised_limit_brings_the_stack_that_it_needs() {
    let mut options = options();
    options.limits[Limit::ExpressionDepth] = 20_000;
    let source = format!(".byte {}1{}", "(".repeat(20_000), ")".repeat(20_000));
    assert_eq!(text_with(&source, &options), Ok(vec![1]));
}

#[test]
fn no_limit_is_so_high_that_the_stack_overflows() {
    let mut options = options();
    for limit in [Limit::ExpressionDepth, Limit::MacroDepth] {
        options.limits[limit] = u64::MAX;
    }
    let calls = ".macro m\nn = n + 1\n.if n < 50000\nm\n.endif\n.endm\nn = 0\nm\n.byte n >> 8";
    assert_eq!(text_with(calls, &options), Ok(vec![0xc3]));
    let said = text_with(&format!(".long {}1", "(".repeat(100_000)), &options).unwrap_err();
    assert!(said.contains("the limit is 65536"), "{said}");
}

#[test]
fn a_long_chain_of_leb128_distances_settles_at_its_least_size() {
    // Each number spans itself, 125 bytes and the next number, so all take two bytes once the last does.
    let link = |n: u32| format!("a{n}: .uleb128 b{n} - a{n}\nb{}: .zero 125\n", n.wrapping_sub(1));
    let source = String::from_iter((0..200).map(link)) + ".zero 3\nb199:";
    assert_eq!(text(&source).unwrap().len(), 200 * 127 + 3);
}

#[test]
fn a_symbol_is_worked_out_once_however_often_it_is_used() {
    let doublings: String = (1..=62).map(|n| format!("x{n} = x{0} + x{0}\n", n - 1)).collect();
    let source = format!(".byte x62 >> 60\n{doublings}x0 = 1");
    assert_eq!(text(&source), Ok(vec![4]));
}

#[test]
fn mangled_sources_do_not_panic() {
    const PIECES: [&str; 16] = [
        "\\",
        "\"",
        "'",
        "(",
        ",",
        "\n",
        "\u{e9}",
        "-1",
        "0x7fffffffffffffff",
        "@",
        ".",
        "/*",
        ":",
        "a",
        "%",
        "<",
    ];
    let cases = [
        include_str!("cases/dwarf.txt"),
        include_str!("cases/expressions.txt"),
        include_str!("cases/macros.txt"),
        include_str!("cases/sections.txt"),
    ];
    let sources = cases.iter().flat_map(|file| file.split("=== ").skip(1));
    let sources: Vec<&str> =
        sources.map(|case| &case[case.find('\n').unwrap()..case.rfind("---").unwrap()]).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut below = |bound| random.usize(..bound);
    let (mut options, mut failures) = (options(), 0);
    (options.limits[Limit::Output], options.limits[Limit::Expansion]) = (1 << 16, 1 << 16);
    let rounds = std::env::var("ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    for round in 0..rounds {
        let mut source = sources[below(sources.len())].to_owned();
        for _ in 0..=below(3) {
            let start = source.floor_char_boundary(below(source.len()));
            let end = source.ceil_char_boundary(start + below(4));
            source.replace_range(start..end, PIECES[below(PIECES.len())]);
        }
        options.product = [Product::Object, Product::ListingWithEncodings][round % 4 / 3];
        options.debug.generate = round % 3 == 0;
        (options.record_events, options.recovers) = (round % 2 == 0, round % 5 < 2);
        options.record_origins = options.recovers;
        let run = || assemble(&Source::new("k.s", &source), &options, &no_files).failed();
        failures += usize::from(std::panic::catch_unwind(run).expect(&source));
    }
    assert!(0 < failures && failures < rounds);
}

#[test]
fn a_flood_of_errors_is_told_in_full_but_gets_advice_only_at_first() {
    let mut options = options();
    options.limits[Limit::Errors] = 100_000;
    for line in ["v_mov_b23 v0, v1", "v_add_nc_u32 v0, v1, v2", ".bite 1", ".fill rare_\\+"] {
        let row =
            |row: u32| format!("{line}\nlabel_of_row_\\+:\n").replace("\\+", &row.to_string());
        let source = String::from_iter((0..9000).map(row)) + "rare_x = 1";
        let diagnostics = assemble(&Source::new("k.s", source), &options, &no_files).diagnostics;
        assert_eq!(diagnostics.len(), 9000, "{line}");
        assert!(diagnostics[0].help.is_some() && diagnostics[8999].help.is_none(), "{line}");
    }
}
