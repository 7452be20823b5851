//! Records what llvm-mc answers for instructions that we generate, so that tests need no LLVM.
//!
//! A vector file starts with its mode, such as `gfx1100 +wavefrontsize64` or `gfx1100 llvm23`. Each
//! other line is `BYTES TEXT`, where llvm-mc assembles the text to the bytes and disassembles them
//! to the same text; `BYTES <- TEXT`, where it only assembles; or `refused TEXT`.

mod llvm;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use gfxas_isa::{Instruction, Isa, Traits};
use gfxas_target::Target;
use llvm::{Answer, Mc};

use crate::Result;

/// Between them, these have every row of the tables. Each records what the ones before it lack.
const LLVM_22_MODES: &[&str] = &[
    "gfx600",
    "gfx700",
    "gfx803",
    "gfx810",
    "gfx900",
    "gfx906",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1011",
    "gfx1013 +wavefrontsize64",
    "gfx1030",
    "gfx1100",
    "gfx1101 +wavefrontsize64,-real-true16",
    "gfx1151",
    "gfx1200",
    "gfx1201 +wavefrontsize64,+real-true16",
    "gfx1250",
    "gfx1251 +real-true16",
    "gfx904",
];
/// These record the rows that LLVM 22 lacks, and each kind of syntax again.
const LLVM_23_MODES: &[&str] =
    &["gfx950 llvm23", "gfx1030 llvm23", "gfx1170 llvm23", "gfx1201 llvm23", "gfx1251 llvm23"];
/// Lines that we chose, under the modes that they are for. Recording renews their answers.
const CHOSEN: &str = "chosen.txt";
/// Many samples break a rule, so each round draws this many of every form that still lacks a vector.
const DRAWS: [u64; 4] = [1, 4, 30, 300];
/// Changed lines for each mode, of which most are refused.
const MUTANTS: usize = 150;
const OTHER_OPERANDS: [&str; 20] = [
    "v1",
    "v200",
    "v1.h",
    "v[3:4]",
    "v[4:7]",
    "s3",
    "s[2:3]",
    "a2",
    "vcc",
    "exec_hi",
    "m0",
    "null",
    "-17",
    "0xffff",
    "0x123456789",
    "1.5",
    "0.15915494",
    "lit(2)",
    "-|v3|",
    "sext(v3)",
];

/// A seeded generator, so that recording again changes only what the tables changed.
fn generator(mut state: u64) -> impl FnMut() -> u32 {
    move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 32) as u32
    }
}

/// Record llvm-mc's answers for instructions, in crates/isa/tests/vectors.
#[derive(clap::Args)]
pub struct Args {
    /// Record only this part.
    part: Option<Part>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Llvm22,
    Llvm23,
    Chosen,
}

pub fn record(args: &Args) -> Result {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/isa/tests/vectors");
    let wants = |part| args.part.is_none_or(|wanted| wanted == part);
    if wants(Part::Llvm22) {
        record_modes(&folder, LLVM_22_MODES, HashSet::new())?;
    }
    if wants(Part::Llvm23) {
        record_modes(&folder, LLVM_23_MODES, rows_of(LLVM_22_MODES)?)?;
    }
    if wants(Part::Chosen) {
        renew(&folder.join(CHOSEN))?;
    }
    Ok(())
}

fn record_modes(folder: &Path, modes: &[&str], mut covered: HashSet<String>) -> Result {
    for mode in modes {
        let mc = Mc::new(mode);
        let (sound, mut lines) = cover(&mc.target()?, &mc, &mut covered)?;
        lines.extend(mutants(&sound, &mc)?);
        println!("{mode}: {} vectors", lines.len());
        let release = if mode.ends_with("llvm23") { "-llvm23" } else { "" };
        let name = format!("{}{release}.txt", mc.processor);
        fs::write(folder.join(name), format!("{mode}\n{}", lines.concat()))?;
    }
    Ok(())
}

/// The topics of all rows that some modes have.
fn rows_of(modes: &[&str]) -> Result<HashSet<String>> {
    let mut rows = HashSet::new();
    for mode in modes {
        let target = Mc::new(mode).target()?;
        let (isa, generation) = (Isa::new(&target), target.processor.version.major);
        rows.extend(isa.samples(generator(1)).map(|sample| row(generation, &sample)));
    }
    Ok(rows)
}

