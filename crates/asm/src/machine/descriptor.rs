//! `.amdhsa_kernel` blocks, which become kernel descriptors.

use std::ops::Range;

use gfxas_diag::{Diagnostic, nearest};
use gfxas_isa::{Deferred, RegisterCounts, Value};
use gfxas_object::descriptor::{Directives, Fault, Field, KernelDescriptor, RawBits};
use gfxas_object::{Binding, RelocationKind, SymbolKind, Visibility};
use gfxas_target::{CodeObjectVersion, Target, WaveSize};

use super::{Fields, auto};
use crate::cursor::Cursor;
use crate::emitter::Position;
use crate::error::Error;
use crate::machine::Machine;
use crate::scope::{Binary, Node};
use crate::scope::{SymbolId, Symbols};
use crate::session::{Declaration, Origin, Origins, Site};

/// A kernel whose descriptor has been read.
pub struct Kernel {
    /// The symbol of its code.
    pub symbol: SymbolId,
    /// Its values, with harmless ones for those that are not known yet.
    pub directives: Directives,
    /// The fields whose values come later.
    waiting: Vec<(Field, Deferred)>,
    /// The fields whose values are to be counted.
    pub automatic: Vec<Field>,
    /// The registers that its code uses, if they had to be counted.
    pub used: RegisterCounts,
    /// Whether it has `.amdhsa_wavefront_size32 0`.
    pub asks_for_wave64: bool,
    /// Where the values of the block stand.
    sites: Vec<(Field, Site)>,
    end: Site,
    position: Position,
}

/// The operands of `.gfxas_bits offset, mask, value`, in a record of `size` bytes.
pub fn raw_bits(machine: &mut Machine, cursor: &mut Cursor, size: usize) -> Result<RawBits, Error> {
    let at = cursor.here();
    let offset = machine.scope().constant_in(0..=size as i64 - 4, "the offset", cursor)? as u8;
    if !offset.is_multiple_of(4) {
        return Err(Error::new(at, "the offset must be a multiple of 4"));
    }
    let mut word = |what| {
        cursor.expect(b',')?;
        machine.scope().constant_in(0..=u32::MAX.into(), what, cursor).map(|word| word as u32)
    };
    let (mask, value) = (word("the mask")?, word("the value")?);
    if value & !mask != 0 {
        return Err(Error::new(cursor.whole(), "the value has bits outside the mask"));
    }
    Ok(RawBits { offset, mask, value })
}

/// `.amdhsa_kernel name`, lines of `.amdhsa_field value`, `.end_amdhsa_kernel`
pub fn open(machine: &mut Machine, cursor: &mut Cursor) -> Result<Box<dyn Fields>, Error> {
    machine.platform.need_descriptors(cursor)?;
    let target = machine.need_target(cursor)?;
    let mut kernel = Kernel {
        symbol: machine.scope().symbol(cursor)?,
        directives: Directives::new(target),
        waiting: Vec::new(),
        automatic: Vec::new(),
        used: RegisterCounts::default(),
        asks_for_wave64: false,
        sites: Vec::with_capacity(Field::ALL.len()),
        end: Site::default(),
        position: machine.output.sections.position(),
    };
    if machine.platform.version() == CodeObjectVersion::V3
        && Field::ForwardProgress.exists_on(target.processor)
    {
        // It became the default long after version 3 was dropped.
        kernel.directives.set(Field::ForwardProgress, 0);
    }
    Ok(Box::new(Block { kernel, target, errors_before: machine.session.reporter.errors }))
}

struct Block {
    kernel: Kernel,
    target: Target,
    errors_before: u64,
}

impl Fields for Block {
    fn read_line(&mut self, machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
        self.kernel.read_line(machine, cursor, &self.target)
    }

    fn close(self: Box<Self>, machine: &mut Machine, cursor: &Cursor) -> Result<(), Error> {
        let Self { mut kernel, target, errors_before } = *self;
        kernel.end = machine.session.site(cursor.whole().start);
        kernel.stand_in_for_unknowns();
        kernel.asks_for_wave64 = kernel.site(Field::WavefrontSize32).is_some()
            && !kernel.is_unknown(Field::WavefrontSize32)
            && kernel.directives.target().wave == WaveSize::Wave64;
        if machine.session.reporter.errors == errors_before {
            kernel.check(machine, &target);
        }
        kernel.emit(machine, cursor.whole())?;
        if kernel.is_settled() && !machine.session.options.record_origins {
            kernel.sites = Vec::new();
        }
        machine.state.kernels.push(kernel);
        Ok(())
    }
}

