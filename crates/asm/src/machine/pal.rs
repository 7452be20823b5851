//! PAL's metadata, which becomes one note at the end.

use std::collections::BTreeMap;

use gfxas_object::metadata::{Node, pal};
use gfxas_object::note;
use gfxas_target::Os;

use super::{Yaml, YamlHandler};
use crate::cursor::Cursor;
use crate::error::Error;
use crate::machine::Machine;

#[derive(Default)]
pub enum Metadata {
    #[default]
    None,
    /// Values by register.
    Registers(BTreeMap<u32, u32>),
    /// MessagePack.
    Tree(Vec<u8>),
}

fn already_given(cursor: &Cursor) -> Error {
    Error::new(cursor.first_word(), "the source already has PAL metadata")
        .with_help("write one `.amdgpu_pal_metadata` block, or else only register pairs")
}

/// `.amdgpu_pal_metadata`, YAML, `.end_amdgpu_pal_metadata`
pub fn open(machine: &mut Machine, cursor: &mut Cursor) -> Result<YamlHandler, Error> {
    if !matches!(machine.state.pal, Metadata::None) {
        machine.session.report(already_given(cursor));
    }
    Ok(read_tree)
}

fn read_tree(machine: &mut Machine, yaml: Yaml) {
    match Node::from_yaml(yaml.text()).and_then(|mut tree| pal::normalize(&mut tree).map(|()| tree))
    {
        Ok(tree) => {
            let bytes = tree.to_msgpack();
            yaml.check_text(machine.session, &bytes);
            machine.state.pal = Metadata::Tree(bytes);
        }
        Err(fault) => yaml.report(machine.session, [fault]),
    }
}

/// `.amd_amdgpu_pal_metadata register, value, …`; values for one register are joined by `|`.
pub fn read_registers(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    machine.platform.need_os(Os::Pal, cursor)?;
    let mut registers = match std::mem::take(&mut machine.state.pal) {
        Metadata::None => BTreeMap::new(),
        Metadata::Registers(registers) => registers,
        Metadata::Tree(_) => return Err(already_given(cursor)),
    };
    let words = i64::from(i32::MIN)..=u32::MAX.into();
    loop {
        let register = machine.scope().constant_in(words.clone(), "a register's number", cursor)?;
        cursor.expect(b',')?;
        *registers.entry(register as u32).or_default() |=
            machine.scope().constant_in(words.clone(), "a register's value", cursor)? as u32;
        if !cursor.eat(b',') {
            machine.state.pal = Metadata::Registers(registers);
            return Ok(());
        }
    }
}

pub fn write(machine: &mut Machine) {
    match std::mem::take(&mut machine.state.pal) {
        Metadata::None => {}
        Metadata::Registers(registers) => {
            let words = registers.into_iter().flat_map(<[u32; 2]>::from);
            machine.emit_note(
                note::PAL_REGISTERS,
                &words.flat_map(u32::to_le_bytes).collect::<Vec<_>>(),
            );
        }
        Metadata::Tree(bytes) => machine.emit_note(note::METADATA, &bytes),
    }
}
