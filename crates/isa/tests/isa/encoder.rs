//! The encoder's short ways give the answers of the general parser.

use gfxas_isa::{Assembled, Encoder, Error, Fault, Fixup, Instruction, Isa, RegisterCounts};

use crate::support::{MODES, NoSymbols, generator, target, text};

/// Operands of every kind that the short way reads, and their neighbours that it must leave.
const OPERANDS: &str = "v0 v1 v127 v128 v255 v256 v01 v0x1 v[2] v[2:3] v[3:4] v[4:7] v[254:257] \
    v[0:15] v[0:11] v[3:2] v1.l v1.h v200.h v[1].h v[2:3].l -v1 |v2| -|v[4:5]| -v1.h -s1 a0 acc1 \
    a[0:3] a[1:2] a1.l s0 s1 s101 s105 s106 s[0:1] s[1:2] s[4:7] s[2:5] s[8:15] vcc vcc_lo vcc_hi \
    exec exec_lo exec_hi m0 null off offen scc ttmp1 0 1 64 65 -1 -16 -17 010 0x40 0xffff 0x3c00 \
    0xffffffff 0x3f800000 0x3e22f983 0x12345678 -256 0xffffff00 0x100000000 1.0 -0.5 4.0 1.5 0.55 \
    label";

/// All that a caller can see of a statement: its encoding or its error, and what is lost.
type Answer = (Result<(Instruction, Option<Fixup>, RegisterCounts), Error>, Vec<Fault>);

fn answer(run: impl FnOnce(&mut NoSymbols) -> Result<Assembled, Error>) -> Answer {
    let mut context = NoSymbols::default();
    let assembled = run(&mut context).map(|it| (it.instruction, it.fixup, it.registers));
    (assembled, context.losses)
}

/// A line with some operands replaced, and perhaps without its suffix, a comma or its end.
fn changed(line: &str, operands: &[&str], random: &mut impl FnMut() -> u32) -> String {
    let mut words: Vec<String> = line.split(' ').map(String::from).collect();
    for _ in 0..1 + random() % 2 {
        let (place, operand) =
            (random() as usize % words.len(), random() as usize % operands.len());
        match (place, random() % 12) {
            (0, _) => {
                let suffixes = ["_e32", "_e64", "_dpp", "_sdwa"];
                words[0] =
                    suffixes.iter().fold(&*words[0], |it, end| it.trim_end_matches(end)).into();
            }
            (_, 0) => words.truncate(place),
            (_, 1) => words[place] = operands[operand].into(),
            _ if words[place].ends_with(',') => words[place] = format!("{},", operands[operand]),
            _ => words[place] = operands[operand].into(),
        }
    }
    words.join(" ")
}

#[test]
fn an_encoder_answers_as_the_general_parser_does() {
    let (operands, mut random) = (Vec::from_iter(OPERANDS.split(' ')), generator(6));
    let either_wave = "gfx1100 +wavefrontsize32,+wavefrontsize64";
    for mode in MODES.into_iter().chain(["gfx1100 +real-true16", either_wave]) {
        let isa = Isa::new(&target(mode));
        let (mut encoder, mut accepted) = (Encoder::new(isa), 0);
        for (number, sample) in isa.samples(generator(7)).step_by(3).enumerate() {
            // An encoder learns only so many mnemonics.
            if number % 1000 == 0 {
                encoder = Encoder::new(isa);
            }
            let original = text(&isa, &sample);
            let variants = (0..4).map(|_| changed(&original, &operands, &mut random));
            for line in variants.chain([original.clone()]) {
                let expected =
                    answer(|context| isa.assemble(&line, context).inspect(|_| accepted += 1));
                assert_eq!(
                    answer(|context| encoder.assemble(&line, context)),
                    expected,
                    "{mode}: {line}"
                );
            }
        }
        assert!(accepted > 500, "{mode}: only {accepted} lines assemble");
    }
}
