//! The compiled tables as Rust statics and files of numbers.
//!
//! What is long goes in the files, which cost rustc nothing. Everything refers to other data by
//! index, never by pointer, so that loading relocates nothing.

use std::fmt::Display;

use crate::decoder::{self, Candidate};
use crate::index::{self, Index};
use crate::interner::Interner;
use crate::layout::ENCODED_WORDS;
use crate::profile::{Processor, Profile};
use crate::row::InstructionSet;
use crate::shape::Pool;
use crate::{Compiled, Result};

/// The widths of a form's name, opcode, shape and traits in its record, from the lowest bit up.
const FORM_BITS: [u32; 4] = [13, 11, 14, 10];
const FORM_BYTES: usize = 6;

/// Marks a free place in the hash table of names.
const NO_NAME: usize = 0xffff;

/// A profile with all that its rows and encodings came to.
pub struct Expanded<'a> {
    pub profile: &'a Profile<'a>,
    pub set: InstructionSet,
    pub encodings: Vec<String>,
}

#[derive(Default)]
struct Output {
    rust: String,
    files: Vec<(String, Vec<u8>)>,
    index: Index,
}

pub fn emit(
    pool: &Pool,
    profiles: &[Expanded],
    processors: &[Processor],
    hash: fn(&[u8]) -> u32,
) -> Result<Compiled> {
    let mut out = Output::default();
    out.names(pool, hash)?;
    out.fields(pool)?;
    out.slots(pool);
    out.patterns(pool)?;
    out.forms(pool)?;
    out.profiles(pool, profiles)?;
    out.processors(processors);
    out.finish()
}

impl Output {
    fn line(&mut self, text: impl Display) {
        self.rust += &format!("{text}\n");
    }

    fn constant(&mut self, name: &str, ty: &str, value: impl Display) {
        self.line(format_args!("pub(super) const {name}: {ty} = {value};"));
    }

    fn array<T: Display>(&mut self, name: &str, ty: &str, items: impl IntoIterator<Item = T>) {
        let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
        self.line(format_args!(
            "pub(super) static {name}: [{ty}; {}] = [{}];",
            items.len(),
            items.join(",\n")
        ));
    }

    /// A slice of records of `size` bytes, from a file of its own.
    fn records(&mut self, name: &str, size: usize, bytes: Vec<u8>) {
        let (file, length) = (format!("{}.bin", name.to_lowercase()), bytes.len());
        self.line(format_args!("static {name}_BYTES: [u8; {length}] = *include_bytes!({file:?});"));
        self.constant(
            name,
            &format!("&[[u8; {size}]]"),
            format_args!("{name}_BYTES.as_chunks().0"),
        );
        self.files.push((file, bytes));
    }

    fn names(&mut self, pool: &Pool, hash: fn(&[u8]) -> u32) -> Result<()> {
        let names = &pool.names.values;
        self.constant("NAME_TEXT", "&str", format_args!("{:?}", names.concat()));
        let spans = bounds(names.iter().map(String::len)).zip(names);
        let spans = spans.map(|(start, name)| (start << index::LENGTH_BITS | name.len()) as u32);
        self.records("NAMES", 4, spans.flat_map(u32::to_le_bytes).collect());
        let mut table = vec![NO_NAME; (names.len() * 2).next_power_of_two()];
        for (number, name) in names.iter().enumerate() {
            let mut place = hash(name.as_bytes()) as usize % table.len();
            while table[place] != NO_NAME {
                place = (place + 1) % table.len();
            }
            table[place] = number;
        }
        self.records("NAMES_BY_HASH", 2, index::to_bytes(table)?);
        let keywords = (0..names.len()).map(|name| *pool.spellings.get(&name).unwrap_or(&name));
        self.records("KEYWORDS", 2, index::to_bytes(keywords)?);
        Ok(())
    }

