//! Decides who fills in each relocation, the linker or the loader, and fills in the linker's.

use std::collections::{BTreeMap, BTreeSet};

use gfxas_diag::{Diagnostic, nearest};

use super::output::{OutputId, Outputs, Synthetic};
use super::sections::Destination;
use super::symbols::{Global, Resolved, SymbolRef, Symbols};
use super::{LinkResult, MOST_ERRORS, fail_on};
use crate::{Binding, Relocation, RelocationKind, SectionId, elf};

const GOT_ENTRY_SIZE: u64 = 8;

/// What a relocation's value is counted from and to.
#[derive(Clone, Copy, PartialEq)]
enum Formula {
    Absolute,
    Relative,
    /// Relative, to the symbol's entry in the table of addresses.
    ThroughGot,
}

fn formula(kind: RelocationKind) -> Formula {
    use RelocationKind::{
        GotPcRel, GotPcRel32Hi, GotPcRel32Lo, Rel16, Rel32, Rel32Hi, Rel32Lo, Rel64,
    };
    match kind {
        GotPcRel | GotPcRel32Lo | GotPcRel32Hi => Formula::ThroughGot,
        Rel16 | Rel32 | Rel32Lo | Rel32Hi | Rel64 => Formula::Relative,
        _ => Formula::Absolute,
    }
}

/// Eight bytes that the loader fills in.
pub(super) struct LoadTime {
    pub place: Resolved,
    pub value: LoadTimeValue,
    pub addend: i64,
}

#[derive(Clone, Copy)]
pub(super) enum LoadTimeValue {
    /// An address in this code object.
    Own(Resolved),
    /// The address of the global symbol at this position, wherever the loader finds it.
    Symbol(usize),
}

/// A relocation of an input, and where its bytes went.
#[derive(Clone, Copy)]
struct RelocationSite<'a> {
    input: usize,
    section: SectionId,
    relocation: &'a Relocation,
    output: OutputId,
    offset: u64,
}

pub(super) struct Plan<'a> {
    symbols: &'a Symbols<'a>,
    /// The relocations that the linker fills in.
    fixed: Vec<RelocationSite<'a>>,
    /// The offset of each symbol's entry in the table of addresses.
    got: BTreeMap<SymbolRef, u64>,
    /// The entries of that table that hold a plain number.
    got_constants: Vec<(u64, u64)>,
    pub load_time: Vec<LoadTime>,
}

impl<'a> Plan<'a> {
    pub fn new(
        symbols: &'a Symbols<'a>,
        outputs: &mut Outputs,
        allow_undefined: bool,
    ) -> LinkResult<Self> {
        let mut plan = Self {
            symbols,
            fixed: Vec::new(),
            got: BTreeMap::new(),
            got_constants: Vec::new(),
            load_time: Vec::new(),
        };
        let (mut errors, mut blamed) = (Vec::new(), BTreeSet::new());
        for site in sites(symbols) {
            let reference = plan.reference(site);
            if errors.len() <= MOST_ERRORS
                && !blamed.contains(&reference)
                && let Err(error) = plan.add(site, outputs, allow_undefined)
            {
                blamed.insert(reference);
                errors.push(error);
            }
        }
        fail_on(errors)?;
        plan.allocate_got(outputs);
        Ok(plan)
    }

    fn reference(&self, site: RelocationSite) -> Option<SymbolRef> {
        site.relocation.symbol.map(|id| self.symbols.reference(site.input, id))
    }

    fn error(&self, site: RelocationSite, message: &str) -> Diagnostic {
        self.symbols.inputs[site.input].error_at(site.section, site.relocation.offset, message)
    }

