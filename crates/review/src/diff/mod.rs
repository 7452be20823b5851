//! What differs between two code objects.
//!
//! `side` reads each object into named items, and `align` compares their lines. Lines hold no
//! addresses, so moved code is no change.

mod align;
mod side;

use std::collections::VecDeque;
use std::fmt;

use anstyle::{AnsiColor, Style};
use gfxas_diag::{Diagnostic, Location, printable};
use gfxas_disasm::listing::ItemKind;
use gfxas_object::image::Image;
use gfxas_object::link;
use rustc_hash::FxHashMap;
use serde::Serialize;

use side::Side;

/// What a caller can choose.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// The unchanged lines to show before and after each change.
    pub context: usize,
    /// Only the kernels or functions with these names; all if empty.
    ///
    /// A C++ name may leave out its parameters, template arguments and scope.
    pub kernels: Vec<String>,
}

impl Default for Options {
    /// Everything, with three lines of context.
    fn default() -> Self {
        Self { context: 3, kernels: Vec::new() }
    }
}

/// The differences between two code objects. It prints as `gfxas diff` does, and `{:#}` adds colour.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// What the caller called the old code object.
    pub old: String,
    /// What the caller called the new one.
    pub new: String,
    /// What differs, in the order of the new code object, and then what it no longer has.
    pub changes: Vec<Change>,
}

/// One kernel, function or variable that differs, or the code object as a whole.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// `kernel`, `function`, `data` or `code object`.
    pub kind: &'static str,
    /// The symbol. Code and data without a symbol go by their section.
    pub name: String,
    /// The groups of changed lines.
    pub hunks: Vec<Hunk>,
}

/// Changed lines that lie close together, with their context.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hunk {
    /// `resources`, `descriptor`, `metadata`, `code`, `data`, `target` or `symbol`.
    pub part: &'static str,
    /// For code, the bytes from the start of the old and the new function to the first line.
    pub offsets: Option<[u64; 2]>,
    /// The lines. Each starts with `- `, `+ ` or two spaces.
    pub lines: Vec<String>,
}

impl Diff {
    /// Whether nothing differs.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }
}

/// Compares two code objects, linked or not. Each comes after the name to call it by.
pub fn binaries(
    old: (&str, &[u8]),
    new: (&str, &[u8]),
    options: &Options,
) -> Result<Diff, Diagnostic> {
    let images = [parse(old)?, parse(new)?];
    // Linking changes how code refers to symbols, so it is done to both objects or to neither.
    match images.each_ref().map(|image| image.object.linked) {
        [false, true] => return binaries((old.0, &linked(old)?), new, options),
        [true, false] => return binaries(old, (new.0, &linked(new)?), options),
        _ => {}
    }
    let read = |name, image| Side::new(image).map_err(|fault| fault.at(Location::file(name)));
    let (before, after) = (read(old.0, &images[0])?, read(new.0, &images[1])?);
    let mut pairs = pair_up(&before, &after);
    select(&mut pairs, &before, &after, &options.kernels)?;

    let whole = options.kernels.is_empty().then(|| Change {
        kind: "code object",
        name: String::new(),
        hunks: text_hunks(before.header(), after.header(), options.context),
    });
    let items = gfxas_threads::map(pairs, |pair| compare(&before, &after, pair, options.context));
    let changes =
        whole.into_iter().chain(items).filter(|change| !change.hunks.is_empty()).collect();
    Ok(Diff { old: old.0.into(), new: new.0.into(), changes })
}

fn parse<'a>((name, file): (&str, &'a [u8])) -> Result<Image<'a>, Diagnostic> {
    Image::parse(file, None).map_err(|fault| fault.at(Location::file(name)))
}

fn linked((name, file): (&str, &[u8])) -> Result<Vec<u8>, Diagnostic> {
    let mut options = link::Options::default();
    options.allow_undefined = true;
    let object = gfxas_object::Object::parse(file)?;
    link::link(&[link::Input::new(name, &object)], &options).map_err(|mut errors| errors.remove(0))
}

/// The indices of an item in the old and the new listing.
#[derive(Clone, Copy)]
enum Pair {
    Both(usize, usize),
    Added(usize),
    Removed(usize),
}

