//! The names of values and blocks. Either may be used before it is defined.

use gfxas_diag::nearest;
use rustc_hash::FxHashMap;

use crate::fault::{Fault, Result, ensure, fail};
use crate::ir::{BlockId, Ir, RegionId, Type, TypeId, ValueId};

/// `%name` or `%name#index`, and where it stands.
#[derive(Debug, Clone, Copy)]
pub struct Use<'a> {
    pub name: &'a str,
    pub index: u32,
    pub at: u32,
}

#[derive(Default)]
pub struct Scopes<'a> {
    values: FxHashMap<(&'a str, u32), ValueId>,
    /// The keys of `values`, in the order of their definition.
    defined: Vec<(&'a str, u32)>,
    /// Values that are not yet defined, with their first use. A use may not give a type.
    awaited: FxHashMap<(&'a str, u32), (ValueId, u32, Option<TypeId>)>,
    regions: Vec<RegionScope<'a>>,
}

struct RegionScope<'a> {
    region: RegionId,
    defined_before: usize,
    /// Each block, with its first use for as long as it is not defined.
    blocks: FxHashMap<&'a str, (BlockId, Option<u32>)>,
}

impl<'a> Scopes<'a> {
    pub fn enter(&mut self, region: RegionId) {
        let (defined_before, blocks) = (self.defined.len(), FxHashMap::default());
        self.regions.push(RegionScope { region, defined_before, blocks });
    }

    pub fn leave(&mut self, text: &str) -> Result {
        let Some(scope) = self.regions.pop() else { return Ok(()) };
        for key in self.defined.drain(scope.defined_before..) {
            self.values.remove(&key);
        }
        let missing = scope.blocks.iter().filter_map(|(name, &(_, used))| Some((used?, name)));
        match missing.min() {
            Some((at, name)) => Err(undefined(text, at, '^', name)),
            None => Ok(()),
        }
    }

    /// Fails if a value was used and never defined.
    pub fn finish(&self, text: &str) -> Result {
        match self.awaited.iter().map(|(key, &(_, at, _))| (at, key)).min() {
            Some((at, (name, 0))) => Err(undefined(text, at, '%', name)),
            Some((at, (name, index))) => fail!(at, "`%{name}#{index}` is not defined"),
            None => Ok(()),
        }
    }

    pub fn resolve(&mut self, ir: &mut Ir, used: Use<'a>, ty: Option<TypeId>) -> Result<ValueId> {
        let key = (used.name, used.index);
        let (value, known) = match self.values.get(&key) {
            Some(&value) => (value, Some(ir[value].ty)),
            None => {
                let (value, _, known) = self.awaited.entry(key).or_insert_with(|| {
                    let none = ir.ty(Type::None);
                    (ir.new_value(none), used.at, ty)
                });
                *known = known.or(ty);
                (*value, *known)
            }
        };
        match (known, ty) {
            (Some(known), Some(ty)) if known != ty => Err(mismatch(ir, used, known, ty)),
            _ => Ok(value),
        }
    }

    pub fn define(&mut self, ir: &mut Ir, name: Use<'a>, ty: TypeId) -> Result<ValueId> {
        let key = (name.name, name.index);
        let awaited = if self.awaited.is_empty() { None } else { self.awaited.remove(&key) };
        let value = match awaited {
            Some((_, _, Some(used_as))) if used_as != ty => {
                return Err(mismatch(ir, name, ty, used_as));
            }
            Some((value, ..)) => value,
            None => ir.new_value(ty),
        };
        ir[value].ty = ty;
        ensure!(
            self.values.insert(key, value).is_none(),
            name.at,
            "`%{}` is defined twice",
            name.name
        );
        self.defined.push(key);
        Ok(value)
    }

    fn block_entry(&mut self, ir: &mut Ir, name: &'a str, at: u32) -> &mut (BlockId, Option<u32>) {
        let scope = self.regions.last_mut().expect("the file itself is a region");
        scope.blocks.entry(name).or_insert_with(|| (ir.new_block(scope.region), Some(at)))
    }

    pub fn use_block(&mut self, ir: &mut Ir, name: &'a str, at: u32) -> BlockId {
        self.block_entry(ir, name, at).0
    }

    pub fn define_block(&mut self, ir: &mut Ir, name: &'a str, at: u32) -> Result<BlockId> {
        let (block, awaited) = self.block_entry(ir, name, at);
        ensure!(awaited.take().is_some(), at, "the block `^{name}` is defined twice");
        Ok(*block)
    }
}

fn mismatch(ir: &Ir, value: Use, actual: TypeId, used_as: TypeId) -> Fault {
    let (actual, used_as) = (ir.show(actual), ir.show(used_as));
    Fault::new(
        value.at,
        format!("`%{}` has the type {actual}, but is used as {used_as}", value.name),
    )
}

/// The scopes are closed by now, so the suggestion comes from all the names in the text.
fn undefined(text: &str, at: u32, sigil: char, name: &str) -> Fault {
    let fault = Fault::new(at, format!("`{sigil}{name}` is not defined here"));
    let names =
        text.split(sigil).skip(1).filter_map(|rest| rest.split(|c| !continues_name(c)).next());
    let is_word = name.len() > 2 && !name.ends_with(|c: char| c.is_ascii_digit());
    match nearest(name, names.filter(|&other| is_word && other != name)) {
        Some(near) => fault.help(format!("did you mean `{sigil}{near}`?")),
        None => fault,
    }
}

fn continues_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_$.-".contains(c)
}
