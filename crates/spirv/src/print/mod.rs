//! Operations to text, as `mlir-opt` prints them.

mod attributes;
mod custom;
mod names;
mod operations;
mod template;
mod types;

pub use names::Names;
use rustc_hash::FxHashMap;

use crate::Options;
use crate::fault::{Fault, Result, shorten};
use crate::ir::{AttrId, Ir, OpId, TypeId};

struct Printer<'a> {
    ir: &'a Ir,
    out: String,
    options: &'a Options,
    indent: usize,
    names: &'a Names,
    /// Where in `out` a type or a float was first spelt, since copying is quicker than spelling.
    spelt_types: FxHashMap<TypeId, std::ops::Range<usize>>,
    spelt_floats: FxHashMap<(u64, TypeId), (std::ops::Range<usize>, bool)>,
    aliases: FxHashMap<TypeId, &'a str>,
    /// The named structs whose members are being printed.
    open_structs: Vec<TypeId>,
    /// How many types are being printed, one inside the other.
    depth: usize,
    is_too_deep: bool,
    /// Whether a module may go to several threads. Splitting again inside a part, or after a failed
    /// try, would double the work at each level of nested modules.
    may_split: bool,
}

/// Prints the definitions of `aliases`, and then `root` with them in place of their types.
pub fn print(
    ir: &Ir,
    root: OpId,
    names: &Names,
    aliases: &[(TypeId, String)],
    options: &Options,
) -> Result<String> {
    let mut printer = Printer::new(ir, names, options);
    printer.may_split = options.shares_work(ir);
    for (ty, alias) in aliases {
        printer.pieces(&["!", alias, " = "]);
        printer.spell_type(*ty);
        printer.put("\n");
        printer.aliases.insert(*ty, alias);
        printer.spelt_types.remove(ty);
    }
    printer.operation(root);
    printer.put("\n");
    if printer.is_too_deep {
        return Err(Fault::too_deep(ir[root].at, options.max_nesting));
    }
    if printer.is_full() {
        return Err(Fault::too_large(ir[root].at, options.max_output));
    }
    Ok(printer.out)
}

impl Ir {
    /// A type for a message, in backquotes.
    pub fn show(&self, ty: TypeId) -> String {
        self.excerpt(|printer| printer.ty(ty))
    }

    pub fn show_attr(&self, attr: AttrId) -> String {
        self.excerpt(|printer| printer.attribute(attr))
    }

    fn excerpt(&self, print: impl FnOnce(&mut Printer)) -> String {
        let options = Options { max_output: 256, ..Options::default() };
        let names = Names::default();
        let mut printer = Printer::new(self, &names, &options);
        print(&mut printer);
        format!("`{}`", shorten(&printer.out))
    }
}

impl<'a> Printer<'a> {
    fn new(ir: &'a Ir, names: &'a Names, options: &'a Options) -> Self {
        Self {
            ir,
            out: String::new(),
            options,
            indent: 0,
            names,
            spelt_types: Default::default(),
            spelt_floats: Default::default(),
            aliases: Default::default(),
            open_structs: Vec::new(),
            depth: 0,
            is_too_deep: false,
            may_split: false,
        }
    }

    /// Past the limit, types and attributes are left out, so that printing ends quickly.
    fn is_full(&self) -> bool {
        self.out.len() > self.options.max_output || self.is_too_deep
    }

    #[inline]
    fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn pieces(&mut self, pieces: &[&str]) {
        pieces.iter().for_each(|piece| self.put(piece));
    }

    fn number(&mut self, number: impl Into<i128>) {
        push_number(&mut self.out, number.into());
    }

    fn new_line(&mut self, indent: usize) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", indent));
    }

    fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.put(", ");
            }
            print(self, item);
        }
    }

    fn bracketed<T>(
        &mut self,
        brackets: &str,
        items: impl IntoIterator<Item = T>,
        print: impl FnMut(&mut Self, T),
    ) {
        self.put(&brackets[..1]);
        self.separated(items, print);
        self.put(&brackets[1..]);
    }

    fn string(&mut self, bytes: &[u8]) {
        self.put("\"");
        for &byte in bytes {
            match byte {
                b'\\' => self.put("\\\\"),
                b' ' | b'!' | b'#'..=b'~' => self.out.push(byte.into()),
                _ => {
                    self.put("\\");
                    push_hex(&mut self.out, byte);
                }
            }
        }
        self.put("\"");
    }

    /// A name, in quotes if it needs them.
    fn identifier(&mut self, name: &str) {
        if is_identifier(name) { self.put(name) } else { self.string(name.as_bytes()) }
    }

    fn symbol(&mut self, attr: AttrId) {
        self.put("@");
        self.identifier(self.ir.text(attr).unwrap_or_default());
    }
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte))
}

/// `number` has at most 64 bits beside its sign.
fn push_number(out: &mut String, number: i128) {
    fn digits(out: &mut String, number: u64) {
        if number >= 10 {
            digits(out, number / 10);
        }
        out.push(char::from(b'0' + (number % 10) as u8));
    }
    if number < 0 {
        out.push('-');
    }
    digits(out, number.unsigned_abs() as u64);
}

fn push_hex(out: &mut String, byte: u8) {
    out.extend(
        [byte >> 4, byte & 15].map(|digit| char::from(b"0123456789ABCDEF"[usize::from(digit)])),
    );
}
