//! Text that is mangled, too deep or made to blow up gets an answer.

use fastrand::Rng;
use gfxas_diag::{Diagnostic, Source};
use gfxas_spirv::{Options, check, format};

use crate::cases;

fn printed(text: &str, options: &Options) -> Result<String, Diagnostic> {
    format(&Source::new("in", text), options)
}

/// Each thing that can hold itself, `depth` times.
fn nestings(depth: usize) -> [String; 8] {
    let nest =
        |open: &str, inner: &str, close: &str| open.repeat(depth) + inner + &close.repeat(depth);
    let holding = |attribute| format!("module attributes {{x.a = {attribute}}} {{}}");
    let selections =
        nest("spirv.mlir.selection {\n", "", "spirv.Branch ^m\n^m:\nspirv.mlir.merge\n}\n");
    [
        holding(nest("!spirv.array<1 x ", "f32", ">")),
        holding(nest("!spirv.struct<(", "f32", ")>")),
        holding(nest("(", "f32", ") -> ()")),
        holding(nest("[", "", "]")),
        holding(nest("{a = ", "1", "}")),
        nest("module {", "", "}"),
        format!("spirv.func @f() \"None\" {{\n{selections}spirv.Return\n}}"),
        doubling("!", "f32", "!spirv.array<1 x LAST>", depth) + &holding(format!("!a{depth}")),
    ]
}

/// Aliases `a0` to `a{count}`, each made of the one before.
fn doubling(sigil: &str, first: &str, next: &str, count: usize) -> String {
    let alias =
        |n| format!("{sigil}a{n} = {}\n", next.replace("LAST", &format!("{sigil}a{}", n - 1)));
    format!("{sigil}a0 = {first}\n") + &(1..=count).map(alias).collect::<String>()
}

#[test]
fn nesting_is_limited() {
    let options = Options::default();
    for text in nestings(options.max_nesting - 8) {
        printed(&text, &options).unwrap();
    }
    for text in nestings(10_000) {
        let error = printed(&text, &options).unwrap_err();
        assert_eq!(error.message, "nesting is deeper than the limit of 256");
        assert_eq!(error.help.as_deref(), Some("`--limit nesting=N` raises it"));
    }
}

#[test]
fn a_raised_limit_brings_its_stack() {
    let mut options = Options::default();
    options.max_nesting = 3010;
    for text in nestings(3000) {
        printed(&text, &options).unwrap();
    }
}

#[test]
fn aliases_that_double_are_checked_at_once_and_not_printed() {
    let text = doubling("!", "i32", "!spirv.array<2 x LAST>", 100)
        + &doubling("#", "1 : i32", "[LAST, LAST]", 100)
        + "%c = spirv.Constant #a100 : !a100";
    let mut options = Options::default();
    options.max_output = 1 << 16;
    check(&Source::new("in", &text), &options).unwrap();
    let error = printed(&text, &options).unwrap_err();
    assert_eq!(error.help.as_deref(), Some("`--limit output=N` raises it"));
}

/// Puts some words of `donor`, or an odd one, in place of some of `text`.
fn mangle(text: &str, donor: &str, random: &mut Rng) -> String {
    const ODD: [&str; 10] =
        ["é", "\0", "\"", "\\", "-", "0x", "#0", "4294967295", "18446744073709551615", "//"];
    let words =
        |text| str::split_inclusive(text, |c| " \n<>()[]{},".contains(c)).collect::<Vec<_>>();
    let (mut own, others) = (words(text), words(donor));
    let others = if random.usize(..8) == 0 { &ODD[..] } else { &others };
    let [old, new] = [own.len(), others.len()].map(|count| {
        let start = random.usize(..count + 1);
        start..count.min(start + random.choice([0, 1, 1, 1, 2, 3, 8]).unwrap())
    });
    own.splice(old, others[new].iter().copied());
    own.concat()
}

/// `ROUNDS=N` in the environment makes a longer run.
#[test]
fn mangled_text_is_refused_at_a_place_or_prints_as_text_that_reads_back() {
    let (custom, mut generic) = (Options::default(), Options::default());
    generic.generic = true;
    let modules = cases::modules().flat_map(|(_, text)| std::iter::repeat_n(text.to_owned(), 8));
    let seeds = cases::operations().map(|it| it.custom()).chain(modules);
    let seeds: Vec<_> = seeds.flat_map(|text| [printed(&text, &generic).unwrap(), text]).collect();
    let (mut random, mut accepted) = (Rng::with_seed(0x5eed), 0);
    for _ in 0..std::env::var("ROUNDS").map_or(10_000, |rounds| rounds.parse().unwrap()) {
        let (seed, other) = (random.choice(&seeds).unwrap(), random.choice(&seeds).unwrap());
        let donor = random.choice([seed, other]).unwrap();
        let text = mangle(seed, donor, &mut random);
        let Ok(first) = printed(&text, &custom).inspect_err(|it| assert!(it.location.is_some()))
        else {
            continue;
        };
        accepted += usize::from(text != *seed);
        for again in [&first, &printed(&text, &generic).unwrap()] {
            let second = printed(again, &custom).unwrap_or_else(|error| error.to_string());
            assert!(second == first, "{text}\nprints as\n{again}\nand that as\n{second}");
        }
    }
    assert!(accepted > 100, "only {accepted} texts reached the printer");
}

#[test]
fn no_limit_is_higher_than_a_stack_can_hold() {
    let mut options = Options::default();
    options.max_nesting = usize::MAX;
    let error = printed(&format!("#a = {}", "[".repeat(1_000_000)), &options).unwrap_err();
    assert!(error.help.unwrap().contains("no stack for more levels"));
}
