//! Reports words on a path that are no instruction, so that the checks never pass them in silence.

use crate::Checker;
use crate::gpu::Families;
use crate::rule::declare_rules;
use crate::violation::{Subject, Violation};

declare_rules! {
    /// A path runs into words that are no instruction of this processor, as far as gfxas knows. They
    /// may be data, code for another processor, or an instruction that is not documented. The checks
    /// go on after them, and cannot see what they read, write or wait for.
    ///
    /// ```asm gfx942
    /// s_nop 0
    /// .long 0xffffffff
    /// ```
    UnknownInstruction(
        "unknown-instruction", Warning, Families::ALL,
        "words on a path that decode to no instruction",
    );
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    let Checker { program, graph, image, .. } = checker;
    let unknown: Vec<_> =
        graph.reached(program).filter(|&id| program.op(id).is_unknown()).collect();
    for run in unknown.chunk_by(|&a, &b| a + 1 == b && program.adjoins(b)) {
        let (words, processor) = (checker.text_of(run[0]), image.target.processor.name);
        let more = match run.len() - 1 {
            0 => String::new(),
            count => format!(", and neither are the next {count}"),
        };
        let message = format!("`{words}` is not a known instruction of {processor}{more}");
        let help = "if this is data, jump over it or move it to `.rodata`";
        violations.push(Violation::new(
            UnknownInstruction::RULE,
            Subject::Op(run[0]),
            message,
            help,
        ));
    }
}
