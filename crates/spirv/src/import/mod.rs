//! A binary to text that builds back to the same instructions.
//!
//! Each instruction becomes MLIR's operation if that verifies and `build` would give it back, and
//! the extension's otherwise. Types and constants are spelt where they are used.

mod annotations;

mod control_flow;
mod functions;
mod globals;
mod header;
mod nesting;
mod operations;
mod strict;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::binary::{self, Binary, Instruction};
use crate::dialect::OpKind;
use crate::error::{Errors, OffsetError, Result, ensure};
use crate::grammar::Id;
use crate::ir::{AttrId, BlockId, Draft, Ir, Name, OpId, TypeId};
use crate::layout::Layouts;
use crate::print::{Aliases, Pieces};
use crate::tables::{op, opcode};
use crate::{Options, verify};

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

/// Nearly all that has a meaning stands before the first function.
#[derive(Default)]
struct Meanings {
    before_functions: Vec<Option<Meaning>>,
    others: FxHashMap<usize, Option<Meaning>>,
}

impl Meanings {
    #[inline]
    fn get(&self, index: usize) -> Option<Meaning> {
        *self.before_functions.get(index).or_else(|| self.others.get(&index))?
    }

    fn slot(&mut self, index: usize) -> &mut Option<Meaning> {
        self.before_functions
            .get_mut(index)
            .unwrap_or_else(|| self.others.entry(index).or_default())
    }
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
    /// For the index of each instruction outside functions, once it is known.
    meanings: Meanings,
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
    /// The functions whose bodies are still to be imported.
    bodies: Vec<(OpId, Instruction<'a>)>,
    body: functions::Body,
    aliases: Aliases,
    losses: strict::Losses,
    strict: strict::StrictFacts,
}

/// The text, and what a strict import left out.
pub fn import(bytes: &[u8], options: &Options) -> Result<(String, Vec<OffsetError>)> {
    let words = binary::words(bytes)?;
    let binary = Binary::read(&words)?;
    if let Some(code) = options.strict.then(|| strict::restructured(&binary, &words)).flatten()
        && let Ok(rewritten) = Binary::with_origins(&code.words, &code.origins)
        && let Ok(imported) = Importer::new(&rewritten, options, true).run()
    {
        return Ok(imported);
    }
    // Code that nothing reaches may name values and blocks that a region would hide from it.
    Importer::new(&binary, options, true)
        .run()
        .or_else(|_| Importer::new(&binary, options, false).run())
}

impl<'a> Importer<'a> {
    fn new(binary: &'a Binary<'a>, options: &'a Options, nests: bool) -> Self {
        let (mut ir, count) = (Ir::default(), binary.len());
        let first_function =
            binary.globals_with(opcode::FUNCTION).next().map_or(count, |it| it.index);
        Self {
            binary,
            options,
            nests,
            block: ir.lone_block(),
            ir,
            at: 0,
            depth: 0,
            meanings: Meanings {
                before_functions: vec![None; first_function],
                ..Default::default()
            },
            is_said: vec![false; count],
            annotations: annotations::Annotations::of(binary),
            sets: header::Sets::of(binary),
            types: Default::default(),
            layouts: Default::default(),
            globals: globals::Globals::of(binary),
            symbols: Default::default(),
            parameters: Default::default(),
            bodies: Vec::new(),
            body: Default::default(),
            aliases: Aliases::default(),
            losses: Default::default(),
            strict: if options.strict {
                strict::StrictFacts::of(binary)
            } else {
                Default::default()
            },
        }
    }

    fn run(mut self) -> Result<(String, Vec<OffsetError>)> {
        let mut module = self.module_attributes()?;
        module.region = Some(self.ir[self.block].region);
        let outside = self.ir.lone_block();
        let root = self.ir.append(outside, op::MODULE, 0, &mut module);
        self.name_entry_points()?;
        for instruction in self.binary.globals().filter(|it| it.id != 0) {
            self.at = instruction.at;
            self.define(instruction)?;
        }

        let (errors, mut text) = (Errors::up_to(1), Pieces::default());
        let symbols = verify::Symbols::of(&self.ir, root);
        for (op, function) in std::mem::take(&mut self.bodies) {
            self.with_body(op, function, &mut |importer| {
                verify::function(&importer.ir, op, &symbols, &errors)?;
                text.add_function(&importer.ir, op, &importer.aliases, importer.options)
            })?;
        }
        self.other_globals()?;
        self.add_missing_sizes()?;
        self.sort_contents();
        let verdict = verify::verify(&self.ir, root, &errors);
        errors.finish(verdict).map_err(|mut all| all.swap_remove(0))?;
        Ok((text.finish(&self.ir, root, &self.aliases, self.options)?, self.losses.report()))
    }

    /// The instructions outside functions that define no symbol.
    fn other_globals(&mut self) -> Result {
        let binary = self.binary;
        // These may name a function's parameters, and come before the functions.
        for instruction in binary.globals() {
            self.at = instruction.at;
            match instruction.opcode {
                _ if instruction.id != 0 => self.annotate(instruction.id)?,
                opcode::ENTRY_POINT => self.entry_point(instruction)?,
                opcode::EXECUTION_MODE | opcode::EXECUTION_MODE_ID => {
                    self.execution_mode(instruction)?
                }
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
        let ops = std::mem::take(&mut self.ir[self.block].ops);
        let key = |(place, &op): (u32, &OpId)| {
            let opcode = self.ir[op].kind.extension_opcode();
            let is_last = matches!(self.ir[op].kind, op::ENTRY_POINT | op::EXECUTION_MODE)
                || matches!(
                    opcode,
                    Some(opcode::ENTRY_POINT | opcode::EXECUTION_MODE | opcode::EXECUTION_MODE_ID)
                );
            // A file is smaller than 4 GiB, so a word's number leaves the top bit free.
            ((u32::from(is_last) << 31) | (self.ir[op].at / 4), place)
        };
        let mut order: Vec<_> = (0..).zip(&ops).map(key).collect();
        order.sort_unstable();
        self.ir[self.block].ops = order.iter().map(|&(_, place)| ops[place as usize]).collect();
    }

    fn definition(&self, id: Id) -> Result<Instruction<'a>> {
        self.binary.definition(id, self.at)
    }

    /// The meaning of an id that the text is going to refer to.
    #[inline]
    fn meaning(&mut self, id: Id) -> Result<Meaning> {
        if let Some(index) = self.binary.index_of(id)
            && let Some(meaning) = self.meanings.get(index)
        {
            self.is_said[index] = true;
            return Ok(meaning);
        }
        self.new_meaning(id)
    }

    fn new_meaning(&mut self, id: Id) -> Result<Meaning> {
        let definition = self.definition(id)?;
        self.is_said[definition.index] = true;
        self.settle(definition)
    }

    fn settle(&mut self, definition: Instruction<'a>) -> Result<Meaning> {
        if let Some(meaning) = self.meanings.get(definition.index) {
            return Ok(meaning);
        }
        ensure!(!definition.is_local, self.at, "%{} cannot be used here", definition.id);
        let meaning = self.nested(|importer| match definition.entry.declares_type() {
            true => importer.declare_type(definition).map(Meaning::Type),
            false => importer.global(definition),
        })?;
        Ok(*self.meanings.slot(definition.index).get_or_insert(meaning))
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= self.options.max_nesting {
            return Err(OffsetError::too_deep(self.at, self.options.max_nesting));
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
