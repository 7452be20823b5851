//! Sizes the linker's own sections before layout, and writes the file after it.

use gfxas_target::Abi;

use super::BuildId;
use super::dynamic::{self, Exports, add_string, bytes_of};
use super::layout::Layout;
use super::output::{Outputs, Synthetic};
use super::relocate::Plan;
use super::symbols::{Resolved, Symbols};
use crate::elf::records::{FileHeader, Record, SectionHeader, SegmentHeader, SymbolEntry};
use crate::write::symbol_entry;
use crate::{Binding, Place, Symbol, SymbolKind, elf};

/// A row of `.symtab`.
struct Listed<'a> {
    symbol: &'a Symbol<'a>,
    name: u32,
    resolved: Resolved,
    /// The input that it is local to.
    local_to: Option<usize>,
}

pub(super) struct Tables<'a> {
    symbols: &'a Symbols<'a>,
    plan: &'a Plan<'a>,
    exports: Exports,
    listed: Vec<Listed<'a>>,
}

impl<'a> Tables<'a> {
    /// Adds the linker's sections, and puts all sections in order.
    pub fn new(
        symbols: &'a Symbols<'a>,
        plan: &'a Plan<'a>,
        outputs: &mut Outputs,
        build_id: Option<&BuildId>,
    ) -> Self {
        let mut exports = Exports::new(&symbols.globals);
        let mut strings = vec![0];
        let listed = list(symbols, &mut strings);
        let mut known = vec![
            (Synthetic::Hash, exports.hash_table(&symbols.globals)),
            (Synthetic::DynamicStrings, std::mem::take(&mut exports.names)),
            (Synthetic::Strings, strings),
        ];
        known.extend(build_id.map(|id| (Synthetic::BuildId, id.note())));
        known.extend(
            outputs
                .wants(Synthetic::GnuHash)
                .then(|| (Synthetic::GnuHash, exports.gnu_hash_table())),
        );
        for (synthetic, bytes) in known {
            outputs[synthetic].append(bytes.into(), 1);
        }
        let symbols_size = |count: usize| ((count + 1) * SymbolEntry::SIZE) as u64;
        for (synthetic, size) in [
            (Synthetic::DynamicSymbols, symbols_size(exports.entries.len())),
            (Synthetic::Symbols, symbols_size(listed.len())),
            (Synthetic::DynamicRelocations, dynamic::relocation_table_size(&plan.load_time)),
            (Synthetic::Dynamic, dynamic::tags(&plan.load_time, outputs).len() as u64),
        ] {
            if size != 0 {
                outputs[synthetic].reserve(size, 1);
            }
        }
        outputs[Synthetic::RelroPadding].is_used = outputs.wants(Synthetic::RelroPadding);
        outputs[Synthetic::SectionNames].is_used = true;
        outputs.sort();
        name_and_link(outputs);
        outputs[Synthetic::DynamicSymbols].header.info = 1;
        outputs[Synthetic::Symbols].header.info =
            1 + listed.partition_point(|row| row.local_to.is_some()) as u32;
        Self { symbols, plan, exports, listed }
    }

    /// The whole file, but for relocations and the build id.
    pub fn write(&self, abi: Abi, layout: &Layout, outputs: &Outputs) -> Vec<u8> {
        let headers = bytes_of(
            [SectionHeader::default()]
                .into_iter()
                .chain(outputs.in_order().map(|output| output.header)),
        );
        let mut file = vec![0; layout.section_headers_offset as usize + headers.len()];
        let mut store = |offset: u64, bytes: &[u8]| {
            file[offset as usize..][..bytes.len()].copy_from_slice(bytes)
        };
        store(0, &bytes_of([file_header(abi, layout, outputs)]));
        store(FileHeader::SIZE as u64, &bytes_of(layout.segments.iter().copied()));
        store(layout.section_headers_offset, &headers);
        for output in outputs.in_order() {
            output
                .pieces
                .iter()
                .for_each(|(offset, bytes)| store(output.header.offset + offset, bytes));
        }
        let (globals, load_time) = (&self.symbols.globals, &self.plan.load_time);
        let exported = self.exports.entries.iter().map(|&(position, name)| {
            Listed {
                symbol: &globals[position].symbol,
                name,
                resolved: globals[position].resolved,
                local_to: None,
            }
            .entry(outputs)
        });
        let null = || [SymbolEntry::default()].into_iter();
        for (synthetic, bytes) in [
            (Synthetic::DynamicSymbols, bytes_of(null().chain(exported))),
            (
                Synthetic::Symbols,
                bytes_of(null().chain(self.listed.iter().map(|row| row.entry(outputs)))),
            ),
            (
                Synthetic::DynamicRelocations,
                self.exports.relocation_table(load_time, globals.len(), outputs),
            ),
            (Synthetic::Dynamic, dynamic::tags(load_time, outputs)),
        ] {
            store(outputs.header(synthetic).offset, &bytes);
        }
        file
    }
}

