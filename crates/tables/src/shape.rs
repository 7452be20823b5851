//! Shapes: all that instructions of one signature and encoding share.

use std::collections::{BTreeMap, BTreeSet};

use crate::Result;
use crate::expand::Scope;
use crate::interner::Interner;
use crate::layout::{Bits, Layout, Words};
use crate::row::Form;
use crate::slot;
use crate::source::number;

const SETTINGS: [&str; 4] = ["layout", "words", "variant", "suffix"];
/// The mnemonic suffixes that select a form, in the order of `Variant` in `gfxas-isa`.
const VARIANTS: [&str; 5] = ["e32", "e64", "sdwa", "dpp", "e64_dpp"];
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
    /// Sets of flags, each with the name of its type.
    pub flag_sets: Interner<(&'static str, Vec<String>)>,
    pub traits: Interner<Vec<String>>,
    pub shapes: Interner<Shape>,
    pub forms: Interner<Form>,
}

/// The bits of a form before its opcode and operands go in.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub base: Words,
    /// Bits that must equal `base` for the form to decode.
    pub fixed: Words,
    /// Those of the fixed bits that make the hardware take the words for this form.
    pub identifying: Words,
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
    /// A place in `VARIANTS`.
    pub variant: usize,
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
    if slots.len() > MOST_SLOTS {
        return Err(format!("a form has at most {MOST_SLOTS} slots"));
    }

    let fields =
        layout.fields.iter().map(|(name, bits)| (pool.fields.intern((*name).into()), bits.clone()));
    let pattern = Pattern {
        words: number(setting(&words, "words").ok_or("the layout has no size")?)?,
        field_list: pool.field_lists.intern(fields.collect()),
        ..pattern(layout, &slots, &assignments, scope)?
    };
    let slot_list = slots.into_iter().map(|slot| pool.slots.intern(slot.rust)).collect();
    let variant = setting(&words, "variant").unwrap_or(VARIANTS[0]);
    let shape = Shape {
        pattern: pool.patterns.intern(pattern),
        slot_list: pool.slot_lists.intern(slot_list),
        rules,
        variant: (VARIANTS.iter().position(|&known| known == variant))
            .ok_or_else(|| format!("`{variant}` is no variant"))?,
        suffix: pool.names.intern(setting(&words, "suffix").unwrap_or("").into()),
    };
    let traits = pool.traits.intern(traits.into_iter().map(String::from).collect());
    Ok(Template { shape: pool.shapes.intern(shape), traits, opcode_offset, decodes })
}

pub fn setting<'w>(words: &[&'w str], name: &str) -> Option<&'w str> {
    words.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}

fn pattern(
    layout: &Layout,
    slots: &[slot::Slot],
    assignments: &[&str],
    scope: &Scope,
) -> Result<Pattern> {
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
        bits.fill(&mut pattern.identifying, true);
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
    for (_, bits) in layout.fields.iter().filter(|(name, _)| scope.tables.is_selector(name)) {
        bits.fill(&mut pattern.identifying, true);
    }
    pattern.identifying = std::array::from_fn(|at| pattern.identifying[at] & pattern.fixed[at]);
    Ok(pattern)
}
