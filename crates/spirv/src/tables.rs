//! The static data that the build script makes from `tables/`.

use crate::dialect::{
    Class, ClassRow, Derivation, OpKind, OpRow, Property, PropertyKind, RESULT, Relation, Rule,
    Shape, Slot, Step, Style, Word,
};
use crate::grammar::{Count, Entry, EntryRow, Kind, NEVER, Parameter, Table, TableRow};
use crate::ir::{Name, traits};

/// A piece of the one string: where it starts, and its length. A `&str` would need a relocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Text(u16, u8);

impl Text {
    pub fn as_str(self) -> &'static str {
        &STRINGS[self.range()]
    }

    pub fn as_bytes(self) -> &'static [u8] {
        &STRINGS.as_bytes()[self.range()]
    }

    /// Where it lies in [`STRINGS`].
    pub fn range(self) -> std::ops::Range<usize> {
        self.0.into()..usize::from(self.0) + usize::from(self.1)
    }
}

/// A run of items in one of the arrays: where it starts, and its length.
#[derive(Debug, Clone, Copy)]
pub struct TableRange(pub u16, pub u16);

impl TableRange {
    pub fn of<T>(self, array: &'static [T]) -> &'static [T] {
        &array[self.0.into()..][..self.1.into()]
    }
}

include!(concat!(env!("OUT_DIR"), "/tables.rs"));
