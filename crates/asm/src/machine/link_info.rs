//! LLVM 23's `.amdgpu_info` blocks, which tell a linker what each function uses and calls.
//!
//! All blocks become one section of entries. An entry is a kind, a length and a value, and it
//! describes the function that the last [`FUNCTION`] entry named.

use gfxas_isa::Value;
use gfxas_object::elf;
use rustc_hash::FxHashMap;

use super::Fields;
use crate::cursor::Cursor;
use crate::emitter::{Attributes, Emitter};
use crate::error::Error;
use crate::machine::Machine;
use crate::scope::SymbolId;
use crate::session::Site;

const EXCLUDED: Attributes = Attributes::new(elf::SHT_PROGBITS, elf::SHF_EXCLUDE);

/// The kind of the entry that names a function. The kinds of [`NUMBERS`] and [`LINKS`] follow it.
const FUNCTION: u8 = 1;
const NUMBERS: [&str; 5] = [
    ".amdgpu_flags",
    ".amdgpu_num_sgpr",
    ".amdgpu_num_vgpr",
    ".amdgpu_num_agpr",
    ".amdgpu_private_segment_size",
];
const FLAGS: usize = 0;
const KNOWN_FLAGS: u32 = 7;
const AGPRS: usize = 3;
/// The first two take a symbol, and the others the name of a function type.
const LINKS: [&str; 4] = [".amdgpu_use", ".amdgpu_call", ".amdgpu_indirect_call", ".amdgpu_typeid"];

enum Operand {
    Symbol(SymbolId),
    TypeName(Vec<u8>),
}

struct Function {
    symbol: SymbolId,
    numbers: Option<[u32; NUMBERS.len()]>,
    /// Each with its index in [`LINKS`].
    links: Vec<(usize, Operand)>,
}

#[derive(Default)]
pub struct LinkInfo {
    functions: Vec<Function>,
    indices: FxHashMap<SymbolId, usize>,
}

/// `.amdgpu_info name`, lines such as `.amdgpu_num_vgpr 8`, `.end_amdgpu_info`
pub fn open(machine: &mut Machine, cursor: &mut Cursor) -> Result<Box<dyn Fields>, Error> {
    machine.platform.need_llvm_23(cursor)?;
    let symbol = machine.scope().symbol(cursor)?;
    Ok(Box::new(Function { symbol, numbers: None, links: Vec::new() }))
}

impl Fields for Function {
    fn close(self: Box<Self>, machine: &mut Machine, _: &Cursor) -> Result<(), Error> {
        machine.state.link_info.add(*self);
        Ok(())
    }

    fn read_line(&mut self, machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
        let (before, name) = (*cursor, cursor.word());
        if let Some(index) = NUMBERS.iter().position(|known| Some(*known) == name) {
            let value =
                machine.scope().constant_in(0..=u32::MAX.into(), "the value", cursor)? as u32;
            let mask = if index == FLAGS { KNOWN_FLAGS } else { u32::MAX };
            self.numbers.get_or_insert_default()[index] = value & mask;
        } else if let Some(index) = LINKS.iter().position(|known| Some(*known) == name) {
            let operand = match index {
                0 | 1 => Operand::Symbol(machine.scope().symbol(cursor)?),
                _ => Operand::TypeName(cursor.string_bytes()?),
            };
            self.links.push((index, operand));
        } else {
            return Err(before.expected("a line such as `.amdgpu_num_vgpr 8`, or the block's end"));
        }
        Ok(())
    }
}

impl LinkInfo {
    /// A second block for one function adds its links, and keeps the first block's numbers.
    fn add(&mut self, function: Function) {
        let index = *self.indices.entry(function.symbol).or_insert(self.functions.len());
        match self.functions.get_mut(index) {
            Some(first) => {
                first.numbers = first.numbers.or(function.numbers);
                first.links.extend(function.links);
            }
            None => self.functions.push(function),
        }
    }
}

/// `.amdgpu.strtab`, which holds each name once.
#[derive(Default)]
struct TypeNames {
    bytes: Vec<u8>,
    offsets: FxHashMap<Vec<u8>, u32>,
}

impl TypeNames {
    fn offset_of(&mut self, name: Vec<u8>) -> u32 {
        if name.is_empty() {
            return u32::MAX;
        }
        *self.offsets.entry(name).or_insert_with_key(|name| {
            let offset = self.bytes.len() as u32 + 1;
            self.bytes.push(0);
            self.bytes.extend(name);
            offset
        })
    }
}

pub fn write(machine: &mut Machine) {
    let mut functions = std::mem::take(&mut machine.state.link_info).functions;
    if functions.is_empty() {
        return;
    }
    functions.retain(|function| function.numbers.is_some() || !function.links.is_empty());
    functions.iter_mut().for_each(|function| function.links.sort_by_key(|link| link.0));
    functions.sort_by_key(|function| function.numbers.is_none().then(|| function.links[0].0));
    let mut names = TypeNames::default();
    machine.emitter().in_section(".amdgpu.info", EXCLUDED, |emitter| {
        for Function { symbol, numbers, links } in functions {
            write_address(emitter, FUNCTION, symbol);
            for (index, number) in numbers.into_iter().flatten().enumerate() {
                if index != AGPRS || number != 0 {
                    write_number(emitter, FUNCTION + 1 + index as u8, number);
                }
            }
            for (index, operand) in links {
                let kind = FUNCTION + 1 + (NUMBERS.len() + index) as u8;
                match operand {
                    Operand::Symbol(symbol) => write_address(emitter, kind, symbol),
                    Operand::TypeName(name) => write_number(emitter, kind, names.offset_of(name)),
                }
            }
        }
    });
    if !names.bytes.is_empty() {
        names.bytes.push(0);
        let strings = Attributes::new(elf::SHT_STRTAB, elf::SHF_EXCLUDE);
        machine
            .emitter()
            .in_section(".amdgpu.strtab", strings, |emitter| emitter.emit(&names.bytes));
    }
}

fn write_number(emitter: &mut Emitter, kind: u8, number: u32) {
    emitter.emit(&[kind, 4]);
    emitter.emit(&number.to_le_bytes());
}

fn write_address(emitter: &mut Emitter, kind: u8, symbol: SymbolId) {
    emitter.emit(&[kind, 8]);
    let address = Value::Deferred(emitter.scope().reference(symbol, None));
    if let Err(error) = emitter.emit_value(address, 8, 0..0) {
        emitter.session.report_error_at(Site::default(), error);
    }
}
