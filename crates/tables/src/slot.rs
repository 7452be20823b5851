//! Slots: the operands and modifiers of a form, from table words to Rust values.

use std::collections::BTreeSet;

use crate::Result;
use crate::expand::Scope;
use crate::layout::{Bits, Layout};
use crate::profile::Profile;
use crate::shape::Pool;
use crate::source::number;

/// The operand code of `v0`.
const FIRST_VGPR: u32 = 256;
/// Options that name one bit of the encoding, in the order of `Class::new`.
const BIT_OPTIONS: [&str; 6] = ["neg", "abs", "sext", "high", "acc", "scalar"];
const FLAG_OPTIONS: [&str; 8] =
    ["r", "implied", "w", "rw", "bare", "required", "unordered", "hidden"];
const VALUE_OPTIONS: [&str; 6] = ["shift", "base", "name", "also", "arg", "role"];

pub struct Slot {
    pub rust: String,
    /// Every field that the slot writes.
    pub writes: Vec<Bits>,
}

pub fn is_slot(word: &str) -> bool {
    word.starts_with(['+', '\'']) || word.contains(':')
}

/// Compiles `field:class.type,options`, `+field:codec,options` or `'word'`.
pub fn compile(word: &str, layout: &Layout, scope: &Scope, pool: &mut Pool) -> Result<Slot> {
    let is_modifier = word.starts_with('+');
    let mut parts = word.trim_start_matches('+').split(',');
    let head = parts.next().unwrap_or_default();
    let options = Options::parse(parts)?;
    let fixed_word = head.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    let (reference, syntax) = match fixed_word {
        Some(_) => ("_", ""),
        None => head.split_once(':').unwrap_or((head, "flag")),
    };
    let (field, bits) = layout.field(reference)?;
    let mut writes = vec![bits.clone()];

    let (kind, class) = match (fixed_word, syntax.split_once('.')) {
        (Some(_), _) => ("Word".into(), "Class::NONE".into()),
        (_, Some((class, ty))) => {
            ("Value".into(), class_to_rust(class, ty, &options, layout, scope, pool, &mut writes)?)
        }
        _ => (format!("Coded({})", pool.codecs.intern(syntax.into())), "Class::NONE".into()),
    };
    let keyword = fixed_word.or(options.get("name")).or(is_modifier.then_some(field)).unwrap_or("");
    let keyword = pool.names.intern(keyword.into());
    for spelling in options.all("also") {
        let spelling = pool.names.intern(spelling.into());
        pool.spellings.insert(spelling, keyword);
    }
    let role = options.get("role").or_else(|| scope.tables.role_of(field));
    let role = role.unwrap_or(match syntax.split_once('.') {
        Some(("literal" | "literal64", _)) if field == "_" => "Literal",
        Some(_) if field == "_" => "Implied",
        _ => "Other",
    });
    let rust = format!(
        "Slot {{ field: Field({}), bits: {}, kind: Kind::{kind}, role: Role::{role}, options: {}, \
         class: {class}, keyword: Name({keyword}), arg: {} }}",
        pool.fields.intern(field.into()),
        bits.to_rust()?,
        flag_set(
            "Options",
            options.flags(is_modifier, fixed_word.is_some(), scope.tables.is_quiet(syntax)),
            pool
        ),
        options.number("arg")?.unwrap_or(0),
    );
    Ok(Slot { rust, writes })
}

/// The name of the constant that holds these flags. Sharing it spares rustc most of its work.
fn flag_set<N: ToString>(
    ty: &'static str,
    names: impl IntoIterator<Item = N>,
    pool: &mut Pool,
) -> String {
    let names = names.into_iter().map(|name| name.to_string()).collect();
    format!("FLAGS_{}", pool.flag_sets.intern((ty, names)))
}

