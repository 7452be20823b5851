//! Kernels that start with an `amd_kernel_code_t` header: Mesa's, and those of version 2.

use gfxas_diag::{Diagnostic, nearest};
use gfxas_isa::Value;
use gfxas_object::SymbolKind;
use gfxas_object::descriptor::RawBits;
use gfxas_object::kernel_code::{Field, KernelCode};
use gfxas_target::{Os, Target};

use super::descriptor::raw_bits;
use super::{Fields, legacy};
use crate::cursor::Cursor;
use crate::emitter::Position;
use crate::error::Error;
use crate::machine::Machine;
use crate::session::Site;

/// A field that once had room in the header, and is still accepted.
const RETIRED_FIELD: &str = "max_scratch_backing_memory_byte_size";

/// A header, and the values that it waits for.
pub struct Header {
    position: Position,
    target: Target,
    bytes: KernelCode,
    waiting: Vec<(&'static Field, Value, Site)>,
}

fn select_headers(machine: &mut Machine, cursor: &Cursor) -> Result<(), Error> {
    if machine.platform.os() == Os::Hsa {
        legacy::select_version_2(machine, cursor)
    } else {
        Ok(())
    }
}

/// `.amdgpu_hsa_kernel name`
pub fn mark(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    select_headers(machine, cursor)?;
    let id = machine.scope().symbol(cursor)?;
    machine.names.symbols[id].kind = SymbolKind::HsaKernel;
    machine.restart_register_counts();
    Ok(())
}

/// `.amd_kernel_code_t`, lines of `field = value`, `.end_amd_kernel_code_t`
pub fn open(machine: &mut Machine, cursor: &mut Cursor) -> Result<Box<dyn Fields>, Error> {
    select_headers(machine, cursor)?;
    let target = machine.need_target(cursor)?;
    let mut header = Header {
        position: machine.output.sections.position(),
        target,
        bytes: KernelCode::new(&target),
        waiting: Vec::new(),
    };
    if let (Os::Hsa, Some(field)) = (machine.platform.os(), Field::named("enable_fwd_progress")) {
        // It became the default long after version 2 was dropped.
        header.bytes.set(field, 0);
    }
    Ok(Box::new(header))
}

impl Fields for Header {
    fn close(self: Box<Self>, machine: &mut Machine, _: &Cursor) -> Result<(), Error> {
        machine.emitter().emit(&self.bytes.0);
        if !self.waiting.is_empty() {
            machine.state.headers.push(*self);
        }
        Ok(())
    }

    fn read_line(&mut self, machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
        let at = cursor.here();
        let name =
            cursor.word().ok_or_else(|| cursor.expected("a field or `.end_amd_kernel_code_t`"))?;
        let field = match (name, Field::named(name)) {
            (_, Some(field)) => field,
            (RawBits::DIRECTIVE, _) => {
                return raw_bits(machine, cursor, KernelCode::SIZE)
                    .map(|raw| self.bytes.set_raw(raw));
            }
            (RETIRED_FIELD, _) => return cursor.ignore_rest(),
            _ => {
                let error = Error::new(at, format!("`amd_kernel_code_t` has no field `{name}`"));
                let near = nearest(name, Field::all().iter().map(Field::name));
                return Err(error.with_any_help(near.map(|near| format!("did you mean `{near}`?"))));
            }
        };
        cursor.expect(b'=')?;
        let start = cursor.at;
        self.waiting.retain(|earlier| earlier.0 != field);
        match machine.scope().expression(cursor)? {
            Value::Known(value) => {
                if let Some(message) = field.conflict(value, &self.target) {
                    return Err(Error::new(cursor.since(start), message));
                }
                if let Some(message) = field.misfit(value) {
                    machine.session.report_loss(Error::new(cursor.since(start), message));
                }
                self.bytes.set(field, value);
            }
            value @ Value::Deferred(expression) => {
                machine.scope().register_symbols_in(expression);
                self.waiting.push((field, value, machine.session.site(start)));
            }
        }
        Ok(())
    }
}

pub fn resolve(machine: &mut Machine) {
    for Header { position, target, mut bytes, waiting } in
        std::mem::take(&mut machine.state.headers)
    {
        for (field, value, site) in waiting {
            let Ok(value) = machine
                .scope()
                .value_now(value, 0..0)
                .map_err(|error| machine.session.report_error_at(site, error))
            else {
                continue;
            };
            if let Some(message) = field.conflict(value, &target) {
                machine.session.report_at(site, Diagnostic::error(message));
            } else if let Some(message) = field.misfit(value) {
                machine.session.report_loss_at(site, message);
            }
            bytes.set(field, value);
        }
        machine.output.sections.patch(position, &bytes.0);
    }
}