/// Pairs items by name. Two objects with one kernel each are taken as two versions of it.
fn pair_up(old: &Side, new: &Side) -> Vec<Pair> {
    let has_one_kernel = |side: &Side| {
        side.listing.items.iter().filter(|it| it.kind == ItemKind::Kernel).count() == 1
    };
    let ignores_names = has_one_kernel(old) && has_one_kernel(new);
    let key =
        |kind, name| (kind, if kind == ItemKind::Kernel && ignores_names { "" } else { name });
    let mut unpaired = FxHashMap::<_, VecDeque<_>>::default();
    for (index, item) in old.listing.items.iter().enumerate() {
        unpaired.entry(key(item.kind, item.name)).or_default().push_back(index);
    }
    let mut pairs = Vec::new();
    for (index, item) in new.listing.items.iter().enumerate() {
        let partner = unpaired.get_mut(&key(item.kind, item.name)).and_then(VecDeque::pop_front);
        pairs.push(partner.map_or(Pair::Added(index), |partner| Pair::Both(partner, index)));
    }
    let mut removed: Vec<_> = unpaired.into_values().flatten().collect();
    removed.sort_unstable();
    pairs.extend(removed.into_iter().map(Pair::Removed));
    pairs
}

fn select(
    pairs: &mut Vec<Pair>,
    old: &Side,
    new: &Side,
    names: &[String],
) -> Result<(), Diagnostic> {
    let is_called = |pair: &Pair, name: &str| {
        let has = |side: &Side, index: usize| {
            gfxas_disasm::is_called(side.listing.items[index].name, name)
        };
        match *pair {
            Pair::Both(before, after) => has(old, before) || has(new, after),
            Pair::Added(after) => has(new, after),
            Pair::Removed(before) => has(old, before),
        }
    };
    if let Some(name) = names.iter().find(|name| !pairs.iter().any(|pair| is_called(pair, name))) {
        let known =
            [old, new].into_iter().flat_map(|side| &side.listing.items).map(|item| item.name);
        return Err(gfxas_disasm::no_such_kernel(name, known));
    }
    pairs.retain(|pair| names.is_empty() || names.iter().any(|name| is_called(pair, name)));
    Ok(())
}

fn compare(old: &Side, new: &Side, pair: Pair, context: usize) -> Change {
    let (side, index) = match pair {
        Pair::Both(_, index) | Pair::Added(index) => (new, index),
        Pair::Removed(index) => (old, index),
    };
    let item = &side.listing.items[index];
    let (kind, part) = match item.kind {
        ItemKind::Kernel => ("kernel", "code"),
        ItemKind::Function => ("function", "code"),
        ItemKind::Data => ("data", "data"),
    };
    let alone = |sign: char| {
        vec![Hunk {
            part: "symbol",
            offsets: None,
            lines: vec![format!("{sign} {kind} {}", item.name)],
        }]
    };
    let hunks = match pair {
        // A section that holds only padding before its first function is no function.
        Pair::Added(_) | Pair::Removed(_) if side.listing.lines(index).is_empty() => Vec::new(),
        Pair::Added(_) => alone('+'),
        Pair::Removed(_) => alone('-'),
        Pair::Both(before, after) => {
            let mut hunks = Vec::new();
            if !old.has_same_facts(before, new, after) {
                hunks = text_hunks(old.facts(before), new.facts(after), context);
            }
            hunks.extend(align::items(
                part,
                (&old.listing, before),
                (&new.listing, after),
                context,
            ));
            hunks
        }
    };
    Change { kind, name: item.name.into(), hunks }
}

/// Compares the parts that both sides give in the same order. Each line of a part other than
/// metadata explains itself, and needs no context.
fn text_hunks(old: Vec<side::Part>, new: Vec<side::Part>, context: usize) -> Vec<Hunk> {
    let hunks = |((part, old), (_, new)): (side::Part, side::Part)| {
        align::texts(part, &old, &new, (part == "metadata").then_some(context))
    };
    old.into_iter().zip(new).flat_map(hunks).collect()
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |style: Style, text: &str| {
            let style = if f.alternate() { style } else { Style::new() };
            writeln!(f, "{style}{}{style:#}", printable(text))
        };
        let bold = Style::new().bold();
        if !self.is_empty() {
            line(bold, &format!("--- {}", self.old))?;
            line(bold, &format!("+++ {}", self.new))?;
        }
        for Change { kind, name, hunks } in &self.changes {
            line(Style::new(), "")?;
            line(bold, format!("{kind} {}", gfxas_disasm::readable_name(name)).trim_end())?;
            for Hunk { part, offsets, lines } in hunks {
                let place = offsets.map(|[old, new]| format!(" -{old:#x} +{new:#x}"));
                line(
                    AnsiColor::Cyan.on_default(),
                    &format!("@@ {part}{} @@", place.unwrap_or_default()),
                )?;
                for text in lines {
                    let style = match text.as_bytes().first() {
                        Some(b'-') => AnsiColor::Red.on_default(),
                        Some(b'+') => AnsiColor::Green.on_default(),
                        _ => Style::new(),
                    };
                    line(style, text)?;
                }
            }
        }
        Ok(())
    }
}
