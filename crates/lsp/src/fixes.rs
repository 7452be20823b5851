//! Code actions: the checker's remedy for each finding, and one action that mends the whole source.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use gfxas_check::Finding;
use lsp_types::{CodeAction, CodeActionKind, Range, TextEdit, WorkspaceEdit};
use similar::DiffTag;
use similar::algorithms::{Capture, Replace, myers};

use crate::diagnostics::Placed;
use crate::files::real_path;
use crate::protocol::{Answer, Refusal};
use crate::snapshot::{Snapshot, check_options};
use crate::text::{Text, split_lines};
use crate::workspace::{View, Workspace};

const QUICK_FIX: &str = "quickfix";
const FIX_ALL: &str = "source.fixAll.gfxas";
pub const KINDS: [&str; 2] = [QUICK_FIX, FIX_ALL];

/// The most quick fixes for one selection.
const MOST_QUICK_FIXES: usize = 100;
/// After this long, the search for the smallest edits settles for larger ones.
const LONGEST_COMPARISON: Duration = Duration::from_millis(500);

/// The actions for the findings on some lines. `only` lists the kinds that the editor wants.
pub fn at(
    workspace: &Workspace,
    view: &View,
    range: Range,
    only: Option<Vec<&str>>,
) -> Answer<Vec<CodeAction>> {
    let wants =
        |kind: &str| only.as_ref().is_none_or(|it| it.iter().any(|it| kind.starts_with(it)));
    let (snapshot, text) = (&*view.snapshot, &view.file().text);
    let mut fixable = snapshot.checked().findings.iter().filter(|it| !it.edits.is_empty());
    let mut actions = Vec::new();
    if wants(QUICK_FIX) {
        let lines = range.start.line..=range.end.line;
        let placed =
            fixable.clone().filter_map(|it| Some((it, Placed::new(view, &it.diagnostic)?)));
        let selected = placed.filter(|(_, it)| lines.contains(&text.position(it.range.start).line));
        for (finding, placed) in selected.take(MOST_QUICK_FIXES) {
            let diagnostics = Some(vec![placed.convert(view, &workspace.files)]);
            let action = CodeAction { diagnostics, ..quick_fix(workspace, view, finding) };
            if actions.iter().all(|known: &CodeAction| known.edit != action.edit) {
                actions.push(action);
            }
        }
    }
    // Mending must compare the code before and after, so it needs a source without errors.
    let can_mend = snapshot.error_count() == 0 && fixable.next().is_some();
    if can_mend && (wants(FIX_ALL) || !actions.is_empty()) {
        let name = snapshot.source().path.file_name().unwrap_or_default().display();
        let mut action = CodeAction {
            title: format!("Insert all missing waits and nops in {name}"),
            kind: Some(CodeActionKind::new(if wants(FIX_ALL) { FIX_ALL } else { QUICK_FIX })),
            ..Default::default()
        };
        if workspace.abilities.resolves_edits {
            action.data = Some(workspace.files.uri(&view.file().path).as_str().into());
        } else {
            action.edit = Some(mend_all(workspace, snapshot)?);
        }
        actions.push(action);
    }
    Ok(actions)
}

fn quick_fix(workspace: &Workspace, view: &View, finding: &Finding) -> CodeAction {
    let (mut edits, mut titles) = (BTreeMap::<&Path, Vec<TextEdit>>::new(), Vec::new());
    for edit in &finding.edits {
        let Some(file) = view.snapshot.file_named(&edit.file) else { continue };
        edits.entry(&file.path).or_default().push(file.text.edit(edit.in_text.clone(), &edit.text));
        let lines: Vec<_> = edit.text.trim().split(['\r', '\n']).map(str::trim).collect();
        let new = lines.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("`, `");
        let mut title = match &file.text.as_str()[edit.in_text.clone()] {
            "" => format!("Insert `{new}`"),
            old => format!("Change `{old}` to `{new}`"),
        };
        if file.path != view.file().path {
            title += &format!(" in {}", file.path.file_name().unwrap_or_default().display());
        }
        titles.push(title);
    }
    CodeAction {
        title: titles.join("; "),
        kind: Some(CodeActionKind::new(QUICK_FIX)),
        edit: Some(workspace.files.workspace_edit(edits, workspace.abilities)),
        is_preferred: Some(true),
        ..Default::default()
    }
}

/// The edits that `gfxas check --fix` would make.
pub fn mend_all(workspace: &Workspace, snapshot: &Snapshot) -> Answer<WorkspaceEdit> {
    let (files, source) = (&workspace.files, &snapshot.source().text.source);
    let read = |path: &Path| files.read(&real_path(path));
    let contents = source.text().as_bytes();
    let fixed =
        gfxas_check::fix(source.name(), contents, &snapshot.options, &read, &check_options());
    workspace.check_cancelled()?;
    let fixed = fixed.map_err(|_| Refusal::failed("the source has errors; correct those first"))?;
    let included = fixed.included.iter().map(|(path, contents)| (real_path(path), contents));
    let mut edits = BTreeMap::new();
    for (path, contents) in included.chain([(snapshot.source().path.clone(), &fixed.source)]) {
        let Some(file) = snapshot.files.iter().find(|file| file.path == path) else { continue };
        let changes = line_edits(&file.text, gfxas_diag::Source::decode("", contents).text());
        edits.extend((!changes.is_empty()).then_some((&*file.path, changes)));
    }
    Ok(files.workspace_edit(edits, workspace.abilities))
}

/// Edits that touch only the lines that differ, so that the editor's cursor and marks stay in place.
fn line_edits(old: &Text, new: &str) -> Vec<TextEdit> {
    let [before, after] = [old.as_str(), new].map(split_lines);
    let mut changes = Replace::new(Capture::new());
    let (all_before, all_after) = (0..before.len(), 0..after.len());
    let deadline = Some(Instant::now() + LONGEST_COMPARISON);
    let Ok(()) =
        myers::diff_deadline_raw(&mut changes, &before, all_before, &after, all_after, deadline);
    let changes = changes.into_inner().into_ops().into_iter().map(|change| change.as_tag_tuple());
    let edit = |(_, removed, added): (DiffTag, std::ops::Range<usize>, std::ops::Range<usize>)| {
        let [start, end] = [removed.start, removed.end].map(|line| old.source.line_start(line + 1));
        old.edit(start..end, after[added].concat())
    };
    changes.filter(|change| change.0 != DiffTag::Equal).map(edit).collect()
}
