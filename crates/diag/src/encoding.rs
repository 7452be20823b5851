//! How a source's text relates to the bytes of the file as it was saved.

use encoding_rs::{UTF_16BE, UTF_16LE};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Form {
    #[default]
    Utf8,
    Utf16Le,
    Utf16Be,
}

/// The encoding of a file. The default is UTF-8 that needed no change.
#[derive(Debug, Clone, Default)]
pub struct Encoding {
    form: Form,
    /// Pairs of an offset in the text and the same place in the file. From each pair on, a byte of
    /// text stands for one code unit of the file.
    anchors: Vec<(usize, usize)>,
}

impl Encoding {
    /// The encoding of `bytes`, which were decoded to `text`.
    pub fn of(bytes: &[u8], text: &str, is_lossy: bool) -> Self {
        let (form, mark) = match encoding_rs::Encoding::for_bom(bytes) {
            Some((found, length)) if found == UTF_16LE => (Form::Utf16Le, length),
            Some((found, length)) if found == UTF_16BE => (Form::Utf16Be, length),
            found => (Form::Utf8, found.map_or(0, |(_, length)| length)),
        };
        let (mut in_text, mut in_file) = (0, mark);
        let mut anchors = vec![(in_text, in_file)];
        if form != Form::Utf8 {
            for character in text.chars() {
                in_text += character.len_utf8();
                in_file += 2 * character.len_utf16();
                anchors.extend((!character.is_ascii()).then_some((in_text, in_file)));
            }
        } else if is_lossy {
            for chunk in bytes[mark..].utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()) {
                in_text += chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8();
                in_file += chunk.valid().len() + chunk.invalid().len();
                anchors.push((in_text, in_file));
            }
        }
        Self { form, anchors }
    }

    pub fn saved_offset(&self, offset: usize) -> usize {
        let before = &self.anchors[..self.anchors.partition_point(|anchor| anchor.0 <= offset)];
        let (in_text, in_file) = before.last().copied().unwrap_or_default();
        in_file + (offset - in_text) * if self.form == Form::Utf8 { 1 } else { 2 }
    }

    pub fn encode(&self, text: &str) -> Vec<u8> {
        match self.form {
            Form::Utf8 => text.into(),
            Form::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Form::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}
