//! The names that MLIR gives values and blocks.

use rustc_hash::FxHashSet;

use super::{push_hex, push_number};
use crate::ir::{Attr, BlockId, Ir, OpId, Type, ValueId};
use crate::tables::{name, op};

/// A value takes no more of a symbol's name, since each use prints it again.
const LONGEST_STEM: usize = 1024;

#[derive(Default)]
pub struct Names {
    text: String,
    /// The part of `text` that is each value's name.
    values: Vec<(usize, usize)>,
    blocks: Vec<u32>,
}

/// A region starts counting where the region around it ended.
#[derive(Default, Clone, Copy)]
struct Counters {
    value: u32,
    argument: u32,
    conflict: u32,
}

struct Namer<'a> {
    ir: &'a Ir,
    names: Names,
    /// The generic form has only numbers, and never repeats one.
    is_generic: bool,
    next: Counters,
    taken: FxHashSet<Box<str>>,
}

impl Names {
    pub fn assign(ir: &Ir, root: OpId, is_generic: bool) -> Self {
        let (values, blocks) = (vec![(0, 0); ir.value_count()], vec![0; ir.block_count()]);
        let names = Self { text: String::new(), values, blocks };
        let mut namer =
            Namer { ir, names, is_generic, next: Counters::default(), taken: FxHashSet::default() };
        namer.region(root);
        namer.names
    }

    pub fn value(&self, value: ValueId) -> &str {
        let (start, end) = self.values[value.index()];
        &self.text[start..end]
    }

    pub fn block(&self, block: BlockId) -> u32 {
        self.blocks[block.index()]
    }
}

impl Namer<'_> {
    fn region(&mut self, owner: OpId) {
        let (ir, outside) = (self.ir, self.next);
        let mut named = Vec::new();
        for (number, &block) in (0..).zip(ir.blocks(owner)) {
            self.names.blocks[block.index()] = number;
            for &argument in &ir[block].arguments {
                let (prefix, counter) = match number {
                    0 => ("%arg", &mut self.next.argument),
                    _ => ("%", &mut self.next.value),
                };
                let number = take(counter);
                self.set(argument, |text| push_numbered(text, prefix, number));
            }
            ir[block].ops.iter().for_each(|&op| self.results(op, &mut named));
        }
        for inner in ir.children(owner).rev().filter(|&op| ir[op].region.is_some()) {
            self.region(inner);
        }
        if !self.is_generic {
            self.next = outside;
            named.into_iter().for_each(|value| _ = self.taken.remove(self.names.value(value)));
        }
    }

    fn set(&mut self, value: ValueId, spell: impl FnOnce(&mut String)) {
        let start = self.names.text.len();
        spell(&mut self.names.text);
        self.names.values[value.index()] = (start, self.names.text.len());
    }

    fn results(&mut self, op: OpId, named: &mut Vec<ValueId>) {
        let (ir, results) = (self.ir, self.ir.results(op));
        let Some(&first) = results.first() else { return };
        if !self.is_generic && matches!(ir[op].kind, op::CONSTANT | op::MLIR_ADDRESSOF) {
            self.set(first, |text| suggest(ir, op, text));
            return self.make_unique(first, named);
        }
        let number = take(&mut self.next.value);
        for (index, &result) in (0..).zip(results) {
            self.set(result, |text| {
                push_numbered(text, "%", number);
                if results.len() > 1 {
                    push_numbered(text, "#", index);
                }
            });
        }
    }

    /// Adds a number to the name just given, if another value has it.
    fn make_unique(&mut self, value: ValueId, named: &mut Vec<ValueId>) {
        let Names { text, values, .. } = &mut self.names;
        let (start, stem_end) = values[value.index()];
        while self.taken.contains(&text[start..]) {
            text.truncate(stem_end);
            push_numbered(text, "_", take(&mut self.next.conflict));
        }
        values[value.index()].1 = text.len();
        self.taken.insert(text[start..].into());
        named.push(value);
    }
}

fn take(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}

fn push_numbered(text: &mut String, prefix: &str, number: u32) {
    text.push_str(prefix);
    push_number(text, number.into());
}

/// The name of a constant or an address.
fn suggest(ir: &Ir, op: OpId, text: &mut String) {
    text.push('%');
    if let Some(symbol) = ir.attribute(op, name::VARIABLE).and_then(|attr| ir.text(attr)) {
        push_sanitized(text, symbol);
        return text.push_str("_addr");
    }
    let ty = ir[ir.results(op)[0]].ty;
    let value = ir.attribute(op, name::VALUE).map(|value| &ir[value]);
    match (&ir[ty], value) {
        (Type::Int(1, _), Some(Attr::Number(bits, _))) => {
            return text.push_str(if *bits == 0 { "false" } else { "true" });
        }
        (Type::Int(..), Some(&Attr::Number(bits, _))) => {
            text.push_str("cst");
            push_number(text, ir.signed(bits, ty));
            text.push('_');
        }
        (Type::Float(_), _) => text.push_str("cst_"),
        (&Type::Vector(length, _), _) => {
            push_numbered(text, "cst_vec_", length);
            text.push('x');
        }
        _ => return text.push_str("cst"),
    }
    super::types::push_scalar(text, &ir[ir.scalar(ty)]);
}

fn push_sanitized(text: &mut String, name: &str) {
    let start = text.len();
    for byte in name.bytes().take(LONGEST_STEM) {
        match byte {
            b' ' => text.push('_'),
            _ if byte.is_ascii_alphanumeric() || b"$._-".contains(&byte) => text.push(byte.into()),
            _ => push_hex(text, byte),
        }
    }
    // An escape can bring a digit too, and a name that starts with one must be a number.
    if text[start..].starts_with(|c: char| c.is_ascii_digit()) {
        text.insert(start, '_');
    }
}