impl Kernel {
    fn is_settled(&self) -> bool {
        self.waiting.is_empty() && self.automatic.is_empty()
    }

    fn is_unknown(&self, field: Field) -> bool {
        self.automatic.contains(&field) || self.waiting.iter().any(|waiting| waiting.0 == field)
    }

    fn site(&self, field: Field) -> Option<Site> {
        self.sites.iter().find(|given| given.0 == field).map(|given| given.1)
    }

    /// LLVM blames the block's last line for a conflict; strict assembly blames the field.
    fn site_of(&self, fault: &Fault, strict: bool) -> Site {
        self.site(fault.field).filter(|_| strict || !fault.is_conflict).unwrap_or(self.end)
    }

    /// Reports the first rule that the known values break.
    fn check(&self, machine: &mut Machine, target: &Target) {
        if let Err(fault) = self.directives.check() {
            let site = self.site_of(&fault, machine.session.options.strict);
            let mut error = Diagnostic::error(fault.message);
            if machine.session.options.strict
                && fault.field.is_required()
                && self.site(fault.field).is_none()
            {
                error = error.with_help("with `auto` as its value, the assembler counts");
            }
            machine.session.report_at(site, error);
        } else if let Err(fault) = self.directives.check_hardware() {
            // An unsettled kernel is checked once its values are in.
            if self.is_settled() {
                machine.session.report_loss_at(self.site_of(&fault, true), fault.message);
            }
        } else if self.directives.target().wave != target.wave
            && !self.is_unknown(Field::WavefrontSize32)
        {
            machine.state.other_wave =
                machine.state.other_wave.or(self.site(Field::WavefrontSize32));
        }
    }

    fn read_line(
        &mut self,
        machine: &mut Machine,
        cursor: &mut Cursor,
        target: &Target,
    ) -> Result<(), Error> {
        let start = cursor.at;
        let name = cursor
            .word()
            .ok_or_else(|| cursor.expected("an `.amdhsa_` directive or `.end_amdhsa_kernel`"))?;
        let at = start..start + name.len();
        let field = match Field::named(name) {
            Some(field) => field,
            None if name == RawBits::DIRECTIVE => {
                return raw_bits(machine, cursor, KernelDescriptor::SIZE)
                    .map(|raw| self.directives.raw_bits.push(raw));
            }
            None => return Err(unknown_field(name, at, target)),
        };
        if !field.exists_on(target.processor) {
            let message = format!(
                "{} has no `{name}`, which is for {}",
                target.processor.name,
                field.processors()
            );
            return Err(Error::new(at, message));
        }
        if self.directives.given(field).is_some() && self.site(field).is_some() {
            return Err(Error::new(at, format!("this kernel already has `{name}`")));
        }
        self.sites.push((field, machine.session.site(cursor.at)));
        self.directives.set(field, 0);
        self.read_value(machine, cursor, field, target)
    }

    fn read_value(
        &mut self,
        machine: &mut Machine,
        cursor: &mut Cursor,
        field: Field,
        target: &Target,
    ) -> Result<(), Error> {
        let start = cursor.at;
        if field.is_required() && auto::is_asked_for(machine, cursor) {
            self.automatic.push(field);
            return Ok(());
        }
        let value = match machine.scope().expression(cursor)? {
            Value::Deferred(expression)
                if machine.session.options.strict || !field.must_be_known() =>
            {
                self.waiting.push((field, expression));
                return Ok(());
            }
            value => machine.scope().value_now(value, cursor.since(start))? as u64,
        };
        field
            .check(value, target)
            .map_err(|fault| Error::new(cursor.since(start), fault.message))?;
        self.directives.set(field, value);
        Ok(())
    }

    /// Gives unknown fields values that break no rule, so that the known ones can be checked.
    fn stand_in_for_unknowns(&mut self) {
        for field in
            [Field::AccumOffset, Field::NextFreeVgpr, Field::UserSgprCount, Field::ReserveXnackMask]
        {
            if self.is_unknown(field) {
                self.directives.set(field, self.directives.harmless(field));
            }
        }
    }