impl Listed<'_> {
    fn entry(&self, outputs: &Outputs) -> SymbolEntry {
        let (section, size) = match self.resolved {
            Resolved::In(id, _) => (outputs[id].index as u16, self.symbol.size),
            Resolved::Absolute(_) => (elf::SHN_ABS, self.symbol.size),
            Resolved::Undefined | Resolved::Dropped => (elf::SHN_UNDEF, 0),
        };
        let binding = if self.local_to.is_some() { Binding::Local } else { self.symbol.binding };
        let symbol = Symbol {
            name: "".into(),
            binding,
            value: self.resolved.address(outputs),
            size,
            ..*self.symbol
        };
        symbol_entry(&symbol, self.name, section)
    }
}

/// The rows of `.symtab`: each input's local and hidden symbols, then the exported ones.
fn list<'a>(symbols: &'a Symbols<'a>, strings: &mut Vec<u8>) -> Vec<Listed<'a>> {
    let mut rows = Vec::new();
    for (which, input) in symbols.inputs.iter().enumerate() {
        let is_listed = |symbol: &&Symbol| {
            let is_merged = matches!(symbol.place, Place::Section(id) if input.object[id].flags & elf::SHF_MERGE != 0);
            symbol.binding == Binding::Local
                && symbol.kind != SymbolKind::Section
                && !(is_merged && symbol.name.starts_with(".L"))
        };
        for symbol in input.object.symbols.iter().filter(is_listed) {
            if let resolved @ (Resolved::In(..) | Resolved::Absolute(_)) =
                symbols.resolve_in(which, symbol, 0)
            {
                rows.push(Listed {
                    symbol,
                    name: add_string(strings, &symbol.name),
                    resolved,
                    local_to: Some(which),
                });
            }
        }
    }
    for global in &symbols.globals {
        let local_to = (!global.is_exported()).then_some(global.input);
        rows.push(Listed {
            symbol: &global.symbol,
            name: add_string(strings, global.name),
            resolved: global.resolved,
            local_to,
        });
    }
    // Inputs come in the order of their first rows.
    let mut first_rows = vec![usize::MAX; symbols.inputs.len() + 1];
    for (position, row) in rows.iter().enumerate().rev() {
        row.local_to.into_iter().for_each(|input| first_rows[input] = position);
    }
    rows.sort_by_key(|row| row.local_to.map_or(usize::MAX, |input| first_rows[input]));
    rows
}

/// Fills in what section headers say of other sections.
fn name_and_link(outputs: &mut Outputs) {
    let mut names = vec![0];
    for id in outputs.order.clone() {
        outputs[id].header.name = add_string(&mut names, outputs[id].name);
    }
    outputs[Synthetic::SectionNames].append(names.into(), 1);
    for (from, to) in [
        (Synthetic::DynamicSymbols, Synthetic::DynamicStrings),
        (Synthetic::GnuHash, Synthetic::DynamicSymbols),
        (Synthetic::Hash, Synthetic::DynamicSymbols),
        (Synthetic::DynamicRelocations, Synthetic::DynamicSymbols),
        (Synthetic::Dynamic, Synthetic::DynamicStrings),
        (Synthetic::Symbols, Synthetic::Strings),
    ] {
        outputs[from].header.link = outputs[to].index;
    }
}

fn file_header(abi: Abi, layout: &Layout, outputs: &Outputs) -> FileHeader {
    FileHeader {
        segments_offset: FileHeader::SIZE as u64,
        segment_size: SegmentHeader::SIZE as u16,
        segment_count: layout.segments.len() as u16,
        sections_offset: layout.section_headers_offset,
        section_count: outputs.order.len() as u16 + 1,
        names_index: outputs[Synthetic::SectionNames].index as u16,
        ..FileHeader::new(elf::ET_DYN, abi)
    }
}
