//! Makes random runs of instructions that share registers, to find what the written cases miss.
//!
//! `pool.txt` has an instruction a line, with choices as in `cases.txt`. `v#4` stands for four
//! VGPRs that start at one of a few numbers, and so do `a#4` and `s#4` for their registers.

use fastrand::Rng;

use super::choices;
use super::mir::Mode;
use crate::Result;

/// `count` runs of two to four instructions that the processor has.
pub fn runs(mode: &Mode, pool: &str, count: usize) -> Result<Vec<String>> {
    let rows = pool.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut rows: Vec<_> = rows.map(|row| choices(&with_registers(row))).collect();
    let lines: Vec<_> = rows.iter().flatten().map(String::as_str).collect();
    let taken: Vec<String> = mode.parse(&lines)?.into_keys().map(String::from).collect();
    let taken = std::collections::HashSet::<_>::from_iter(taken);
    rows.iter_mut().for_each(|row| row.retain(|line| taken.contains(line)));
    rows.retain(|row| !row.is_empty());

    let mut random = Rng::with_seed(1);
    let run = |_| {
        let length = [2, 2, 2, 3, 3, 4][random.usize(..6)];
        let line = |_| {
            let row = &rows[random.usize(..rows.len())];
            row[random.usize(..row.len())].as_str()
        };
        (0..length).map(line).collect::<Vec<_>>().join(" | ")
    };
    Ok((0..count).map(run).collect())
}

/// Writes each `v#4` out as a choice of registers.
fn with_registers(row: &str) -> String {
    let Some((head, rest)) = row.split_once('#') else { return row.into() };
    let (head, file) = head.split_at(head.len() - 1);
    let (count, tail) = rest.split_at(rest.find(|it: char| !it.is_numeric()).unwrap_or(rest.len()));
    let register = |first: usize| match count.parse::<usize>() {
        Ok(count) => format!("{file}[{first}:{}]", first + count - 1),
        Err(_) => format!("{file}{first}"),
    };
    let firsts: &[usize] = if file == "s" { &[0, 16] } else { &[0, 2, 64] };
    let registers: Vec<_> = firsts.iter().copied().map(register).collect();
    format!("{head}{{{}}}{}", registers.join("; "), with_registers(tail))
}
