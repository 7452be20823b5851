//! What a module needs of its target, each thing with the first place that needs it.

use rustc_hash::FxHashSet;

use crate::grammar::{Entry, NEVER, Table};
use crate::tables::{ENTRIES, khronos, opcode};

/// Built-ins that compilers declare whether they are used or not. Naming one needs nothing.
const FREE_BUILT_INS: [&str; 3] = ["PointSize", "ClipDistance", "CullDistance"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Entry(Entry),
    Other(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Strength {
    /// A module without it is refused.
    Firm,
    /// It is added to a deduced header, but validators and so some compilers go without.
    Soft,
}

#[derive(Clone)]
pub struct Need {
    pub subject: Subject,
    pub at: u32,
    pub strength: Strength,
    /// Any one of these serves.
    pub capabilities: Vec<u32>,
    /// The minor version that serves, or else any one of `extensions`.
    pub since: u8,
    pub extensions: Vec<&'static str>,
    pub until: u8,
}

#[derive(Default)]
pub struct Needs {
    pub list: Vec<Need>,
    seen: FxHashSet<(Subject, Strength, &'static [u32])>,
    /// For each entry of the grammar, whether it is in the list.
    has_entry: Vec<bool>,
}

impl Need {
    fn nothing(subject: Subject, at: u32, strength: Strength) -> Self {
        let (capabilities, extensions) = Default::default();
        Self { subject, at, strength, capabilities, since: 0, extensions, until: NEVER }
    }

    /// What the grammar says of an entry.
    pub fn of(entry: Entry, at: u32) -> Self {
        let (row, table) = (entry.row(), entry.table());
        let mut need = Self::nothing(Subject::Entry(entry), at, Strength::Firm);
        need.until = row.until;
        // A capability's row lists those that it implies, not those that it needs.
        if table != khronos::CAPABILITY {
            need.capabilities.extend(entry.capabilities().iter().map(|it| it.value()));
        }
        // An instruction that an extension's capability enables leaves the version to that.
        let has_extensions = |entry: &Entry| entry.extensions().next().is_some();
        let is_left = table == khronos::CORE && entry.capabilities().iter().any(has_extensions);
        if !is_left && (row.since != NEVER || has_extensions(&entry)) {
            need.since = row.since;
            need.extensions.extend(entry.extensions());
        }
        need
    }

    pub fn describe(&self) -> String {
        match self.subject {
            Subject::Other(what) => what.to_owned(),
            Subject::Entry(entry) if entry.opcode().is_some() => format!("`Op{}`", entry.name()),
            Subject::Entry(entry) => format!("the {} `{}`", entry.table().name(), entry.name()),
        }
    }

    /// An extension that does away with the need for a capability.
    pub fn waivers(&self) -> &'static [&'static str] {
        const BALLOT: &[&str] = &["SPV_AMD_shader_ballot"];
        match self.subject {
            Subject::Other(super::type_needs::TYPE_I16) => &["SPV_AMD_gpu_shader_int16"],
            Subject::Other(super::type_needs::TYPE_F16) => {
                &["SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float_fetch"]
            }
            Subject::Entry(entry) if entry.table() == khronos::GROUP_OPERATION => BALLOT,
            Subject::Entry(entry) => match entry.opcode() {
                Some(opcode::GROUP_IADD_NON_UNIFORM_AMD..=opcode::GROUP_SMAX_NON_UNIFORM_AMD) => {
                    BALLOT
                }
                _ => &[],
            },
            Subject::Other(_) => &[],
        }
    }
}

impl Needs {
    #[inline]
    pub fn entry(&mut self, entry: Entry, at: u32) {
        if self.has_entry.get(usize::from(entry.0)) != Some(&true) {
            self.add_entry(entry, at);
        }
    }

    #[cold]
    fn add_entry(&mut self, entry: Entry, at: u32) {
        self.has_entry.resize(ENTRIES.len(), false);
        self.has_entry[usize::from(entry.0)] = true;
        self.list.push(Need::of(entry, at));
    }

    /// An enumerant, or each bit of a mask.
    pub fn enumerant(&mut self, table: Table, value: u32, at: u32) {
        for entry in table.parts(value).flatten() {
            let is_free = match table {
                khronos::BUILT_IN => FREE_BUILT_INS.contains(&entry.name()),
                // Compilers set this bit in every barrier, though Vulkan lacks its capability.
                khronos::MEMORY_SEMANTICS => entry.name() == "AtomicCounterMemory",
                _ => false,
            };
            if !is_free {
                self.entry(entry, at);
            }
        }
    }

    /// A need for any one of some capabilities, which the grammar does not state.
    pub fn any_of(&mut self, what: &'static str, any: &'static [u32], strength: Strength, at: u32) {
        let subject = Subject::Other(what);
        if !any.is_empty() && self.seen.insert((subject, strength, any)) {
            self.list
                .push(Need { capabilities: any.into(), ..Need::nothing(subject, at, strength) });
        }
    }

    /// A need for a version, which the grammar does not state.
    pub fn version(&mut self, what: &'static str, since: u8, at: u32) {
        self.version_or(what, since, &[], at);
    }

    /// The same, where any of some extensions serves as well.
    pub fn version_or(&mut self, what: &'static str, since: u8, any: &[&'static str], at: u32) {
        let (subject, extensions) = (Subject::Other(what), any.into());
        if self.seen.insert((subject, Strength::Firm, &[])) {
            self.list.push(Need {
                since,
                extensions,
                ..Need::nothing(subject, at, Strength::Firm)
            });
        }
    }

    /// Where the first need for a capability arose.
    pub fn first_for(&self, capability: u32) -> Option<u32> {
        self.list.iter().filter(|need| need.capabilities == [capability]).map(|need| need.at).min()
    }
}
