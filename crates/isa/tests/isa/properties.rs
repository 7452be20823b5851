//! What holds for every instruction, and for random input.

use gfxas_isa::Isa;
use gfxas_target::{Processor, Target};

use crate::support::{MODES, assemble, bytes, generator, target, text};

#[test]
fn every_processor_ends_a_program() {
    for processor in Processor::all() {
        let (instruction, _) = assemble(&Isa::new(&Target::new(processor)), "s_endpgm").unwrap();
        let expected = if processor.version.major >= 11 { 0xbfb0_0000 } else { 0xbf81_0000 };
        assert_eq!(instruction.words(), [expected], "{}", processor.name);
    }
}

#[test]
fn what_assembles_without_loss_decodes_to_text_with_the_same_bytes() {
    for mode in MODES {
        let isa = Isa::new(&target(mode));
        let mut checked = 0;
        for sample in isa.samples(generator(2)) {
            let line = text(&isa, &sample);
            let Some((first, _)) =
                assemble(&isa, &line).ok().filter(|(_, losses)| losses.is_empty())
            else {
                continue;
            };
            let decoded = isa.decode(&bytes(&first)).unwrap_or_else(|| panic!("{mode}: {line}"));
            let again = assemble(&isa, &text(&isa, &decoded)).map(|(again, _)| bytes(&again));
            assert_eq!(again, Ok(bytes(&first)), "{mode}: {line}");
            checked += 1;
        }
        assert!(checked > 500, "{mode}: only {checked} samples assemble");
    }
}

#[test]
fn random_bytes_decode_to_their_own_prefix_or_not_at_all() {
    let mut random = generator(3);
    for mode in MODES {
        let isa = Isa::new(&target(mode));
        for _ in 0..20_000 {
            // Sparse bits, since most fields that a form does not use must be zero.
            let words = [random(), random() & random(), random() & random(), random(), random()];
            let input: Vec<u8> = words
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .take(random() as usize % 21)
                .collect();
            if let Some(instruction) = isa.decode(&input) {
                assert!(input.starts_with(&bytes(&instruction)), "{mode}: {input:02x?}");
                assert!(text(&isa, &instruction).starts_with(instruction.name()));
                assert!(isa.registers(&instruction).all(|it| it.register.count > 0));
            }
        }
    }
}

#[test]
fn a_damaged_line_gets_an_error_inside_the_line() {
    let mut random = generator(4);
    for mode in MODES {
        let isa = Isa::new(&target(mode));
        for sample in isa.samples(generator(5)).step_by(3) {
            let mut line = text(&isa, &sample);
            let operands = line.find(' ').unwrap_or(line.len());
            let at = operands + random() as usize % (line.len() - operands + 1);
            match random() as usize % 16 {
                14.. => line.truncate(at),
                mark => line.insert_str(
                    at,
                    [
                        "[",
                        "]",
                        "(",
                        ")",
                        ":",
                        ",",
                        "|",
                        "-",
                        "9999999999",
                        "é",
                        " ",
                        ".",
                        "::",
                        "_",
                    ][mark],
                ),
            }
            if let Err(fault) = assemble(&isa, &line) {
                assert!(line.get(fault.range.clone()).is_some(), "{mode}: {line}: {fault:?}");
            }
        }
    }
}
