//! Prints an analysis for a terminal.

use std::cmp::Reverse;
use std::fmt;

use gfxas_diag::printable;

use super::{Advice, Analysis, Bytes, Kernel, Loop, Mix, Occupancy, Position, Registers};

/// The most advice that is printed for one kernel.
const MOST_ADVICE: usize = 20;
/// The most runs of unused registers that are printed for one file.
const MOST_RUNS: usize = 8;
/// Deeper loops are indented no further.
const MOST_INDENTS: usize = 8;

impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, kernel) in self.kernels.iter().enumerate() {
            write!(f, "{}{kernel}", if index > 0 { "\n" } else { "" })?;
        }
        Ok(())
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = gfxas_disasm::readable_name(&self.name);
        writeln!(
            f,
            "{}: {} ({}, wave{})\n",
            printable(&self.file),
            printable(&name),
            self.target,
            self.wave_size
        )?;
        table(f, &self.register_rows(), 1..3)?;
        self.resource_lines().iter().try_for_each(|line| writeln!(f, "  {line}"))?;
        writeln!(f)?;
        table(f, &self.mix_rows(), 1..Mix::KINDS.len() + 2)?;
        self.write_advice(f)
    }
}

impl Kernel {
    /// A heading, and a row for each kind of register that the kernel has.
    pub(super) fn register_rows(&self) -> Vec<Vec<String>> {
        let files = [
            ("v", self.peak_live_vgprs, &self.vgprs),
            ("a", self.peak_live_agprs, &self.agprs),
            ("s", self.peak_live_sgprs, &self.sgprs),
        ];
        let exists = |(letter, peak, it): &(&str, u32, &Registers)| {
            *letter != "a" || *peak > 0 || it.declared > Some(0)
        };
        let row = |(letter, peak, it): (&str, u32, &Registers)| {
            let (declared, at) = (
                it.declared.map(|it| it.to_string()),
                it.peak_at.as_ref().map(Position::to_string),
            );
            let cells = [
                Some(format!("{letter}gprs")),
                Some(peak.to_string()),
                declared,
                at,
                unused(letter, &it.unused),
            ];
            cells.map(|cell| cell.unwrap_or_else(|| "-".into())).to_vec()
        };
        let heading = ["registers", "most live", "declared", "peak at", "never used"]
            .map(String::from)
            .to_vec();
        [heading].into_iter().chain(files.into_iter().filter(exists).map(row)).collect()
    }

    /// Sentences on occupancy and spills.
    pub(super) fn resource_lines(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.occupancy.as_ref().map(occupancy));
        let spills =
            [(self.vgpr_spills.unwrap_or(0), "VGPRs"), (self.sgpr_spills.unwrap_or(0), "SGPRs")];
        if self.vgpr_spills.or(self.sgpr_spills).is_some() {
            lines.push(format!(
                "The compiler spilled {}.",
                listed(spills).unwrap_or_else(|| "nothing".into())
            ));
        }
        if self.scratch_bytes > 0 {
            lines.push(format!(
                "Each work-item has {} bytes of scratch memory.",
                self.scratch_bytes
            ));
        }
        lines
    }

    fn mix_rows(&self) -> Vec<Vec<String>> {
        let row = |name: String, mix: Mix, moved: String| {
            let counts =
                [mix.total()].into_iter().chain(mix.counts()).map(|count| count.to_string());
            [name].into_iter().chain(counts).chain([moved]).collect::<Vec<_>>()
        };
        let of_loop = |it: &Loop| {
            let indent = "  ".repeat((it.depth as usize - 1).min(MOST_INDENTS));
            row(format!("{indent}loop at {}", it.at), it.mix, it.bytes.to_string())
        };
        let last = if self.loops.is_empty() { "" } else { "bytes for each wave and round" };
        let heading = ["instructions", "all"].into_iter().chain(Mix::KINDS).chain([last]);
        let top = [
            heading.map(String::from).collect(),
            row("whole code".into(), self.mix, String::new()),
        ];
        top.into_iter().chain(self.loops.iter().map(of_loop)).collect()
    }

    fn write_advice(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut advice = Vec::from_iter(&self.advice);
        advice.sort_by_key(|it| Reverse(it.loop_depth));
        if !advice.is_empty() {
            writeln!(f, "  These waits and nops do more than the checker needs:")?;
        }
        for it in advice.iter().take(MOST_ADVICE) {
            let place = if it.loop_depth > 0 { ", in a loop" } else { "" };
            writeln!(f, "  {}{place}: {it}", it.at)?;
        }
        match advice.len().saturating_sub(MOST_ADVICE) {
            0 => Ok(()),
            more => writeln!(f, "  The JSON and the HTML page have {more} more."),
        }
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.weaker[..] {
            [] => write!(f, "`{}` can be left out", self.instruction),
            weaker => write!(f, "`{}` can be `{}`", self.instruction, weaker.join("` and `")),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{}:{}", printable(&location.file), location.line),
            None => write!(f, "{:#x}", self.address),
        }
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.vmem_read, "vmem read"),
            (self.vmem_written, "vmem written"),
            (self.lds_read, "lds read"),
            (self.lds_written, "lds written"),
            (self.smem_read, "smem read"),
            (self.unsized_transfers, "transfers of unknown size"),
        ];
        let moved =
            parts.iter().filter(|part| part.0 > 0).map(|(count, what)| format!("{count} {what}"));
        f.write_str(&moved.collect::<Vec<_>>().join(", "))
    }
}

