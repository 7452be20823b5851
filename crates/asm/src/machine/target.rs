//! The directives that name the target and the code object version.

use std::ops::Range;

use gfxas_diag::Diagnostic;
use gfxas_isa::{Encoder, Isa};
use gfxas_object::note;
use gfxas_target::{CodeObjectVersion, LlvmVersion, Os, Setting, Target, Triple};

use super::{Restart, legacy};
use crate::Dialect;
use crate::cursor::Cursor;
use crate::error::Error;
use crate::machine::Machine;
use crate::session::Site;

impl Machine<'_, '_> {
    /// Sets the target, with what the options say about it. The first target also gives the
    /// built-in symbols their values.
    pub(super) fn set_target(&mut self, mut target: Target) {
        let is_first = self.platform.target.is_none();
        let features = target.apply_features(&self.session.options.features);
        for diagnostic in
            features.unwrap_or_else(|error| vec![error]).into_iter().filter(|_| is_first)
        {
            self.session.report_options(diagnostic);
        }
        let options = &self.session.options;
        target.wave = options.wave.unwrap_or(target.wave);
        if options.dialect >= Dialect::Llvm23 {
            target = target.with_llvm(LlvmVersion::V23);
        } else if !options.follows_target() {
            target = target.with_llvm(LlvmVersion::V22);
        }
        self.replace_target(target);
        if is_first {
            self.define_builtins(&target);
        }
    }

    /// Changes the target as the source asks, whatever the options say.
    pub(super) fn replace_target(&mut self, target: Target) {
        self.platform.target = Some(target);
        let isa = Isa::new(&target);
        if self.state.isa() != Some(isa) {
            self.state.encoder = Some(Box::new(Encoder::new(isa)));
        }
        self.state.recent.clear();
    }

    /// The target, which the current statement cannot do without.
    pub(super) fn need_target(&mut self, cursor: &Cursor) -> Result<Target, Error> {
        self.platform.target.ok_or_else(|| self.no_target(cursor))
    }

    /// Fails an instruction for want of a target. Only the first says so, in recovery.
    #[cold]
    pub(super) fn miss_target(&mut self, cursor: &Cursor) -> Result<(), Error> {
        if self.state.has_missed_target { Ok(()) } else { Err(self.no_target(cursor)) }
    }

