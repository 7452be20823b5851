//! Text to operations. Errors are placed where MLIR places them.

mod attributes;
mod custom;
mod dialect_attributes;
mod extension;
mod foreign;
mod numbers;

mod operations;
mod recovery;
mod scanner;
mod scopes;
mod spirv_types;
mod template;
mod types;

use gfxas_diag::Source;
use rustc_hash::FxHashMap;

use crate::Options;
use crate::dialect::OpKind;
use crate::error::{Errors, OffsetError, Result, ensure};
use crate::grammar::{MAGIC, Table};
use crate::ir::{AttrId, Draft, Ir, Name, OpId, TypeId};
use crate::tables::op;

#[expect(clippy::vec_box, reason = "moving the parts for each operation is slow")]
struct Parser<'a> {
    text: &'a str,
    /// Where the next token starts.
    position: usize,
    /// Where the last token ended.
    last_end: usize,
    /// Whether the file held bytes that are no text.
    is_lossy: bool,
    depth: usize,
    max_depth: usize,
    ir: Ir,
    scopes: scopes::Scopes<'a>,
    type_aliases: FxHashMap<&'a str, TypeId>,
    attribute_aliases: FxHashMap<&'a str, AttrId>,
    /// Types by their spelling, since the long ones repeat on most lines.
    spelt_types: FxHashMap<&'a [u8], TypeId>,
    /// A hash is quicker than the table's binary search.
    operation_kinds: FxHashMap<&'a str, Option<OpKind>>,
    /// The last enumerant in quotes, since loads and stores repeat one storage class.
    last_quoted: Option<(Table, &'a str, u32)>,
    named_structs: FxHashMap<Name, TypeId>,
    /// The named structs whose members are being read.
    open_structs: Vec<TypeId>,
    spare_parts: Vec<Box<operations::OperationParts>>,
    errors: &'a Errors,
    /// Whether a `spirv.module` is open, where no other dialect may stand.
    is_in_spirv_module: bool,
    /// Whether the last error was only an operation of another dialect, which can be passed over.
    met_foreign: bool,
    has_foreign: bool,
    /// The definitions of aliases and resources, which foreign text may use.
    definitions: Vec<&'a str>,
}

/// Gives the outermost module: the file's only operation, or one made to hold them all.
pub fn parse(source: &Source, options: &Options, errors: &Errors) -> Result<(Ir, OpId)> {
    ensure!(u32::try_from(source.text().len()).is_ok(), 0, "the text is past the limit of 4 GiB");
    if source.text().as_bytes().starts_with(&MAGIC.to_le_bytes()) {
        let fault = OffsetError::new(0, "this is a SPIR-V binary, not text");
        return Err(fault.help("`gfxas spirv import` turns it into text"));
    }
    let mut parser = Parser {
        text: source.text(),
        position: 0,
        last_end: 0,
        is_lossy: source.is_lossy(),
        depth: 0,
        max_depth: options.max_nesting,
        ir: Ir::default(),
        scopes: scopes::Scopes::new(source.text()),
        type_aliases: Default::default(),
        attribute_aliases: Default::default(),
        spelt_types: Default::default(),
        operation_kinds: Default::default(),
        last_quoted: None,
        named_structs: Default::default(),
        open_structs: Vec::new(),
        spare_parts: Vec::new(),
        errors,
        is_in_spirv_module: false,
        met_foreign: false,
        has_foreign: false,
        definitions: Vec::new(),
    };
    let root = parser.file()?;
    Ok((parser.ir, root))
}

impl Parser<'_> {
    fn file(&mut self) -> Result<OpId> {
        let block = self.ir.lone_block();
        let region = self.ir[block].region;
        self.scopes.enter(region);
        self.advance(0);
        while self.position < self.text.len() {
            let start = self.position;
            match self.rest() {
                [b'!' | b'#', ..] => self.alias_definition()?,
                [b'{', b'-', b'#', ..] => self.resources()?,
                _ => {
                    self.module_item(block)?;
                    continue;
                }
            }
            self.definitions.push(&self.text[start..self.last_end]);
        }
        self.scopes.leave()?;
        self.scopes.require_all_defined()?;
        if self.has_foreign {
            self.ir.foreign_definitions =
                self.definitions.iter().flat_map(|it| [it, "\n"]).collect();
        }
        match self.ir[block].ops[..] {
            [only] if self.ir[only].kind.is_module() => Ok(only),
            _ => {
                let outside = self.ir.lone_block();
                let mut draft = Draft { region: Some(region), ..Draft::default() };
                Ok(self.ir.append(outside, op::BUILTIN_MODULE, 0, &mut draft))
            }
        }
    }

    fn alias_definition(&mut self) -> Result {
        let (at, is_type) = (self.at(), self.peek() == b'!');
        let name = self.prefixed_name()?;
        ensure!(!name.contains('.'), at, "a name with a dot belongs to a dialect, not to an alias");
        self.expect("=")?;
        let is_new = if is_type {
            let ty = self.ty()?;
            self.type_aliases.insert(name, ty).is_none()
        } else {
            let attribute = self.attribute()?;
            self.attribute_aliases.insert(name, attribute).is_none()
        };
        ensure!(is_new, at, "the alias `{name}` is defined twice");
        Ok(())
    }

    /// Parses something that may hold itself, within the limit on nesting.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check_depth(self.depth + 1, self.at())?;
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn check_depth(&self, depth: usize, at: u32) -> Result {
        if depth > self.max_depth { Err(OffsetError::too_deep(at, self.max_depth)) } else { Ok(()) }
    }
}
