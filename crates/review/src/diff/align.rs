//! Lines up two lists of lines, and groups what differs into hunks.
//!
//! All labels read the same while lines are matched. A matched branch then counts as changed only
//! if its two targets lie at different points of the matched instructions.

use std::borrow::Cow;

use gfxas_disasm::listing::{LABEL_PLACEHOLDER, ListedLine, Listing};
use gfxas_object::image::Spot;
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp};

use super::Hunk;

/// One line of the comparison, by its index in the list that has it.
#[derive(Clone, Copy)]
enum Edit {
    /// A line of the new list that the old one has too.
    Keep(usize),
    Remove(usize),
    Add(usize),
}

impl Edit {
    fn is_change(self) -> bool {
        !matches!(self, Self::Keep(_))
    }

    fn show<'t>(
        self,
        old: impl Fn(usize) -> Cow<'t, str>,
        new: impl Fn(usize) -> Cow<'t, str>,
    ) -> String {
        match self {
            Self::Keep(index) => ["  ", &new(index)].concat(),
            Self::Remove(index) => ["- ", &old(index)].concat(),
            Self::Add(index) => ["+ ", &new(index)].concat(),
        }
    }
}

/// The pairs of indices of the lines that stay, in order.
fn matches<'t>(
    old: impl Iterator<Item = &'t str>,
    new: impl Iterator<Item = &'t str>,
) -> Vec<(usize, usize)> {
    let mut numbers = FxHashMap::default();
    let mut number = |line| {
        let next = numbers.len() as u32;
        *numbers.entry(line).or_insert(next)
    };
    let old: Vec<_> = old.map(&mut number).collect();
    let new: Vec<_> = new.map(&mut number).collect();
    let equal = |op| match op {
        DiffOp::Equal { old_index, new_index, len } => {
            Some((old_index..old_index + len).zip(new_index..))
        }
        _ => None,
    };
    similar::capture_diff_slices(Algorithm::Myers, &old, &new)
        .into_iter()
        .filter_map(equal)
        .flatten()
        .collect()
}

/// Every line of both lists, with what was removed before what took its place.
fn edits(matches: &[(usize, usize)], lengths: (usize, usize)) -> Vec<Edit> {
    let (mut edits, mut next) = (Vec::with_capacity(lengths.1), (0, 0));
    for &(old, new) in matches.iter().chain([&lengths]) {
        edits.extend((next.0..old).map(Edit::Remove).chain((next.1..new).map(Edit::Add)));
        edits.push(Edit::Keep(new));
        next = (old + 1, new + 1);
    }
    edits.pop();
    edits
}

/// The ranges of edits that hold changes, each with its context.
fn groups(edits: &[Edit], context: usize) -> Vec<std::ops::Range<usize>> {
    let mut groups: Vec<std::ops::Range<usize>> = Vec::new();
    for (index, _) in edits.iter().enumerate().filter(|(_, edit)| edit.is_change()) {
        let around =
            index.saturating_sub(context)..edits.len().min((index + 1).saturating_add(context));
        match groups.last_mut() {
            Some(last) if last.end >= around.start => last.end = around.end,
            _ => groups.push(around),
        }
    }
    groups
}

/// Compares two texts. With no context, all the changed lines are one hunk.
pub fn texts(part: &'static str, old: &str, new: &str, context: Option<usize>) -> Vec<Hunk> {
    if old == new {
        return Vec::new();
    }
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines()));
    let mut edits =
        edits(&matches(old.iter().copied(), new.iter().copied()), (old.len(), new.len()));
    edits.retain(|edit| context.is_some() || edit.is_change());
    let hunk = |group: std::ops::Range<usize>| {
        let lines =
            edits[group].iter().map(|edit| edit.show(|at| old[at].into(), |at| new[at].into()));
        Hunk { part, offsets: None, lines: lines.collect() }
    };
    groups(&edits, context.unwrap_or(0)).into_iter().map(hunk).collect()
}

/// One side's lines, with a line for each label that a branch goes to.
struct Body<'l> {
    listing: &'l Listing<'l>,
    lines: Vec<ListedLine<'l>>,
}

