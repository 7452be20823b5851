//! The names that MLIR gives values and blocks.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{SHORT, push_hex, push_number};
use crate::ir::{Attr, Ir, OpId, SmallList, Type, ValueId};
use crate::tables::{name, op};

/// A value takes no more of a symbol's name, since each use prints it again.
const LONGEST_STEM: usize = 1024;

#[derive(Default)]
pub struct Names {
    pub text: Vec<u8>,
    /// The part of `text` that is each value's name.
    values: Vec<(usize, usize)>,
    /// Each name that is more than a number, with the region that last gave it out.
    taken: FxHashMap<Box<[u8]>, usize>,
    /// For each region that has been entered, whether it is still open.
    is_open: Vec<bool>,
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
    names: &'a mut Names,
    /// The generic form has only numbers, and never repeats one.
    is_generic: bool,
    next: Counters,
}

impl Names {
    /// Names the values inside `root`, and forgets all others.
    pub fn assign(&mut self, ir: &Ir, root: OpId, is_generic: bool) {
        self.text.clear();
        self.values.resize(ir.value_count(), (0, 0));
        Namer { ir, names: self, is_generic, next: Counters::default() }.region(root);
        self.text.extend([b' '; SHORT]);
    }

    /// Names the values directly in a module, apart from those that its functions had.
    pub fn assign_globals(&mut self, ir: &Ir, module: OpId) {
        self.values.resize(ir.value_count(), (0, 0));
        for (number, &value) in (0..).zip(ir.children(module).flat_map(|op| ir.results(op))) {
            self.set(value, |text| push_numbered(text, "%global", number));
        }
    }

    /// Where in `text` a value's name is.
    pub fn value(&self, value: ValueId) -> Range<usize> {
        let (start, end) = self.values[value.index()];
        start..end
    }

    fn set(&mut self, value: ValueId, spell: impl FnOnce(&mut Vec<u8>)) {
        let start = self.text.len();
        spell(&mut self.text);
        self.values[value.index()] = (start, self.text.len());
    }
}

impl Namer<'_> {
    fn region(&mut self, owner: OpId) {
        let (ir, outside, region) = (self.ir, self.next, self.names.is_open.len());
        let mut inner = SmallList::<_>::new();
        self.names.is_open.push(true);
        for (number, &block) in ir.blocks(owner).iter().enumerate() {
            for &argument in &ir[block].arguments {
                let (prefix, counter) = match number {
                    0 => ("%arg", &mut self.next.argument),
                    _ => ("%", &mut self.next.value),
                };
                let number = take(counter);
                self.names.set(argument, |text| push_numbered(text, prefix, number));
            }
            for &op in &ir[block].ops {
                self.results(op, region);
                if ir.region(op).is_some() {
                    inner.push(op);
                }
            }
        }
        inner.iter().rev().for_each(|&op| self.region(op));
        self.names.is_open[region] = false;
        if !self.is_generic {
            self.next = outside;
        }
    }

    fn results(&mut self, op: OpId, region: usize) {
        let (ir, results) = (self.ir, self.ir.results(op));
        let Some(&first) = results.first() else { return };
        if !self.is_generic && matches!(ir[op].kind, op::CONSTANT | op::MLIR_ADDRESSOF) {
            self.names.set(first, |text| suggest(ir, op, text));
            return self.make_unique(first, region);
        }
        let number = take(&mut self.next.value);
        for (index, &result) in (0..).zip(results) {
            self.names.set(result, |text| {
                push_numbered(text, "%", number);
                if results.len() > 1 {
                    push_numbered(text, "#", index);
                }
            });
        }
    }

    /// Adds a number to the name just given, if another value has it.
    fn make_unique(&mut self, value: ValueId, region: usize) {
        let Names { text, values, taken, is_open } = &mut *self.names;
        let (start, stem_end) = values[value.index()];
        loop {
            match taken.get_mut(&text[start..]) {
                Some(holder) if is_open[*holder] => {}
                Some(holder) => break *holder = region,
                None => {
                    taken.insert(text[start..].into(), region);
                    break;
                }
            }
            text.truncate(stem_end);
            push_numbered(text, "_", take(&mut self.next.conflict));
        }
        values[value.index()].1 = text.len();
    }
}

fn take(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}

fn push_str(text: &mut Vec<u8>, piece: &str) {
    text.extend_from_slice(piece.as_bytes());
}

#[inline]
fn push_numbered(text: &mut Vec<u8>, prefix: &str, number: u32) {
    push_str(text, prefix);
    push_number(text, number.into());
}

/// The name of a constant or an address.
fn suggest(ir: &Ir, op: OpId, text: &mut Vec<u8>) {
    text.push(b'%');
    if let Some(symbol) = ir.attribute(op, name::VARIABLE).and_then(|attr| ir.text(attr)) {
        push_sanitized(text, symbol);
        return push_str(text, "_addr");
    }
    let ty = ir[ir.results(op)[0]].ty;
    let value = ir.attribute(op, name::VALUE).map(|value| &ir[value]);
    match (&ir[ty], value) {
        (Type::Int(1, _), Some(Attr::Number(bits, _))) => {
            return push_str(text, if *bits == 0 { "false" } else { "true" });
        }
        (Type::Int(..), Some(&Attr::Number(bits, _))) => {
            push_str(text, "cst");
            push_number(text, ir.signed(bits, ty));
            text.push(b'_');
        }
        (Type::Float(_), _) => push_str(text, "cst_"),
        (&Type::Vector(length, _), _) => {
            push_numbered(text, "cst_vec_", length);
            text.push(b'x');
        }
        _ => return push_str(text, "cst"),
    }
    super::types::push_scalar(text, &ir[ir.scalar(ty)]);
}

fn push_sanitized(text: &mut Vec<u8>, name: &str) {
    let start = text.len();
    for byte in name.bytes().take(LONGEST_STEM) {
        match byte {
            b' ' => text.push(b'_'),
            _ if byte.is_ascii_alphanumeric() || b"$._-".contains(&byte) => text.push(byte),
            _ => push_hex(text, byte),
        }
    }
    // An escape can bring a digit too, and a name that starts with one must be a number.
    if text.get(start).is_some_and(u8::is_ascii_digit) {
        text.insert(start, b'_');
    }
}
