//! A binary to text that builds back to the same instructions.
//!
//! Each instruction becomes MLIR's operation if that verifies and `build` would give it back, and
//! the extension's otherwise. Types and constants are spelt where they are used.

mod annotations;
mod binary;
mod control_flow;
mod functions;
mod globals;
mod header;
mod nesting;
mod operations;
mod strict;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::OpKind;
use crate::fault::{Fault, Result, ensure};
use crate::grammar::Id;
use crate::ir::{AttrId, BlockId, Draft, Ir, Name, OpId, TypeId};
use crate::layout::Layouts;
use crate::print::Names;
use crate::tables::{op, opcode};
use crate::{Options, print, verify};
use binary::{Binary, Instruction};

/// What stands in the text for an id that is defined outside functions.
#[derive(Clone, Copy)]
enum Meaning {
    Type(TypeId),
    /// A constant that can be written out wherever it is needed.
    Literal(AttrId, TypeId),
    Undef,
    /// The reference to a symbol, and the operation that defines it.
    Symbol(AttrId, OpKind),
}

struct Importer<'a> {
    binary: &'a Binary<'a>,
    options: &'a Options,
    /// Whether selections and loops become regions where they can.
    nests: bool,
    ir: Ir,
    /// Where operations go, and the byte that they come from.
    block: BlockId,
    at: u32,
    depth: usize,
    /// For each instruction, once it is known.
    meanings: Vec<Option<Meaning>>,
    /// For each instruction, whether the text says it as a part of something else.
    is_said: Vec<bool>,
    annotations: annotations::Annotations<'a>,
    sets: header::Sets,
    types: types::Types,
    layouts: Layouts,
    globals: globals::Globals,
    symbols: FxHashSet<Name>,
    /// The function and the place of each parameter.
    parameters: FxHashMap<Id, (Id, u32)>,
    body: functions::Body,
    losses: strict::Losses,
}

/// The text, and what a strict import left out.
pub fn import(bytes: &[u8], options: &Options) -> Result<(String, Vec<Fault>)> {
    let words = binary::words(bytes)?;
    let binary = Binary::read(&words)?;
    // Code that nothing reaches may name values and blocks that a region would hide from it.
    Importer::new(&binary, options, true)
        .run()
        .or_else(|_| Importer::new(&binary, options, false).run())
}

impl<'a> Importer<'a> {
    fn new(binary: &'a Binary<'a>, options: &'a Options, nests: bool) -> Self {
        let (mut ir, count) = (Ir::default(), binary.instructions.len());
        Self {
            binary,
            options,
            nests,
            block: ir.lone_block(),
            ir,
            at: 0,
            depth: 0,
            meanings: vec![None; count],
            is_said: vec![false; count],
            annotations: annotations::Annotations::of(binary),
            sets: header::Sets::of(binary),
            types: Default::default(),
            layouts: Default::default(),
            globals: globals::Globals::of(binary),
            symbols: Default::default(),
            parameters: Default::default(),
            body: Default::default(),
            losses: Default::default(),
        }
    }

    fn run(mut self) -> Result<(String, Vec<Fault>)> {
        let mut module = self.module_attributes()?;
        self.contents()?;
        self.sort_contents();
        module.region = Some(self.ir[self.block].region);
        let outside = self.ir.lone_block();
        let root = self.ir.append(outside, op::MODULE, 0, &mut module);
        let (ir, options) = (&self.ir, self.options);
        let (check, name) =
            (|| verify::verify(ir, root, options), || Names::assign(ir, root, options.generic));
        let (names, verdict) =
            if options.shares_work(ir) { rayon::join(name, check) } else { (name(), check()) };
        verdict?;
        let text = print::print(ir, root, &names, &self.types.aliases, options)?;
        self.ir.discard();
        Ok((text, self.losses.report()))
    }

    fn contents(&mut self) -> Result {
        let binary = self.binary;
        self.name_entry_points()?;
        for instruction in binary.globals().filter(|it| it.id != 0) {
            self.at = instruction.at;
            self.define(instruction)?;
        }
        // These may name a function's parameters, and come before the functions.
        for instruction in binary.globals() {
            self.at = instruction.at;
            match instruction.opcode {
                _ if instruction.id != 0 => self.annotate(instruction.id)?,
                opcode::ENTRY_POINT => self.entry_point(instruction)?,
                opcode::EXECUTION_MODE => self.execution_mode(instruction)?,
                opcode::GROUP_DECORATE => self.decorate_globals(instruction)?,
                _ if annotations::target(instruction).is_some() => {}
                _ if self.is_said[instruction.index] => {}
                _ => self.extension(instruction, None)?,
            }
        }
        for instruction in binary.globals() {
            self.at = instruction.at;
            if instruction.id != 0 {
                self.keep_if_unused(instruction)?;
            } else if let Some(target) = annotations::target(instruction) {
                binary.definition(target, instruction.at)?;
            }
        }
        Ok(())
    }

    /// The binary's order, but MLIR's serializer wants entry points after their functions.
    fn sort_contents(&mut self) {
        let mut ops = std::mem::take(&mut self.ir[self.block].ops);
        ops.sort_by_cached_key(|&op| {
            let opcode = self.ir[op].kind.extension_opcode();
            let is_last = matches!(self.ir[op].kind, op::ENTRY_POINT | op::EXECUTION_MODE)
                || matches!(
                    opcode,
                    Some(opcode::ENTRY_POINT | opcode::EXECUTION_MODE | opcode::EXECUTION_MODE_ID)
                );
            (is_last, self.ir[op].at)
        });
        self.ir[self.block].ops = ops;
    }

    fn definition(&self, id: Id) -> Result<Instruction<'a>> {
        self.binary.definition(id, self.at)
    }

    /// The meaning of an id that the text is going to refer to.
    fn meaning(&mut self, id: Id) -> Result<Meaning> {
        let definition = self.definition(id)?;
        self.is_said[definition.index] = true;
        self.settle(definition)
    }

    fn settle(&mut self, definition: Instruction<'a>) -> Result<Meaning> {
        if let Some(meaning) = self.meanings[definition.index] {
            return Ok(meaning);
        }
        ensure!(!definition.is_local, self.at, "%{} cannot be used here", definition.id);
        let meaning = self.nested(|importer| match definition.entry.declares_type() {
            true => importer.declare_type(definition).map(Meaning::Type),
            false => importer.global(definition),
        })?;
        Ok(*self.meanings[definition.index].get_or_insert(meaning))
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= self.options.max_nesting {
            return Err(Fault::too_deep(self.at, self.options.max_nesting));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn append(&mut self, kind: OpKind, mut draft: Draft) -> OpId {
        self.ir.append(self.block, kind, self.at, &mut draft)
    }
}
