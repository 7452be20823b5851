//! The directives, and the one modifier, with which disassembly says what ordinary source cannot.
//! `docs/patching-a-binary.md` describes them.

use std::ops::Range;

use gfxas_isa::{Instruction, Isa, Masks, Traits, UnusedBits};
use gfxas_object::link::Placement;
use gfxas_object::{Object, SymbolKind};
use gfxas_target::{Abi, LlvmVersion, WaveSize};
use rustc_hash::FxHashMap;

use crate::cursor::Cursor;
use crate::error::Error;
use crate::machine::Directives;
use crate::machine::Machine;
use crate::scope::SymbolId;

pub const DIRECTIVES: Directives = &[
    (".gfxas_address", address),
    (".gfxas_allow_undefined", allow_undefined),
    (".gfxas_dialect", dialect),
    (".gfxas_features", features),
    (".gfxas_header", header),
    (".gfxas_name", name),
    (".gfxas_unused_bits", unused_bits),
    (".gfxas_wave", wave),
];

/// How disassembly starts.
pub const FIRST_LINE: &str = "// Disassembled by gfxas.";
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
    /// Whether the source is disassembly, perhaps with edits.
    pub is_disassembly: bool,
    pub unused_bits: UnusedBits,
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
fn address(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    machine.state.roundtrip.is_disassembly = true;
    let section = cursor.name()?;
    cursor.expect(b',')?;
    let address = machine.scope().constant_in(0..=i64::MAX, "an address", cursor)?;
    machine.state.roundtrip.placement.addresses.push((section.to_owned(), address as u64));
    Ok(())
}

fn allow_undefined(machine: &mut Machine, _: &mut Cursor) -> Result<(), Error> {
    machine.state.roundtrip.placement.allow_undefined = true;
    Ok(())
}

/// `.gfxas_header OS ABI, ABI version, flags`
fn header(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    let os_abi = machine.scope().constant_in(0..=255, "the OS ABI", cursor)? as u8;
    cursor.expect(b',')?;
    let abi_version = machine.scope().constant_in(0..=255, "the ABI version", cursor)? as u8;
    cursor.expect(b',')?;
    let flags = machine.scope().constant_in(0..=u32::MAX.into(), "the flags", cursor)? as u32;
    machine.state.roundtrip.header = Some(Abi { os_abi, abi_version, flags });
    Ok(())
}

/// `.gfxas_name stand-in, "stored name"`
fn name(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    let stand_in = cursor.name()?;
    cursor.expect(b',')?;
    let (start, stored) = (cursor.at, cursor.string()?);
    if stored.contains('\0') {
        return Err(Error::new(cursor.since(start), "a name cannot hold a zero byte"));
    }
    machine.state.roundtrip.names.insert(stand_in.to_owned(), stored);
    Ok(())
}

/// `.gfxas_unused_bits mnemonic, mask[, mask…]`
fn unused_bits(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    let (mnemonic, mut masks) = (cursor.name()?, Vec::new());
    while masks.is_empty() || !cursor.at_end() && masks.len() < Masks::default().len() {
        cursor.expect(b',')?;
        masks.push(mask(machine, cursor)?);
    }
    machine.state.roundtrip.unused_bits.insert(mnemonic, &masks);
    Ok(())
}

fn mask(machine: &mut Machine, cursor: &mut Cursor) -> Result<u32, Error> {
    machine.scope().constant_in(0..=u32::MAX.into(), "a mask", cursor).map(|mask| mask as u32)
}

/// `.gfxas_wave 32|64`
fn wave(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    let (start, mut target) = (cursor.at, machine.need_target(cursor)?);
    let lanes = machine.scope().constant(cursor)?;
    let is_meant =
        |wave: &WaveSize| i64::from(wave.lanes()) == lanes && target.supports_wave(*wave);
    target.wave =
        [WaveSize::Wave32, WaveSize::Wave64].into_iter().find(is_meant).ok_or_else(|| {
            Error::new(
                cursor.since(start),
                format!("{} has no wave of {lanes} lanes", target.processor.name),
            )
        })?;
    machine.state.roundtrip.sets_wave = true;
    machine.replace_target(target);
    Ok(())
}

