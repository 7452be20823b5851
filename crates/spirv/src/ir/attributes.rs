//! Attributes and names.

use std::ops::Index;

use super::records::Record;
use super::{Container, Ir, OpId, Sign, Type, TypeId, ValueId};
use crate::dialect::TARGET_ENV;
use crate::grammar::{Entry, Table};
use crate::tables::{ATTRIBUTE_NAMES, name, op};

/// An interned string. The names in the table of operations come first, and are constants.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct AttrId(u32);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Attr {
    Unit,
    /// An integer, boolean or float, as the bits of its type.
    Number(u64, TypeId),
    /// Bytes, since escapes can spell any.
    String(Box<[u8]>),
    Symbol(Name),
    Type(TypeId),
    Array(Box<[AttrId]>),
    Dictionary(Box<[(Name, AttrId)]>),
    /// `dense<…>`: the bits of each element, or of one if all are equal.
    Dense(Box<[u64]>, TypeId),
    /// `array<T: …>`.
    Packed(Box<[u64]>, TypeId),
    Enum(Table, u32),
    Triple(Box<VceTriple>),
    Target(TargetEnv),
    /// `interface_var_abi`: descriptor set, binding and storage class.
    Interface(u32, u32, Option<u32>),
    /// An attribute of named fields, with the value of each.
    Record(Record, Box<[Option<AttrId>]>),
    /// An attribute that only passes through, such as another dialect's.
    Verbatim(Name),

    // The rest, with strings, symbols, types and enums, are operands in the extension.
    Constant(AttrId, TypeId),
    Word(u32),
    /// A function's symbol, and the place of one of its arguments.
    Argument(AttrId, u32),
    /// The operation's next operand.
    Operand,
    /// The operation's next successor.
    Label,
    /// The block that the operation is in.
    ThisBlock,
}

/// `#spirv.vce`: a version, capabilities and extensions.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct VceTriple {
    pub minor: u8,
    pub capabilities: Vec<u32>,
    pub extensions: Vec<Entry>,
}

/// `#spirv.target_env`. What is not known is `None`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TargetEnv {
    pub triple: AttrId,
    pub api: Option<Entry>,
    pub vendor: Option<Entry>,
    pub device_type: Option<Entry>,
    pub device_id: Option<u32>,
    pub limits: AttrId,
}

impl Index<AttrId> for Ir {
    type Output = Attr;

    fn index(&self, attr: AttrId) -> &Attr {
        &self.attrs.get(attr.0).0
    }
}

impl Index<Name> for Ir {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        match name.0.checked_sub(ATTRIBUTE_NAMES.len() as u32) {
            Some(index) => &self.names.get(index).0,
            None => ATTRIBUTE_NAMES[name.0 as usize].as_str(),
        }
    }
}

impl Ir {
    pub fn find_name(&self, text: &str) -> Option<Name> {
        if let Some(index) = self.names.find(text) {
            return Some(Name(index + ATTRIBUTE_NAMES.len() as u32));
        }
        let index = ATTRIBUTE_NAMES.binary_search_by(|known| known.as_str().cmp(text)).ok()?;
        Some(Name(index as u32))
    }

    pub fn name(&mut self, text: &str) -> Name {
        let known = self.find_name(text);
        known
            .unwrap_or_else(|| Name(self.names.add(text.into(), ()) + ATTRIBUTE_NAMES.len() as u32))
    }

    /// Interns the name of a symbol, so that [`Ir::find_name`] knows it.
    pub(super) fn intern_symbol(&mut self, attr: AttrId) {
        if let Some(text) = self.text(attr).filter(|text| self.find_name(text).is_none()) {
            let text = text.into();
            self.names.add(text, ());
        }
    }

    pub fn attr(&mut self, attr: Attr) -> AttrId {
        if let Some(index) = self.attrs.find(&attr) {
            return AttrId(index);
        }
        let of = |&inner: &AttrId| self.attr_depth(inner);
        let inner = match &attr {
            Attr::Type(ty) | Attr::Dense(_, ty) => self.type_depth(*ty),
            Attr::Constant(value, ty) => of(value).max(self.type_depth(*ty)),
            Attr::Array(items) => items.iter().map(of).fold(0, u32::max),
            Attr::Dictionary(entries) => entries.iter().map(|entry| of(&entry.1)).fold(0, u32::max),
            Attr::Record(_, fields) => fields.iter().flatten().map(of).fold(0, u32::max),
            Attr::Target(target) => of(&target.limits),
            _ => 0,
        };
        AttrId(self.attrs.add(attr, inner + 1))
    }

    pub fn sort_by_name(&self, entries: &mut [(Name, AttrId)]) {
        entries.sort_unstable_by_key(|entry| &self[entry.0]);
    }

    pub fn attr_depth(&self, attr: AttrId) -> u32 {
        self.attrs.get(attr.0).1
    }

    pub fn i32_attr(&mut self, value: u32) -> AttrId {
        let ty = self.int(32);
        self.attr(Attr::Number(value.into(), ty))
    }

    pub fn i32_array(&mut self, values: &[u32]) -> AttrId {
        let items = values.iter().map(|&value| self.i32_attr(value)).collect();
        self.attr(Attr::Array(items))
    }

    pub fn string_attr(&mut self, text: &str) -> AttrId {
        self.attr(Attr::String(text.as_bytes().into()))
    }

    /// `dense<…>` in its one form: equal elements are held once.
    pub fn dense_attr(&mut self, mut elements: Vec<u64>, ty: TypeId) -> AttrId {
        if elements.windows(2).all(|pair| pair[0] == pair[1]) {
            elements.truncate(1);
        }
        self.attr(Attr::Dense(elements.into(), ty))
    }

