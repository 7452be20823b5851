//! Asking llvm-mc about many one-line cases at once.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use gfxas_target::{LlvmVersion, Target};

use crate::Result;

/// A case's number is the literal of this instruction, which follows it.
const MARKER: &str = "s_mov_b32 s0, 0x5e";

/// What llvm-mc printed for one case.
#[derive(Clone, PartialEq)]
pub enum Answer {
    /// The text and, if it was assembled, the bytes in hexadecimal.
    Instruction(String, String),
    Refused,
    /// A crash, a fixup, or several instructions.
    Unusable,
}

impl Answer {
    pub fn text(&self) -> Option<&str> {
        if let Self::Instruction(text, _) = self { Some(text) } else { None }
    }

    pub fn code(&self) -> Option<&str> {
        if let Self::Instruction(_, code) = self { Some(code) } else { None }
    }
}

/// `llvm-mc-22` or `llvm-mc-23`, set to one processor and its features.
pub struct Mc<'a> {
    pub processor: &'a str,
    features: &'a str,
    llvm: LlvmVersion,
}

impl<'a> Mc<'a> {
    /// Reads a mode such as `gfx1100`, `gfx1100 +wavefrontsize64` or `gfx1100 llvm23`.
    pub fn new(mode: &'a str) -> Self {
        let (rest, llvm) = match mode.strip_suffix(" llvm23") {
            Some(rest) => (rest, LlvmVersion::V23),
            None => (mode, LlvmVersion::V22),
        };
        let (processor, features) = rest.split_once(' ').unwrap_or((rest, ""));
        Self { processor, features, llvm }
    }

    pub fn target(&self) -> Result<Target> {
        let mut target = Target::parse(self.processor)?.with_llvm(self.llvm);
        target.apply_features(self.features)?;
        Ok(target)
    }

    pub fn assemble(&self, lines: &[String]) -> Result<Vec<Answer>> {
        self.batch("-show-encoding", lines, &|number| format!("{MARKER}{number:06x}"))
    }

    /// Disassembles strings of hexadecimal digits.
    pub fn disassemble(&self, codes: &[String]) -> Result<Vec<Answer>> {
        let [Answer::Instruction(_, marker)] =
            &self.assemble(&["s_mov_b32 s0, 0x1234".into()])?[..]
        else {
            return Err("llvm-mc does not assemble `s_mov_b32`".into());
        };
        let mark = |number: usize| {
            block(&format!("{}{:08x}", &marker[..8], (0x5e00_0000 + number as u32).swap_bytes()))
        };
        self.batch("-disassemble", &codes.iter().map(|code| block(code)).collect::<Vec<_>>(), &mark)
    }

    fn batch(
        &self,
        action: &str,
        cases: &[String],
        mark: &dyn Fn(usize) -> String,
    ) -> Result<Vec<Answer>> {
        let mut input = tempfile::tempfile()?;
        let text: String = cases
            .iter()
            .enumerate()
            .map(|(number, case)| format!("{case}\n{}\n", mark(number)))
            .collect();
        input.write_all(text.as_bytes())?;
        input.rewind()?;
        let run = Command::new(format!("llvm-mc-{}", self.llvm.number()))
            .args(["-triple=amdgcn-amd-amdhsa", action])
            .args([format!("-mcpu={}", self.processor), format!("-mattr={}", self.features)])
            .stdin(input)
            .stderr(Stdio::null())
            .output()?;
        if matches!(run.status.code(), Some(0 | 1)) {
            return Ok(answers(&String::from_utf8_lossy(&run.stdout), cases.len()));
        }
        if cases.len() == 1 {
            return Ok(vec![Answer::Unusable]);
        }
        // Narrow a crash down to its case.
        let parts =
            cases.chunks(cases.len().div_ceil(8)).map(|part| self.batch(action, part, mark));
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    }
}

fn block(code: &str) -> String {
    let bytes: Vec<_> =
        (0..code.len()).step_by(2).map(|at| format!("0x{}", &code[at..at + 2])).collect();
    format!("[{}]", bytes.join(","))
}

fn answers(output: &str, count: usize) -> Vec<Answer> {
    let (mut answers, mut pending) = (vec![Answer::Unusable; count], Answer::Refused);
    for line in output.lines().map(str::trim).filter(|line| line.starts_with(char::is_alphabetic)) {
        let (text, comment) = line.split_once(';').unwrap_or((line, ""));
        let encoding = comment.split_once("encoding: [").map_or("", |(_, encoding)| encoding);
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let code = encoding.trim_end().trim_end_matches(']').replace("0x", "").replace(',', "");
        let number =
            text.strip_prefix(MARKER).and_then(|digits| usize::from_str_radix(digits, 16).ok());
        pending = match number.and_then(|number| answers.get_mut(number)) {
            Some(answer) => {
                *answer = pending;
                Answer::Refused
            }
            None if pending != Answer::Refused || code.contains('A') || text.contains("/*") => {
                Answer::Unusable
            }
            None => Answer::Instruction(text, code),
        };
    }
    answers
}
