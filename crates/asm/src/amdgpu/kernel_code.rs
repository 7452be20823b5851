//! Kernels that start with an `amd_kernel_code_t` header: Mesa's, and those of version 2.

use gfxas_diag::{Diagnostic, nearest};
use gfxas_isa::{Error, Value};
use gfxas_object::SymbolKind;
use gfxas_object::descriptor::RawBits;
use gfxas_object::kernel_code::{Field, KernelCode};
use gfxas_target::{Os, Target};

use super::descriptor::{raw_bits, read_block};
use super::{legacy, with_any_help};
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::origin::Site;
use crate::section::Position;

/// A field that once had room in the header, and is still accepted.
const RETIRED_FIELD: &str = "max_scratch_backing_memory_byte_size";

/// A header, and the values that it waits for.
pub struct Header {
    position: Position,
    target: Target,
    bytes: KernelCode,
    waiting: Vec<(&'static Field, Value, Site)>,
}

fn select_headers(asm: &mut Assembler, cursor: &Cursor) -> Result<(), Error> {
    if asm.os() == Os::Hsa { legacy::select_version_2(asm, cursor) } else { Ok(()) }
}

/// `.amdgpu_hsa_kernel name`
pub fn mark(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    select_headers(asm, cursor)?;
    let id = asm.symbols.named(cursor.name()?);
    asm.symbols[id].kind = SymbolKind::HsaKernel;
    asm.restart_register_counts();
    Ok(())
}

/// `.amd_kernel_code_t`, lines of `field = value`, `.end_amd_kernel_code_t`
pub fn read(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    select_headers(asm, cursor)?;
    let target = asm.need_target(cursor)?;
    let mut header = Header {
        position: asm.sections.position(),
        target,
        bytes: KernelCode::new(&target),
        waiting: Vec::new(),
    };
    if let (Os::Hsa, Some(field)) = (asm.os(), Field::named("enable_fwd_progress")) {
        // It became the default long after version 2 was dropped.
        header.bytes.set(field, 0);
    }
    read_block(asm, cursor, ".end_amd_kernel_code_t", |asm, cursor| header.read_line(asm, cursor))?;
    asm.emit(&header.bytes.0);
    if !header.waiting.is_empty() {
        asm.amdgpu.headers.push(header);
    }
    Ok(())
}

impl Header {
    fn read_line(&mut self, asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
        let at = cursor.here();
        let name =
            cursor.word().ok_or_else(|| cursor.expected("a field or `.end_amd_kernel_code_t`"))?;
        let field = match (name, Field::named(name)) {
            (_, Some(field)) => field,
            (RawBits::DIRECTIVE, _) => {
                return raw_bits(asm, cursor, KernelCode::SIZE).map(|raw| self.bytes.set_raw(raw));
            }
            (RETIRED_FIELD, _) => return crate::directives::ignore(asm, cursor),
            _ => {
                let error = Error::new(at, format!("`amd_kernel_code_t` has no field `{name}`"));
                let near = nearest(name, Field::all().iter().map(Field::name));
                return Err(with_any_help(
                    error,
                    near.map(|near| format!("did you mean `{near}`?")),
                ));
            }
        };
        cursor.expect(b'=')?;
        let start = cursor.at;
        self.waiting.retain(|earlier| earlier.0 != field);
        match asm.expression(cursor)? {
            Value::Known(value) => {
                if let Some(message) = field.conflict(value, &self.target) {
                    return Err(Error::new(cursor.since(start), message));
                }
                if let Some(message) = field.misfit(value) {
                    asm.report_loss(Error::new(cursor.since(start), message));
                }
                self.bytes.set(field, value);
            }
            value @ Value::Deferred(expression) => {
                asm.register_symbols_in(expression);
                self.waiting.push((field, value, asm.site(start)));
            }
        }
        Ok(())
    }
}

pub fn resolve(asm: &mut Assembler) {
    for Header { position, target, mut bytes, waiting } in std::mem::take(&mut asm.amdgpu.headers) {
        for (field, value, site) in waiting {
            let Ok(value) =
                asm.value_now(value, 0..0).map_err(|error| asm.report_error_at(site, error))
            else {
                continue;
            };
            if let Some(message) = field.conflict(value, &target) {
                asm.report_at(site, Diagnostic::error(message));
            } else if let Some(message) = field.misfit(value) {
                asm.report_loss_at(site, message);
            }
            bytes.set(field, value);
        }
        asm.sections.patch(position, &bytes.0);
    }
}
