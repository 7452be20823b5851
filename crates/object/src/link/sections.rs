//! Gathers input sections into output sections.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::eh_frame::{self, RecordMoves};
use super::merge::{self, Moves};
use super::output::{OutputId, Outputs, Synthetic};
use super::symbols::Symbols;
use super::{Input, LinkResult, fail_on};
use crate::elf::records::SectionHeader;
use crate::{Group, Place, Section, SymbolKind, elf};

/// An input section named like one of these, or that with a suffix after a dot, joins it.
const FAMILIES: &[&str] = &[
    ".text",
    ".data.rel.ro",
    ".data",
    ".rodata",
    ".bss.rel.ro",
    ".bss",
    ".init_array",
    ".fini_array",
    ".ctors",
    ".dtors",
];

/// Mergeable items aligned further than this would be mostly padding, so they stay as they are.
const MOST_MERGE_ALIGNMENT: u64 = 4096;

static SIGNATURE: LazyLock<Section> = LazyLock::new(|| Section {
    data: concat!("Linker: gfxas ", env!("CARGO_PKG_VERSION"), "\0").as_bytes().into(),
    entry_size: 1,
    ..Section::new(".comment", elf::SHT_PROGBITS, elf::SHF_MERGE | elf::SHF_STRINGS)
});

/// Where an input section went.
#[derive(Clone)]
pub(super) enum Destination {
    Dropped,
    Whole(OutputId, u64),
    Merged(OutputId, u64, Moves),
    EhFrame(RecordMoves),
}

/// An input section, with the positions of its object and of itself there.
type Member<'a> = (&'a Section<'a>, Option<(usize, usize)>);

/// For each section of each input, whether it goes into the file.
pub(super) fn kept(inputs: &[Input]) -> Vec<Vec<bool>> {
    let mut seen = FxHashSet::default();
    let mut kept = Vec::new();
    for Input { object, .. } in inputs {
        let is_first = |group: &Group| {
            let symbol = &object[group.signature];
            let name = match (symbol.kind, symbol.place) {
                (SymbolKind::Section, Place::Section(id)) => &object[id].name,
                _ => &symbol.name,
            };
            !group.comdat || seen.insert(name)
        };
        let groups: Vec<bool> = object.groups.iter().map(is_first).collect();
        let is_wanted = |section: &Section| {
            section.group.is_none_or(|id| groups[id.index()])
                && section.flags & elf::SHF_EXCLUDE == 0
                && section.kind != elf::SHT_LLVM_ADDRSIG
                && section.name != ".note.GNU-stack"
        };
        let is_kept = |section| {
            is_wanted(section) && section.linked_to.is_none_or(|id| is_wanted(&object[id]))
        };
        kept.push(object.sections.iter().map(is_kept).collect());
    }
    kept
}

