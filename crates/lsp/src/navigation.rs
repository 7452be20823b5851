//! Definitions, references and the outline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gfxas_asm::events::{NameId, NameKind};
use lsp_types::{Location, SymbolInformation, SymbolKind};

use crate::files::Files;
use crate::mentions::Mention;
use crate::protocol::Answer;
use crate::snapshot::{File, Snapshot};
use crate::workspace::{View, Workspace};

fn location(files: &Files, file: &File, mention: &Mention) -> Location {
    Location::new(files.uri(&file.path), file.text.range(mention.range.clone()))
}

/// Each mention of a name in a source and its included files.
pub fn mentions_of(snapshot: &Snapshot, name: NameId) -> impl Iterator<Item = (&File, &Mention)> {
    let in_file = move |file| snapshot.mentions(file).iter().map(move |mention| (file, mention));
    snapshot.files.iter().flat_map(in_file).filter(move |(_, mention)| mention.name == name)
}

pub fn definitions(files: &Files, view: &View, offset: usize) -> Vec<Location> {
    let Some(mention) = view.mention_at(offset) else { return Vec::new() };
    let name = &view.snapshot.events[mention.name];
    if name.kind == NameKind::File {
        let top = |file: &File| Location::new(files.uri(&file.path), Default::default());
        return view.snapshot.file_named(&name.text).map(top).into_iter().collect();
    }
    let found = mentions_of(&view.snapshot, mention.name).filter(|(_, it)| it.is_definition());
    found.map(|(file, mention)| location(files, file, mention)).collect()
}

/// One thing in each of the sources that know it. Sources share a thing when it is mentioned in a
/// file that they all include.
pub struct SharedName(pub Vec<(Rc<Snapshot>, NameId)>);

impl SharedName {
    pub fn find(workspace: &mut Workspace, view: &View, name: NameId) -> Answer<Self> {
        let (mut found, mut searched) = (vec![(Rc::clone(&view.snapshot), name)], BTreeSet::new());
        let mut next = 0;
        while let Some((snapshot, name)) = found.get(next).cloned() {
            next += 1;
            let mut starts = BTreeMap::<&Path, BTreeSet<usize>>::new();
            for (file, mention) in mentions_of(&snapshot, name) {
                starts.entry(&file.path).or_default().insert(mention.range.start);
            }
            let name = &snapshot.events[name];
            for (path, starts) in
                starts.into_iter().filter(|it| searched.insert(PathBuf::from(it.0)))
            {
                for other in workspace.all_views(path)? {
                    let is_same = |it: &&Mention| {
                        starts.contains(&it.range.start)
                            && other.snapshot.events[it.name].text == name.text
                    };
                    let is_new = found.iter().all(|it| !Rc::ptr_eq(&it.0, &other.snapshot));
                    let same = other.mentions().iter().find(is_same).filter(|_| is_new);
                    found.extend(same.map(|it| (Rc::clone(&other.snapshot), it.name)));
                }
            }
        }
        Ok(Self(found))
    }

    /// Each mention once, in order of file and offset.
    pub fn mentions(&self) -> Vec<(&File, &Mention)> {
        let all = self.0.iter().flat_map(|(snapshot, name)| mentions_of(snapshot, *name));
        let mut distinct = BTreeMap::new();
        for (file, mention) in all {
            let known =
                distinct.entry((&file.path, mention.range.start)).or_insert((file, mention));
            // One source may have read a line that another skipped.
            if known.1.event.is_none() {
                known.1 = mention;
            }
        }
        distinct.into_values().collect()
    }
}

pub fn references(
    workspace: &mut Workspace,
    view: &View,
    offset: usize,
    with_definitions: bool,
) -> Answer<Vec<Location>> {
    let Some(mention) = view.mention_at(offset) else { return Ok(Vec::new()) };
    let name = SharedName::find(workspace, view, mention.name)?;
    let wanted = name.mentions().into_iter().filter(|it| with_definitions || !it.1.is_definition());
    Ok(wanted.map(|(file, mention)| location(&workspace.files, file, mention)).collect())
}

/// The first definition of each label, symbol, macro and register, but not those inside macros.
pub fn outline(files: &Files, view: &View) -> Vec<SymbolInformation> {
    let (mut seen, mut macro_end, mut items) = (BTreeSet::new(), 0, Vec::new());
    for mention in view.mentions().iter().filter(|it| it.is_definition() && !it.is_partial()) {
        let name = &view.snapshot.events[mention.name];
        let kind = match name.kind {
            _ if mention.range.start < macro_end || name.text.trim().is_empty() => continue,
            _ if !seen.insert(mention.name) => continue,
            NameKind::Label if name.text.starts_with(".L") => SymbolKind::KEY,
            NameKind::Label => SymbolKind::FUNCTION,
            NameKind::Macro => SymbolKind::METHOD,
            NameKind::Symbol => SymbolKind::CONSTANT,
            NameKind::Register => SymbolKind::VARIABLE,
            _ => continue,
        };
        let mut location = location(files, view.file(), mention);
        if let Some(body) = name.body.filter(|body| view.file().has_id(body.file)) {
            macro_end = body.range().end;
            location.range.end = location.range.end.max(view.file().text.position(macro_end));
        }
        #[allow(deprecated, reason = "the type has no other way to be built")]
        items.push(SymbolInformation {
            name: name.text.clone(),
            kind,
            location,
            tags: None,
            deprecated: None,
            container_name: None,
        });
    }
    items
}
