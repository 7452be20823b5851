//! An instruction's template holds for every value of its free bits.

use gfxas_isa::Isa;

use crate::support::{MODES, assemble, bytes, generator, target, text};

#[test]
fn free_bits_change_only_the_numbers_in_the_holes() {
    let mut random = generator(8);
    for mode in MODES.into_iter().chain(["gfx1100 +real-true16"]) {
        let (isa, mut checked) = (Isa::new(&target(mode)), 0);
        for first in isa.samples(generator(9)) {
            let (mut template, mut holes) = (String::new(), Vec::new());
            isa.print_template(&first, &mut template, &mut holes);
            let words = first.words().iter().zip(isa.free_bits(&first));
            let code: Vec<_> = words
                .map(|(&word, free)| (word ^ random() & free.of(word)).to_le_bytes())
                .collect();
            let is_in_range = holes.iter().all(|hole| hole.number.in_code(&code) < 256);
            if code.as_flattened() == bytes(&first) || !is_in_range {
                continue;
            }
            let mut filled = template.clone();
            for hole in holes.iter().rev() {
                let number = hole.number.in_code(&code);
                assert!(number <= hole.number.highest_like(bytes(&first).as_chunks().0));
                filled.replace_range(hole.digits.clone(), &number.to_string());
            }
            let second = isa.decode(code.as_flattened());
            assert_eq!(second, Some(first.with_numbers(&code)), "{mode}: {template}");
            assert_eq!(text(&isa, &second.unwrap()), filled, "{mode}: {template}");

            // Either both texts give their words, or neither does.
            let gives = |line: &str, code: &[u8]| {
                assemble(&isa, line)
                    .is_ok_and(|(again, losses)| bytes(&again) == code && losses.is_empty())
            };
            assert_eq!(
                gives(&filled, code.as_flattened()),
                gives(&template, &bytes(&first)),
                "{mode}: {template}"
            );
            checked += 1;
        }
        assert!(checked > 300, "{mode}: only {checked} samples have free bits");
    }
}
