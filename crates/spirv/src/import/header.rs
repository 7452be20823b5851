//! What a module says of itself: its models and capabilities, sets and entry points.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::{Importer, Meaning};
use crate::binary::{self, Binary, Instruction, Operand};
use crate::dialect::is_anonymous;
use crate::error::{Result, ensure, fail};
use crate::grammar::{Id, SETS, Table};
use crate::ir::{Attr, AttrId, Draft, VceTriple};
use crate::tables::{enums, khronos, name, op, opcode};

/// The imports of the extended instruction sets that have tables.
pub struct Sets {
    tables: FxHashMap<Id, Table>,
    /// Those that `build` chooses for `GL` and `CL` operations.
    chosen: FxHashSet<Id>,
    /// Those that `build` would add by itself.
    implied: FxHashSet<Id>,
}

impl Sets {
    pub fn of(binary: &Binary) -> Self {
        let (mut tables, mut imports) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for import in binary.globals_with(opcode::EXT_INST_IMPORT) {
            let name = binary::text(import.words);
            if let Some(&(_, table)) = SETS.iter().find(|set| set.0.as_bytes() == name) {
                tables.insert(import.id, table);
                imports.entry(table).or_default().push(import.id);
            }
        }
        imports.retain(|table, _| matches!(*table, khronos::GL | khronos::CL));
        let is_used = |&set: &Id| binary.all_with(opcode::EXT_INST).any(|it| it.words[0] == set);
        let lone = imports.values().filter(|ids| ids.len() == 1).map(|ids| ids[0]);
        let implied = lone.filter(is_used).collect();
        Self { tables, chosen: imports.values().map(|ids| ids[0]).collect(), implied }
    }

    pub fn table(&self, set: Id) -> Option<Table> {
        self.tables.get(&set).copied()
    }

    pub fn is_chosen(&self, set: Id) -> bool {
        self.chosen.contains(&set)
    }

    pub fn is_implied(&self, set: Id) -> bool {
        self.implied.contains(&set)
    }
}

impl<'a> Importer<'a> {
    pub(super) fn module_attributes(&mut self) -> Result<Draft> {
        let mut triple = VceTriple { minor: self.binary.minor, ..VceTriple::default() };
        let mut draft = Draft::default();
        for instruction in self.binary.globals() {
            self.at = instruction.at;
            self.is_said[instruction.index] = match (instruction.opcode, instruction.words) {
                (opcode::CAPABILITY, &[value]) => {
                    enums::CAPABILITY.has(value) && push_new(&mut triple.capabilities, value)
                }
                (opcode::EXTENSION, words) => {
                    let known = str::from_utf8(&binary::text(words)).map(|it| enums::EXT.named(it));
                    known.ok().flatten().is_some_and(|it| push_new(&mut triple.extensions, it))
                }
                (opcode::MEMORY_MODEL, &[addressing, memory]) => {
                    ensure!(draft.attributes.is_empty(), self.at, "this is a second memory model");
                    draft.attributes.extend([
                        (name::ADDRESSING_MODEL, self.choice(enums::ADDRESSING_MODEL, addressing)?),
                        (name::MEMORY_MODEL, self.choice(enums::MEMORY_MODEL, memory)?),
                    ]);
                    true
                }
                _ => false,
            };
        }
        ensure!(!draft.attributes.is_empty(), 0, "the module has no `OpMemoryModel`");
        draft.attributes.push((name::VCE_TRIPLE, self.ir.attr(Attr::Triple(triple.into()))));
        Ok(draft)
    }

    /// An enumerant that the extension has no other way to say.
    pub(super) fn choice(&mut self, table: Table, value: u32) -> Result<AttrId> {
        match self.enumerant(table, value) {
            Some(attr) => Ok(attr),
            None => fail!(self.at, "the dialect has no {} {value:#x}", table.name()),
        }
    }

    pub(super) fn enumerant(&mut self, table: Table, value: u32) -> Option<AttrId> {
        table.has(value).then(|| self.ir.attr(Attr::Enum(table, value)))
    }

