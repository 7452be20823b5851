//! The directives that name the target and the code object version.

use gfxas_diag::Diagnostic;
use gfxas_isa::Error;
use gfxas_object::note;
use gfxas_target::{CodeObjectVersion, Os, Target, Triple};

use super::{directive_range, legacy, with_any_help};
use crate::assembler::{Assembler, Flow};
use crate::cursor::Cursor;
use crate::origin::Site;

/// `.amdgcn_target "amdgcn-amd-amdhsa--gfx942"`
///
/// Where LLVM would only compare it with the options, strict assembly takes from it what the
/// options leave open.
pub fn name(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let start = cursor.at;
    let id = cursor.string()?;
    let at = cursor.since(start);
    if asm.stated_version().is_none() && legacy::is_version_3_id(&id) {
        asm.amdgpu.version = Some(CodeObjectVersion::V3);
    }
    let is_old = asm.os() == Os::Hsa && asm.version() <= CodeObjectVersion::V3 && !id.contains(':');
    let parsed = if is_old { legacy::parse_id(&id) } else { Target::parse_full(&id) };
    let (triple, named) = parsed.map_err(|diagnostic| {
        if asm.target.is_none() {
            asm.flow = Flow::Abort;
        }
        with_any_help(Error::new(at.clone(), diagnostic.message), diagnostic.help)
    })?;
    let Some(current) = asm.target else {
        if let Some(Err(refusal)) = asm.options.wave.map(|wave| named.check_wave(wave)) {
            asm.flow = Flow::Abort;
            return Err(Error::new(at, refusal.message));
        }
        asm.amdgpu.triple = Some(triple);
        asm.set_target(named);
        return Ok(());
    };
    let full_id = current.full_id(asm.triple());
    let may_adopt_triple = asm.options.strict && asm.amdgpu.triple.is_none();
    match current.narrowed(&named).filter(|_| asm.options.strict || is_old) {
        Some(target) if may_adopt_triple || triple == *asm.triple() => adopt(asm, triple, target),
        _ if id == full_id => {}
        _ => {
            let error = Error::new(
                at,
                format!("the source is for `{id}`, and is being assembled for `{full_id}`"),
            );
            return Err(error
                .with_help("change this line, or the processor and features on the command line"));
        }
    }
    Ok(())
}

fn adopt(asm: &mut Assembler, triple: Triple, target: Target) {
    let changes_os = triple.os() != asm.os();
    asm.amdgpu.triple = Some(triple);
    if asm.target != Some(target) {
        asm.set_target(target);
    }
    if changes_os {
        asm.define_builtins(&target);
    }
}

/// `.amdhsa_code_object_version 5`
pub fn version(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    asm.need_os(Os::Hsa, cursor)?;
    let number = asm.constant_in(2..=6, "the code object version", cursor)?;
    set_version(asm, CodeObjectVersion::new(number as u64).unwrap_or_default(), cursor)
}

pub fn set_version(
    asm: &mut Assembler,
    version: CodeObjectVersion,
    cursor: &Cursor,
) -> Result<(), Error> {
    let changes_kernels = asm.has_descriptors() == (version == CodeObjectVersion::V2);
    if changes_kernels && !asm.amdgpu.kernels.is_empty() {
        let message = "this is for code object version 2, and an `.amdhsa_kernel` before it is for a later one";
        return Err(Error::new(directive_range(cursor), message));
    }
    asm.amdgpu.version = Some(version);
    if let Some(target) = asm.target.filter(|_| changes_kernels) {
        asm.define_builtins(&target);
    }
    Ok(())
}

/// Warns of a generic target in a header that has no room for the target's version.
pub fn check_version(asm: &mut Assembler) {
    let Some(Target { processor, .. }) = asm.target else { return };
    let is_too_old = asm.os() == Os::Hsa && asm.version() < CodeObjectVersion::V6;
    if asm.options.strict && processor.is_generic() && is_too_old {
        let message = format!("code for {} needs code object version 6 to load", processor.name);
        asm.report_at(Site::default(), Diagnostic::warning(message));
    }
}

/// `.amd_amdgpu_isa "amdgcn-amd-amdpal--gfx1030"`, which puts the target id in a note.
pub fn note_name(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    if asm.has_descriptors() {
        let error =
            Error::new(directive_range(cursor), "HSA code from version 3 on has no such note");
        return Err(error.with_help("`.amdgcn_target` names the target"));
    }
    let target = asm.need_target(cursor)?;
    let expected = match asm.os() {
        Os::Hsa => legacy::version_2_id(&target, asm.triple()),
        _ => target.full_id(asm.triple()),
    };
    let start = cursor.at;
    if cursor.string()? != expected {
        return Err(Error::new(
            cursor.since(start),
            format!("the source is being assembled for `{expected}`"),
        ));
    }
    asm.emit_note(note::ISA_NAME, expected.as_bytes());
    Ok(())
}