    /// The bits of an integer.
    pub fn integer(&self, attr: AttrId) -> Option<u64> {
        match self[attr] {
            Attr::Number(bits, ty) if matches!(self[ty], Type::Int(..)) => Some(bits),
            _ => None,
        }
    }

    /// The bits of a value, if it is an integer from `spirv.Constant`.
    pub fn constant_integer(&self, value: ValueId) -> Option<u64> {
        let constant = self.definition(value).filter(|&it| self[it].kind == op::CONSTANT)?;
        self.integer(self.attribute(constant, name::VALUE)?)
    }

    /// The number that the bits of an integer type stand for.
    pub fn signed(&self, bits: u64, ty: TypeId) -> i128 {
        match self[ty] {
            Type::Int(width @ 2..=64, Sign::Signless | Sign::Signed) => {
                ((bits << (64 - width)) as i64 >> (64 - width)).into()
            }
            Type::Int(..) => bits.into(),
            _ => (bits as i64).into(),
        }
    }

    /// The type that an attribute carries with it.
    pub fn type_of_attr(&self, attr: AttrId) -> Option<TypeId> {
        match self[attr] {
            Attr::Number(_, ty) | Attr::Dense(_, ty) => Some(ty),
            _ => None,
        }
    }

    /// The type of a constant with this value, where the value alone settles it.
    pub fn constant_type(&self, value: AttrId) -> Option<TypeId> {
        let is_tensor = |ty| matches!(self[ty], Type::Shaped { container: Container::Tensor, .. });
        self.type_of_attr(value).filter(|&ty| !is_tensor(ty))
    }

    /// The attribute that holds a switch's cases, if it has any.
    pub fn switch_cases(&mut self, cases: Vec<u64>, ty: TypeId) -> Option<(Name, AttrId)> {
        let count = Some(cases.len() as u32).filter(|&count| count > 0)?;
        let ty = self.ty(Type::Vector(count, ty));
        Some((name::LITERALS, self.dense_attr(cases, ty)))
    }

    /// The value of each case of a switch.
    pub fn cases(&self, switch: OpId) -> impl Iterator<Item = u64> {
        let (bits, count) = match self.attribute(switch, name::LITERALS).map(|attr| &self[attr]) {
            Some(Attr::Dense(bits, ty)) => (&bits[..], self.lanes(*ty)),
            _ => (&[][..], 0),
        };
        bits.iter().copied().cycle().take(count as usize)
    }

    /// The items of an array; none for anything else.
    pub fn items(&self, attr: Option<AttrId>) -> &[AttrId] {
        match attr.map(|attr| &self[attr]) {
            Some(Attr::Array(items)) => items,
            _ => &[],
        }
    }

    /// A string that is UTF-8, or a symbol's name.
    pub fn text(&self, attr: AttrId) -> Option<&str> {
        match &self[attr] {
            Attr::String(bytes) => str::from_utf8(bytes).ok(),
            Attr::Symbol(name) => Some(&self[*name]),
            _ => None,
        }
    }

    /// An operation's enum or integer attribute, as a word.
    pub fn word_of(&self, op: OpId, name: Name) -> Option<u32> {
        match self[self.attribute(op, name)?] {
            Attr::Enum(_, value) => Some(value),
            Attr::Number(bits, _) => Some(bits as u32),
            _ => None,
        }
    }

    pub fn type_in(&self, op: OpId, name: Name) -> Option<TypeId> {
        if let Attr::Type(ty) = self[self.attribute(op, name)?] { Some(ty) } else { None }
    }

    /// The symbol that an operation defines.
    pub fn symbol_name(&self, op: OpId) -> Option<&str> {
        self.text(self.attribute(op, name::SYM_NAME)?)
    }

    /// The type of the value that a symbol stands for.
    pub fn symbol_type(&self, op: OpId) -> Option<TypeId> {
        let default = self.attribute(op, name::DEFAULT_VALUE);
        self.type_in(op, name::TYPE).or_else(|| self.type_of_attr(default?))
    }

    /// A function's argument and result types.
    pub fn signature(&self, function: OpId) -> Option<(&[TypeId], &[TypeId])> {
        match &self[self.type_in(function, name::FUNCTION_TYPE)?] {
            Type::Function(inputs, results) => Some((inputs, results)),
            _ => None,
        }
    }

    /// The attributes of a function's argument or result, from `arg_attrs` or `res_attrs`.
    pub fn attributes_at(&self, function: OpId, list: Name, index: usize) -> &[(Name, AttrId)] {
        match self.items(self.attribute(function, list)).get(index).map(|&attr| &self[attr]) {
            Some(Attr::Dictionary(entries)) => entries,
            _ => &[],
        }
    }

    /// The nearest `spirv.target_env`, on an operation or around it.
    fn target_env(&self, op: OpId) -> Option<TargetEnv> {
        let key = self.find_name(TARGET_ENV)?;
        let attr =
            std::iter::once(op).chain(self.ancestors(op)).find_map(|op| self.attribute(op, key))?;
        if let Attr::Target(target) = self[attr] { Some(target) } else { None }
    }

    /// The triple of the nearest `spirv.target_env`.
    pub fn nearest_target(&self, op: OpId) -> Option<&VceTriple> {
        if let Attr::Triple(triple) = &self[self.target_env(op)?.triple] {
            Some(triple)
        } else {
            None
        }
    }

    /// The `api` of the nearest `spirv.target_env`.
    pub fn client_api(&self, op: OpId) -> Option<&'static str> {
        Some(self.target_env(op)?.api?.name())
    }

    /// A module's `requires`.
    pub fn triple(&self, module: OpId) -> Option<&VceTriple> {
        match &self[self.attribute(module, name::VCE_TRIPLE)?] {
            Attr::Triple(triple) => Some(triple),
            _ => None,
        }
    }
}
