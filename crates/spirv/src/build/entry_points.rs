//! Entry points and their modes. Their lists of variables depend on the version, so they come last.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Builder, Id, Section};
use crate::fault::Result;
use crate::grammar::{Entry, Kind};
use crate::ir::OpId;
use crate::tables::{khronos, name, opcode, storage};

/// From this minor version on, an entry point lists all its variables, each once.
const LISTS_ALL_SINCE: u8 = 4;

#[derive(Default)]
pub struct Interfaces {
    pub has_entry_point: bool,
    /// The storage class of each global variable.
    pub variables: FxHashMap<Id, u32>,
    /// The symbols that each function refers to.
    pub uses: FxHashMap<Id, Vec<Id>>,
    pending: Vec<EntryPoint>,
}

struct EntryPoint {
    at: u32,
    function: Id,
    /// The operands before the variables.
    start: Vec<u32>,
    listed: Vec<Id>,
}

impl Interfaces {
    fn must_list(&self, variable: Id, minor: u8) -> bool {
        let is_stream = |class| matches!(class, storage::INPUT | storage::OUTPUT);
        self.variables.get(&variable).is_some_and(|&it| minor >= LISTS_ALL_SINCE || is_stream(it))
    }

    /// The variables that the text lists, and those that it should have.
    fn complete(&self, entry: &EntryPoint, minor: u8) -> Vec<Id> {
        let (mut all, mut seen) = (entry.listed.clone(), FxHashSet::default());
        all.retain(|&variable| seen.insert(variable) || minor < LISTS_ALL_SINCE);
        let mut functions = vec![entry.function];
        while let Some(function) = functions.pop() {
            for &used in self.uses.get(&function).into_iter().flatten() {
                match seen.insert(used) {
                    true if self.must_list(used, minor) => all.push(used),
                    true => functions.push(used),
                    false => {}
                }
            }
        }
        all
    }
}

impl Builder<'_> {
    pub(super) fn entry_point(&mut self, op: OpId) -> Result {
        let (ir, at, symbol) = (self.ir, self.out.at, self.required(op, name::FN));
        let model = ir.word_of(op, name::EXECUTION_MODEL).unwrap_or(0);
        let function = self.symbol(symbol)?;
        let name = self.out.text(ir.text(symbol).unwrap_or_default().as_bytes())?;
        let start = [&[model, function], &name[..]].concat();
        self.out.examine(Entry::core(opcode::ENTRY_POINT), &start)?;

        let listed = ir.items(ir.attribute(op, name::INTERFACE)).iter();
        let listed = listed.map(|&variable| self.symbol(variable)).collect::<Result<Vec<_>>>()?;
        if !listed.iter().all(|&variable| self.interfaces.must_list(variable, 0)) {
            let what = "listing a variable that is neither Input nor Output";
            self.out.needs.version(what, LISTS_ALL_SINCE, at);
        }
        self.interfaces.has_entry_point = true;
        self.interfaces.pending.push(EntryPoint { at, function, start, listed });
        Ok(())
    }

    pub(super) fn write_entry_points(&mut self, minor: u8) -> Result {
        for entry in &self.interfaces.pending {
            let operands = [&entry.start[..], &self.interfaces.complete(entry, minor)].concat();
            self.out.at = entry.at;
            self.out.append(Section::EntryPoints, opcode::ENTRY_POINT, &operands)?;
        }
        Ok(())
    }

    /// The numbers of a mode such as `LocalSizeId` become constants.
    pub(super) fn execution_mode(&mut self, op: OpId) -> Result {
        let ir = self.ir;
        let mode = ir.word_of(op, name::EXECUTION_MODE).unwrap_or(0);
        let parameters = khronos::EXECUTION_MODE.entry(mode).map_or(&[][..], Entry::parameters);
        let takes_ids = parameters.iter().any(|parameter| parameter.kind == Kind::Id);
        let mut operands = vec![self.symbol(self.required(op, name::FN))?, mode];
        for &value in ir.items(ir.attribute(op, name::VALUES)) {
            let value = ir.integer(value).unwrap_or(0) as u32;
            operands.push(if takes_ids { self.out.word_constant(value)? } else { value });
        }
        let opcode = if takes_ids { opcode::EXECUTION_MODE_ID } else { opcode::EXECUTION_MODE };
        self.out.emit(Section::Modes, opcode, &operands)
    }
}
