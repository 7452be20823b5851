//! The directives, and the one modifier, with which disassembly says what ordinary source cannot.
//! `docs/patching-a-binary.md` describes them.

use std::ops::Range;

use gfxas_isa::Error;
use gfxas_object::link::Placement;
use gfxas_object::{Object, SymbolKind};
use gfxas_target::{Abi, LlvmVersion, WaveSize};
use rustc_hash::FxHashMap;

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::directives::Table;

pub const DIRECTIVES: Table = &[
    (".gfxas_address", address),
    (".gfxas_allow_undefined", allow_undefined),
    (".gfxas_dialect", dialect),
    (".gfxas_features", features),
    (".gfxas_header", header),
    (".gfxas_name", name),
    (".gfxas_wave", wave),
];

const FLIP: &str = " flip:{";

/// What these directives change in the finished object.
#[derive(Default)]
pub struct State {
    placement: Placement,
    header: Option<Abi>,
    /// Whether the source says itself which wave size each stretch of code has.
    pub sets_wave: bool,
    /// Whether the current instruction has `flip`, which also lifts the rules between operands.
    pub is_flipping: bool,
    /// The name to store for each stand-in.
    names: FxHashMap<String, String>,
}

impl State {
    pub fn apply(mut self, object: &mut Object) {
        object.abi = self.header.unwrap_or(object.abi);
        if !self.names.is_empty() {
            let symbols = object.symbols.iter_mut().filter(|it| it.kind != SymbolKind::File);
            let sections = object.sections.iter_mut().map(|section| &mut section.name);
            for name in symbols.map(|symbol| &mut symbol.name).chain(sections) {
                if let Some(stored) = self.names.get(&**name) {
                    *name = stored.clone().into();
                }
            }
            for (name, _) in &mut self.placement.addresses {
                *name = self.names.get(name).unwrap_or(name).clone();
            }
        }
        object.placement = self.placement;
    }
}

/// `.gfxas_address section, address`
fn address(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let section = cursor.name()?;
    cursor.expect(b',')?;
    let address = asm.constant_in(0..=i64::MAX, "an address", cursor)?;
    asm.roundtrip.placement.addresses.push((section.to_owned(), address as u64));
    Ok(())
}

fn allow_undefined(asm: &mut Assembler, _: &mut Cursor) -> Result<(), Error> {
    asm.roundtrip.placement.allow_undefined = true;
    Ok(())
}

/// `.gfxas_header OS ABI, ABI version, flags`
fn header(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let os_abi = asm.constant_in(0..=255, "the OS ABI", cursor)? as u8;
    cursor.expect(b',')?;
    let abi_version = asm.constant_in(0..=255, "the ABI version", cursor)? as u8;
    cursor.expect(b',')?;
    let flags = asm.constant_in(0..=u32::MAX.into(), "the flags", cursor)? as u32;
    asm.roundtrip.header = Some(Abi { os_abi, abi_version, flags });
    Ok(())
}

/// `.gfxas_name stand-in, "stored name"`
fn name(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let stand_in = cursor.name()?;
    cursor.expect(b',')?;
    let (start, stored) = (cursor.at, cursor.string()?);
    if stored.contains('\0') {
        return Err(Error::new(cursor.since(start), "a name cannot hold a zero byte"));
    }
    asm.roundtrip.names.insert(stand_in.to_owned(), stored);
    Ok(())
}

/// `.gfxas_wave 32|64`
fn wave(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let (start, mut target) = (cursor.at, asm.need_target(cursor)?);
    let lanes = asm.constant(cursor)?;
    let is_meant =
        |wave: &WaveSize| i64::from(wave.lanes()) == lanes && target.supports_wave(*wave);
    target.wave =
        [WaveSize::Wave32, WaveSize::Wave64].into_iter().find(is_meant).ok_or_else(|| {
            Error::new(
                cursor.since(start),
                format!("{} has no wave of {lanes} lanes", target.processor.name),
            )
        })?;
    asm.roundtrip.sets_wave = true;
    asm.replace_target(target);
    Ok(())
}

/// `.gfxas_dialect llvm22|llvm23` says whose rules for instructions hold from here on.
fn dialect(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let target = asm.need_target(cursor)?;
    let (before, name) = (*cursor, cursor.word());
    let is_named = |llvm: &LlvmVersion| name == Some(&format!("llvm{}", llvm.number()));
    let llvm = LlvmVersion::ALL.into_iter().find(is_named);
    asm.replace_target(
        target.with_llvm(llvm.ok_or_else(|| before.expected("`llvm22` or `llvm23`"))?),
    );
    Ok(())
}

/// `.gfxas_features "+real-true16"` changes how instructions are read from here on. The settings
/// that the ELF header records stay as they are.
fn features(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let (start, old) = (cursor.at, asm.need_target(cursor)?);
    let (mut target, list) = (old, cursor.string()?);
    let at = cursor.since(start);
    let warnings = target.apply_features(&list).map_err(|error| {
        error.help.into_iter().fold(Error::new(at.clone(), error.message), Error::with_help)
    })?;
    warnings.into_iter().for_each(|warning| asm.warn(Error::new(at.clone(), warning.message)));
    (target.xnack, target.sramecc) = (old.xnack, old.sramecc);
    asm.roundtrip.sets_wave |= target.wave != old.wave;
    asm.replace_target(target);
    Ok(())
}

impl Assembler<'_, '_> {
    /// Assembles `instruction flip:{mask, …}`, which has a mask of bits to invert for each word.
    #[cold]
    pub fn flipped_instruction(
        &mut self,
        mnemonic: Range<usize>,
        line: &Cursor,
    ) -> Result<(), Error> {
        let column = mnemonic.start;
        let end = line.text[column..].find(FLIP).map(|length| column + length);
        let Some(end) = end else {
            return self.plain_instruction(mnemonic, line.text.trim_ascii_end());
        };
        let (mut cursor, mut masks) = (Cursor::within(line.text, end + FLIP.len()), Vec::new());
        while masks.is_empty() || cursor.eat(b',') {
            let mask = self.constant_in(0..=u32::MAX.into(), "a mask", &mut cursor)?;
            masks.extend((mask as u32).to_le_bytes());
        }
        cursor.expect(b'}')?;
        cursor.expect_end()?;
        let before = self.sections.part().data.len();
        // A listing shows the line as it is written, with its masks.
        self.list_statement(&line.text[column..]);
        let listing = self.listing.take();
        self.roundtrip.is_flipping = true;
        let assembled = self.plain_instruction(mnemonic, line.text[..end].trim_ascii_end());
        (self.listing, self.roundtrip.is_flipping) = (listing, false);
        assembled?;
        let bytes = &mut self.sections.part().data[before..];
        if bytes.len() != masks.len() {
            let (words, masks) = (bytes.len() / 4, masks.len() / 4);
            let message = format!("`flip` takes one mask for each word: {words}, not {masks}");
            return Err(Error::new(cursor.since(end + 1), message)
                .with_help("the masks were for another instruction, so remove them"));
        }
        bytes.iter_mut().zip(masks).for_each(|(byte, mask)| *byte ^= mask);
        Ok(())
    }
}
