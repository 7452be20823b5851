//! Prints data: words, bytes, strings, zeros and addresses.

use gfxas_object::RelocationKind;

use super::code::push_hex;
use super::symbol::Marks;
use super::{SourcePrinter, put};
use crate::lines::INDENT;
use crate::names::quoted;
use crate::reference::{Reference, ReferenceForm, Referent};
use gfxas_object::image::Spot;

const LINE_BYTES: usize = 32;
/// Fewer zeros than this are printed as numbers.
const LONG_ZEROS: usize = 16;
/// Shorter text is likelier to be part of a number.
const SHORTEST_TEXT: usize = 4;

/// The references of a piece that are still to be printed.
pub type References<'p> = &'p [Reference];

impl SourcePrinter<'_> {
    /// Prints the data from a place up to an offset.
    pub(super) fn data(
        &mut self,
        mut at: Spot,
        end: u64,
        marks: &mut Marks,
        references: &mut References,
    ) {
        while at.offset < end {
            let field =
                references.iter().take_while(|it| it.at == at.offset).find_map(|it| {
                    match it.form {
                        ReferenceForm::Address(size) | ReferenceForm::Relative(size) => {
                            Some((it, size))
                        }
                        _ => None,
                    }
                });
            let later = |offset: &u64| *offset > at.offset;
            let next_mark = marks.iter().map(|mark| mark.0.offset).find(later);
            let next_reference = references.iter().map(|reference| reference.at).find(later);
            let stop = [next_mark, next_reference].into_iter().flatten().fold(end, u64::min);
            let size = field.map_or(stop - at.offset, |(_, size)| size);
            self.marks(marks, at.offset, size);
            let own = self.relocations(references, at, size);
            match (field, self.plan.image.bytes_from(at).get(..size as usize)) {
                (Some((reference, size)), _) => {
                    let value = self.expression(at, reference);
                    put!(self.out, "{} {value}", if size == 8 { ".quad" } else { ".long" });
                }
                (None, Some(bytes)) => push_bytes(self.out, bytes, at.offset),
                (None, None) => put!(self.out, ".zero {size}"),
            }
            self.remarks(own);
            at.offset += size;
        }
    }

    /// Takes the references within `size` bytes of a place, and prints those that need a `.reloc`.
    pub(super) fn relocations<'r>(
        &mut self,
        references: &mut References<'r>,
        at: Spot,
        size: u64,
    ) -> References<'r> {
        let count =
            references.iter().take_while(|reference| reference.at < at.offset + size).count();
        let own = references.split_off(..count).unwrap_or_default();
        for reference in own {
            if let ReferenceForm::Directive(kind) = reference.form {
                // The linker makes a relative relocation out of an absolute one.
                let is_rebased =
                    kind == RelocationKind::Relative64 && reference.referent != Referent::Nothing;
                let kind = if is_rebased && self.plan.image.object.linked {
                    RelocationKind::Abs64
                } else {
                    kind
                };
                let value = self.expression(at, reference);
                put!(self.out, ".reloc .+{}, {}, {value}", reference.at - at.offset, kind.name());
            }
        }
        own
    }

    /// Adds a comment to the line just printed for each address that stays a number.
    pub(super) fn remarks(&mut self, references: References) {
        for reference in references {
            if let ReferenceForm::Fixed(reason) = reference.form {
                self.out.pop();
                self.out.extend([" // warning: fixed address: ", reason, "\n"]);
            }
        }
    }
}

/// The length of the string at the start of some bytes, without its closing zero.
fn text_length(bytes: &[u8]) -> Option<usize> {
    let length = bytes.iter().position(|byte| !matches!(byte, b' '..=b'~' | b'\n' | b'\t'))?;
    (length >= SHORTEST_TEXT && bytes[length] == 0).then_some(length)
}

/// Appends directives for bytes that start at an offset of their section.
pub fn push_bytes(out: &mut String, mut bytes: &[u8], mut offset: u64) {
    // Text is looked for only where it can start, so that a table of numbers stays one.
    let mut may_be_text = true;
    while !bytes.is_empty() {
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        let text = may_be_text.then(|| text_length(bytes)).flatten();
        may_be_text = text.is_some();
        let size = if let Some(length) = text {
            put!(out, ".asciz {}", quoted(&bytes[..length]));
            length + 1
        } else if zeros == bytes.len() || zeros >= LONG_ZEROS {
            let size = if zeros == bytes.len() { zeros } else { zeros / 4 * 4 };
            put!(out, ".zero {size}");
            size
        } else if offset.is_multiple_of(4) && bytes.len() >= 4 {
            push_numbers(out, ".long", &bytes[..bytes.len().min(LINE_BYTES) / 4 * 4], 4)
        } else {
            push_numbers(out, ".byte", &bytes[..bytes.len().min(4 - offset as usize % 4)], 1)
        };
        bytes = &bytes[size..];
        offset += size as u64;
    }
}

fn push_numbers(out: &mut String, directive: &str, bytes: &[u8], width: usize) -> usize {
    out.extend([INDENT, directive]);
    for (index, number) in bytes.chunks(width).enumerate() {
        out.push_str(if index == 0 { " 0x" } else { ", 0x" });
        push_hex(
            out,
            number.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)),
            2 * width as u32,
        );
    }
    out.push('\n');
    bytes.len()
}
