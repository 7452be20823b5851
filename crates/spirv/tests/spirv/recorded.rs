//! `build` and `import` against binaries that MLIR and glslang made. See `recorded/README.md`.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use gfxas_diag::Source;
use gfxas_spirv::{Options, format, import};

use crate::binaries::{built, imported, strict};

const LIGHTING: &[u8] = include_bytes!("recorded/lighting.spv");
const SEARCH: &[u8] = include_bytes!("recorded/search.spv");
const SEARCH_WITH_DEBUG: &[u8] = include_bytes!("recorded/search-debug.spv");

/// The opcodes that two equal modules may differ in: labels, plain branches and lines.
const LAYOUT: [u32; 4] = [248, 249, 8, 317];
/// Names, and capabilities, since MLIR also lists those that others imply.
const LEFT_TO_THE_COMPILER: [u32; 2] = [5, 17];

/// Each instruction's opcode, with a digest of its literals and of what defines its ids. It reads
/// only the grammar, and so shares no code with `build` or `import`.
fn meaning(binary: &[u8], ignored: &[u32]) -> Vec<(u32, u64)> {
    let rows =
        include_str!("../../tables/grammar.txt").split("\n\n").nth(1).unwrap().lines().skip(1);
    let rows =
        rows.map(|row| row.split_whitespace().filter(|it| !it.contains('=')).collect::<Vec<_>>());
    let kinds: HashMap<u32, _> =
        rows.map(|row| (row[1].parse().unwrap(), row[2..].to_vec())).collect();
    let words: Vec<_> = binary.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let starts = std::iter::successors(Some(5), |&at| Some(at + (*words.get(at)? >> 16) as usize));
    let starts: Vec<_> = starts.collect();

    let (mut digests, mut all) = (HashMap::new(), Vec::new());
    for _ in 0..4 {
        let before = std::mem::take(&mut digests);
        all.clear();
        for &[start, end] in starts.array_windows() {
            let (opcode, mut result, mut parts) = (words[start] & 0xffff, 0, Vec::new());
            for (place, &word) in words[start + 1..end].iter().enumerate() {
                let kind = kinds[&opcode].get(place).or(kinds[&opcode].last()).unwrap();
                // A string's last word has a zero, so the words after it are small.
                let follows_text =
                    kinds[&opcode].contains(&"text") && *kind == "id*" && word >> 16 != 0;
                match *kind {
                    "result" => result = word,
                    // The grammar's row does not tell a case's label, or the ids of a mode.
                    _ if opcode == 251 && place % 2 == 1 || opcode == 331 && place > 1 => {}
                    _ if kind.starts_with("id") && !follows_text || *kind == "type" => {
                        parts.push(before.get(&word).copied().unwrap_or(0));
                    }
                    _ => parts.push(word.into()),
                }
            }
            // Phis and entry points list their operands in any order.
            if matches!(opcode, 15 | 245) {
                parts.sort_unstable();
            }
            let mut hasher = DefaultHasher::new();
            (opcode, parts).hash(&mut hasher);
            digests.insert(result, hasher.finish());
            all.push((opcode, hasher.finish()));
        }
        digests.remove(&0);
    }
    all.retain(|(opcode, _)| !LAYOUT.contains(opcode) && !ignored.contains(opcode));
    all.sort_unstable();
    all
}

#[test]
fn lowered_kernels_build_to_what_mlir_makes() {
    let kernels: [(&str, &[u8]); 2] = [
        (include_str!("recorded/scale.mlir"), include_bytes!("recorded/scale.spv")),
        (include_str!("recorded/sum.mlir"), include_bytes!("recorded/sum.spv")),
    ];
    for (text, binary) in kernels {
        let ours = built(text);
        assert_eq!(meaning(&ours, &LEFT_TO_THE_COMPILER), meaning(binary, &LEFT_TO_THE_COMPILER));
        assert_eq!(ours[4..8], binary[4..8], "the version");
        assert_eq!(
            format(&Source::new("in", text), &Options::default()).unwrap().trim(),
            text.trim()
        );
        let other = built(&text.replace("FMul", "FAdd").replace("IAdd", "ISub"));
        assert_ne!(meaning(&other, &[]), meaning(&ours, &[]));
    }
}

#[test]
fn other_compilers_binaries_come_back_whole() {
    for binary in [LIGHTING, SEARCH, SEARCH_WITH_DEBUG, include_bytes!("recorded/scale.spv")] {
        assert_eq!(meaning(&built(&imported(binary)), &[]), meaning(binary, &[]));
    }
}

#[test]
fn an_import_says_what_the_shader_says() {
    let text = imported(LIGHTING);
    for line in [
        "spirv.GlobalVariable @light bind(0, 1) : !spirv.ptr<!Light, Uniform>",
        "spirv.Constant 1.250000e-01 : f32",
        "spvx.GL.Refract(",
        "spirv.Kill",
        "spirv.ExecutionMode @main \"OriginUpperLeft\"",
    ] {
        assert!(text.contains(line), "{line} is not in\n{text}");
    }
}

#[test]
fn a_strict_import_keeps_these_programs() {
    for binary in [LIGHTING, SEARCH, SEARCH_WITH_DEBUG] {
        let strict = import("in.spv", binary, &strict()).unwrap();
        let said: String = strict.dropped.iter().map(ToString::to_string).collect();
        assert!(!said.contains("changes the program") && !strict.text.contains("spvx"), "{said}");
        built(&strict.text);
        if binary != LIGHTING {
            assert!(
                strict.text.contains("\"LocalSize\", 64, 1, 1") && strict.text.contains("-1: ^bb")
            );
        }
    }
}

#[test]
fn requires_can_be_deduced_afresh() {
    let double = "spirv.SpecConstant @d = 1.0 : f64\n  spirv.func @main";
    let edited = imported(LIGHTING)
        .replace("spirv.func @main", double)
        .replace("[Shader]", "[Shader, Int16]");
    let (source, mut options) = (Source::new("in", edited), Options::default());
    assert!(gfxas_spirv::build(&source, &options).unwrap_err().message.contains("Float64"));
    options.deduce_requires = true;
    let text = imported(&gfxas_spirv::build(&source, &options).unwrap());
    assert!(text.contains("#spirv.vce<v1.0, [Shader, Float64], []>"), "{text}");
}