    /// Defines `name.kd`, and appends the descriptor.
    fn emit(&mut self, machine: &mut Machine, at: Range<usize>) -> Result<(), Error> {
        let descriptor = self.define_symbol(machine, at.clone())?;
        let bytes = self.directives.encode().0;
        let (front, back) =
            (KernelDescriptor::ENTRY_OFFSET_AT, KernelDescriptor::ENTRY_OFFSET_AT + 8);
        // Symbols enter the symbol table in the order in which the bytes need them.
        self.waiting.sort_by_key(|waiting| waiting.0.order());
        let (early, late) = self
            .waiting
            .split_at(self.waiting.partition_point(|waiting| waiting.0.order().0 < front));
        early.iter().for_each(|waiting| machine.scope().register_symbols_in(waiting.1));
        machine.emitter().emit(&bytes[..front]);
        let ends = (
            machine.scope().reference(self.symbol, Some(RelocationKind::Rel64)),
            machine.scope().reference(descriptor, None),
        );
        let distance =
            machine.names.expressions.add(Node::Binary(Binary::Subtract, ends.0, ends.1));
        machine.emitter().emit_value(Value::Deferred(distance), 8, at)?;
        let processor = self.directives.target().processor;
        late.iter()
            .filter(|waiting| waiting.0.counts_on(processor))
            .for_each(|waiting| machine.scope().register_symbols_in(waiting.1));
        machine.emitter().emit(&bytes[back..]);
        Ok(())
    }

    /// The descriptor is as visible as the code was; the code is then shielded from replacement.
    fn define_symbol(&self, machine: &mut Machine, at: Range<usize>) -> Result<SymbolId, Error> {
        let name = [machine.names.symbols.name(self.symbol), ".kd"].concat();
        let code = &mut machine.names.symbols[self.symbol];
        let binding = code.binding.unwrap_or(if code.is_defined() {
            Binding::Local
        } else {
            Binding::Global
        });
        let visibility = code.visibility;
        if visibility == Visibility::Default {
            code.visibility = Visibility::Protected;
        }
        let id = machine.names.symbols.named(&name);
        machine.scope().define_label(id, at)?;
        let symbol = &mut machine.names.symbols[id];
        (symbol.binding, symbol.visibility, symbol.kind) =
            (Some(binding), visibility, SymbolKind::Object);
        machine
            .names
            .symbols
            .sizes
            .insert(id, (Value::Known(KernelDescriptor::SIZE as i64), self.end));
        Ok(id)
    }

    pub fn record(&self, symbols: &Symbols, origins: &mut Origins) {
        origins.declarations.extend(self.sites.iter().map(|&(field, site)| Declaration {
            kernel: symbols.name(self.symbol).to_owned(),
            field,
            value: self.directives.value(field),
            origin: Origin::of_directive(site),
        }));
    }

    /// Takes in the values that have become known, and gives the errors of the others.
    pub fn catch_up(&mut self, machine: &mut Machine) -> Vec<(Site, Error)> {
        let mut errors = Vec::new();
        for &(field, expression) in &self.waiting {
            match machine.scope().value_now(Value::Deferred(expression), 0..0) {
                Ok(value) => self.directives.set(field, value as u64),
                Err(error) => errors.push((self.site(field).unwrap_or(self.end), error)),
            }
        }
        errors
    }
}

#[cold]
fn unknown_field(name: &str, at: Range<usize>, target: &Target) -> Error {
    let known = Field::ALL
        .iter()
        .filter(|field| field.exists_on(target.processor))
        .map(|field| field.directive());
    let help = match nearest(name, known.chain([".end_amdhsa_kernel"])) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "only `.amdhsa_` directives may stand before `.end_amdhsa_kernel`".into(),
    };
    Error::new(at, format!("`{name}` is no field of a kernel descriptor")).with_help(help)
}

/// Rewrites the descriptors that waited for a value.
pub fn resolve(machine: &mut Machine) {
    let mut kernels = std::mem::take(&mut machine.state.kernels);
    for kernel in kernels.iter_mut().filter(|kernel| !kernel.is_settled()) {
        let errors = kernel.catch_up(machine);
        if errors.is_empty()
            && let Err(fault) =
                kernel.directives.check().and_then(|()| kernel.directives.check_hardware())
        {
            machine.session.report_loss_at(kernel.site_of(&fault, true), fault.message);
        }
        errors.into_iter().for_each(|(site, error)| machine.session.report_error_at(site, error));
        machine.output.sections.patch(kernel.position, &kernel.directives.encode().0);
    }
    machine.state.kernels = kernels;
}
