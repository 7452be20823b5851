//! PAL's metadata, which becomes one note at the end.

use std::collections::BTreeMap;

use gfxas_isa::Error;
use gfxas_object::metadata::{Node, pal};
use gfxas_object::note;
use gfxas_target::Os;

use super::directive_range;
use super::yaml::Yaml;
use crate::assembler::Assembler;
use crate::cursor::Cursor;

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
    Error::new(directive_range(cursor), "the source already has PAL metadata")
        .with_help("write one `.amdgpu_pal_metadata` block, or else only register pairs")
}

/// `.amdgpu_pal_metadata`, YAML, `.end_amdgpu_pal_metadata`
pub fn read_tree(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    if !matches!(asm.amdgpu.pal, Metadata::None) {
        asm.report(already_given(cursor));
    }
    let yaml = Yaml::read(asm, cursor, ".end_amdgpu_pal_metadata")?;
    match Node::from_yaml(yaml.text).and_then(|mut tree| pal::normalize(&mut tree).map(|()| tree)) {
        Ok(tree) => {
            let bytes = tree.to_msgpack();
            yaml.check_text(asm, &bytes);
            asm.amdgpu.pal = Metadata::Tree(bytes);
        }
        Err(fault) => yaml.report(asm, [fault]),
    }
    Ok(())
}

/// `.amd_amdgpu_pal_metadata register, value, …`; values for one register are joined by `|`.
pub fn read_registers(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    asm.need_os(Os::Pal, cursor)?;
    let mut registers = match std::mem::take(&mut asm.amdgpu.pal) {
        Metadata::None => BTreeMap::new(),
        Metadata::Registers(registers) => registers,
        Metadata::Tree(_) => return Err(already_given(cursor)),
    };
    let words = i64::from(i32::MIN)..=u32::MAX.into();
    loop {
        let register = asm.constant_in(words.clone(), "a register's number", cursor)?;
        cursor.expect(b',')?;
        *registers.entry(register as u32).or_default() |=
            asm.constant_in(words.clone(), "a register's value", cursor)? as u32;
        if !cursor.eat(b',') {
            asm.amdgpu.pal = Metadata::Registers(registers);
            return Ok(());
        }
    }
}

pub fn write(asm: &mut Assembler) {
    match std::mem::take(&mut asm.amdgpu.pal) {
        Metadata::None => {}
        Metadata::Registers(registers) => {
            let words = registers.into_iter().flat_map(<[u32; 2]>::from);
            asm.emit_note(
                note::PAL_REGISTERS,
                &words.flat_map(u32::to_le_bytes).collect::<Vec<_>>(),
            );
        }
        Metadata::Tree(bytes) => asm.emit_note(note::METADATA, &bytes),
    }
}