/// Fills the output sections, and tells where each section of each input went.
pub(super) fn gather<'a>(
    inputs: &[Input<'a>],
    kept: &[Vec<bool>],
    symbols: &mut Symbols<'a>,
    outputs: &mut Outputs<'a>,
) -> LinkResult<Vec<Vec<Destination>>> {
    symbols.allocate_commons(outputs);
    let (mut errors, mut frames) = (Vec::new(), Vec::new());
    let mut members: FxHashMap<OutputId, Vec<Member>> = FxHashMap::default();
    for (which, input) in inputs.iter().enumerate() {
        for (position, section) in
            input.object.sections.iter().enumerate().filter(|&(at, _)| kept[which][at])
        {
            if section.flags & (elf::SHF_TLS | elf::SHF_COMPRESSED) != 0 {
                errors.push(input.error(format!(
                    "`{}` is thread-local or compressed, and cannot be linked",
                    section.name
                )));
            }
            if elf::is_table(section.kind) {
                errors.push(input.error(format!(
                    "`{}` has the type of an ELF table, and cannot be linked as contents",
                    section.name
                )));
            }
            // A source that pins `.eh_frame` spells out the linked section, which stays as it is.
            if section.name == ".eh_frame" && outputs.pin(&section.name).is_none() {
                frames.push((which, position));
                continue;
            }
            members
                .entry(join(section, outputs))
                .or_default()
                .push((section, Some((which, position))));
        }
    }
    fail_on(errors)?;
    members.entry(join(&SIGNATURE, outputs)).or_default().push((&SIGNATURE, None));

    let mut destinations: Vec<_> =
        kept.iter().map(|sections| vec![Destination::Dropped; sections.len()]).collect();
    for (id, mut members) in members {
        if matches!(outputs[id].name, ".init_array" | ".fini_array") {
            members.sort_by_key(|(section, _)| priority(&section.name));
        }
        for run in runs(members) {
            for (&(_, origin), destination) in run.iter().zip(place_run(&run, id, outputs)) {
                if let Some((which, position)) = origin {
                    destinations[which][position] = destination;
                }
            }
        }
    }
    if !frames.is_empty() {
        let sections: Vec<_> =
            frames.iter().map(|&(which, at)| (which, &inputs[which].object.sections[at])).collect();
        let (bytes, moves) = eh_frame::join(&sections, symbols, kept).map_err(|it| vec![it])?;
        let align = sections.iter().fold(1, |align, (_, section)| section.align.max(align));
        outputs[Synthetic::EhFrame].append(bytes.into(), align);
        for ((which, position), moves) in frames.into_iter().zip(moves) {
            destinations[which][position] = Destination::EhFrame(moves);
        }
    }
    Ok(destinations)
}

/// Finds a section's output, and widens that one's type and flags to suit.
fn join<'a>(section: &'a Section, outputs: &mut Outputs<'a>) -> OutputId {
    let in_family = |family: &&str| {
        section
            .name
            .strip_prefix(family)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let family =
        FAMILIES.iter().copied().find(in_family).filter(|_| outputs.pin(&section.name).is_none());
    let first = SectionHeader {
        kind: section.kind,
        entry_size: section.entry_size,
        ..SectionHeader::default()
    };
    let id = outputs.named(family.unwrap_or(&section.name), first);
    let header = &mut outputs[id].header;
    header.flags |= section.flags & !(elf::SHF_GROUP | elf::SHF_LINK_ORDER);
    if header.kind != section.kind {
        header.kind = elf::SHT_PROGBITS;
    }
    if header.entry_size != section.entry_size {
        header.entry_size = 0;
    }
    id
}

/// The number after the last dot; a section without one runs last.
fn priority(name: &str) -> u32 {
    name.rsplit('.').next().and_then(|digits| digits.parse().ok()).unwrap_or(1 << 16)
}

fn merges(section: &Section) -> bool {
    merge::is_mergeable(section) && section.align <= MOST_MERGE_ALIGNMENT
}

/// Members in order, with those that merge together at the place of the first.
fn runs(members: Vec<Member>) -> Vec<Vec<Member>> {
    let mut runs: Vec<Vec<Member>> = Vec::new();
    let mut open = FxHashMap::default();
    for member @ (section, _) in members {
        let align = if section.flags & elf::SHF_STRINGS != 0 { section.align } else { 0 };
        let key = (section.flags & !elf::SHF_GROUP, section.entry_size, align);
        let index =
            if merges(section) { *open.entry(key).or_insert(runs.len()) } else { runs.len() };
        match runs.get_mut(index) {
            Some(run) => run.push(member),
            None => runs.push(vec![member]),
        }
    }
    runs
}

fn place_run<'a>(run: &[Member<'a>], id: OutputId, outputs: &mut Outputs<'a>) -> Vec<Destination> {
    let (output, first) = (&mut outputs[id], run[0].0);
    if merges(first) {
        let sections: Vec<_> = run.iter().map(|member| member.0).collect();
        let align = sections.iter().map(|section| section.align).max().unwrap_or(1);
        let (bytes, moves) = merge::merge(&sections, align);
        let offset = output.append(bytes.into(), align);
        moves.into_iter().map(|moves| Destination::Merged(id, offset, moves)).collect()
    } else if first.kind == elf::SHT_NOBITS {
        vec![Destination::Whole(id, output.reserve(first.zeros, first.align))]
    } else {
        vec![Destination::Whole(id, output.append((*first.data).into(), first.align))]
    }
}
