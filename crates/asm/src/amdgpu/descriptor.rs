//! `.amdhsa_kernel` blocks, which become kernel descriptors.

use std::ops::Range;

use gfxas_diag::{Diagnostic, nearest};
use gfxas_isa::{Deferred, Error, Value};
use gfxas_object::descriptor::{Directives, Fault, Field, KernelDescriptor, RawBits};
use gfxas_object::{Binding, RelocationKind, SymbolKind, Visibility};
use gfxas_target::{CodeObjectVersion, Target, WaveSize};

use super::auto;
use crate::assembler::{Assembler, Flow};
use crate::cursor::Cursor;
use crate::expr::{Binary, Node};
use crate::origin::{Declaration, Origin, Site};
use crate::section::Position;
use crate::symbol::SymbolId;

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
    /// Where the values of the block stand.
    sites: Vec<(Field, Site)>,
    end: Site,
    position: Position,
}

/// Calls `line` for each statement up to the directive `end`, and leaves the cursor after that.
///
/// Like LLVM, lenient assembly leaves the block at the first error; strict assembly reads on.
pub fn read_block(
    asm: &mut Assembler,
    cursor: &mut Cursor,
    end: &str,
    mut line: impl FnMut(&mut Assembler, &mut Cursor) -> Result<(), Error>,
) -> Result<(), Error> {
    cursor.expect_end()?;
    while asm.flow == Flow::Continue && asm.next_statement(cursor) {
        if cursor.rest().starts_with(end) && cursor.eat_word(end) {
            return Ok(());
        }
        match line(asm, cursor).and_then(|()| cursor.expect_end()) {
            Err(error) if asm.options.strict => asm.report_statement(error, cursor),
            outcome => outcome?,
        }
    }
    Err(Error::new(cursor.whole(), format!("the block before this has no `{end}`")))
}

/// The operands of `.gfxas_bits offset, mask, value`, in a record of `size` bytes.
pub fn raw_bits(asm: &mut Assembler, cursor: &mut Cursor, size: usize) -> Result<RawBits, Error> {
    let at = cursor.here();
    let offset = asm.constant_in(0..=size as i64 - 4, "the offset", cursor)? as u8;
    if !offset.is_multiple_of(4) {
        return Err(Error::new(at, "the offset must be a multiple of 4"));
    }
    let mut word = |what| {
        cursor.expect(b',')?;
        asm.constant_in(0..=u32::MAX.into(), what, cursor).map(|word| word as u32)
    };
    let (mask, value) = (word("the mask")?, word("the value")?);
    if value & !mask != 0 {
        return Err(Error::new(cursor.whole(), "the value has bits outside the mask"));
    }
    Ok(RawBits { offset, mask, value })
}