/// `.gfxas_dialect llvm22|llvm23` says whose rules for instructions hold from here on.
fn dialect(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    let target = machine.need_target(cursor)?;
    let (before, name) = (*cursor, cursor.word());
    let is_named = |llvm: &LlvmVersion| name == Some(&format!("llvm{}", llvm.number()));
    let llvm = LlvmVersion::ALL.into_iter().find(is_named);
    machine.replace_target(
        target.with_llvm(llvm.ok_or_else(|| before.expected("`llvm22` or `llvm23`"))?),
    );
    Ok(())
}

/// `.gfxas_features "+real-true16"` changes how instructions are read from here on. The settings
/// that the ELF header records stay as they are.
fn features(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    let (start, old) = (cursor.at, machine.need_target(cursor)?);
    let (mut target, list) = (old, cursor.string()?);
    let at = cursor.since(start);
    let warnings = target
        .apply_features(&list)
        .map_err(|error| Error::new(at.clone(), error.message).with_any_help(error.help))?;
    warnings
        .into_iter()
        .for_each(|warning| machine.session.warn(Error::new(at.clone(), warning.message)));
    (target.xnack, target.sramecc) = (old.xnack, old.sramecc);
    machine.state.roundtrip.sets_wave |= target.wave != old.wave;
    machine.replace_target(target);
    Ok(())
}

impl Machine<'_, '_> {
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
            masks.push(mask(self, &mut cursor)?);
        }
        cursor.expect(b'}')?;
        cursor.expect_end()?;
        let before = self.output.sections.part().data.len();
        // A listing shows the line as it is written, with its masks.
        self.session.listing.add_statement(&line.text[column..]);
        let listing = std::mem::take(&mut self.session.listing);
        self.state.roundtrip.is_flipping = true;
        let assembled = self.plain_instruction(mnemonic, line.text[..end].trim_ascii_end());
        (self.session.listing, self.state.roundtrip.is_flipping) = (listing, false);
        assembled?;
        let words = (self.output.sections.part().data.len() - before) / 4;
        if words != masks.len() {
            let message =
                format!("`flip` takes one mask for each word: {words}, not {}", masks.len());
            return Err(Error::new(cursor.since(end + 1), message)
                .with_help("the masks were for another instruction, so remove them"));
        }
        self.invert_last_words(&masks);
        Ok(())
    }

    /// Inverts the bits that `.gfxas_unused_bits` names in the instruction that was just emitted.
    #[cold]
    pub(super) fn set_unused_bits(&mut self, isa: &Isa, instruction: &Instruction) {
        if !self.state.roundtrip.is_flipping {
            let mut masks = self.state.roundtrip.unused_bits.masks_for(isa, instruction).to_vec();
            masks.resize(instruction.words().len(), 0);
            self.invert_last_words(&masks);
        }
    }

    fn invert_last_words(&mut self, masks: &[u32]) {
        let bytes = self.output.sections.part().data.iter_mut().rev();
        let masks = masks.iter().flat_map(|mask| mask.to_le_bytes()).rev();
        bytes.zip(masks).for_each(|(byte, mask)| *byte ^= mask);
    }

    /// Disassembly counts addresses from a label such as `.Lpc1d70`, so an edit must not part that
    /// label from the instruction that reads the program counter.
    #[cold]
    pub(super) fn check_pc_label(&mut self, id: SymbolId, at: Range<usize>) -> Result<(), Error> {
        let name = self.names.symbols.name(id);
        let is_address = |rest: &str| {
            !rest.is_empty()
                && rest.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'_'))
        };
        let Some(isa) =
            self.state.isa().filter(|_| name.strip_prefix(".Lpc").is_some_and(is_address))
        else {
            return Ok(());
        };
        let before = self.output.sections.last_word().and_then(|word| isa.decode(word));
        if before.is_some_and(|instruction| instruction.traits().has(Traits::READS_PC)) {
            return Ok(());
        }
        let message = format!(
            "`{name}` must directly follow its `s_getpc_b64`, since addresses count from there"
        );
        Err(Error::new(at, message).with_help("move the inserted instructions below the label"))
    }
}