/// The text of a line that defines a label.
const LABEL_LINE: &str = ":";

impl<'l> Body<'l> {
    fn new(listing: &'l Listing<'l>, plain: Vec<ListedLine<'l>>) -> Self {
        let mut labels: Vec<_> = plain.iter().filter_map(|line| line.label).collect();
        labels.sort_unstable();
        labels.dedup();
        let (mut lines, mut labels) =
            (Vec::with_capacity(plain.len() + labels.len()), labels.into_iter().peekable());
        let label_line = |at| ListedLine { at, text: LABEL_LINE.into(), label: None };
        for line in plain {
            lines.extend(
                std::iter::from_fn(|| labels.next_if(|&label| label <= line.at)).map(label_line),
            );
            lines.push(line);
        }
        lines.extend(labels.map(label_line));
        Self { listing, lines }
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|line| &*line.text)
    }

    fn shown(&self, index: usize) -> Cow<'_, str> {
        let ListedLine { at, text, label } = &self.lines[index];
        match label {
            _ if text == LABEL_LINE => format!("{}:", self.listing.label(*at)),
            Some(place) => {
                ["  ", &text.replace(LABEL_PLACEHOLDER, &self.listing.label(*place))].concat()
            }
            None => ["  ", text].concat(),
        }
        .into()
    }

    /// The bytes from the start to a line, or to the last line if the index is past that.
    fn offset(&self, index: usize) -> u64 {
        let line = self.lines.get(index).or(self.lines.last());
        line.and_then(|line| self.listing.item_at(line.at)).map_or(0, |(_, offset)| offset)
    }
}

/// Compares two functions or two variables, each given by its listing and its index there.
pub fn items(
    part: &'static str,
    old: (&Listing, usize),
    new: (&Listing, usize),
    context: usize,
) -> Vec<Hunk> {
    let (before, after) = (old.0.lines(old.1), new.0.lines(new.1));
    if are_identical(&before, &after) {
        return Vec::new();
    }
    let (old, new) = (Body::new(old.0, before), Body::new(new.0, after));
    let mut kept = matches(old.texts(), new.texts());
    drop_redirected(&mut kept, &old, &new);
    let edits = edits(&kept, (old.lines.len(), new.lines.len()));
    let (mut seen, mut position) = (0, (0, 0));
    let hunk = |group: std::ops::Range<usize>| {
        for edit in &edits[std::mem::replace(&mut seen, group.start)..group.start] {
            position.0 += usize::from(!matches!(edit, Edit::Add(_)));
            position.1 += usize::from(!matches!(edit, Edit::Remove(_)));
        }
        let offsets = (part == "code").then(|| [old.offset(position.0), new.offset(position.1)]);
        let lines =
            edits[group].iter().map(|edit| edit.show(|at| old.shown(at), |at| new.shown(at)));
        Hunk { part, offsets, lines: lines.collect() }
    };
    groups(&edits, context).into_iter().map(hunk).collect()
}

fn are_identical(old: &[ListedLine], new: &[ListedLine]) -> bool {
    let reach =
        |line: &ListedLine| line.label.map(|label| label.offset.wrapping_sub(line.at.offset));
    old.len() == new.len()
        && old.iter().zip(new).all(|(a, b)| a.text == b.text && reach(a) == reach(b))
}

/// Takes out the matched branches that now lead somewhere else.
fn drop_redirected(kept: &mut Vec<(usize, usize)>, old: &Body, new: &Body) {
    let instructions = kept.iter().filter(|&&(index, _)| old.lines[index].text != LABEL_LINE);
    let (old_places, new_places): (Vec<_>, Vec<_>) =
        instructions.map(|&(a, b)| (old.lines[a].at, new.lines[b].at)).unzip();
    let rank = |places: &[Spot], label: Option<Spot>| {
        label.map(|label| places.partition_point(|&at| at < label))
    };
    kept.retain(|&(a, b)| {
        rank(&old_places, old.lines[a].label) == rank(&new_places, new.lines[b].label)
    });
}
