//! MLIR's built-in attributes.

use rustc_hash::FxHashSet;

use super::Parser;
use crate::error::{OffsetError, Result, ensure};
use crate::ir::{Attr, AttrId, Name, SmallList, TypeId};

/// Built-in attributes with a bracketed body that SPIR-V has no use for.
const OTHER_ATTRIBUTES: [&str; 4] = ["affine_map", "affine_set", "strided", "loc"];

impl Parser<'_> {
    pub(super) fn attribute(&mut self) -> Result<AttrId> {
        let at = self.at();
        let attribute = self.nested(Self::any_attribute)?;
        self.check_depth(self.ir.attr_depth(attribute) as usize, at)?;
        Ok(attribute)
    }

    fn any_attribute(&mut self) -> Result<AttrId> {
        let (at, word) = (self.at(), self.peek_keyword());
        let attr = match self.peek() {
            _ if self.number_is_next() => return self.number(),
            b'#' => return self.dialect_attribute(),
            b'"' => Attr::String(self.string()?.into()),
            b'[' => Attr::Array(self.list("[]", Self::attribute)?.into()),
            b'@' => self.symbol_path()?,
            b'{' => {
                let mut entries = SmallList::new();
                self.dictionary(&mut entries)?;
                return Ok(self.dictionary_attr(entries.into_vec()));
            }
            _ if self.eat("unit") => Attr::Unit,
            _ if self.eat("dense") => return self.dense(at),
            _ if self.eat("array") => return self.packed(),
            // Only the code around a `spirv.module` has a use for these.
            _ if self.eat("dense_resource") || self.eat("sparse") => {
                self.verbatim(at)?;
                self.expect(":")?;
                self.ty()?;
                self.has_foreign = true;
                Attr::Verbatim(self.ir.name(&self.text[at as usize..self.last_end]))
            }
            _ if OTHER_ATTRIBUTES.contains(&word) => {
                self.advance(word.len());
                self.verbatim_attribute(at)?
            }
            b'!' | b'(' | b'a'..=b'z' => Attr::Type(self.inner_type()?),
            _ => return Err(self.expected("an attribute")),
        };
        Ok(self.ir.attr(attr))
    }

    fn verbatim_attribute(&mut self, at: u32) -> Result<Attr> {
        let text = self.verbatim(at)?;
        Ok(Attr::Verbatim(self.ir.name(text)))
    }

    /// `@a`, or `@a::@b`, which only passes through.
    fn symbol_path(&mut self) -> Result<Attr> {
        let (start, name) = (self.position, self.symbol()?);
        if !self.is_next("::") {
            return Ok(Attr::Symbol(self.ir.name(&name)));
        }
        while self.eat("::") {
            self.symbol()?;
        }
        Ok(Attr::Verbatim(self.ir.name(&self.text[start..self.last_end])))
    }

    pub(super) fn symbol_reference(&mut self) -> Result<AttrId> {
        let name = self.symbol()?;
        let name = self.ir.name(&name);
        Ok(self.ir.attr(Attr::Symbol(name)))
    }

    /// A symbol that is being defined, which MLIR keeps as a string.
    pub(super) fn symbol_definition(&mut self) -> Result<AttrId> {
        let name = self.symbol()?;
        Ok(self.ir.string_attr(&name))
    }

    fn dialect_attribute(&mut self) -> Result<AttrId> {
        let (at, name) = (self.at(), self.prefixed_name()?);
        let attr = if let Some(kind) = name.strip_prefix("spirv.") {
            self.spirv_attribute(kind, at + "#spirv.".len() as u32)?
        } else if name.contains('.') {
            self.verbatim_attribute(at)?
        } else {
            let aliases = || super::types::sorted(&self.attribute_aliases);
            let known = self.attribute_aliases.get(name).copied();
            return known.ok_or_else(|| {
                OffsetError::unknown(self.at(), "attribute alias", name, aliases())
            });
        };
        Ok(self.ir.attr(attr))
    }

    /// Adds the entries of `{…}`, if that is next.
    #[inline]
    pub(super) fn dictionary(&mut self, entries: &mut SmallList<(Name, AttrId)>) -> Result {
        if self.peek() == b'{' { self.dictionary_entries(entries) } else { Ok(()) }
    }

    fn dictionary_entries(&mut self, entries: &mut SmallList<(Name, AttrId)>) -> Result {
        let mut seen: FxHashSet<_> = entries.iter().map(|entry| entry.0).collect();
        self.bracketed("{}", |parser| {
            let at = parser.at();
            let key = match parser.peek() {
                b'"' => &parser.utf8_string()?,
                _ if parser.peek_keyword().is_empty() => {
                    return Err(parser.expected("an attribute's name"));
                }
                _ => parser.keyword("a name")?,
            };
            let name = parser.ir.name(key);
            ensure!(!key.is_empty(), at, "an attribute needs a name");
            ensure!(seen.insert(name), at, "the attribute `{key}` is given twice");
            let value =
                if parser.eat("=") { parser.attribute()? } else { parser.ir.attr(Attr::Unit) };
            entries.push((name, value));
            Ok(())
        })
    }

    pub(super) fn dictionary_attr(&mut self, mut entries: Vec<(Name, AttrId)>) -> AttrId {
        self.ir.sort_by_name(&mut entries);
        self.ir.attr(Attr::Dictionary(entries.into()))
    }

    /// A constant's value and type. The type follows where the value does not settle it.
    pub(super) fn constant(&mut self) -> Result<(AttrId, TypeId)> {
        let value = self.attribute()?;
        match self.ir.constant_type(value) {
            Some(ty) => Ok((value, ty)),
            None => {
                self.expect(":")?;
                Ok((value, self.ty()?))
            }
        }
    }

    /// Passes over `loc(…)`.
    pub(super) fn location(&mut self) -> Result {
        let at = self.at();
        if self.peek() == b'l' && self.eat("loc") {
            self.verbatim(at)?;
        }
        Ok(())
    }
}