    /// MLIR's entry point has no name but its function's, so those functions choose first.
    pub(super) fn name_entry_points(&mut self) -> Result {
        let entry_points = self.binary.globals_with(opcode::ENTRY_POINT);
        for entry_point in entry_points {
            let function = self.binary.definition(entry_point.words[1], entry_point.at)?;
            let name = binary::text(&entry_point.words[2..]);
            let names = self.annotations.with(function.id, opcode::NAME);
            let own = names.iter().find(|it| binary::text(&it.words[1..]) == name);
            if (own.is_some() || self.options.strict)
                && function.opcode == opcode::FUNCTION
                && self.meanings.get(function.index).is_none()
                && let Ok(name) = str::from_utf8(&name)
                && !name.is_empty()
                && !is_anonymous(name)
                && self.claim_symbol(name)
            {
                own.into_iter().for_each(|own| self.is_said[own.index] = true);
                let symbol = Attr::Symbol(self.ir.name(name));
                *self.meanings.slot(function.index) =
                    Some(Meaning::Symbol(self.ir.attr(symbol), op::FUNC));
            }
        }
        Ok(())
    }

    pub(super) fn entry_point(&mut self, instruction: Instruction<'a>) -> Result {
        let operands = instruction.operands()?;
        let [Operand::Enum(_, model), Operand::Id(function), Operand::Text(name), ref listed @ ..] =
            operands[..]
        else {
            return self.extension(instruction, None);
        };
        let mut variables = Vec::new();
        for &variable in &instruction.words[instruction.words.len() - listed.len()..] {
            if let Meaning::Symbol(symbol, op::GLOBAL_VARIABLE) = self.meaning(variable)? {
                variables.push(symbol);
            }
        }
        let is_whole = variables.len() == listed.len() || self.options.strict;
        if let Meaning::Symbol(symbol, op::FUNC) = self.meaning(function)?
            && self.ir.text(symbol).is_some_and(|it| it.as_bytes() == binary::text(name))
            && let Some(model) = self.enumerant(enums::EXECUTION_MODEL, model).filter(|_| is_whole)
        {
            let variables = self.ir.attr(Attr::Array(variables.into()));
            let attributes = smallvec![
                (name::EXECUTION_MODEL, model),
                (name::FN, symbol),
                (name::INTERFACE, variables),
            ];
            self.append(op::ENTRY_POINT, Draft { attributes, ..Draft::default() });
            return Ok(());
        }
        self.extension(instruction, None)
    }

    pub(super) fn execution_mode(&mut self, instruction: Instruction<'a>) -> Result {
        let is_word = |operand: &Operand| matches!(operand, Operand::Word(_));
        let is_written = self.options.strict && self.sized_mode(instruction)?
            || instruction.opcode == opcode::EXECUTION_MODE
                && instruction.operands()?[2..].iter().all(is_word)
                && self.mode_operation(
                    instruction.words[0],
                    instruction.words[1],
                    &instruction.words[2..],
                )?;
        if is_written { Ok(()) } else { self.extension(instruction, None) }
    }

    /// Writes `spirv.ExecutionMode`, if that has the mode.
    pub(super) fn mode_operation(
        &mut self,
        function: Id,
        mode: u32,
        values: &[u32],
    ) -> Result<bool> {
        let (Meaning::Symbol(symbol, op::FUNC), Some(mode)) =
            (self.meaning(function)?, self.enumerant(enums::EXECUTION_MODE, mode))
        else {
            return Ok(false);
        };
        let values = self.ir.i32_array(values);
        let attributes =
            smallvec![(name::FN, symbol), (name::EXECUTION_MODE, mode), (name::VALUES, values)];
        self.append(op::EXECUTION_MODE, Draft { attributes, ..Draft::default() });
        Ok(true)
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) -> bool {
    let is_new = !list.contains(&item);
    list.extend(is_new.then_some(item));
    is_new
}