/// Asks again about each line of a file. A new line may have any word in the place of its bytes.
fn renew(path: &Path) -> Result {
    let (old, mut new) = (fs::read_to_string(path)?, String::new());
    let lines: Vec<_> = old.lines().collect();
    for section in lines.chunk_by(|_, next| !next.starts_with("gfx")) {
        let texts = section[1..].iter().filter_map(|line| line.split_once(' '));
        let texts: Vec<_> = texts.map(|(_, text)| text.trim_start_matches("<- ").into()).collect();
        new += &format!("{}\n", section[0]);
        for (text, vector) in texts.iter().zip(ask(&texts, &Mc::new(section[0]))?) {
            new += &vector.ok_or_else(|| format!("llvm-mc has no sound answer for `{text}`"))?;
        }
    }
    Ok(fs::write(path, new)?)
}

fn row(generation: u8, instruction: &Instruction) -> String {
    format!("{generation} {}", instruction.name())
}

/// What a sample shows that is worth one vector in each generation: its row, and its syntax.
fn topics(generation: u8, instruction: &Instruction, text: &str) -> [String; 2] {
    let row = row(generation, instruction);
    if instruction.traits().has(Traits::DUAL) {
        let second = text.split(":: ").nth(1).and_then(|half| half.split(' ').next());
        let size = instruction.traits().has(Traits::VOPD3);
        return [format!("{row} {size}"), format!("{generation} second {second:?} {size}")];
    }
    let suffix = instruction.suffix();
    let operands = text.matches(", ").count();
    [
        row,
        format!(
            "{generation} {:?} {suffix} {operands} {}",
            instruction.traits(),
            text.contains(".l")
        ),
    ]
}

/// The lines that LLVM accepts, and vectors for those that show something new.
fn cover(
    target: &Target,
    mc: &Mc,
    covered: &mut HashSet<String>,
) -> Result<(Vec<String>, Vec<String>)> {
    let (isa, generation) = (Isa::new(target), target.processor.version.major);
    let (mut sound, mut vectors) = (Vec::new(), Vec::new());
    for draws in DRAWS {
        let (mut texts, mut shown) = (Vec::new(), Vec::new());
        let is_new = |instruction: &Instruction| {
            draws <= 4 || !covered.contains(&row(generation, instruction))
        };
        for instruction in
            (draws..2 * draws).flat_map(|seed| isa.samples(generator(seed))).filter(is_new)
        {
            let mut text = String::new();
            isa.print(&instruction, None, &mut text);
            let topics = topics(generation, &instruction, &text);
            if draws == 1 || topics.iter().any(|topic| !covered.contains(topic)) {
                texts.push(text);
                shown.push(topics);
            }
        }
        for ((text, vector), topics) in texts.iter().zip(ask(&texts, mc)?).zip(shown) {
            let Some(vector) = vector.filter(|vector| !vector.starts_with("refused")) else {
                continue;
            };
            sound.push(text.clone());
            if topics.map(|topic| covered.insert(topic)).contains(&true) {
                vectors.push(vector);
            }
        }
    }
    Ok((sound, vectors))
}

/// Vectors for sound lines with one operand replaced.
fn mutants(sound: &[String], mc: &Mc) -> Result<Vec<String>> {
    let mut random = generator(sound.len() as u64);
    let mut below = |count: usize| random() as usize % count;
    let mut mutate = || {
        let (mnemonic, rest) = sound[below(sound.len())].split_once(' ')?;
        let mut operands: Vec<_> = rest.split(", ").collect();
        let place = below(operands.len());
        operands[place] = OTHER_OPERANDS[below(OTHER_OPERANDS.len())];
        Some(format!("{mnemonic} {}", operands.join(", ")))
    };
    let lines: Vec<_> = (0..MUTANTS).filter_map(|_| mutate()).collect();
    Ok(ask(&lines, mc)?.into_iter().flatten().collect())
}

/// Each line's vector. LLVM counts as right only where its text for the bytes leads back to them.
fn ask(lines: &[String], mc: &Mc) -> Result<Vec<Option<String>>> {
    let assembled = mc.assemble(lines)?;
    let has_decoder = !mc.processor.starts_with("gfx6") && !mc.processor.starts_with("gfx7");
    let codes: Vec<_> = assembled.iter().filter_map(Answer::code).map(String::from).collect();
    let decoded = if has_decoder { mc.disassemble(&codes)? } else { Vec::new() };
    let texts: Vec<_> =
        decoded.iter().map(|answer| answer.text().unwrap_or("").to_owned()).collect();
    let mut round_trips = texts.iter().zip(mc.assemble(&texts)?);
    let vectors = lines.iter().zip(assembled).map(|(line, answer)| match answer {
        Answer::Instruction(_, code) => match round_trips.next() {
            Some((_, again)) if again.code() != Some(&code) => None,
            Some((text, _)) if text == line => Some(format!("{code} {line}\n")),
            _ => Some(format!("{code} <- {line}\n")),
        },
        Answer::Refused => Some(format!("refused {line}\n")),
        Answer::Unusable => None,
    });
    Ok(vectors.collect())
}