    fn add(
        &mut self,
        site: RelocationSite<'a>,
        outputs: &Outputs,
        allow_undefined: bool,
    ) -> Result<(), Diagnostic> {
        let (output, Relocation { kind, addend, .. }) = (&outputs[site.output], *site.relocation);
        let Some(reference) = self.reference(site).filter(|_| output.has(elf::SHF_ALLOC)) else {
            self.fixed.push(site);
            return Ok(());
        };
        let (resolved, rest) = self.symbols.resolve_ref(reference, addend);
        let global = self.symbols.global(reference);
        self.check_defined(site, reference, resolved, allow_undefined)?;
        let is_number = !matches!(resolved, Resolved::In(..));
        let name = self.symbols.name(reference);
        match (formula(kind), global.is_some_and(Global::is_preemptible)) {
            (Formula::ThroughGot, _) => _ = self.got.insert(reference, 0),
            (Formula::Absolute, false) if is_number => {}
            (Formula::Relative, false) if !matches!(resolved, Resolved::Absolute(_)) => {}
            _ if kind == RelocationKind::Abs64 && output.has(elf::SHF_WRITE) => {
                let (place, value) = (
                    Resolved::In(site.output, site.offset),
                    self.load_time_value(reference, resolved),
                );
                self.load_time.push(LoadTime { place, value, addend: rest });
                return Ok(());
            }
            (Formula::Relative, false) => {
                return Err(self.error(
                    site,
                    &format!("`{name}` is a plain number, so it has no distance from here"),
                ));
            }
            (Formula::Absolute, _) if !matches!(resolved, Resolved::Absolute(_)) => {
                let error = self.error(
                    site,
                    &format!(
                        "the address of `{name}` is not known until the code object is loaded"
                    ),
                );
                return Err(error.with_help(format!("add `{name}@rel32@lo` and `@hi` to the result of `s_getpc_b64`, or keep the address in a `.quad` of a writable section")));
            }
            (_, _) => {
                let error = self.error(
                    site,
                    &format!(
                        "the loader may replace `{name}`, so {} cannot refer to it",
                        kind.name()
                    ),
                );
                return Err(error.with_help(format!("declare `.hidden {name}` or `.protected {name}`, or reach it through `@gotpcrel32`")));
            }
        }
        self.fixed.push(site);
        Ok(())
    }

    fn check_defined(
        &self,
        site: RelocationSite,
        reference: SymbolRef,
        resolved: Resolved,
        allow_undefined: bool,
    ) -> Result<(), Diagnostic> {
        let name = self.symbols.name(reference);
        let may_be_missing = |global: &Global| {
            global.symbol.binding == Binding::Weak || (allow_undefined && global.is_preemptible())
        };
        match resolved {
            Resolved::Dropped => Err(self.error(
                site,
                &format!("`{name}` is in a section that is left out of the code object"),
            )),
            Resolved::Undefined if !self.symbols.global(reference).is_some_and(may_be_missing) => {
                let all = self.symbols.inputs.iter().flat_map(|input| &input.object.symbols);
                let defined = all
                    .filter(|symbol| symbol.place != crate::Place::Undefined)
                    .map(|symbol| &*symbol.name);
                let help = match nearest(name, defined) {
                    Some(near) if near == name => format!(
                        "another input keeps `{name}` to itself; declare `.globl {name}` there"
                    ),
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "if the loader is to supply it, link with `--allow-undefined`".into(),
                };
                Err(self.error(site, &format!("undefined symbol `{name}`")).with_help(help))
            }
            _ => Ok(()),
        }
    }

    fn load_time_value(&self, reference: SymbolRef, resolved: Resolved) -> LoadTimeValue {
        match reference {
            SymbolRef::Global(position) if self.symbols.globals[position].is_preemptible() => {
                LoadTimeValue::Symbol(position)
            }
            _ => LoadTimeValue::Own(resolved),
        }
    }

    fn allocate_got(&mut self, outputs: &mut Outputs) {
        for reference in self.got.keys().copied().collect::<Vec<_>>() {
            let offset = outputs[Synthetic::Got].reserve(GOT_ENTRY_SIZE, GOT_ENTRY_SIZE);
            self.got.insert(reference, offset);
            match self.load_time_value(reference, self.symbols.resolve_ref(reference, 0).0) {
                LoadTimeValue::Own(Resolved::Absolute(number)) => {
                    self.got_constants.push((offset, number))
                }
                LoadTimeValue::Own(Resolved::Undefined) => {}
                value => self.load_time.push(LoadTime {
                    place: Resolved::In(Synthetic::Got.into(), offset),
                    value,
                    addend: 0,
                }),
            }
        }
    }

