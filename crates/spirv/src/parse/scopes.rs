//! The names of values and blocks. Either may be used before it is defined.

use std::num::NonZeroU32;

use gfxas_diag::nearest;
use rustc_hash::FxHashMap;

use super::scanner::continues_name;
use crate::error::{OffsetError, Result, ensure, fail};
use crate::ir::{BlockId, Ir, RegionId, Type, TypeId, ValueId};

/// `%name` or `%name#index`. The name stays in the text, since most are only numbers.
#[derive(Debug, Clone, Copy)]
pub struct ValueName {
    /// Where the `%` stands.
    pub at: u32,
    pub length: NonZeroU32,
    /// What the name says if it is a number, and else `u32::MAX`.
    pub number: u32,
    pub index: u32,
}

impl ValueName {
    pub fn name(self, text: &str) -> &str {
        &text[self.at as usize + 1..][..self.length.get() as usize]
    }
}

/// The last value that had a name. The name is in scope for as long as the region is open.
type Binding = Option<(ValueId, RegionId)>;

/// Values that are not yet defined, with their first use. A use may not give a type.
pub type Awaited<'a> = FxHashMap<(&'a str, u32), (ValueId, u32, Option<TypeId>)>;

#[derive(Default)]
pub struct Scopes<'a> {
    text: &'a str,
    /// The values `%0`, `%1` and so on, which are most of those in generated text.
    numbered: Vec<Binding>,
    named: FxHashMap<(&'a str, u32), Binding>,
    awaited: Awaited<'a>,
    regions: Vec<RegionScope<'a>>,
    is_open: Vec<bool>,
    /// Emptied maps of blocks, which keep their memory.
    spare_maps: Vec<BlockNames<'a>>,
}

/// Each block, with its first use for as long as it is not defined.
type BlockNames<'a> = FxHashMap<&'a str, (BlockId, Option<u32>)>;

struct RegionScope<'a> {
    region: RegionId,
    blocks: BlockNames<'a>,
}

/// Emptying a map visits all of it, so one that has room for more blocks than this is not kept.
const MOST_SPARE_BLOCKS: usize = 64;

