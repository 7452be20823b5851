//! Layouts: the named bit fields of an encoding.

use std::fmt::Write;

use crate::Result;
use crate::source::number;

/// Five words are encoded; the sixth keeps spelling.
pub type Words = [u32; ENCODED_WORDS + 1];
pub const ENCODED_WORDS: usize = 5;
const MOST_PIECES: usize = 3;

/// The positions of a field's bits, least significant first.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Bits(Vec<u8>);

impl Bits {
    /// Reads `53,18:16`.
    fn parse(pieces: &str) -> Result<Self> {
        let mut positions = Vec::new();
        for piece in pieces.rsplit(',') {
            let (high, low) = piece.split_once(':').unwrap_or((piece, piece));
            let (high, low) = (number(high)?, number(low)?);
            if low > high || high as usize >= 8 * size_of::<Words>() {
                return Err(format!("`{piece}` is no range of bits"));
            }
            positions.extend(low as u8..=high as u8);
        }
        Ok(Self(positions))
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    pub fn only_bit(&self) -> Result<u8> {
        if let [bit] = self.0[..] { Ok(bit) } else { Err("a single bit is needed".into()) }
    }

    pub fn set(&self, words: &mut Words, value: u32) -> Result<()> {
        if u64::from(value) >> self.width() != 0 {
            return Err(format!("{value:#x} does not fit in {} bits", self.width()));
        }
        for (index, &position) in self.0.iter().enumerate() {
            let (word, bit) = (&mut words[usize::from(position / 32)], position % 32);
            *word = *word & !(1 << bit) | (value >> index & 1) << bit;
        }
        Ok(())
    }

    /// Sets or clears every bit of the field.
    pub fn fill(&self, words: &mut Words, on: bool) {
        for &position in &self.0 {
            let (word, bit) = (&mut words[usize::from(position / 32)], position % 32);
            *word = *word & !(1 << bit) | u32::from(on) << bit;
        }
    }

    /// The field as `(start, width)` pieces, none of which crosses a word.
    pub fn to_rust(&self) -> Result<String> {
        let pieces: Vec<_> = self.0.chunk_by(|a, b| a + 1 == *b && b % 32 != 0).collect();
        if pieces.len() > MOST_PIECES || self.width() > 32 {
            return Err(format!("a field has at most {MOST_PIECES} pieces and 32 bits"));
        }
        let mut rust = String::from("Bits([");
        for index in 0..MOST_PIECES {
            let (start, width) = pieces.get(index).map_or((0, 0), |piece| (piece[0], piece.len()));
            let _ = write!(rust, "({start},{width}),");
        }
        Ok(rust + "])")
    }
}

#[derive(Default)]
pub struct Layout<'a> {
    pub fields: Vec<(&'a str, Bits)>,
    /// Bits that mark the encoding, with their values.
    pub marks: Vec<(Bits, u32)>,
    /// Words that belong to every form.
    pub words: Vec<&'a str>,
}

impl<'a> Layout<'a> {
    pub fn parse(words: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut layout = Self::default();
        for word in words {
            let parts =
                word.split_once('[').and_then(|(name, rest)| Some((name, rest.split_once(']')?)));
            match parts {
                Some(("", (bits, value))) => {
                    layout.marks.push((Bits::parse(bits)?, number(value.trim_start_matches('='))?));
                }
                Some((name, (bits, ""))) => layout.fields.push((name, Bits::parse(bits)?)),
                _ => layout.words.push(word),
            }
        }
        Ok(layout)
    }

    /// This layout with another's fields and words, which win over its own.
    pub fn extended(mut self, other: &Self) -> Self {
        self.fields.retain(|(name, _)| other.fields.iter().all(|(other, _)| other != name));
        self.fields.extend(other.fields.iter().cloned());
        self.marks.extend(other.marks.iter().cloned());
        self.words.splice(0..0, other.words.iter().copied());
        self
    }

    /// The name and bits of `field`, `field.2`, `field.1-0` or, joined, `field.3/1-0`.
    pub fn field<'w>(&self, reference: &'w str) -> Result<(&'w str, Bits)> {
        let (name, selection) = reference.split_once('.').unwrap_or((reference, ""));
        if name == "_" {
            return Ok((name, Bits::default()));
        }
        let (_, whole) = (self.fields.iter().find(|(field, _)| *field == name))
            .ok_or_else(|| format!("the layout has no field `{name}`"))?;
        if selection.is_empty() {
            return Ok((name, whole.clone()));
        }
        let Bits(indices) = Bits::parse(&selection.replace('-', ":").replace('/', ","))?;
        let chosen = indices.iter().map(|&index| whole.0.get(usize::from(index)).copied());
        let bits = chosen.collect::<Option<_>>().ok_or_else(|| format!("no bits `{reference}`"))?;
        Ok((name, Bits(bits)))
    }
}