fn occupancy(of: &Occupancy) -> String {
    let mut text = format!("Occupancy is {} of {} waves", of.waves, of.max_waves);
    if of.waves < of.max_waves {
        text += &format!(", limited by {}", of.limited_by);
    }
    if let Some(fewer) = of.for_more_waves
        && let Some(savings) = listed([
            (fewer.vgprs, "VGPRs"),
            (fewer.sgprs, "SGPRs"),
            (fewer.lds_bytes, "bytes of LDS"),
        ])
    {
        text += &format!(". Saving {savings} would give {}", fewer.waves);
    }
    text + "."
}

/// The amounts that are not zero, as in "8 VGPRs and 1 SGPR".
fn listed<const N: usize>(amounts: [(u32, &str); N]) -> Option<String> {
    let phrase = |&(count, plural): &(u32, &str)| match count {
        0 => None,
        1 => Some(format!("1 {}", plural.replacen('s', "", 1))),
        _ => Some(format!("{count} {plural}")),
    };
    amounts.iter().filter_map(phrase).reduce(|a, b| format!("{a} and {b}"))
}

fn unused(letter: &str, runs: &[[u16; 2]]) -> Option<String> {
    let run = |&[first, last]: &[u16; 2]| {
        if first == last { format!("{letter}{first}") } else { format!("{letter}[{first}:{last}]") }
    };
    let total: u32 = runs.iter().map(|[first, last]| u32::from(last - first) + 1).sum();
    let named = runs.iter().take(MOST_RUNS).map(run).reduce(|a, b| format!("{a}, {b}"))?;
    let more = if runs.len() > MOST_RUNS { ", ..." } else { "" };
    Some(if total > 1 { format!("{named}{more} ({total} in all)") } else { named })
}

/// Writes rows in columns, and an empty line. The columns in `numbers` are aligned to the right.
fn table(
    f: &mut fmt::Formatter<'_>,
    rows: &[Vec<String>],
    numbers: std::ops::Range<usize>,
) -> fmt::Result {
    let widest =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows[0].len()).map(|column| widest(column).min(200)));
    for row in rows {
        let cell = |(column, (text, &width)): (usize, (&String, &usize))| {
            if numbers.contains(&column) {
                format!("  {text:>width$}")
            } else {
                format!("  {text:<width$}")
            }
        };
        writeln!(
            f,
            "{}",
            row.iter().zip(&widths).enumerate().map(cell).collect::<String>().trim_end()
        )?;
    }
    writeln!(f)
}
