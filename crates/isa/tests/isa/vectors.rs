//! `cargo xtask record-isa` writes the vectors, and describes their format.

use std::collections::HashSet;
use std::fs;

use gfxas_isa::Isa;
use gfxas_target::{LlvmVersion, Processor, Target};

use crate::support::{assemble, bytes, generator, target, text};

struct Recording {
    target: Target,
    /// The bytes in hexadecimal or `refused`, and the text.
    vectors: Vec<(String, String)>,
}

fn recordings() -> impl Iterator<Item = Recording> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vectors")).unwrap();
    folder.flat_map(|entry| {
        let file = fs::read_to_string(entry.unwrap().path()).unwrap();
        let lines: Vec<_> = file.lines().collect();
        let sections = lines.chunk_by(|_, next| !next.starts_with("gfx"));
        let recording = |section: &[&str]| {
            let vectors = section[1..].iter().map(|line| line.split_once(' ').unwrap());
            Recording {
                target: target(section[0]),
                vectors: vectors.map(|(code, text)| (code.into(), text.into())).collect(),
            }
        };
        sections.map(recording).collect::<Vec<_>>()
    })
}

#[test]
fn we_answer_as_llvm_did() {
    let mut misses = Vec::new();
    for Recording { target, vectors } in recordings() {
        let isa = Isa::new(&target);
        for (code, written) in &vectors {
            let line = written.trim_start_matches("<- ");
            let ours = assemble(&isa, line).map(|(instruction, _)| bytes(&instruction));
            let hex = |bytes: &Vec<u8>| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            let answer: String = ours.as_ref().map_or("refused".into(), hex);
            let printed = ours.ok().and_then(|bytes| isa.decode(&bytes)).map(|it| text(&isa, &it));
            if answer != *code
                || (written == line && code != "refused" && printed.as_deref() != Some(line))
            {
                misses.push(format!(
                    "{} `{line}`: LLVM {code}, ours {answer} {printed:?}",
                    target.processor.name
                ));
            }
        }
    }
    assert!(misses.is_empty(), "{} misses:\n{}", misses.len(), misses.join("\n"));
}

#[test]
fn every_instruction_has_a_vector_in_each_of_its_generations() {
    let mut covered = HashSet::new();
    for Recording { target, vectors } in recordings() {
        let isa = Isa::new(&target);
        let sound = vectors
            .iter()
            .filter_map(|(_, line)| assemble(&isa, line.trim_start_matches("<- ")).ok());
        covered.extend(
            sound.map(|(instruction, _)| (target.processor.version.major, instruction.name())),
        );
    }
    let mut missing = Vec::new();
    let mut seen = HashSet::new();
    let releases = |processor| LlvmVersion::ALL.map(|llvm| Target::new(processor).with_llvm(llvm));
    for target in Processor::all().iter().flat_map(releases) {
        let (isa, generation) = (Isa::new(&target), target.processor.version.major);
        if !seen.insert((generation, isa.mnemonics().collect::<Vec<_>>())) {
            continue;
        }
        let rows = isa.samples(generator(1)).map(|instruction| (generation, instruction.name()));
        missing.extend(rows.filter(|&row| covered.insert(row)));
    }
    assert!(missing.is_empty(), "record vectors for {missing:?}");
}
