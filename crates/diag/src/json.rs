//! Diagnostics as records, with the keys of the JSON reports.

use serde::{Serialize, Serializer};

use crate::{Diagnostic, Location, Note};

#[derive(Serialize)]
struct DiagnosticRecord<'a> {
    message: &'a str,
    location: Option<&'a Location>,
    notes: &'a [Note],
    help: Option<&'a str>,
}

#[derive(Serialize)]
struct NoteRecord<'a> {
    message: &'a str,
    location: Option<&'a Location>,
}

#[derive(Serialize)]
struct LocationRecord<'a> {
    file: &'a str,
    /// The line and the column are missing where the whole file is meant.
    line: Option<usize>,
    column: Option<usize>,
    text: &'a str,
}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (location, help) = (self.location.as_deref(), self.help.as_deref());
        DiagnosticRecord { message: &self.message, location, notes: &self.notes, help }
            .serialize(serializer)
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        NoteRecord { message: &self.message, location: self.location.as_ref() }
            .serialize(serializer)
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [line, column] = [self.line, self.column].map(|it| (it > 0).then_some(it));
        LocationRecord { file: &self.file, line, column, text: &self.excerpt }.serialize(serializer)
    }
}
