//! Attributes.

use super::{Aliased, Printer, push_hex};
use crate::ir::records::{FieldKind, Record};
use crate::ir::{Attr, AttrId, Float, Name, Sign, TargetEnv, Type, TypeId, VceTriple};
use crate::tables::enums;

/// MLIR prints more elements than this as one string of their bytes.
const MOST_LISTED: usize = 100;

impl Printer<'_> {
    pub(super) fn attribute(&mut self, attr: AttrId) {
        match self.ir[attr] {
            _ if self.is_full() => {}
            Attr::Array(_) if let Some(alias) = self.alias(Aliased::Constant(attr)) => {
                self.put(alias)
            }
            _ => self.spell_attribute(attr),
        }
    }

    pub(super) fn spell_attribute(&mut self, attr: AttrId) {
        match self.ir[attr] {
            Attr::Unit => self.put("unit"),
            Attr::Number(bits, ty) => {
                self.bits(bits, ty);
                if self.ir[ty] != Type::Int(1, Sign::Signless) {
                    self.colon_type(ty);
                }
            }
            Attr::String(ref bytes) => self.string(bytes),
            Attr::Symbol(_) => self.symbol(attr),
            Attr::Type(ty) => self.ty(ty),
            Attr::Array(ref items) => self.bracketed("[]", items.iter().copied(), Self::array_item),
            Attr::Dictionary(ref entries) => self.dictionary(entries),
            Attr::Dense(ref elements, ty) => self.dense(elements, ty),
            Attr::Packed(ref elements, ty) => {
                self.put("array<");
                self.ty(ty);
                self.put(if elements.is_empty() { "" } else { ": " });
                self.separated(elements, |printer, &bits| _ = printer.bits(bits, ty));
                self.put(">");
            }
            Attr::Enum(table, _) => {
                self.pieces(&["#spirv.", table.name()]);
                self.enumerant("<>", attr);
            }
            Attr::Triple(ref triple) => self.triple(triple),
            Attr::Target(target) => self.target(target),
            Attr::Interface(set, binding, class) => {
                self.put("#spirv.interface_var_abi<");
                self.bracketed("()", [set, binding], Self::number);
                class.into_iter().for_each(|class| self.option(enums::STORAGE_CLASS, class));
                self.put(">");
            }
            Attr::Record(record, ref values) => self.record(record, values),
            Attr::Verbatim(text) => self.put(&self.ir[text]),
            Attr::Constant(value, ty) => self.constant(value, ty),
            Attr::Word(word) => self.number(word),
            Attr::Argument(function, index) => {
                self.symbol(function);
                self.bracketed("[]", [index], Self::number);
            }
            Attr::ThisBlock => self.put("this"),
            // The operation prints these itself.
            Attr::Operand | Attr::Label => {}
        }
    }

    pub(super) fn colon_type(&mut self, ty: TypeId) {
        self.put(" : ");
        self.ty(ty);
    }

    /// An attribute, without the type that a number would have anyway.
    pub(super) fn array_item(&mut self, attr: AttrId) {
        match self.ir[attr] {
            Attr::Number(bits, ty)
                if matches!(
                    self.ir[ty],
                    Type::Int(64, Sign::Signless) | Type::Float(Float::F64)
                ) =>
            {
                if self.bits(bits, ty) {
                    self.colon_type(ty);
                }
            }
            _ => self.attribute(attr),
        }
    }

    /// An integer without its type.
    pub(super) fn bare_number(&mut self, attr: AttrId) {
        if let Attr::Number(bits, ty) = self.ir[attr] {
            self.bits(bits, ty);
        }
    }

    /// An enumerant between two marks, or none.
    pub(super) fn enumerant(&mut self, marks: &str, attr: AttrId) {
        let (open, close) = marks.split_at(marks.len() / 2);
        if let Attr::Enum(table, value) = self.ir[attr] {
            self.put(open);
            self.spell(table, value);
            self.put(close);
        }
    }

    pub(super) fn extension_operand(&mut self, attr: AttrId) {
        if let Attr::Enum(..) = self.ir[attr] {
            self.enumerant("", attr)
        } else {
            self.attribute(attr)
        }
    }

    pub(super) fn constant(&mut self, value: AttrId, ty: TypeId) {
        self.attribute(value);
        if self.ir.constant_type(value).is_none() {
            self.colon_type(ty);
        }
    }

    /// True if it was a float that had to be printed as its bits.
    fn bits(&mut self, bits: u64, ty: TypeId) -> bool {
        match self.ir[ty] {
            Type::Int(1, Sign::Signless) => self.put(if bits == 0 { "false" } else { "true" }),
            Type::Float(float) => {
                if let Some((spelt, is_hex)) = self.out.spelt_floats.get(&(bits, ty)).cloned() {
                    self.repeat(spelt);
                    return is_hex;
                }
                let (start, mut text) = (self.out.bytes.len(), String::new());
                let is_hex = float.print(bits, &mut text);
                self.put(&text);
                self.out.spelt_floats.insert((bits, ty), (start..self.out.bytes.len(), is_hex));
                return is_hex;
            }
            _ => self.number(self.ir.signed(bits, ty)),
        }
        false
    }

    fn dense(&mut self, elements: &[u64], ty: TypeId) {
        let Some((dims, element)) = self.ir.dense_shape(ty) else { return };
        self.put("dense<");
        match (elements, self.ir.width(element)) {
            ([], _) => {}
            (&[splat], _) => _ = self.bits(splat, element),
            (_, Some(width @ (8 | 16 | 32 | 64))) if elements.len() > MOST_LISTED => {
                self.put("\"0x");
                let bytes = |bits: &u64| bits.to_le_bytes().into_iter().take(width as usize / 8);
                elements
                    .iter()
                    .flat_map(bytes)
                    .for_each(|byte| push_hex(&mut self.out.bytes, byte));
                self.put("\"");
            }
            _ => self.rows(elements, &dims, element),
        }
        self.put(">");
        self.colon_type(ty);
    }

    fn rows(&mut self, elements: &[u64], dims: &[u64], element: TypeId) {
        // How many elements a row has, at each depth.
        let row_sizes = dims.iter().rev().scan(1, |size, &dim| {
            *size *= dim as usize;
            Some(*size)
        });
        let row_sizes: Vec<_> = row_sizes.collect();
        let edges =
            |index: usize| row_sizes.iter().take_while(|&&size| index.is_multiple_of(size)).count();
        self.separated(elements.iter().enumerate(), |printer, (index, &bits)| {
            printer.out.bytes.extend(std::iter::repeat_n(b'[', edges(index)));
            printer.bits(bits, element);
            printer.out.bytes.extend(std::iter::repeat_n(b']', edges(index + 1)));
        });
    }

    pub(super) fn dictionary(&mut self, entries: &[(Name, AttrId)]) {
        self.bracketed("{}", entries, Self::entry);
    }

    pub(super) fn entry(&mut self, &(name, value): &(Name, AttrId)) {
        self.identifier(&self.ir[name]);
        if self.ir[value] != Attr::Unit {
            self.put(" = ");
            self.attribute(value);
        }
    }

    fn triple(&mut self, triple: &VceTriple) {
        self.put("#spirv.vce<v1.");
        self.number(triple.minor);
        self.put(", ");
        self.bracketed("[]", &triple.capabilities, |printer, &it| {
            printer.spell(enums::CAPABILITY, it)
        });
        self.put(", ");
        self.bracketed("[]", &triple.extensions, |printer, extension| {
            printer.put(extension.name())
        });
        self.put(">");
    }

    fn target(&mut self, target: TargetEnv) {
        self.put("#spirv.target_env<");
        self.attribute(target.triple);
        if let Some(api) = target.api {
            self.pieces(&[", api=", api.name()]);
        }
        if let Some(vendor) = target.vendor {
            self.pieces(&[", ", vendor.name()]);
            if let Some(device_type) = target.device_type {
                self.pieces(&[":", device_type.name()]);
                if let Some(id) = target.device_id {
                    self.put(":");
                    self.number(id);
                }
            }
        }
        self.put(", ");
        self.attribute(target.limits);
        self.put(">");
    }

    fn record(&mut self, record: Record, values: &[Option<AttrId>]) {
        self.pieces(&["#spirv.", record.name()]);
        let given = record
            .fields()
            .into_iter()
            .zip(values)
            .filter_map(|(field, value)| Some((field, (*value)?)));
        self.bracketed("<>", given, |printer, ((name, kind, _), value)| {
            printer.pieces(&[name, " = "]);
            match kind {
                FieldKind::Integer => printer.bare_number(value),
                FieldKind::Integers => {
                    printer.bracketed(
                        "[]",
                        printer.ir.items(Some(value)).iter().copied(),
                        Self::bare_number,
                    );
                }
                FieldKind::Angled(_) => printer.enumerant("<>", value),
                FieldKind::Keyword(_) => printer.enumerant("", value),
                _ => printer.attribute(value),
            }
        });
    }
}