    fn no_target(&mut self, cursor: &Cursor) -> Error {
        self.stop_for_target(Error::new(cursor.whole(), "no processor is named").with_help(
            "pass `--mcpu gfx942`, or start with `.amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"`",
        ))
    }

    fn stop_for_target(&mut self, error: Error) -> Error {
        self.state.has_missed_target = true;
        self.session.stop_unless_recovering(error)
    }
}

/// `.amdgcn_target "amdgcn-amd-amdhsa--gfx942"`
///
/// Where LLVM would only compare it with the options, strict assembly takes from it what the
/// options leave open.
pub fn name(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    let start = cursor.at;
    let id = cursor.string()?;
    let at = cursor.since(start);
    if machine.platform.stated_version.is_none() && legacy::is_version_3_id(&id) {
        machine.platform.stated_version = Some(CodeObjectVersion::V3);
    }
    let is_old = machine.platform.os() == Os::Hsa
        && machine.platform.version() <= CodeObjectVersion::V3
        && !id.contains(':');
    let parsed = if is_old { legacy::parse_id(&id) } else { Target::parse_full(&id) };
    let (triple, named) = parsed.map_err(|diagnostic| {
        let error = Error::new(at.clone(), diagnostic.message).with_any_help(diagnostic.help);
        if machine.platform.target.is_some() { error } else { machine.stop_for_target(error) }
    })?;
    let Some(current) = machine.platform.target else {
        if let Some(Err(refusal)) = machine.session.options.wave.map(|wave| named.check_wave(wave))
        {
            return Err(machine.stop_for_target(Error::new(at, refusal.message)));
        }
        (machine.platform.triple, machine.platform.has_stated_triple) = (triple, true);
        machine.set_target(named);
        return Ok(());
    };
    let current = follow_dialect(machine, current, &named);
    let may_adopt_triple = machine.session.options.strict && !machine.platform.has_stated_triple;
    let is_llvm_23 = current.llvm >= LlvmVersion::V23;
    let is_same_triple = triple == machine.platform.triple
        || (is_llvm_23 || machine.session.options.strict)
            && triple.is_compatible_with(&machine.platform.triple);
    match current.narrowed(&named).filter(|_| machine.session.options.strict || is_old) {
        Some(target) if may_adopt_triple || is_same_triple => adopt(machine, triple, target),
        _ if id == current.full_id(&machine.platform.triple) => {}
        _ if is_llvm_23
            && !machine.session.options.strict
            && is_same_triple
            && current.processor.covers(named.processor) =>
        {
            take_settings(machine, current, &named, at);
        }
        _ => {
            let options = &machine.session.options;
            if options.target.is_none() && options.default_target.is_some() {
                machine.state.restart = Some(Restart::WithoutDefaultTarget);
            }
            let full_id = machine.platform.full_id(&current);
            let error = Error::new(
                at,
                format!("the source is for `{id}`, and is being assembled for `{full_id}`"),
            );
            return Err(error
                .with_help("change this line, or the processor and features on the command line")
                .fatal_if(machine.state.restart.is_some()));
        }
    }
    Ok(())
}

/// Selects LLVM 23 if only that writes the id `named`, and gives the target then.
fn follow_dialect(machine: &mut Machine, current: Target, named: &Target) -> Target {
    if named.llvm <= current.llvm || !machine.session.options.follows_target() {
        return current;
    }
    if machine.output.sections.all.iter().any(|section| section.has_instructions) {
        machine.state.restart = Some(Restart::InLlvm23);
    }
    let target = current.with_llvm(named.llvm);
    machine.set_target(target);
    target
}

/// In LLVM 23 the settings of `.amdgcn_target` replace those of the command line.
fn take_settings(machine: &mut Machine, mut target: Target, named: &Target, at: Range<usize>) {
    if target.processor == named.processor && target.narrowed(named).is_none() {
        let message = "the command line has other settings for xnack or sramecc; this line wins";
        machine.session.warn(Error::new(at, message));
    }
    for (setting, stated) in
        [(&mut target.xnack, named.xnack), (&mut target.sramecc, named.sramecc)]
    {
        if *setting != Setting::Unsupported && stated != Setting::Unsupported {
            *setting = stated;
        }
    }
    // LLVM 23 reads this id as if the processor had no sramecc, unless the id sets it.
    if named.processor.name == "gfx12-5-generic" && named.sramecc == Setting::Any {
        target.sramecc = Setting::Unsupported;
    }
    machine.replace_target(target);
}

fn adopt(machine: &mut Machine, triple: Triple, target: Target) {
    let changes_os = triple.os() != machine.platform.os();
    (machine.platform.triple, machine.platform.has_stated_triple) = (triple, true);
    if machine.platform.target != Some(target) {
        machine.set_target(target);
    }
    if changes_os {
        machine.define_builtins(&target);
    }
}

/// `.amdhsa_code_object_version 5`
pub fn version(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    machine.platform.need_os(Os::Hsa, cursor)?;
    let number = machine.scope().constant_in(2..=6, "the code object version", cursor)?;
    set_version(machine, CodeObjectVersion::new(number as u64).unwrap_or_default(), cursor)
}

pub fn set_version(
    machine: &mut Machine,
    version: CodeObjectVersion,
    cursor: &Cursor,
) -> Result<(), Error> {
    let changes_kernels = machine.platform.has_descriptors() == (version == CodeObjectVersion::V2);
    if changes_kernels && !machine.state.kernels.is_empty() {
        let message = "this is for code object version 2, and an `.amdhsa_kernel` before it is for a later one";
        return Err(Error::new(cursor.first_word(), message));
    }
    machine.platform.stated_version = Some(version);
    if let Some(target) = machine.platform.target.filter(|_| changes_kernels) {
        machine.define_builtins(&target);
    }
    Ok(())
}

/// Warns of a generic target in a header that has no room for the target's version.
pub fn check_version(machine: &mut Machine) {
    let Some(Target { processor, .. }) = machine.platform.target else { return };
    let is_too_old =
        machine.platform.os() == Os::Hsa && machine.platform.version() < CodeObjectVersion::V6;
    if machine.session.options.strict && processor.is_generic() && is_too_old {
        let message = format!("code for {} needs code object version 6 to load", processor.name);
        machine.session.report_at(Site::default(), Diagnostic::warning(message));
    }
}

/// `.amd_amdgpu_isa "amdgcn-amd-amdpal--gfx1030"`, which puts the target id in a note.
pub fn note_name(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    if machine.platform.has_descriptors() {
        let error = Error::new(cursor.first_word(), "HSA code from version 3 on has no such note");
        return Err(error.with_help("`.amdgcn_target` names the target"));
    }
    let target = machine.need_target(cursor)?;
    let start = cursor.at;
    let id = cursor.string()?;
    let named = Target::parse_full(&id).ok().filter(|_| machine.platform.os() != Os::Hsa);
    let target = named.as_ref().map_or(target, |named| follow_dialect(machine, target, &named.1));
    let expected = match machine.platform.os() {
        Os::Hsa => legacy::version_2_id(&target, &machine.platform.triple),
        _ => machine.platform.full_id(&target),
    };
    // LLVM 23 compares only the processors.
    let is_alike = target.llvm >= LlvmVersion::V23
        && named.is_some_and(|(triple, named)| {
            triple.is_compatible_with(&machine.platform.triple)
                && target.processor.covers(named.processor)
        });
    if id != expected && !is_alike {
        return Err(Error::new(
            cursor.since(start),
            format!("the source is being assembled for `{expected}`"),
        ));
    }
    machine.emit_note(note::ISA_NAME, expected.as_bytes());
    Ok(())
}
