//! The compiled tables as Rust statics and one array of numbers.
//!
//! Statics refer to each other by index, never by pointer, so that loading relocates nothing.

use std::fmt::Display;

use crate::interner::Interner;
use crate::profile::{Processor, Profile};
use crate::row::{Form, InstructionSet};
use crate::shape::{MOST_RULES, Pool};
use crate::slot::flags_to_rust;
use crate::{Compiled, Result, decoder};

/// Marks a free place in the hash table of names.
const NO_NAME: usize = 0xffff;

#[derive(Default)]
struct Output {
    rust: String,
    index: Vec<usize>,
}

pub fn emit(
    pool: &Pool,
    profiles: &[Profile],
    processors: &[Processor],
    sets: &[InstructionSet],
    hash: fn(&[u8]) -> u32,
) -> Result<Compiled> {
    let mut out = Output::default();
    out.names(pool, hash);
    out.shapes(pool)?;
    out.profiles(pool, profiles, sets)?;
    out.processors(processors);
    let narrow = |&number: &usize| u16::try_from(number).map(u16::to_le_bytes);
    let index = out.index.iter().map(narrow).collect::<std::result::Result<Vec<_>, _>>();
    let index = index.map_err(|_| "the tables have outgrown 16-bit indices")?;
    Ok(Compiled { rust: out.rust, index: index.concat() })
}

impl Output {
    fn line(&mut self, text: impl Display) {
        self.rust += &format!("{text}\n");
    }

    fn array<T: Display>(&mut self, name: &str, ty: &str, items: impl IntoIterator<Item = T>) {
        let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
        self.line(format_args!(
            "pub(super) static {name}: [{ty}; {}] = [{}];",
            items.len(),
            items.join(",\n")
        ));
    }

    /// Appends numbers to the index, and gives their place.
    fn numbers(&mut self, numbers: impl IntoIterator<Item = usize>) -> usize {
        let start = self.index.len();
        self.index.extend(numbers);
        start
    }

    /// Appends lists to the index, and gives the `Lists` value that finds them.
    fn lists(&mut self, lists: &[Vec<Form>], forms: &mut Interner<Form>) -> String {
        let bounds = self.numbers(bounds(lists.iter().map(Vec::len)));
        let items = self.numbers(lists.iter().flatten().map(|&form| forms.intern(form)));
        format!("Lists {{ bounds: {bounds}, items: {items} }}")
    }

    fn names(&mut self, pool: &Pool, hash: fn(&[u8]) -> u32) {
        let names = &pool.names.values;
        self.line(format_args!("pub(super) static NAME_TEXT: &str = {:?};", names.concat()));
        self.array("NAME_BOUNDS", "u32", bounds(names.iter().map(String::len)));
        let mut table = vec![NO_NAME; (names.len() * 2).next_power_of_two()];
        for (number, name) in names.iter().enumerate() {
            let mut place = hash(name.as_bytes()) as usize % table.len();
            while table[place] != NO_NAME {
                place = (place + 1) % table.len();
            }
            table[place] = number;
        }
        self.line(format_args!("pub(super) const HASH_SIZE: usize = {};", table.len()));
        let start = self.numbers(table);
        self.line(format_args!("pub(super) const HASH_TABLE: usize = {start};"));
        let keywords = (0..names.len()).map(|name| *pool.spellings.get(&name).unwrap_or(&name));
        let start = self.numbers(keywords);
        self.line(format_args!("pub(super) const KEYWORDS: usize = {start};"));

        let fields = &pool.fields.values;
        self.array("FIELD_NAMES", "&str", fields.iter().map(|name| format!("{name:?}")));
        for (number, name) in fields.iter().enumerate().filter(|(_, name)| *name != "_") {
            let name = name.to_uppercase();
            self.line(format_args!(
                "impl Field {{ pub(crate) const {name}: Self = Self({number}); }}"
            ));
        }
    }