    /// Fills in the linker's share.
    pub fn apply(&self, outputs: &Outputs, file: &mut [u8]) -> LinkResult {
        let mut store = |output: OutputId, offset: u64, value: u64, width: usize| {
            let at = (outputs.header(output).offset + offset) as usize;
            file[at..at + width].copy_from_slice(&value.to_le_bytes()[..width]);
        };
        for &(offset, number) in &self.got_constants {
            store(Synthetic::Got.into(), offset, number, GOT_ENTRY_SIZE as usize);
        }
        let mut errors = Vec::new();
        for &site in &self.fixed {
            let kind = site.relocation.kind;
            match field(kind, self.value(site, outputs)) {
                Ok(bits) => store(site.output, site.offset, bits, kind.width()),
                Err(message) if errors.len() <= MOST_ERRORS => {
                    errors.push(self.error(site, &message))
                }
                Err(_) => break,
            }
        }
        fail_on(errors)
    }

    fn value(&self, site: RelocationSite, outputs: &Outputs) -> i64 {
        let Relocation { kind, addend, .. } = *site.relocation;
        let (resolved, rest) = match self.reference(site) {
            Some(reference) => {
                match self.got.get(&reference).filter(|_| formula(kind) == Formula::ThroughGot) {
                    Some(&offset) => (Resolved::In(Synthetic::Got.into(), offset), addend),
                    None => self.symbols.resolve_ref(reference, addend),
                }
            }
            None => (Resolved::Absolute(0), addend),
        };
        if resolved == Resolved::Dropped {
            // In these two, a pair of zeros would end a list.
            return matches!(outputs[site.output].name, ".debug_loc" | ".debug_ranges").into();
        }
        let from = if formula(kind) == Formula::Absolute {
            0
        } else {
            Resolved::In(site.output, site.offset).address(outputs)
        };
        resolved.address(outputs).wrapping_add_signed(rest).wrapping_sub(from) as i64
    }
}

fn sites<'a>(symbols: &'a Symbols) -> impl Iterator<Item = RelocationSite<'a>> {
    let sections = symbols.inputs.iter().enumerate().flat_map(|(input, source)| {
        source
            .object
            .sections
            .iter()
            .zip(0..)
            .map(move |(section, index)| (input, SectionId(index), section))
    });
    sections.flat_map(|(input, id, section)| {
        let destination = &symbols.destinations[input][id.index()];
        let applies = |it: &&Relocation| it.kind != RelocationKind::None && it.fits(section);
        section.relocations.iter().filter(applies).filter_map(move |relocation| {
            let (output, offset) = match destination {
                Destination::Whole(output, start) => {
                    (*output, start.wrapping_add(relocation.offset))
                }
                Destination::EhFrame(moves) => {
                    (Synthetic::EhFrame.into(), moves.moved(relocation.offset)?)
                }
                Destination::Dropped | Destination::Merged(..) => return None,
            };
            Some(RelocationSite { input, section: id, relocation, output, offset })
        })
    })
}

/// The bits that a relocation stores for a value.
fn field(kind: RelocationKind, value: i64) -> Result<u64, String> {
    use RelocationKind::{Abs32, Abs32Hi, GotPcRel, GotPcRel32Hi, Rel16, Rel32, Rel32Hi};
    match kind {
        Abs32Hi | Rel32Hi | GotPcRel32Hi => Ok(value as u64 >> 32),
        Abs32 | Rel32 | GotPcRel
            if i32::try_from(value).is_err() && u32::try_from(value).is_err() =>
        {
            Err(format!("{value:#x} does not fit in the 32 bits of {}", kind.name()))
        }
        Rel16 => match (i16::try_from((value >> 2) - 1), value & 3) {
            (Ok(words), 0) => Ok(words as u64),
            (_, 0) => Err(format!(
                "the branch's target is {value} bytes away, and a branch reaches 131072"
            )),
            _ => Err("the branch's target is not a multiple of four bytes away".into()),
        },
        _ => Ok(value as u64),
    }
}
