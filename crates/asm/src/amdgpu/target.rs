//! The directives that name the target and the code object version.

use std::ops::Range;

use gfxas_diag::Diagnostic;
use gfxas_isa::Error;
use gfxas_object::note;
use gfxas_target::{CodeObjectVersion, LlvmVersion, Os, Setting, Target, Triple};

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
    let current = follow_dialect(asm, current, &named);
    let may_adopt_triple = asm.options.strict && asm.amdgpu.triple.is_none();
    let is_llvm_23 = current.llvm >= LlvmVersion::V23;
    let is_same_triple = triple == *asm.triple()
        || (is_llvm_23 || asm.options.strict) && triple.is_compatible_with(asm.triple());
    match current.narrowed(&named).filter(|_| asm.options.strict || is_old) {
        Some(target) if may_adopt_triple || is_same_triple => adopt(asm, triple, target),
        _ if id == current.full_id(asm.triple()) => {}
        _ if is_llvm_23
            && !asm.options.strict
            && is_same_triple
            && current.processor.covers(named.processor) =>
        {
            take_settings(asm, current, &named, at);
        }
        _ => {
            let full_id = asm.full_id(&current);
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

/// Selects LLVM 23 if only that writes the id `named`, and gives the target then.
fn follow_dialect(asm: &mut Assembler, current: Target, named: &Target) -> Target {
    if named.llvm <= current.llvm || !asm.options.follows_target() {
        return current;
    }
    asm.amdgpu.has_late_dialect = asm.sections.all.iter().any(|section| section.has_instructions);
    let target = current.with_llvm(named.llvm);
    asm.set_target(target);
    target
}

/// In LLVM 23 the settings of `.amdgcn_target` replace those of the command line.
fn take_settings(asm: &mut Assembler, mut target: Target, named: &Target, at: Range<usize>) {
    if target.processor == named.processor && target.narrowed(named).is_none() {
        let message = "the command line has other settings for xnack or sramecc; this line wins";
        asm.warn(Error::new(at, message));
    }
    for (setting, stated) in
        [(&mut target.xnack, named.xnack), (&mut target.sramecc, named.sramecc)]
    {
        if *setting != Setting::Unsupported && stated != Setting::Unsupported {
            *setting = stated;
        }
    }
    asm.replace_target(target);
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
    let start = cursor.at;
    let id = cursor.string()?;
    let named = Target::parse_full(&id).ok().filter(|_| asm.os() != Os::Hsa);
    let target = named.as_ref().map_or(target, |named| follow_dialect(asm, target, &named.1));
    let expected = match asm.os() {
        Os::Hsa => legacy::version_2_id(&target, asm.triple()),
        _ => asm.full_id(&target),
    };
    // LLVM 23 compares only the processors.
    let is_alike = target.llvm >= LlvmVersion::V23
        && named.is_some_and(|(triple, named)| {
            triple.is_compatible_with(asm.triple()) && target.processor.covers(named.processor)
        });
    if id != expected && !is_alike {
        return Err(Error::new(
            cursor.since(start),
            format!("the source is being assembled for `{expected}`"),
        ));
    }
    asm.emit_note(note::ISA_NAME, expected.as_bytes());
    Ok(())
}