/// `.amdhsa_kernel name`, lines of `.amdhsa_field value`, `.end_amdhsa_kernel`
pub fn read(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    asm.need_descriptors(cursor)?;
    let target = asm.need_target(cursor)?;
    let mut kernel = Kernel {
        symbol: asm.symbols.named(cursor.name()?),
        directives: Directives::new(target),
        waiting: Vec::new(),
        automatic: Vec::new(),
        sites: Vec::with_capacity(Field::ALL.len()),
        end: Site::default(),
        position: asm.sections.position(),
    };
    if asm.version() == CodeObjectVersion::V3 && Field::ForwardProgress.exists_on(target.processor)
    {
        // It became the default long after version 3 was dropped.
        kernel.directives.set(Field::ForwardProgress, 0);
    }
    let errors_before = asm.errors;
    read_block(asm, cursor, ".end_amdhsa_kernel", |asm, cursor| {
        kernel.read_line(asm, cursor, &target)
    })?;
    kernel.end = asm.site(cursor.whole().start);
    kernel.stand_in_for_unknowns();
    if asm.errors == errors_before {
        kernel.check(asm, &target);
    }
    kernel.emit(asm, cursor.whole())?;
    if kernel.is_settled() && !asm.options.record_origins {
        kernel.sites = Vec::new();
    }
    asm.amdgpu.kernels.push(kernel);
    Ok(())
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
    fn check(&self, asm: &mut Assembler, target: &Target) {
        if let Err(fault) = self.directives.check() {
            let site = self.site_of(&fault, asm.options.strict);
            let mut error = Diagnostic::error(fault.message);
            if asm.options.strict && fault.field.is_required() && self.site(fault.field).is_none() {
                error = error.with_help("with `auto` as its value, the assembler counts");
            }
            asm.report_at(site, error);
        } else if let Err(fault) = self.directives.check_hardware() {
            // An unsettled kernel is checked once its values are in.
            if self.is_settled() {
                asm.report_loss_at(self.site_of(&fault, true), fault.message);
            }
        } else if self.directives.target().wave != target.wave
            && !self.is_unknown(Field::WavefrontSize32)
        {
            asm.amdgpu.other_wave = asm.amdgpu.other_wave.or(self.site(Field::WavefrontSize32));
        }
    }

    fn read_line(
        &mut self,
        asm: &mut Assembler,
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
                return raw_bits(asm, cursor, KernelDescriptor::SIZE)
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
        self.sites.push((field, asm.site(cursor.at)));
        self.directives.set(field, 0);
        self.read_value(asm, cursor, field, target)
    }

    fn read_value(
        &mut self,
        asm: &mut Assembler,
        cursor: &mut Cursor,
        field: Field,
        target: &Target,
    ) -> Result<(), Error> {
        let start = cursor.at;
        if field.is_required() && auto::is_asked_for(asm, cursor) {
            self.automatic.push(field);
            return Ok(());
        }
        let value = match asm.expression(cursor)? {
            Value::Deferred(expression) if asm.options.strict || !field.must_be_known() => {
                self.waiting.push((field, expression));
                return Ok(());
            }
            value => asm.value_now(value, cursor.since(start))? as u64,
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
    fn emit(&mut self, asm: &mut Assembler, at: Range<usize>) -> Result<(), Error> {
        let descriptor = self.define_symbol(asm, at.clone())?;
        let bytes = self.directives.encode().0;
        let (front, back) =
            (KernelDescriptor::ENTRY_OFFSET_AT, KernelDescriptor::ENTRY_OFFSET_AT + 8);
        // Symbols enter the symbol table in the order in which the bytes need them.
        self.waiting.sort_by_key(|waiting| waiting.0.order());
        let (early, late) = self
            .waiting
            .split_at(self.waiting.partition_point(|waiting| waiting.0.order().0 < front));
        early.iter().for_each(|waiting| asm.register_symbols_in(waiting.1));
        asm.emit(&bytes[..front]);
        let ends = (
            asm.reference(self.symbol, Some(RelocationKind::Rel64)),
            asm.reference(descriptor, None),
        );
        let distance = asm.expressions.add(Node::Binary(Binary::Subtract, ends.0, ends.1));
        asm.emit_value(Value::Deferred(distance), 8, at)?;
        let processor = self.directives.target().processor;
        late.iter()
            .filter(|waiting| waiting.0.counts_on(processor))
            .for_each(|waiting| asm.register_symbols_in(waiting.1));
        asm.emit(&bytes[back..]);
        Ok(())
    }

    /// The descriptor is as visible as the code was; the code is then shielded from replacement.
    fn define_symbol(&self, asm: &mut Assembler, at: Range<usize>) -> Result<SymbolId, Error> {
        let code = &mut asm.symbols[self.symbol];
        let binding = code.binding.unwrap_or(if code.is_defined() {
            Binding::Local
        } else {
            Binding::Global
        });
        let (name, visibility) = ([&code.name, ".kd"].concat(), code.visibility);
        if visibility == Visibility::Default {
            code.visibility = Visibility::Protected;
        }
        let id = asm.symbols.named(&name);
        asm.define_label(id, at)?;
        let symbol = &mut asm.symbols[id];
        (symbol.binding, symbol.visibility, symbol.kind) =
            (Some(binding), visibility, SymbolKind::Object);
        symbol.size = Some((Value::Known(KernelDescriptor::SIZE as i64), self.end));
        Ok(id)
    }

    fn record(&self, asm: &mut Assembler) {
        asm.origins.declarations.extend(self.sites.iter().map(|&(field, site)| Declaration {
            kernel: asm.symbols[self.symbol].name.to_string(),
            field,
            value: self.directives.value(field),
            origin: Origin::of_directive(site),
        }));
    }

    /// Takes in the values that have become known, and gives the errors of the others.
    pub fn catch_up(&mut self, asm: &mut Assembler) -> Vec<(Site, Error)> {
        let mut errors = Vec::new();
        for &(field, expression) in &self.waiting {
            match asm.value_now(Value::Deferred(expression), 0..0) {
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

/// Warns of a descriptor that starts waves of another size than the code was assembled for.
pub fn check_wave(asm: &mut Assembler) {
    let (Some(site), Some(target)) = (asm.amdgpu.other_wave, asm.target) else { return };
    if asm.options.strict && !asm.roundtrip.sets_wave {
        let (assembled, asked) = if target.wave == WaveSize::Wave32 { (32, 64) } else { (64, 32) };
        let message =
            format!("this kernel runs in wave{asked}, and is being assembled for wave{assembled}");
        let help = format!("lane masks differ in width; pass `--wave {asked}`");
        asm.report_at(site, Diagnostic::warning(message).with_help(help));
    }
}

/// Rewrites the descriptors that waited for a value.
pub fn resolve(asm: &mut Assembler) {
    let mut kernels = std::mem::take(&mut asm.amdgpu.kernels);
    for kernel in kernels.iter_mut().filter(|kernel| !kernel.is_settled()) {
        let errors = kernel.catch_up(asm);
        if errors.is_empty()
            && let Err(fault) =
                kernel.directives.check().and_then(|()| kernel.directives.check_hardware())
        {
            asm.report_loss_at(kernel.site_of(&fault, true), fault.message);
        }
        errors.into_iter().for_each(|(site, error)| asm.report_error_at(site, error));
        asm.sections.patch(kernel.position, &kernel.directives.encode().0);
    }
    if asm.options.record_origins {
        kernels.iter().for_each(|kernel| kernel.record(asm));
    }
}