    fn fields(&mut self, pool: &Pool) -> Result<()> {
        let names = &pool.fields.values;
        self.array("FIELD_NAMES", "&str", names.iter().map(|name| format!("{name:?}")));
        for (number, name) in names.iter().enumerate().filter(|(_, name)| *name != "_") {
            let constant = name.to_uppercase();
            self.line(format_args!(
                "impl Field {{ #[doc = \"`{name}`\"] pub const {constant}: Self = Self({number}); }}"
            ));
        }
        let fields = pool.field_lists.values.iter().flatten();
        let fields = fields.map(|(name, bits)| Ok(format!("(Field({name}), {})", bits.to_rust()?)));
        self.array("FIELDS", "(Field, Bits)", fields.collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    fn slots(&mut self, pool: &Pool) {
        let codecs =
            pool.codecs.values.iter().map(|name| format!("&codecs::{}", name.to_uppercase()));
        self.array("CODECS", "&Codec", codecs);
        for (number, (ty, names)) in pool.flag_sets.values.iter().enumerate() {
            let flags = names.iter().map(|name| format!(" | {ty}::{}.bits()", name.to_uppercase()));
            let value = format!("{ty}::from_bits_retain(0{})", flags.collect::<String>());
            self.constant(&format!("FLAGS_{number}"), ty, value);
        }
        self.array("SLOTS", "Slot", &pool.slots.values);
    }

    fn patterns(&mut self, pool: &Pool) -> Result<()> {
        let field_bounds: Vec<_> = bounds(pool.field_lists.values.iter().map(Vec::len)).collect();
        let mut masks = Interner::default();
        let patterns = pool.patterns.values.iter().map(|it| {
            let [fixed, identifying, used] = [&it.fixed, &it.identifying, &it.used]
                .map(|mask| masks.intern(&mask[..ENCODED_WORDS]));
            Ok(format!(
                "Pattern {{ base: {:?}, fixed: Mask({fixed}), identifying: Mask({identifying}), \
                 used: Mask({used}), opcode: {}, words: {}, fields: {:?} }}",
                it.base,
                it.opcode.to_rust()?,
                it.words,
                &field_bounds[it.field_list..][..2],
            ))
        });
        self.array("PATTERNS", "Pattern", patterns.collect::<Result<Vec<_>>>()?);
        self.array(
            "MASKS",
            "[u32; ENCODED_WORDS]",
            masks.values.iter().map(|mask| format!("{mask:?}")),
        );
        Ok(())
    }

    /// Forms and shapes, as the records that `gfxas-isa` reads in `tables.rs`.
    fn forms(&mut self, pool: &Pool) -> Result<()> {
        self.array("RULES", "Rule", pool.rules.values.iter().map(|name| format!("rules::{name}")));
        let traits = pool.traits.values.iter().map(|names| {
            let with = names.iter().map(|name| format!(".with(Traits::{})", name.to_uppercase()));
            format!("Traits::EMPTY{}", with.collect::<String>())
        });
        self.array("TRAITS", "Traits", traits);

        let mut shapes = Vec::new();
        for shape in &pool.shapes.values {
            shapes.extend(self.index.run(&pool.slot_lists.values[shape.slot_list])?.to_le_bytes());
            shapes.extend(self.index.run(&shape.rules)?.to_le_bytes());
            shapes.extend(index::to_bytes([shape.pattern, shape.suffix])?);
            shapes.push(shape.variant as u8);
        }
        self.records("SHAPES", 13, shapes);
        let mut forms = Vec::new();
        for form in &pool.forms.values {
            let parts = [form.name, form.opcode as usize, form.shape, form.traits];
            forms.extend(&index::pack(parts, FORM_BITS)?.to_le_bytes()[..FORM_BYTES]);
        }
        self.records("FORMS", FORM_BYTES, forms);
        self.constant("FORM_BITS", "[u32; 4]", format_args!("{FORM_BITS:?}"));
        Ok(())
    }

    fn profiles(&mut self, pool: &Pool, profiles: &[Expanded]) -> Result<()> {
        let features = profiles.first().into_iter().flat_map(|first| first.profile.known.iter());
        for (bit, name) in features.enumerate() {
            let name = name.to_uppercase();
            self.line(format_args!(
                "impl Features {{ pub(crate) const {name}: Self = Self::from_bits_retain(1 << {bit}); }}"
            ));
        }
        let candidates = pool.forms.values.iter().map(|form| Candidate::new(form, pool));
        let candidates = candidates.collect::<Result<Vec<_>>>()?;
        let (mut all_encodings, mut entries) = (Interner::default(), Vec::new());
        for Expanded { profile, set, encodings } in profiles {
            let mut by_name = vec![Vec::new(); pool.names.values.len()];
            for &(name, form) in &set.parsed {
                by_name[name].push(form);
            }
            let decoder = decoder::build(&set.decoded, &candidates, pool)
                .map_err(|fault| format!("{profile}: {fault}"))?;
            let buckets = (decoder.buckets.iter())
                .flat_map(|&(shift, width, start)| [(width << 8 | shift) as usize, start]);
            let encodings: Vec<_> = encodings.iter().map(|it| all_encodings.intern(it)).collect();
            entries.push(format!(
                "Profile {{ generation: {}, features: Features::from_bits_retain({}), \
                 by_name: Lists({}), buckets: {}, by_bits: Lists({}), encodings: Run({}) }}",
                profile.generation,
                profile.features,
                self.index.table(&by_name, candidates.len())?,
                self.index.start_of(&buckets.collect::<Vec<_>>()),
                self.index.table(&decoder.lists, candidates.len())?,
                self.index.run(&encodings)?,
            ));
        }
        self.array("PROFILES", "Profile", entries);
        self.array("ENCODINGS", "Encoding", all_encodings.values);
        Ok(())
    }

    fn processors(&mut self, processors: &[Processor]) {
        let releases = processors.first().map_or(0, |first| first.profiles.len());
        let rows = processors.iter().map(|it| format!("{:?}", (it.name, &it.profiles)));
        self.array("PROCESSORS", &format!("(&str, [[u8; 6]; {releases}])"), rows);
    }

    fn finish(mut self) -> Result<Compiled> {
        let Index { numbers, lists, blocks, .. } = std::mem::take(&mut self.index);
        self.records("INDEX", 2, index::to_bytes(numbers)?);
        self.records("BLOCKS", 2, index::to_bytes(blocks.values.into_iter().flatten())?);
        self.records("LISTS", 4, lists.values.into_iter().flat_map(u32::to_le_bytes).collect());
        self.constant("BLOCK", "usize", index::BLOCK);
        self.constant("LENGTH_BITS", "u32", index::LENGTH_BITS);
        self.constant("BUCKET_SHIFT", "u32", decoder::BUCKET_SHIFT);
        Ok(Compiled { rust: self.rust, files: self.files })
    }
}

/// Zero, then the running total of `lengths`.
fn bounds(lengths: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    let totals = lengths.scan(0, |total, length| {
        *total += length;
        Some(*total)
    });
    std::iter::once(0).chain(totals)
}
