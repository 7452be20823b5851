//! Shapes: all that instructions of one signature and encoding share.

use std::collections::{BTreeMap, BTreeSet};

use crate::Result;
use crate::expand::Scope;
use crate::interner::Interner;
use crate::layout::{Bits, Layout, Words};
use crate::slot::{self, flags_to_rust};
use crate::source::number;

const SETTINGS: [&str; 4] = ["layout", "words", "variant", "suffix"];
pub const MOST_RULES: usize = 10;
const MOST_SLOTS: usize = 24;

/// Everything that profiles share.
#[derive(Default)]
pub struct Pool {
    /// Mnemonics and keywords.
    pub names: Interner<String>,
    /// Other spellings of keywords.
    pub spellings: BTreeMap<usize, usize>,
    pub fields: Interner<String>,
    pub codecs: Interner<String>,
    pub rules: Interner<String>,
    pub slots: Interner<String>,
    pub slot_lists: Interner<Vec<usize>>,
    pub field_lists: Interner<Vec<(usize, Bits)>>,
    pub patterns: Interner<Pattern>,
    pub traits: Interner<String>,
    pub shapes: Interner<Shape>,
}

/// The bits of a form before its opcode and operands go in.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub base: Words,
    /// Bits that must equal `base` for the form to decode.
    pub fixed: Words,
    /// Bits of the opcode and the slots.
    pub used: Words,
    pub opcode: Bits,
    pub words: u32,
    pub field_list: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    pub pattern: usize,
    pub slot_list: usize,
    pub rules: Vec<usize>,
    pub variant: String,
    pub suffix: usize,
}

/// A form that lacks only a name and an opcode.
#[derive(Clone, Copy)]
pub struct Template {
    pub shape: usize,
    pub traits: usize,
    pub opcode_offset: u32,
    pub decodes: bool,
}

pub fn compile(form: &[String], scope: &Scope, pool: &mut Pool) -> Result<Template> {
    let mut words: Vec<&str> = form.iter().map(String::as_str).collect();
    let layout = &scope.layout(setting(&words, "layout").ok_or("the form names no layout")?)?;
    words.extend(&layout.words);

    let (mut slots, mut rules, mut traits) = (Vec::new(), Vec::new(), BTreeSet::new());
    let (mut assignments, mut opcode_offset, mut decodes) = (Vec::new(), 0, true);
    for &word in &words {
        if slot::is_slot(word) {
            slots.push(
                slot::compile(word, layout, scope, pool).map_err(|e| format!("{word}: {e}"))?,
            );
        } else if let Some(rule) = word.strip_prefix('!') {
            let rule = pool.rules.intern(rule.into());
            rules.extend((!rules.contains(&rule)).then_some(rule));
        } else if let Some(offset) = word.strip_prefix("op+") {
            opcode_offset += number(offset)?;
        } else if let Some((name, _)) = word.split_once(['=', '~']) {
            assignments.extend((!SETTINGS.contains(&name)).then_some(word));
        } else if word == "parse_only" {
            decodes = false;
        } else {
            traits.insert(word);
        }
    }
    if rules.len() > MOST_RULES || slots.len() > MOST_SLOTS {
        return Err(format!("a form has at most {MOST_RULES} rules and {MOST_SLOTS} slots"));
    }

    let fields =
        layout.fields.iter().map(|(name, bits)| (pool.fields.intern((*name).into()), bits.clone()));
    let pattern = Pattern {
        words: number(setting(&words, "words").ok_or("the layout has no size")?)?,
        field_list: pool.field_lists.intern(fields.collect()),
        ..pattern(layout, &slots, &assignments)?
    };
    let slot_list = slots.into_iter().map(|slot| pool.slots.intern(slot.rust)).collect();
    let shape = Shape {
        pattern: pool.patterns.intern(pattern),
        slot_list: pool.slot_lists.intern(slot_list),
        rules,
        variant: setting(&words, "variant").unwrap_or("e32").to_uppercase(),
        suffix: pool.names.intern(setting(&words, "suffix").unwrap_or("").into()),
    };
    let traits = pool.traits.intern(flags_to_rust("Traits", traits));
    Ok(Template { shape: pool.shapes.intern(shape), traits, opcode_offset, decodes })
}

fn setting<'w>(words: &[&'w str], name: &str) -> Option<&'w str> {
    words.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}

fn pattern(layout: &Layout, slots: &[slot::Slot], assignments: &[&str]) -> Result<Pattern> {
    let opcode = layout.field("op").map(|(_, bits)| bits).unwrap_or_default();
    let mut pattern = Pattern { opcode: opcode.clone(), ..Pattern::default() };
    for (_, bits) in &layout.fields {
        bits.fill(&mut pattern.fixed, true);
    }
    for bits in slots.iter().flat_map(|slot| &slot.writes).chain([&opcode]) {
        bits.fill(&mut pattern.fixed, false);
        bits.fill(&mut pattern.used, true);
    }
    for (bits, value) in &layout.marks {
        bits.set(&mut pattern.base, *value)?;
        bits.fill(&mut pattern.fixed, true);
    }
    // In reverse, so that a form's own words win over its signature's and its layout's.
    for word in assignments.iter().rev() {
        let (reference, value) = word.split_once(['=', '~']).unwrap_or_default();
        let (_, bits) = layout.field(reference)?;
        if value == "*" {
            bits.fill(&mut pattern.fixed, false);
            bits.fill(&mut pattern.used, true);
            continue;
        }
        bits.set(&mut pattern.base, number(value)?).map_err(|fault| format!("{word}: {fault}"))?;
        bits.fill(&mut pattern.fixed, word.contains('='));
    }
    Ok(pattern)
}
