//! The words that may stand at the cursor. The editor narrows them down by what has been typed.

use std::collections::BTreeMap;

use gfxas_asm::events::{Name, NameKind};
use gfxas_asm::{Token, TokenKind};
use gfxas_isa::Isa;
use gfxas_object::descriptor::Field;
use lsp_types::{CompletionItem, CompletionItemKind as Kind, CompletionTextEdit};

use crate::hover::number;
use crate::workspace::View;

/// Each word, with its kind and a few words about it.
type Choices = BTreeMap<String, (Kind, Option<String>)>;

pub fn at(view: &View, offset: usize) -> Vec<CompletionItem> {
    let file = view.file();
    let text = file.text.as_str();
    let typed = file.token_at(offset.saturating_sub(1)).filter(|it| offset <= it.range.end);
    let typed = typed.filter(|token| token.range.start < offset);
    let mut start = typed.map_or(offset, |token| token.range.start);
    let choices = match (typed.map(|token| token.kind), operation_before(view, start)) {
        (Some(TokenKind::Comment | TokenKind::String | TokenKind::Number), _) => Choices::new(),
        (Some(TokenKind::Parameter), _) => {
            start += 1;
            parameters(view, offset)
        }
        (_, Some(operation)) => operands(view, &text[operation.range.clone()]),
        (_, None) => operations(view, start, &text[start..offset]),
    };
    let item = |(label, (kind, detail)): (String, _)| CompletionItem {
        // Editors disagree on whether a dot belongs to the word, so the range is spelt out.
        text_edit: Some(CompletionTextEdit::Edit(file.text.edit(start..offset, &label))),
        kind: Some(kind),
        label,
        detail,
        ..Default::default()
    };
    choices.into_iter().map(item).collect()
}

/// The instruction, directive, macro or assigned symbol whose operands an offset is among.
fn operation_before(view: &View, offset: usize) -> Option<&Token> {
    let (file, tokens) = (view.file(), view.file().tokens());
    let line = file.text.line_around(offset).start;
    let second_half = file.text.as_str()[line..offset].rfind("::").map(|at| line + at);
    let [first, end] = [second_half.unwrap_or(line), offset]
        .map(|offset| tokens.partition_point(|token| token.range.start < offset));
    tokens[first..end].iter().find(|it| !matches!(it.kind, TokenKind::Label | TokenKind::Comment))
}

fn names(view: &View, kind: NameKind) -> impl Iterator<Item = &Name> {
    view.snapshot.events.names.iter().filter(move |name| name.kind == kind)
}

fn parameters(view: &View, offset: usize) -> Choices {
    let is_in_scope = |name: &&Name| {
        name.body.is_some_and(|it| view.file().has_id(it.file) && it.range().contains(&offset))
    };
    let in_scope = names(view, NameKind::Parameter).filter(is_in_scope);
    in_scope.map(|name| (name.text.clone(), (Kind::VARIABLE, None))).collect()
}

/// What can start a statement.
fn operations(view: &View, start: usize, typed: &str) -> Choices {
    let (mut choices, target) = (Choices::new(), view.snapshot.target);
    let keyword = |name: &str| (name.to_owned(), (Kind::KEYWORD, None));
    if is_in_descriptor(view, start) {
        let exists = |field: &&Field| target.is_none_or(|it| field.exists_on(it.processor));
        let fields = Field::ALL.iter().filter(exists).map(|field| field.directive());
        return fields.chain([".end_amdhsa_kernel"]).map(keyword).collect();
    }
    if typed.is_empty() || typed.starts_with('.') {
        choices.extend(gfxas_asm::directive_names().map(keyword));
    }
    if let Some(target) = target.filter(|_| !typed.starts_with('.')) {
        choices.extend(Isa::new(&target).mnemonics().map(|it| (it.into(), (Kind::OPERATOR, None))));
    }
    let macros = names(view, NameKind::Macro);
    choices.extend(macros.map(|it| (it.text.clone(), (Kind::FUNCTION, it.heading.clone()))));
    choices
}

fn is_in_descriptor(view: &View, offset: usize) -> bool {
    let (text, tokens) = (view.file().text.as_str(), view.file().tokens());
    let before = tokens[..tokens.partition_point(|token| token.range.start < offset)].iter();
    let operations = before.filter(|token| token.kind == TokenKind::Operation);
    let mut words = operations.map(|token| &text[token.range.clone()]);
    words.rfind(|word| word.ends_with("amdhsa_kernel")) == Some(".amdhsa_kernel")
}

/// What can follow an operation: its modifiers, and the names that stand for values.
fn operands(view: &View, operation: &str) -> Choices {
    let (snapshot, mut choices) = (&view.snapshot, Choices::new());
    let forms = snapshot.target.map(|it| Isa::new(&it).describe(operation)).unwrap_or_default();
    for modifier in forms.iter().flat_map(|form| &form.modifiers) {
        choices.insert((*modifier).into(), (Kind::PROPERTY, None));
    }
    for (name, value) in &snapshot.options.definitions {
        choices.insert(name.clone(), (Kind::CONSTANT, Some(number(*value))));
    }
    // The half-typed word is itself a symbol to the assembler, but one with no definition or value.
    let events = &snapshot.events;
    let is_known = |event: &&gfxas_asm::events::Event| event.is_definition || event.value.is_some();
    for name in events.events.iter().filter(is_known).map(|event| &events[event.name]) {
        let choice = match name.kind {
            _ if choices.contains_key(&name.text) => continue,
            NameKind::Symbol => (Kind::CONSTANT, name.value.map(number)),
            NameKind::Label => (Kind::REFERENCE, None),
            NameKind::Register => (Kind::VARIABLE, name.place.clone()),
            _ => continue,
        };
        choices.insert(name.text.clone(), choice);
    }
    choices
}
