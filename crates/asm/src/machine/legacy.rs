//! Code object versions 2 and 3, as LLVM 14 assembles them.

use gfxas_diag::Diagnostic;
use gfxas_object::metadata::v2;
use gfxas_object::note;
use gfxas_target::{CodeObjectVersion, Os, Processor, Setting, Target, Triple, Version};

use super::YamlHandler;
use super::target;
use crate::cursor::Cursor;
use crate::error::Error;
use crate::machine::Machine;

/// Makes the source one of version 2, as the current directive implies, unless it names another.
pub fn select_version_2(machine: &mut Machine, cursor: &Cursor) -> Result<(), Error> {
    machine.platform.need_os(Os::Hsa, cursor)?;
    match machine.platform.stated_version {
        None | Some(CodeObjectVersion::V2) => {
            target::set_version(machine, CodeObjectVersion::V2, cursor)
        }
        Some(other) => {
            let message = format!(
                "this directive is for code object version 2, and version {} is asked for",
                other.number()
            );
            Err(Error::new(cursor.first_word(), message))
        }
    }
}

/// Whether a target id has features as version 3 writes them: `gfx906+xnack+sram-ecc`.
pub fn is_version_3_id(id: &str) -> bool {
    id.contains("+xnack") || id.contains("+sram-ecc")
}

/// Reads an old target id, in which a feature that is not named is off.
pub fn parse_id(id: &str) -> Result<(Triple, Target), Diagnostic> {
    let mut parts = id.split('+');
    let (triple, mut target) = Target::parse_full(parts.next().unwrap_or_default())?;
    let features: Vec<_> = parts.collect();
    if let Some(unknown) = features.iter().find(|name| !matches!(**name, "xnack" | "sram-ecc")) {
        return Err(Diagnostic::error(format!("unknown target feature `+{unknown}`")));
    }
    for (setting, name) in [(&mut target.xnack, "xnack"), (&mut target.sramecc, "sram-ecc")] {
        if *setting == Setting::Any {
            *setting = if features.contains(&name) { Setting::On } else { Setting::Off };
        }
    }
    Ok((triple, target))
}

/// Version 2 tells gfx900 to gfx906 with XNACK from those without by an odd stepping.
fn counts_xnack_in_stepping([major, minor, stepping]: [u32; 3]) -> bool {
    (major, minor) == (9, 0) && matches!(stepping, 0 | 2 | 4 | 6)
}

fn numbers_of(version: Version) -> [u32; 3] {
    [version.major, version.minor, version.stepping].map(u32::from)
}

fn with_xnack(mut numbers: [u32; 3], target: &Target) -> [u32; 3] {
    numbers[2] += u32::from(counts_xnack_in_stepping(numbers) && target.xnack.may_be_on());
    numbers
}

pub fn version_2_id(target: &Target, triple: &Triple) -> String {
    let [major, minor, stepping] = with_xnack(numbers_of(target.processor.version), target);
    format!("{triple}-gfx{major}{minor}{stepping:x}")
}

/// The target that the numbers of `.hsa_code_object_isa` stand for.
fn target_with(numbers @ [major, minor, stepping]: [u32; 3]) -> Option<Target> {
    let even = [major, minor, stepping & !1];
    let (numbers, xnack) = match counts_xnack_in_stepping(even) {
        true if even == numbers => (even, Some(Setting::Off)),
        true => (even, Some(Setting::On)),
        false => (numbers, None),
    };
    let mut target =
        Target::new(Processor::all().iter().find(|known| numbers_of(known.version) == numbers)?);
    target.xnack = xnack.unwrap_or(target.xnack);
    Some(target)
}

/// Reads numbers of 32 bits with commas between them.
fn numbers<const COUNT: usize>(
    machine: &mut Machine,
    cursor: &mut Cursor,
) -> Result<[u32; COUNT], Error> {
    let mut numbers = [0; COUNT];
    for (index, number) in numbers.iter_mut().enumerate() {
        if index > 0 {
            cursor.expect(b',')?;
        }
        *number =
            machine.scope().constant_in(0..=u32::MAX.into(), "a version number", cursor)? as u32;
    }
    Ok(numbers)
}

/// `.hsa_code_object_version 2, 1`
pub fn version(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    select_version_2(machine, cursor)?;
    let numbers = numbers::<2>(machine, cursor)?.map(u32::to_le_bytes);
    machine.emit_note(note::HSA_CODE_OBJECT_VERSION, numbers.as_flattened());
    Ok(())
}

/// `.hsa_code_object_isa [8, 0, 3, "AMD", "AMDGPU"]`
pub fn isa(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    select_version_2(machine, cursor)?;
    let mut names = ["AMD".to_owned(), "AMDGPU".to_owned()];
    let stated = if cursor.at_end() { None } else { Some(numbers::<3>(machine, cursor)?) };
    if let Some(stated) = stated {
        for name in &mut names {
            cursor.expect(b',')?;
            *name = cursor.string()?;
        }
        if let (None, Some(target)) = (machine.platform.target, target_with(stated)) {
            machine.set_target(target);
        }
    }
    let target = machine.need_target(cursor)?;
    let mut data = Vec::new();
    for name in &names {
        let size = u16::try_from(name.len() + 1)
            .map_err(|_| Error::new(cursor.whole(), "a name here holds at most 65534 bytes"))?;
        data.extend(size.to_le_bytes());
    }
    let numbers = with_xnack(stated.unwrap_or(numbers_of(target.processor.version)), &target);
    data.extend(numbers.map(u32::to_le_bytes).as_flattened());
    data.extend(names.iter().flat_map(|name| name.bytes().chain([0])));
    machine.emit_note(note::HSA_ISA_VERSION, &data);
    Ok(())
}

/// `.amd_amdgpu_hsa_metadata`, YAML, `.end_amd_amdgpu_hsa_metadata`
pub fn open_metadata(machine: &mut Machine, cursor: &mut Cursor) -> Result<YamlHandler, Error> {
    select_version_2(machine, cursor)?;
    Ok(|machine, yaml| match v2::canonical(yaml.text()) {
        Ok(text) => yaml.emit(machine, note::HSA_METADATA_V2, text.as_bytes()),
        Err(fault) => yaml.report(machine.session, [fault]),
    })
}