fn class_to_rust(
    class: &str,
    ty: &str,
    options: &Options,
    layout: &Layout,
    scope: &Scope,
    pool: &mut Pool,
    writes: &mut Vec<Bits>,
) -> Result<String> {
    let accepts = scope.class(class)?;
    let base = options.number("base")?.unwrap_or_else(|| default_base(&accepts, &writes[0]));
    let mut flag_bits = String::new();
    for name in BIT_OPTIONS {
        let bits = options.get(name).map(|reference| layout.field(reference)).transpose()?;
        let position = bits.as_ref().map_or(Ok(u8::MAX), |(_, bits)| bits.only_bit())?;
        flag_bits += &format!("{name}: Bit({position}), ");
        writes.extend(bits.map(|(_, bits)| bits));
    }
    let (element, words) = element_and_words(ty, scope.profile)?;
    Ok(format!(
        "Class {{ accepts: {}, ty: Type::{element}, words: {words}, shift: {}, base: {base}, {flag_bits}}}",
        flag_set("Accept", &accepts, pool),
        options.number("shift")?.unwrap_or(0),
    ))
}

/// A field too narrow for a whole operand code holds a plain register number.
fn default_base(accepts: &BTreeSet<String>, bits: &Bits) -> u32 {
    let is_vector = ["vgpr", "agpr", "half"].iter().any(|&name| accepts.contains(name));
    if is_vector && bits.width() <= 8 { FIRST_VGPR } else { 0 }
}

pub fn element_and_words(ty: &str, profile: &Profile) -> Result<(String, u32)> {
    let (element, words) = match (ty, ty.split_once('x')) {
        (_, Some((element, words))) => {
            let (words, divisor) = words.split_once('/').unwrap_or((words, "1"));
            (element, number(words)?.div_ceil(number(divisor)?))
        }
        ("mask", _) if profile.has("wave32") => ("b32", 1),
        ("mask" | "b64", _) => ("b64", 2),
        ("f64" | "i64", _) => (ty, 2),
        ("b16" | "f16" | "bf16" | "f32" | "v2b16" | "v2f16" | "v2bf16" | "splatf16", _) => (ty, 1),
        ("v2f32", _) => ("f32", 2),
        _ => match ty.strip_prefix('b').map(number) {
            Some(Ok(bits)) if bits % 32 == 0 => ("b32", bits / 32),
            _ => return Err(format!("`{ty}` is no type")),
        },
    };
    Ok((element.to_uppercase(), words))
}

struct Options<'w>(Vec<(&'w str, &'w str)>);

impl<'w> Options<'w> {
    fn parse(words: impl Iterator<Item = &'w str>) -> Result<Self> {
        let known = [&BIT_OPTIONS[..], &FLAG_OPTIONS, &VALUE_OPTIONS].concat();
        let parse = |word: &'w str| match word.split_once('=').unwrap_or((word, "")) {
            option if known.contains(&option.0) => Ok(option),
            _ => Err(format!("`{word}` is no option")),
        };
        words.map(parse).collect::<Result<_>>().map(Self)
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &'w str> {
        self.0.iter().filter(move |option| option.0 == name).map(|option| option.1)
    }

    fn get(&self, name: &str) -> Option<&'w str> {
        self.all(name).next()
    }

    fn number(&self, name: &str) -> Result<Option<u32>> {
        self.get(name).map(number).transpose()
    }

    fn flags(
        &self,
        is_modifier: bool,
        is_word: bool,
        is_quiet: bool,
    ) -> impl Iterator<Item = &'static str> {
        let has = |name| self.get(name).is_some();
        let flags = [
            ("read", !has("w")),
            ("written", has("w") || has("rw")),
            ("comma", !is_modifier && !has("bare")),
            ("modifier", is_modifier && !is_word),
            ("optional", is_modifier && !is_word && !has("required")),
            ("quiet", is_modifier && is_quiet && !has("required")),
            ("unordered", has("unordered")),
            ("hidden", has("hidden")),
            ("implied", has("implied")),
        ];
        flags.into_iter().filter_map(|(name, on)| on.then_some(name))
    }
}
