//! The tables through which a loader finds symbols and relocations.

use super::output::{Outputs, Synthetic};
use super::relocate::{LoadTime, LoadTimeValue};
use super::symbols::{Global, Resolved};
use crate::RelocationKind;
use crate::elf;
use crate::elf::records::{Record, RelEntry, SymbolEntry};

const RELA_SIZE: u64 = 24;
/// The Bloom filter takes its second bit from this far up in a hash.
const BLOOM_SHIFT: u32 = 26;

/// The exported symbols, in the order of `.dynsym`.
pub(super) struct Exports {
    /// Each one's position among the globals, and the offset of its name.
    pub entries: Vec<(usize, u32)>,
    /// The GNU hashes of the defined ones, which come last.
    hashes: Vec<u32>,
    pub names: Vec<u8>,
}

impl Exports {
    pub fn new(globals: &[Global]) -> Self {
        let mut names = vec![0];
        let (mut entries, mut defined) = (Vec::new(), Vec::new());
        for (position, global) in
            globals.iter().enumerate().filter(|(_, global)| global.is_exported())
        {
            let entry = (position, add_string(&mut names, global.name));
            match global.resolved {
                Resolved::Undefined => entries.push(entry),
                _ => defined.push((gnu_hash(global.name), entry)),
            }
        }
        let buckets = bucket_count(defined.len());
        defined.sort_by_key(|&(hash, _)| hash % buckets);
        entries.extend(defined.iter().map(|&(_, entry)| entry));
        Self { entries, hashes: defined.into_iter().map(|(hash, _)| hash).collect(), names }
    }

    pub fn gnu_hash_table(&self) -> Vec<u8> {
        let bucket_count = bucket_count(self.hashes.len());
        let first = (1 + self.entries.len() - self.hashes.len()) as u32;
        let mut bloom = vec![0u64; (self.hashes.len() * 12 / 64 + 1).next_power_of_two()];
        let mut buckets = vec![0; bucket_count as usize];
        let mut chains = Vec::with_capacity(self.hashes.len());
        for run in self.hashes.chunk_by(|a, b| a % bucket_count == b % bucket_count) {
            buckets[(run[0] % bucket_count) as usize] = first + chains.len() as u32;
            for (index, &hash) in run.iter().enumerate() {
                let word = hash as usize / 64 % bloom.len();
                bloom[word] |= 1 << (hash % 64) | 1 << ((hash >> BLOOM_SHIFT) % 64);
                chains.push(hash & !1 | u32::from(index + 1 == run.len()));
            }
        }
        let mut table = bytes_of([bucket_count, first, bloom.len() as u32, BLOOM_SHIFT]);
        table.extend(bytes_of(bloom));
        table.extend(bytes_of(buckets.into_iter().chain(chains)));
        table
    }

    pub fn hash_table(&self, globals: &[Global]) -> Vec<u8> {
        let count = self.entries.len() + 1;
        let (mut buckets, mut chains) = (vec![0; count], vec![0; count]);
        for (&(position, _), index) in self.entries.iter().zip(1u32..) {
            let bucket = &mut buckets[sysv_hash(globals[position].name) as usize % count];
            chains[index as usize] = std::mem::replace(bucket, index);
        }
        bytes_of([count as u32; 2].into_iter().chain(buckets).chain(chains))
    }

    /// Addresses within the code object first, then the rest by symbol.
    pub fn relocation_table(
        &self,
        relocations: &[LoadTime],
        global_count: usize,
        outputs: &Outputs,
    ) -> Vec<u8> {
        let mut indices = vec![0; global_count];
        for (&(position, _), index) in self.entries.iter().zip(1..) {
            indices[position] = index;
        }
        let row = |relocation: &LoadTime| {
            let (kind, symbol, base) = match relocation.value {
                LoadTimeValue::Own(resolved) => {
                    (RelocationKind::Relative64, 0, resolved.address(outputs))
                }
                LoadTimeValue::Symbol(position) => (RelocationKind::Abs64, indices[position], 0),
            };
            let entry =
                RelEntry { offset: relocation.place.address(outputs), kind: kind as u32, symbol };
            (entry, base.wrapping_add_signed(relocation.addend))
        };
        let mut rows: Vec<_> = relocations.iter().map(row).collect();
        rows.sort_by_key(|(entry, _)| (entry.symbol, entry.offset));
        let mut table = Vec::new();
        for (entry, addend) in rows {
            entry.put(&mut table);
            addend.put(&mut table);
        }
        table
    }
}

pub(super) fn relocation_table_size(relocations: &[LoadTime]) -> u64 {
    relocations.len() as u64 * RELA_SIZE
}

/// The contents of `.dynamic`. Its size does not depend on addresses.
pub(super) fn tags(relocations: &[LoadTime], outputs: &Outputs) -> Vec<u8> {
    let address = |synthetic: Synthetic| outputs.header(synthetic).address;
    let mut tags = Vec::new();
    if !relocations.is_empty() {
        tags.extend([
            elf::DT_RELA,
            address(Synthetic::DynamicRelocations),
            elf::DT_RELASZ,
            relocation_table_size(relocations),
            elf::DT_RELAENT,
            RELA_SIZE,
        ]);
        let own = relocations.iter().filter(|r| matches!(r.value, LoadTimeValue::Own(_))).count();
        if own != 0 {
            tags.extend([elf::DT_RELACOUNT, own as u64]);
        }
    }
    tags.extend([
        elf::DT_SYMTAB,
        address(Synthetic::DynamicSymbols),
        elf::DT_SYMENT,
        SymbolEntry::SIZE as u64,
    ]);
    tags.extend([
        elf::DT_STRTAB,
        address(Synthetic::DynamicStrings),
        elf::DT_STRSZ,
        outputs.header(Synthetic::DynamicStrings).size,
    ]);
    if outputs[Synthetic::GnuHash].is_used {
        tags.extend([elf::DT_GNU_HASH, address(Synthetic::GnuHash)]);
    }
    tags.extend([elf::DT_HASH, address(Synthetic::Hash)]);
    for (name, start, size) in [
        (".init_array", elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ),
        (".fini_array", elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ),
    ] {
        if let Some(header) = outputs.find(name).map(|id| outputs.header(id)) {
            tags.extend([start, header.address, size, header.size]);
        }
    }
    tags.extend([elf::DT_NULL, 0]);
    bytes_of(tags)
}

/// Appends to a string table, and gives the offset.
pub(super) fn add_string(table: &mut Vec<u8>, string: &str) -> u32 {
    if string.is_empty() {
        return 0;
    }
    table.extend_from_slice(string.as_bytes());
    table.push(0);
    (table.len() - string.len() - 1) as u32
}

pub(super) fn bytes_of<R: Record>(records: impl IntoIterator<Item = R>) -> Vec<u8> {
    let mut bytes = Vec::new();
    records.into_iter().for_each(|record| record.put(&mut bytes));
    bytes
}

fn bucket_count(symbols: usize) -> u32 {
    (symbols as u32 / 4).max(1)
}

fn gnu_hash(name: &str) -> u32 {
    name.bytes().fold(5381, |hash: u32, byte| hash.wrapping_mul(33).wrapping_add(byte.into()))
}

fn sysv_hash(name: &str) -> u32 {
    let step = |hash: u32, byte: u8| {
        let sum = (hash << 4).wrapping_add(byte.into());
        sum ^ (sum >> 24 & 0xf0)
    };
    name.bytes().fold(0, step) & 0x0fff_ffff
}
