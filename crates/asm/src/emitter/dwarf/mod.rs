//! DWARF: line tables from `.file` and `.loc`, call frames from `.cfi_*`, and a description of
//! the assembly source itself. Directives only take notes; the sections are written after layout.

mod files;
mod frame_table;
mod frames;
mod lanes;
mod line_table;
mod lines;
mod source;
mod table;

use crate::emitter::Directives;
use crate::emitter::Emitter;

pub const FILE_DIRECTIVES: Directives = &[(".file", files::file), (".loc", lines::loc)];
pub use frames::DIRECTIVES as FRAME_DIRECTIVES;

const ADDRESS_SIZE: u8 = 8;
/// The unit in which line tables and frames count addresses.
const WORD: u64 = 4;

#[derive(Default)]
pub struct State {
    files: files::Files,
    lines: lines::Lines,
    frames: frames::Frames,
    source: source::Description,
}

impl Emitter<'_, '_> {
    fn dwarf_version(&self) -> u16 {
        if self.dwarf.files.has_stated_root {
            5
        } else {
            self.session.options.debug.version.unwrap_or(4)
        }
    }

    /// Writes the debug sections, after layout; false if there are none.
    pub fn write_dwarf(&mut self) -> bool {
        let has_frames = self.write_frames();
        self.write_source_description();
        self.write_line_table() || has_frames
    }
}
