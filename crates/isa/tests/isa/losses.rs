//! No silent loss: a change to an operand changes the bytes, or gets a message.

use gfxas_isa::Isa;

use crate::support::{MODES, assemble, bytes, generator, target, text};

/// Every so many forms are tried. `EVERY_FORM=1 cargo test --release` tries them all.
const STEP: usize = 41;
const FLIPPED_BITS: [u32; 12] = [0, 1, 2, 4, 6, 7, 8, 12, 15, 16, 24, 32];
const MODIFIERS: [&str; 16] = [
    "clamp",
    "mul:2",
    "glc",
    "slc",
    "dlc",
    "sc0",
    "sc1",
    "nt",
    "nv",
    "gds",
    "tfe",
    "d16",
    "high",
    "offset:4",
    "scope:SCOPE_SYS",
    "neg_lo:[1,0,0]",
];

/// The line with one bit of one number flipped, for each number and bit.
fn other_numbers(line: &str) -> Vec<String> {
    let (mut lines, mut at) = (Vec::new(), line.find(' ').unwrap_or(line.len()));
    while let Some(start) = line[at..].find(|c: char| c.is_ascii_digit()).map(|skip| at + skip) {
        let is_part = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '_';
        at = line[start..].find(|c| !is_part(c)).map_or(line.len(), |length| start + length);
        let (before, word, after) = (&line[..start], &line[start..at], &line[at..]);
        let hex = word.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16));
        // LLVM reads `bound_ctrl:0` as 1, and an image address may name more registers than it uses.
        let is_loose = before.ends_with("bound_ctrl:")
            || line.starts_with("image") && after.starts_with([':', ']']);
        if let Ok(number) = hex.unwrap_or_else(|| word.parse())
            && !is_loose
        {
            lines.extend(FLIPPED_BITS.map(|bit| format!("{before}{}{after}", number ^ 1 << bit)));
        }
    }
    lines
}

/// The line with a source modifier on one VGPR, for each VGPR and modifier.
fn wrapped_registers(line: &str) -> Vec<String> {
    let starts = line.match_indices(" v").map(|(at, _)| at + 1);
    let registers = starts.filter(|&at| line[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
    let wrap = |at: usize| {
        let end = line[at..].find([',', ' ']).map_or(line.len(), |length| at + length);
        [("-", ""), ("|", "|"), ("sext(", ")")]
            .map(|(open, close)| [&line[..at], open, &line[at..end], close, &line[end..]].concat())
    };
    registers.flat_map(wrap).collect()
}

fn more_modifiers(line: &str) -> Vec<String> {
    let is_absent = |word: &&str| !line.contains(&format!(" {}", word.split(':').next().unwrap()));
    MODIFIERS.into_iter().filter(is_absent).map(|word| format!("{line} {word}")).collect()
}

#[test]
fn every_change_to_a_line_shows_in_its_bytes_or_is_reported() {
    let step = if std::env::var_os("EVERY_FORM").is_some() { 1 } else { STEP };
    let mut silent = Vec::new();
    for mode in MODES {
        let isa = Isa::new(&target(mode));
        let lossless = |line: &str| {
            let (instruction, losses) = assemble(&isa, line).ok()?;
            losses.is_empty().then(|| bytes(&instruction))
        };
        let mut encoded = 0;
        for line in isa.samples(generator(6)).step_by(step).map(|sample| text(&isa, &sample)) {
            let Some(before) = lossless(&line) else { continue };
            for changed in [other_numbers, wrapped_registers, more_modifiers]
                .iter()
                .flat_map(|change| change(&line))
            {
                let Some(after) = lossless(&changed) else { continue };
                encoded += 1;
                // Beside `.h`, an `op_sel` of all zeros counts as left out.
                if after == before && !(line.contains(".h") && line.contains("op_sel")) {
                    silent.push(format!("{mode}: {line} -> {changed}"));
                }
            }
        }
        assert!(encoded > 300, "{mode}: only {encoded} changed lines assemble");
    }
    assert!(silent.is_empty(), "{}", silent.join("\n"));
}

#[test]
fn a_flag_without_a_bit_is_reported() {
    let line = "v_div_scale_f32 v0, vcc, v1, v2, v3 clamp";
    let losses = |mode| assemble(&Isa::new(&target(mode)), line).unwrap().1;
    assert_eq!(losses("gfx700")[0].message, "the encoding has no bit for `clamp` here");
    assert_eq!(losses("gfx803"), []);
}