impl<'a> Scopes<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn enter(&mut self, region: RegionId) {
        self.is_open.resize(self.is_open.len().max(region.index() + 1), false);
        self.is_open[region.index()] = true;
        self.regions
            .push(RegionScope { region, blocks: self.spare_maps.pop().unwrap_or_default() });
    }

    pub fn leave(&mut self) -> Result {
        let Some(RegionScope { region, mut blocks }) = self.regions.pop() else { return Ok(()) };
        self.is_open[region.index()] = false;
        let missing = blocks.drain().filter_map(|(name, (_, used))| Some((used?, name))).min();
        self.spare_maps.extend(Some(blocks).filter(|it| it.capacity() <= MOST_SPARE_BLOCKS));
        missing.map_or(Ok(()), |(at, name)| Err(undefined(self.text, at, '^', name)))
    }

    /// How many regions are open.
    pub fn depth(&self) -> usize {
        self.regions.len()
    }

    /// Forgets an operation that started at `start`, when `depth` regions were open.
    pub fn unwind(&mut self, depth: usize, start: u32) {
        self.regions.drain(depth..).for_each(|scope| self.is_open[scope.region.index()] = false);
        self.awaited.retain(|_, first_use| first_use.1 < start);
    }

    /// Sets aside the awaited values, since a function must define all that it uses.
    pub fn start_function(&mut self) -> Awaited<'a> {
        std::mem::take(&mut self.awaited)
    }

    pub fn end_function(&mut self, outside: Awaited<'a>) -> Result {
        let verdict = self.require_all_defined();
        self.awaited = outside;
        verdict
    }

    /// Fails if a value was used and never defined.
    pub fn require_all_defined(&self) -> Result {
        match self.awaited.iter().map(|(key, &(_, at, _))| (at, key)).min() {
            Some((at, (name, 0))) => Err(undefined(self.text, at, '%', name)),
            Some((at, (name, index))) => fail!(at, "`%{name}#{index}` is not defined"),
            None => Ok(()),
        }
    }

    /// The place of a name in `numbered`. A text has fewer values than a quarter of its bytes.
    #[inline]
    fn number(&self, name: ValueName) -> Option<usize> {
        (name.index == 0 && (name.number as usize) < self.text.len() / 4)
            .then_some(name.number as usize)
    }

    fn key(&self, name: ValueName) -> (&'a str, u32) {
        (name.name(self.text), name.index)
    }

    #[inline]
    pub fn resolve(&mut self, ir: &mut Ir, used: ValueName, ty: Option<TypeId>) -> Result<ValueId> {
        let binding = match self.number(used) {
            Some(number) => self.numbered.get(number),
            None => self.named.get(&self.key(used)),
        };
        match binding {
            Some(&Some((value, region))) if self.is_open[region.index()] => match ty {
                Some(ty) if ty != ir[value].ty => {
                    Err(mismatch(ir, self.text, used, ir[value].ty, ty))
                }
                _ => Ok(value),
            },
            _ => self.await_value(ir, used, ty),
        }
    }

    #[cold]
    fn await_value(&mut self, ir: &mut Ir, used: ValueName, ty: Option<TypeId>) -> Result<ValueId> {
        let (value, _, known) = self.awaited.entry(self.key(used)).or_insert_with(|| {
            let none = ir.ty(Type::None);
            (ir.new_value(none), used.at, ty)
        });
        *known = known.or(ty);
        match (*known, ty) {
            (Some(known), Some(ty)) if known != ty => Err(mismatch(ir, self.text, used, known, ty)),
            _ => Ok(*value),
        }
    }

    pub fn define(&mut self, ir: &mut Ir, name: ValueName, ty: TypeId) -> Result<ValueId> {
        let awaited =
            if self.awaited.is_empty() { None } else { self.awaited.remove(&self.key(name)) };
        let value = match awaited {
            Some((_, _, Some(used_as))) if used_as != ty => {
                return Err(mismatch(ir, self.text, name, ty, used_as));
            }
            Some((value, ..)) => value,
            None => ir.new_value(ty),
        };
        ir[value].ty = ty;
        let binding = match self.number(name) {
            Some(number) => {
                if number >= self.numbered.len() {
                    self.numbered.resize(number + 64, None);
                }
                &mut self.numbered[number]
            }
            None => self.named.entry(self.key(name)).or_default(),
        };
        let region = self.regions.last().expect("the file itself is a region").region;
        let is_taken = binding.is_some_and(|(_, region)| self.is_open[region.index()]);
        ensure!(!is_taken, name.at, "`%{}` is defined twice", name.name(self.text));
        *binding = Some((value, region));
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

#[cold]
fn mismatch(ir: &Ir, text: &str, value: ValueName, actual: TypeId, used_as: TypeId) -> OffsetError {
    let (actual, used_as) = (ir.show(actual), ir.show(used_as));
    OffsetError::new(
        value.at,
        format!("`%{}` has the type {actual}, but is used as {used_as}", value.name(text)),
    )
}

/// The scopes are closed by now, so the suggestion comes from all the names in the text.
fn undefined(text: &str, at: u32, sigil: char, name: &str) -> OffsetError {
    let fault = OffsetError::new(at, format!("`{sigil}{name}` is not defined here"));
    let names = text.split(sigil).skip(1);
    let names =
        names.map(|rest| &rest[..rest.bytes().take_while(|&it| continues_name(it)).count()]);
    let is_word = name.len() > 2 && !name.ends_with(|c: char| c.is_ascii_digit());
    match nearest(name, names.filter(|&other| is_word && other != name)) {
        Some(near) => fault.help(format!("did you mean `{sigil}{near}`?")),
        None => fault,
    }
}
