//! MLIR's built-in types, and the way into the dialect's.

use super::Parser;
use super::scanner::continues_name;
use crate::error::{OffsetError, Result, ensure};
use crate::ir::{Container, DYNAMIC, Float, Sign, Type, TypeId};

/// Built-in types that SPIR-V has no use for, but that may stand in a `func.func`.
const OTHER_TYPES: &str = "index tuple complex tf32 f80 f128 f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 \
    f8E4M3 f8E4M3FN f8E4M3FNUZ f8E4M3B11FNUZ f8E5M2 f8E5M2FNUZ f8E8M0FNU";

/// A longer spelling is parsed each time, so that looking for its end stays cheap.
const LONGEST_REMEMBERED: usize = 1 << 14;

impl<'a> Parser<'a> {
    pub(super) fn ty(&mut self) -> Result<TypeId> {
        let start = self.position;
        let spelling = self.likely_spelling();
        if let Some(&known) = self.spelt_types.get(spelling) {
            self.advance(spelling.len());
            return Ok(known);
        }
        let ty = self.inner_type()?;
        if self.open_structs.is_empty() && self.last_end == start + spelling.len() {
            self.spelt_types.insert(spelling, ty);
        }
        Ok(ty)
    }

    /// A name with its angle brackets: the whole of the next type, unless it is laid out oddly.
    fn likely_spelling(&self) -> &'a [u8] {
        let (rest, name) =
            (self.rest(), self.run(usize::from(self.peek() == b'!'), continues_name));
        if rest.get(name) != Some(&b'<') {
            return &rest[..name];
        }
        let (rest, mut depth) = (&rest[..rest.len().min(LONGEST_REMEMBERED)], 0);
        let closes = |&index: &usize| {
            depth += if rest[index] == b'<' { 1 } else { -1 };
            depth == 0
        };
        &rest[..memchr::memchr2_iter(b'<', b'>', rest).find(closes).map_or(0, |end| end + 1)]
    }

    /// A type inside another.
    pub(super) fn inner_type(&mut self) -> Result<TypeId> {
        let at = self.at();
        let ty = self.nested(|parser| match parser.peek() {
            b'!' => parser.dialect_type(),
            b'(' => {
                let (inputs, results) = parser.function_type()?;
                Ok(parser.ir.ty(Type::Function(inputs.into(), results.into())))
            }
            _ => parser.builtin_type(),
        })?;
        self.check_depth(self.ir.type_depth(ty) as usize, at)?;
        Ok(ty)
    }

    pub(super) fn function_type(&mut self) -> Result<(Vec<TypeId>, Vec<TypeId>)> {
        let (inputs, mut results) = (self.list("()", Self::ty)?, Vec::new());
        self.result_types(&mut results)?;
        Ok((inputs, results))
    }

    /// `-> type` or `-> (types)`.
    pub(super) fn result_types(&mut self, types: &mut Vec<TypeId>) -> Result {
        self.expect("->")?;
        let mut one = |parser: &mut Self| parser.ty().map(|ty| types.push(ty));
        if self.peek() == b'(' { self.bracketed("()", one) } else { one(self) }
    }

    fn dialect_type(&mut self) -> Result<TypeId> {
        let at = self.at();
        let name = self.prefixed_name()?;
        if let Some(kind) = name.strip_prefix("spirv.") {
            self.spirv_type(kind, at + "!spirv.".len() as u32)
        } else if let Some(kind) = name.strip_prefix(crate::dialect::EXTENSION) {
            self.extension_type(kind, at)
        } else if name.contains('.') {
            self.verbatim_type(at)
        } else {
            let known = self.type_aliases.get(name).copied();
            known.ok_or_else(|| {
                OffsetError::unknown(self.at(), "type alias", name, sorted(&self.type_aliases))
            })
        }
    }

    fn verbatim_type(&mut self, at: u32) -> Result<TypeId> {
        let has_body = self.peek() == b'<';
        let text =
            if has_body { self.verbatim(at)? } else { &self.text[at as usize..self.last_end] };
        let text = self.ir.name(text);
        Ok(self.ir.ty(Type::Verbatim(text)))
    }

    fn builtin_type(&mut self) -> Result<TypeId> {
        let (at, word) = (self.at(), self.peek_keyword());
        let ty = match word {
            "f16" => Type::Float(Float::F16),
            "bf16" => Type::Float(Float::BF16),
            "f32" => Type::Float(Float::F32),
            "f64" => Type::Float(Float::F64),
            "none" => Type::None,
            "vector" => return self.shaped_type(Container::Vector),
            "tensor" => return self.shaped_type(Container::Tensor),
            "memref" => return self.shaped_type(Container::Memref),
            _ if let Some(integer) = integer_type(word) => integer,
            _ if OTHER_TYPES.split(' ').any(|other| other == word) => {
                self.advance(word.len());
                return self.verbatim_type(at);
            }
            _ => {
                let usual =
                    ["i1", "i32", "si32", "f16", "f32", "f64", "vector", "tensor", "memref"];
                let fault = self.expected("a type");
                return Err(match gfxas_diag::nearest(word, usual) {
                    Some(near) => fault.help(format!("did you mean `{near}`?")),
                    None => fault,
                });
            }
        };
        self.advance(word.len());
        Ok(self.ir.ty(ty))
    }

    fn shaped_type(&mut self, container: Container) -> Result<TypeId> {
        let at = self.at();
        self.keyword("a type")?;
        if container == Container::Vector && self.rest().starts_with(b"<[") {
            return self.verbatim_type(at);
        }
        self.expect("<")?;
        let dims = self.shape()?;
        let (element, mut extras) = (self.inner_type()?, Vec::new());
        while container != Container::Vector && self.eat(",") {
            extras.push(self.attribute()?);
        }
        self.expect(">")?;
        if container == Container::Vector {
            let is_size = |size| (1..=u32::MAX.into()).contains(size);
            ensure!(
                dims.iter().flatten().all(is_size) && dims.is_some(),
                at,
                "a vector's sizes must be known and above zero"
            );
            let is_scalar =
                matches!(self.ir[element], Type::Int(..) | Type::Float(_) | Type::Verbatim(_));
            ensure!(is_scalar, at, "a vector cannot hold {}", self.ir.show(element));
            if let Some(&[length]) = dims.as_deref() {
                return Ok(self.ir.ty(Type::Vector(length as u32, element)));
            }
        }
        let dims = dims.map(Into::into);
        Ok(self.ir.ty(Type::Shaped { container, dims, element, extras: extras.into() }))
    }

    /// Sizes, or `*x` for no rank.
    pub(super) fn shape(&mut self) -> Result<Option<Vec<u64>>> {
        if self.eat("*") { self.times().map(|()| None) } else { self.sizes().map(Some) }
    }

    /// Any number of sizes, each followed by `x`.
    pub(super) fn sizes(&mut self) -> Result<Vec<u64>> {
        let mut sizes = Vec::new();
        loop {
            let (at, digits) = (self.at(), self.run(0, |byte| byte.is_ascii_digit()));
            sizes.push(match digits {
                0 if self.eat("?") => DYNAMIC,
                0 => return Ok(sizes),
                _ => {
                    let size = self.take(digits).parse::<i64>();
                    size.map_err(|_| OffsetError::new(at, "the size is too large"))? as u64
                }
            });
            self.times()?;
        }
    }

    pub(super) fn times(&mut self) -> Result {
        if self.peek() != b'x' {
            return Err(self.expected("`x` after a size"));
        }
        self.advance(1);
        Ok(())
    }
}

/// The names of aliases, in an order that makes suggestions repeatable.
pub fn sorted<'a, T>(
    aliases: &rustc_hash::FxHashMap<&'a str, T>,
) -> std::collections::BTreeSet<&'a str> {
    aliases.keys().copied().collect()
}

fn integer_type(word: &str) -> Option<Type> {
    let (sign, width) = match word.split_once('i')? {
        ("", width) => (Sign::Signless, width),
        ("s", width) => (Sign::Signed, width),
        ("u", width) => (Sign::Unsigned, width),
        _ => return None,
    };
    Some(Type::Int(width.parse().ok()?, sign))
}
