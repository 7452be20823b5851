//! Entry points and their modes. Their lists of variables depend on the version, so they come last.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Builder, Id, Section};
use crate::error::Result;
use crate::grammar::{Entry, Kind};
use crate::ir::OpId;
use crate::tables::{khronos, name, opcode, storage};

/// From this minor version on, an entry point lists all its variables, each once.
const LISTS_ALL_SINCE: u8 = 4;

/// Up to so many entry points, each walks all that it calls. More share the walks' results.
const FEW_ENTRY_POINTS: usize = 32;

/// For some functions, the variables that they use directly or through calls.
type Reached = FxHashMap<Id, Vec<Id>>;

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

    fn uses(&self, function: Id) -> &[Id] {
        self.uses.get(&function).map_or(&[], Vec::as_slice)
    }

    /// Adds the variables that a function uses and that `all` lacks.
    fn gather(&self, function: Id, minor: u8, known: &Reached, all: &mut Vec<Id>) {
        let (mut seen, mut functions) = (FxHashSet::from_iter(all.iter().copied()), vec![function]);
        while let Some(function) = functions.pop() {
            for &used in known.get(&function).map_or_else(|| self.uses(function), Vec::as_slice) {
                match seen.insert(used) {
                    true if self.must_list(used, minor) => all.push(used),
                    true => functions.push(used),
                    false => {}
                }
            }
        }
    }

    /// The variables of each function that can be reached in several ways. Callees come first, so
    /// every other function is walked only once.
    fn shared_functions(&self, minor: u8) -> Reached {
        let (mut ways, mut callees_first) = (FxHashMap::<Id, u32>::default(), Vec::new());
        let roots: Vec<_> = self.pending.iter().map(|entry| entry.function).collect();
        let mut path = vec![(None, roots.iter())];
        while let Some((function, rest)) = path.last_mut() {
            let Some(&next) = rest.next() else {
                callees_first.extend(*function);
                path.pop();
                continue;
            };
            if *ways.entry(next).and_modify(|count| *count += 1).or_insert(1) == 1 {
                path.push((Some(next), self.uses(next).iter()));
            }
        }
        let mut known = Reached::default();
        for function in callees_first.into_iter().filter(|it| ways[it] > 1) {
            let mut variables = Vec::new();
            self.gather(function, minor, &known, &mut variables);
            known.insert(function, variables);
        }
        known
    }
}

impl Builder<'_> {
    pub(super) fn entry_point(&mut self, op: OpId) -> Result {
        let (ir, symbol) = (self.ir, self.required(op, name::FN));
        let model = ir.word_of(op, name::EXECUTION_MODEL).unwrap_or(0);
        let function = self.symbol(symbol)?;
        let name = self.out.text(ir.text(symbol).unwrap_or_default().as_bytes())?;
        let mut operands = [&[model, function], &name[..]].concat();
        for &variable in ir.items(ir.attribute(op, name::INTERFACE)) {
            operands.push(self.symbol(variable)?);
        }
        self.add_entry_point(operands)
    }

    /// Keeps the operands of an `OpEntryPoint` until its list of variables can be completed.
    pub(super) fn add_entry_point(&mut self, mut start: Vec<u32>) -> Result {
        let (at, function) = (self.out.at, start[1]);
        self.out.examine(Entry::core(opcode::ENTRY_POINT), &start)?;
        let name_words = start[2..].iter().take_while(|&word| word >> 24 != 0).count() + 1;
        let listed = start.split_off(2 + name_words);
        if !listed.iter().all(|&variable| self.interfaces.must_list(variable, 0)) {
            let what = "listing a variable that is neither Input nor Output";
            self.out.needs.version(what, LISTS_ALL_SINCE, at);
        }
        self.interfaces.has_entry_point = true;
        self.interfaces.pending.push(EntryPoint { at, function, start, listed });
        Ok(())
    }

    /// Each entry point gets the variables that the text lists, and those that it should have.
    pub(super) fn write_entry_points(&mut self, minor: u8) -> Result {
        let interfaces = &self.interfaces;
        let shares = interfaces.pending.len() > FEW_ENTRY_POINTS;
        let known = if shares { interfaces.shared_functions(minor) } else { Reached::default() };
        for entry in &interfaces.pending {
            let (mut all, mut seen) = (entry.listed.clone(), FxHashSet::default());
            all.retain(|&variable| seen.insert(variable) || minor < LISTS_ALL_SINCE);
            interfaces.gather(entry.function, minor, &known, &mut all);
            self.out.at = entry.at;
            self.out.append(
                Section::EntryPoints,
                opcode::ENTRY_POINT,
                &[&entry.start, &all[..]].concat(),
            )?;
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
