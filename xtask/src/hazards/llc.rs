//! Has llc pad runs of instructions, and marks what it changed.

use std::collections::{BTreeSet, HashMap};

use super::mir::{END, Mode, Opcodes, Parsed};
use crate::Result;

type Lines<'a> = HashMap<&'a str, Parsed>;

/// Each run with its padding, where the processor has its instructions.
pub fn pad<'a>(
    mode: &Mode,
    opcodes: &mut Opcodes,
    runs: impl Iterator<Item = &'a str>,
) -> Result<Vec<Option<String>>> {
    let runs: Vec<Vec<_>> = runs.map(|run| run.split(" | ").collect()).collect();
    let distinct: BTreeSet<_> = runs.iter().flatten().copied().filter(|it| !is_label(it)).collect();
    let parsed = mode.parse(&Vec::from_iter(distinct))?;
    let (mut places, mut bodies, mut block) = (Vec::new(), Vec::new(), 1);
    for (place, run) in runs.iter().enumerate() {
        if run.iter().all(|line| is_label(line) || parsed.contains_key(line))
            && let Some(body) = body(mode, opcodes, &parsed, run, &mut block)?
        {
            places.push(place);
            bodies.push(body);
        }
    }
    let mut answers = vec![None; runs.len()];
    for (place, listing) in places.into_iter().zip(compile(mode, &bodies)?) {
        answers[place] =
            listing.as_ref().and_then(|listing| compare(&runs[place], &parsed, listing));
        if answers[place].is_none() {
            eprintln!("{}: llc makes {listing:?} of {:?}", mode.name, runs[place]);
        }
    }
    println!("{}: {} answers", mode.name, answers.iter().flatten().count());
    Ok(answers)
}

fn is_label(line: &str) -> bool {
    line.ends_with(':')
}

/// The blocks of a run, numbered from one past `block`.
fn body(
    mode: &Mode,
    opcodes: &mut Opcodes,
    parsed: &Lines,
    run: &[&str],
    block: &mut usize,
) -> Result<Option<String>> {
    *block += 1;
    let (mut body, mut labels) = (format!("  bb.{block}:\n"), Vec::new());
    for line in run {
        if let Some(label) = line.strip_suffix(':') {
            labels.push((format!("%{label}"), format!("%bb.{}", *block + 1)));
        } else {
            let Some(text) = opcodes.line(mode, &parsed[line])? else { return Ok(None) };
            body += &text;
        }
        if is_label(line) || parsed[line].is_branch() {
            *block += 1;
            body += &format!("  bb.{block}:\n");
        }
    }
    Ok(Some(labels.iter().fold(body + END, |body, (label, block)| body.replace(label, block))))
}

/// The instructions that come of each body. A refusal is narrowed down to its body.
fn compile(mode: &Mode, bodies: &[String]) -> Result<Vec<Option<Vec<String>>>> {
    if bodies.is_empty() {
        return Ok(Vec::new());
    }
    let output = mode.llc(&bodies.concat())?;
    if output.status.success() {
        let text = String::from_utf8(output.stdout)?;
        let listings = text.split("\ts_endpgm").skip(1).take(bodies.len());
        return Ok(listings.map(|it| Some(instructions(it))).collect());
    }
    if bodies.len() == 1 {
        return Ok(vec![None]);
    }
    let parts = bodies.chunks(bodies.len().div_ceil(4)).map(|part| compile(mode, part));
    Ok(parts.collect::<Result<Vec<_>>>()?.concat())
}

fn instructions(listing: &str) -> Vec<String> {
    let code =
        listing.lines().filter_map(|it| Some(it.strip_prefix('\t')?.split(';').next()?.trim()));
    code.filter(|line| line.starts_with(char::is_alphabetic)).map(String::from).collect()
}

/// The run with llc's changes marked, if all of it is in the listing.
fn compare(run: &[&str], parsed: &Lines, mut listing: &[String]) -> Option<String> {
    let mnemonic = |text: &str| text.split(' ').next().map(String::from);
    let mut marked = Vec::new();
    for &line in run {
        let Some(wanted) = parsed.get(line) else {
            marked.push(line.to_owned());
            continue;
        };
        let same = listing.iter().position(|it| *it == wanted.text);
        let at =
            same.or_else(|| listing.iter().position(|it| mnemonic(it) == mnemonic(&wanted.text)))?;
        marked.extend(listing[..at].iter().map(|line| added(line)));
        if same.is_some() || wanted.is_branch() {
            marked.push(line.into());
        } else {
            marked.extend([format!("-{line}"), format!("+{}", listing[at])]);
        }
        listing = &listing[at + 1..];
    }
    // llc may release the VGPRs at the end, which is no part of the run.
    if !listing.iter().any(|line| line.starts_with("s_sendmsg")) {
        marked.extend(listing.iter().map(|line| added(line)));
    }
    Some(marked.join(" | "))
}

/// Waits for memory come with expert scheduling. They are no padding, and so stay in every version.
fn added(line: &str) -> String {
    let is_memory_wait = line.starts_with("s_wait_") && !line.starts_with("s_wait_alu");
    format!("{}{line}", if is_memory_wait { "" } else { "+" })
}
