//! Source lines for the instructions of a binary, from its DWARF line tables.

use std::borrow::Cow;

use gfxas_diag::Location;
use gfxas_object::image::{Image, Spot};
use gfxas_object::{Section, SectionId};
use gimli::{AttributeValue, DebugLineOffset, EndianSlice, LittleEndian};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// The code from an address to that of the next row comes from this place. Line 0 is no place.
struct Row {
    address: u64,
    file: usize,
    line: u64,
    column: u64,
}

/// The rows of all line tables, in order of address.
#[derive(Default)]
pub struct LineTable {
    files: Vec<String>,
    rows: Vec<Row>,
}

/// In a relocatable object every section starts at 0, so its number stands in the high bits.
fn address(image: &Image, spot: Spot) -> u64 {
    image.address(spot) | if image.object.linked { 0 } else { u64::from(spot.section.0) << 32 }
}

/// The bytes of a section, with its relocations applied.
fn relocated<'a>(image: &'a Image, section: &'a Section) -> Cow<'a, [u8]> {
    let mut data = Cow::Borrowed(&*section.data);
    for relocation in &section.relocations {
        let target = relocation.symbol.and_then(|id| image.spot_of(&image.object[id]));
        let value =
            target.map_or(0, |it| address(image, it)).wrapping_add_signed(relocation.addend);
        let rest = data.to_mut().iter_mut().skip(relocation.offset as usize);
        rest.take(relocation.kind.width())
            .zip(value.to_le_bytes())
            .for_each(|(to, byte)| *to = byte);
    }
    data
}

impl LineTable {
    /// Reads as much as is sound. Findings do without the lines of a damaged table.
    pub fn new(image: &Image) -> Self {
        let named =
            |name| image.sections().map(|it: (SectionId, _)| it.1).find(|it| it.name == name);
        let [lines, line_strings, strings] = [".debug_line", ".debug_line_str", ".debug_str"]
            .map(|name| named(name).map(|section| relocated(image, section)).unwrap_or_default());
        let dwarf = gimli::Dwarf::<Bytes> {
            debug_line: gimli::DebugLine::new(&lines, LittleEndian),
            debug_line_str: gimli::DebugLineStr::new(&line_strings, LittleEndian),
            debug_str: gimli::DebugStr::new(&strings, LittleEndian),
            ..Default::default()
        };
        let (mut table, mut offset) = (Self::default(), 0);
        while let Ok(size) = table.read_unit(&dwarf, offset) {
            offset += size;
        }
        table.rows.sort_by_key(|row| (row.address, row.line != 0));
        table
    }

    /// Adds the table at an offset, and gives its size.
    fn read_unit(&mut self, dwarf: &gimli::Dwarf<Bytes>, offset: usize) -> gimli::Result<usize> {
        let program = dwarf.debug_line.program(DebugLineOffset(offset), 8, None, None)?;
        let header = program.header();
        let size = header.unit_length() + usize::from(header.format().initial_length_size());
        let text = |value: AttributeValue<Bytes<'_>>| -> gimli::Result<String> {
            Ok(dwarf.attr_line_string(value)?.to_string_lossy().into_owned())
        };
        let (first_file, first_number) = (self.files.len(), u64::from(header.version() < 5));
        for file in header.file_names() {
            // Folder 0 is where the compiler ran, so names there are as its user gave them.
            let folder = file.directory(header).filter(|_| file.directory_index() != 0);
            let folder = folder.map(text).transpose()?.unwrap_or_default();
            self.files.push(
                std::path::Path::new(&folder).join(text(file.path_name())?).display().to_string(),
            );
        }
        let mut rows = program.rows();
        while let Some((_, row)) = rows.next_row()? {
            let file =
                first_file.saturating_add(row.file_index().wrapping_sub(first_number) as usize);
            let line = row.line().filter(|_| !row.end_sequence()).map_or(0, u64::from);
            let column =
                if let gimli::ColumnType::Column(column) = row.column() { column.get() } else { 1 };
            self.rows.push(Row { address: row.address(), file, line, column });
        }
        Ok(size)
    }

    pub fn location(&self, image: &Image, spot: Spot) -> Option<Location> {
        let after = self.rows.partition_point(|row| row.address <= address(image, spot));
        let row = self.rows[..after].last().filter(|row| row.line != 0)?;
        let mut location = Location::file(self.files.get(row.file)?);
        (location.line, location.column) = (row.line as usize, row.column as usize);
        Some(location)
    }
}
