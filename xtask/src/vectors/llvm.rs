//! Asking llvm-mc about many one-line cases at once.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use crate::Result;

/// A case's number is the literal of this instruction, which follows it.
const MARKER: &str = "s_mov_b32 s0, 0x5e";

/// What llvm-mc printed for one case.
#[derive(Clone, PartialEq)]
pub enum Answer {
    /// The text, and the bytes in hexadecimal.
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

pub struct Mc<'a> {
    pub processor: &'a str,
    pub features: &'a str,
}

impl Mc<'_> {
    pub fn assemble(&self, lines: &[String]) -> Result<Vec<Answer>> {
        self.batch("-assemble", lines, &|number| format!("{MARKER}{number:06x}"))
    }

    /// Disassembles strings of hexadecimal digits.
    pub fn disassemble(&self, codes: &[String]) -> Result<Vec<Answer>> {
        let [Answer::Instruction(_, marker)] =
            &self.assemble(&["s_mov_b32 s0, 0x1234".into()])?[..]
        else {
            return Err("llvm-mc-22 does not assemble `s_mov_b32`".into());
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
        let run = Command::new("llvm-mc-22")
            .args(["-triple=amdgcn-amd-amdhsa", "-show-encoding", action])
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
    for (text, encoding) in output.lines().filter_map(|line| line.split_once("; encoding: [")) {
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
