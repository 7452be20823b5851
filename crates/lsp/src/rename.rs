//! Renames a symbol, label, macro, parameter or register in every source that shares it.
//!
//! Macros can put names together in ways that no search finds. So each source is assembled again
//! with the new name, and the rename is refused if that adds an error or changes the code.

use std::collections::BTreeMap;
use std::path::Path;

use gfxas_asm::events::{NameId, NameKind};
use gfxas_asm::{Token, TokenKind};
use lsp_types::{Range, WorkspaceEdit};

use crate::files::real_path;
use crate::mentions::Mention;
use crate::navigation::SharedName;
use crate::protocol::{Answer, Refusal};
use crate::snapshot::{File, Snapshot};
use crate::workspace::{View, Workspace};

fn renamable(view: &View, offset: usize) -> Answer<&Mention> {
    let mention = view.mention_at(offset).ok_or(Refusal::failed("there is no name here"))?;
    let events = &view.snapshot.events;
    if events.of(mention.name).any(|event| event.is_definition) {
        return Ok(mention);
    }
    let name = &events[mention.name].text;
    Err(Refusal::failed(format!("`{name}` cannot be renamed, because no source defines it")))
}

/// The range of the name that a rename would change.
pub fn prepare(view: &View, offset: usize) -> Answer<Range> {
    Ok(view.file().text.range(renamable(view, offset)?.range.clone()))
}

pub fn at(
    workspace: &mut Workspace,
    view: &View,
    offset: usize,
    new_name: &str,
) -> Answer<WorkspaceEdit> {
    let id = renamable(view, offset)?.name;
    if gfxas_asm::tokens(new_name)
        != [Token { kind: TokenKind::Operation, range: 0..new_name.len() }]
    {
        return Err(Refusal::failed(format!("`{new_name}` is not a valid name")));
    }
    let name = SharedName::find(workspace, view, id)?;
    let mentions = name.mentions();
    if let Some((file, mention)) = mentions.iter().find(|(_, mention)| mention.is_partial()) {
        let (path, line) = (file.path.display(), file.text.source.line_of(mention.range.start));
        let message = format!("this name is put together from parts at {path}:{line}");
        return Err(Refusal::failed(message + ", so it cannot be renamed"));
    }
    let by_file = || mentions.chunk_by(|a, b| a.0.path == b.0.path);
    let texts: BTreeMap<_, _> =
        by_file().map(|it| (&*it[0].0.path, renamed(it, new_name))).collect();
    for (snapshot, id) in &name.0 {
        refuse_taken_name(snapshot, *id, new_name)?;
        refuse_other_code(workspace, snapshot, &texts)?;
    }
    let edit =
        |(file, mention): &(&File, &Mention)| file.text.edit(mention.range.clone(), new_name);
    let edits = by_file().map(|it| (&*it[0].0.path, it.iter().map(edit).collect())).collect();
    Ok(workspace.files.workspace_edit(edits, workspace.abilities))
}

/// The text of a file with all these mentions in it replaced.
fn renamed(mentions: &[(&File, &Mention)], new_name: &str) -> String {
    let (text, mut edited, mut done) = (mentions[0].0.text.as_str(), String::new(), 0);
    for (_, mention) in mentions {
        edited.extend([text.get(done..mention.range.start).unwrap_or_default(), new_name]);
        done = mention.range.end;
    }
    edited + &text[done..]
}

/// Two symbols or macros of one name would merge without an error. Parameters and registers have
/// scopes, so for them the assembler decides.
fn refuse_taken_name(snapshot: &Snapshot, id: NameId, new_name: &str) -> Answer<()> {
    let namespace = |kind| match kind {
        NameKind::Symbol | NameKind::Label => Some(NameKind::Symbol),
        NameKind::Macro => Some(NameKind::Macro),
        _ => None,
    };
    let old = &snapshot.events[id];
    let own = namespace(old.kind).filter(|_| old.text != new_name);
    let mut others = snapshot.events.names.iter().filter(|name| name.text == new_name);
    if own.is_some() && others.any(|name| namespace(name.kind) == own) {
        let source = snapshot.source().path.display();
        return Err(Refusal::failed(format!("`{new_name}` is already used in {source}")));
    }
    Ok(())
}

fn refuse_other_code(
    workspace: &Workspace,
    before: &Snapshot,
    texts: &BTreeMap<&Path, String>,
) -> Answer<()> {
    let (files, source) = (&workspace.files, &before.source().path);
    let read = |path: &Path| {
        let path = real_path(path);
        texts.get(&*path).map_or_else(|| files.read(&path), |text| Ok(text.clone().into_bytes()))
    };
    let after = workspace.assemble(source, &read).map_err(|it| Refusal::failed(it.to_string()))?;
    workspace.check_cancelled()?;
    let is_new = |error: &&gfxas_diag::Diagnostic| {
        error.is_error() && before.diagnostics.iter().all(|old| old.message != error.message)
    };
    let effect = if after.error_count() > before.error_count() {
        let error = after.diagnostics.iter().find(is_new).map(|it| format!(" ({})", it.message));
        format!("cause an error{} in", error.unwrap_or_default())
    } else if before.error_count() == 0 && !machine_code(&after).eq(machine_code(before)) {
        "change the machine code of".into()
    } else {
        return Ok(());
    };
    Err(Refusal::failed(format!("the new name would {effect} {}", source.display())))
}

fn machine_code(snapshot: &Snapshot) -> impl Iterator<Item = &[u8]> {
    let sections = snapshot.code.iter().flat_map(|code| &code.image.object.sections);
    sections.filter(|section| section.is_code()).map(|section| &*section.data)
}