    fn shapes(&mut self, pool: &Pool) -> Result<()> {
        let codecs =
            pool.codecs.values.iter().map(|name| format!("&codecs::{}", name.to_uppercase()));
        self.array("CODECS", "&Codec", codecs);
        self.array("RULES", "Rule", pool.rules.values.iter().map(|name| format!("rules::{name}")));
        self.array("TRAITS", "Traits", &pool.traits.values);

        for (number, slot) in pool.slots.values.iter().enumerate() {
            self.line(format_args!("const S{number}: Slot = {slot};"));
        }
        let slot_lists = &pool.slot_lists.values;
        self.array("SLOTS", "Slot", slot_lists.iter().flatten().map(|slot| format!("S{slot}")));
        let field_lists = &pool.field_lists.values;
        let fields = field_lists.iter().flatten();
        let fields = fields.map(|(name, bits)| Ok(format!("(Field({name}), {})", bits.to_rust()?)));
        self.array("FIELDS", "(Field, Bits)", fields.collect::<Result<Vec<_>>>()?);

        let field_bounds: Vec<_> = bounds(field_lists.iter().map(Vec::len)).collect();
        let patterns = pool.patterns.values.iter().map(|it| {
            Ok(format!(
                "Pattern {{ base: {:?}, fixed: {:?}, used: {:?}, opcode: {}, words: {}, fields: {:?} }}",
                it.base,
                &it.fixed[..5],
                &it.used[..5],
                it.opcode.to_rust()?,
                it.words,
                &field_bounds[it.field_list..][..2],
            ))
        });
        self.array("PATTERNS", "Pattern", patterns.collect::<Result<Vec<_>>>()?);

        let slot_bounds: Vec<_> = bounds(slot_lists.iter().map(Vec::len)).collect();
        let mut rule_lists = Interner::default();
        let shapes = pool.shapes.values.iter().map(|it| {
            format!(
                "Shape {{ pattern: {}, slots: {:?}, rules: {}, variant: Variant::{}, suffix: Name({}) }}",
                it.pattern,
                &slot_bounds[it.slot_list..][..2],
                rule_lists.intern(&it.rules),
                it.variant,
                it.suffix,
            )
        });
        self.array("SHAPES", "Shape", shapes);
        let padded = rule_lists.values.iter().map(|rules| {
            let padded: [_; MOST_RULES] = std::array::from_fn(|at| rules.get(at).unwrap_or(&0));
            format!("({}, {padded:?})", rules.len())
        });
        self.array("RULE_LISTS", &format!("(u8, [u8; {MOST_RULES}])"), padded);
        Ok(())
    }

    fn profiles(
        &mut self,
        pool: &Pool,
        profiles: &[Profile],
        sets: &[InstructionSet],
    ) -> Result<()> {
        let features = profiles.first().into_iter().flat_map(|profile| profile.known.iter());
        for (bit, name) in features.enumerate() {
            let name = name.to_uppercase();
            self.line(format_args!(
                "impl Features {{ pub(crate) const {name}: Self = Self(1 << {bit}); }}"
            ));
        }
        let (mut forms, mut entries) = (Interner::default(), Vec::new());
        for (profile, set) in profiles.iter().zip(sets) {
            let mut by_name = vec![Vec::new(); pool.names.values.len()];
            for &(name, form) in &set.parsed {
                by_name[name].push(form);
            }
            let decoder = decoder::build(&set.decoded, pool).map_err(|fault| {
                format!("gfx{} {:?}: {fault}", profile.generation, profile.features)
            })?;
            let buckets = decoder.buckets.iter();
            entries.push(format!(
                "Profile {{ generation: {}, features: {}, by_name: {}, buckets: {}, by_bits: {} }}",
                profile.generation,
                flags_to_rust("Features", &profile.features),
                self.lists(&by_name, &mut forms),
                self.numbers(
                    buckets.flat_map(|&(shift, width, list)| [(width << 8 | shift) as usize, list])
                ),
                self.lists(&decoder.lists, &mut forms),
            ));
        }
        self.array("PROFILES", "Profile", entries);
        let records =
            forms.values.iter().flat_map(|it| [it.name, it.opcode as usize, it.shape, it.traits]);
        let start = self.numbers(records);
        self.line(format_args!("pub(super) const FORMS: usize = {start};"));
        self.line(format_args!("pub(super) const BUCKET_SHIFT: u32 = {};", decoder::BUCKET_SHIFT));
        Ok(())
    }

    fn processors(&mut self, processors: &[Processor]) {
        let rows = processors
            .iter()
            .map(|it| format!("{:?}", (it.name, it.true16_by_default, it.profiles)));
        self.array("PROCESSORS", "(&str, bool, [u8; 4])", rows);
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
