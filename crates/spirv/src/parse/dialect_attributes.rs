//! The dialect's attributes: enums, `vce`, `target_env`, `interface_var_abi` and the records.

use super::Parser;
use crate::error::{OffsetError, Result, ensure};
use crate::grammar::{Entry, Table};
use crate::ir::records::{FieldKind, Presence, Record};
use crate::ir::{Attr, AttrId, TargetEnv, VceTriple};
use crate::tables::enums;

impl Parser<'_> {
    /// What follows `#spirv.KIND`, where the kind stood at `at`.
    pub(super) fn spirv_attribute(&mut self, kind: &str, at: u32) -> Result<Attr> {
        let enums = || Table::all().filter(|table| table.is_attribute());
        if let Some(table) = enums().find(|table| table.name() == kind) {
            return Ok(Attr::Enum(table, self.angled(|parser| parser.enumerant(table))?));
        }
        if let Some(record) = Record::ALL.into_iter().find(|record| record.name() == kind) {
            return self.angled(|parser| parser.record(record));
        }
        match kind {
            "vce" => self.angled(Self::triple),
            "target_env" => self.angled(Self::target),
            "interface_var_abi" => self.angled(Self::interface),
            _ => {
                let others = ["vce", "target_env", "interface_var_abi"];
                let known = enums().map(Table::name).chain(Record::ALL.map(Record::name));
                Err(OffsetError::unknown(at, "SPIR-V attribute", kind, known.chain(others)))
            }
        }
    }

    fn angled<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("<")?;
        let value = inside(self)?;
        self.expect(">")?;
        Ok(value)
    }

    /// `<Name>`, or the whole attribute.
    pub(super) fn angled_enum(&mut self, table: Table) -> Result<AttrId> {
        if self.peek() == b'#' {
            let is_it = |attr: &Attr| matches!(attr, Attr::Enum(found, _) if *found == table);
            return self.attribute_that(is_it, &format!("`#spirv.{}`", table.name()));
        }
        let value = self.angled(|parser| parser.enumerant(table))?;
        Ok(self.ir.attr(Attr::Enum(table, value)))
    }

    pub(super) fn attribute_that(
        &mut self,
        test: impl Fn(&Attr) -> bool,
        what: &str,
    ) -> Result<AttrId> {
        let (at, attribute) = (self.at(), self.attribute()?);
        ensure!(test(&self.ir[attribute]), at, "expected {what}");
        Ok(attribute)
    }

    pub(super) fn triple_attribute(&mut self) -> Result<AttrId> {
        self.attribute_that(|attr| matches!(attr, Attr::Triple(_)), "`#spirv.vce`")
    }

    fn triple(&mut self) -> Result<Attr> {
        let minor = self.enumerant(enums::VERSION)? as u8;
        self.expect(",")?;
        let capabilities = self.list("[]", |parser| parser.enumerant(enums::CAPABILITY))?;
        self.expect(",")?;
        let extensions = self.list("[]", |parser| parser.known_entry(enums::EXT))?;
        let extensions = extensions.into_iter().flatten().collect();
        Ok(Attr::Triple(VceTriple { minor, capabilities, extensions }.into()))
    }

    /// An enumerant; `None` for the one called `Unknown`.
    fn known_entry(&mut self, table: Table) -> Result<Option<Entry>> {
        Ok(table.entry(self.enumerant(table)?).filter(|entry| entry.name() != "Unknown"))
    }

    fn target(&mut self) -> Result<Attr> {
        let triple = self.triple_attribute()?;
        self.expect(",")?;
        let (mut api, mut vendor, mut device_type, mut device_id) = (None, None, None, None);
        if self.eat("api") {
            self.expect("=")?;
            api = self.known_entry(enums::CLIENT_API)?;
            self.expect(",")?;
        }
        if !self.peek_keyword().is_empty() {
            vendor = self.known_entry(enums::VENDOR)?;
            if self.eat(":") {
                device_type = self.known_entry(enums::DEVICE_TYPE)?;
                device_id = if self.eat(":") { Some(self.unsigned()?) } else { None };
            }
            self.expect(",")?;
        }
        let is_limits = |attr: &Attr| matches!(attr, Attr::Record(Record::ResourceLimits, _));
        let limits = self.attribute_that(is_limits, "`#spirv.resource_limits`")?;
        Ok(Attr::Target(TargetEnv { triple, api, vendor, device_type, device_id, limits }))
    }

    fn interface(&mut self) -> Result<Attr> {
        self.expect("(")?;
        let set = self.unsigned()?;
        self.expect(",")?;
        let binding = self.unsigned()?;
        self.expect(")")?;
        let class = if self.eat(",") { Some(self.enumerant(enums::STORAGE_CLASS)?) } else { None };
        Ok(Attr::Interface(set, binding, class))
    }

    fn record(&mut self, record: Record) -> Result<Attr> {
        let fields = record.fields();
        let mut values = vec![None; fields.len()];
        if !self.is_next(">") {
            self.separated(|parser| {
                let key = parser.keyword("a field's name")?;
                parser.expect("=")?;
                let Some(index) = fields.iter().position(|field| field.0 == key) else {
                    return Err(OffsetError::unknown(
                        parser.at(),
                        "field",
                        key,
                        fields.iter().map(|it| it.0),
                    ));
                };
                ensure!(values[index].is_none(), parser.at(), "`{key}` is given twice");
                values[index] = Some(parser.field(fields[index].1)?);
                Ok(())
            })?;
        }
        for (&(name, _, presence), value) in fields.iter().zip(&mut values) {
            let default = match presence {
                Presence::Required if value.is_none() => {
                    return Err(self.expected(&format!("the field `{name}`")));
                }
                Presence::Default(&[number]) => self.ir.i32_attr(number),
                Presence::Default(numbers) => self.ir.i32_array(numbers),
                _ => continue,
            };
            value.take_if(|value| *value == default);
        }
        Ok(Attr::Record(record, values.into()))
    }

    fn field(&mut self, kind: FieldKind) -> Result<AttrId> {
        let attr = match kind {
            FieldKind::Integer => Attr::Number(self.word()?.into(), self.ir.int(32)),
            FieldKind::Integers => {
                let words = self.list("[]", Self::word)?;
                return Ok(self.ir.i32_array(&words));
            }
            FieldKind::Bool => {
                let ty = self.ir.int(1);
                Attr::Number(self.number_in(ty)?, ty)
            }
            FieldKind::String => Attr::String(self.string()?.into()),
            FieldKind::Type => Attr::Type(self.inner_type()?),
            FieldKind::Array => {
                return self.attribute_that(|it| matches!(it, Attr::Array(_)), "an array");
            }
            FieldKind::Angled(table) => return self.angled_enum(table),
            FieldKind::Keyword(table) => Attr::Enum(table, self.enumerant(table)?),
        };
        Ok(self.ir.attr(attr))
    }
}
