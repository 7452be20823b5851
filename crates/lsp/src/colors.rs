//! Semantic tokens, with which an editor colours a source without a grammar.

use gfxas_asm::events::NameKind;
use gfxas_asm::{Token, TokenKind};
use gfxas_isa::is_reserved_operand;
use lsp_types::{Position, Range, SemanticToken, SemanticTokens};
use serde_json::{Value, json};

use crate::workspace::View;

#[derive(Clone, Copy)]
enum Color {
    Comment,
    String,
    Number,
    Instruction,
    Directive,
    Macro,
    Parameter,
    Label,
    Symbol,
    Register,
    Modifier,
}

/// The protocol's standard type for each [`Color`], in order. Themes know only the standard ones.
const TYPES: [&str; 11] = [
    "comment",
    "string",
    "number",
    "keyword",
    "macro",
    "function",
    "parameter",
    "namespace",
    "enumMember",
    "variable",
    "property",
];

pub fn legend() -> Value {
    json!({"tokenTypes": TYPES, "tokenModifiers": []})
}

/// The colours of a range or, without one, of the whole file.
pub fn of(view: &View, range: Option<Range>) -> SemanticTokens {
    let (text, tokens) = (&view.file().text, view.file().tokens());
    let wanted = range.map_or(0..usize::MAX, |it| text.offset(it.start)..text.offset(it.end));
    let tokens = &tokens[tokens.partition_point(|token| token.range.end <= wanted.start)..];
    let (mut data, mut previous) = (Vec::new(), Position::default());
    for token in tokens.iter().take_while(|token| token.range.start < wanted.end) {
        let color = color(view, token);
        // A token may not span lines, so a long comment is given line by line.
        let mut start = token.range.start;
        for line in text.as_str()[token.range.clone()].split(['\r', '\n']) {
            if !line.is_empty() {
                let Range { start, end } = text.range(start..start + line.len());
                let from = if start.line == previous.line { previous.character } else { 0 };
                data.push(SemanticToken {
                    delta_line: start.line - previous.line,
                    delta_start: start.character - from,
                    length: end.character - start.character,
                    token_type: color as u32,
                    token_modifiers_bitset: 0,
                });
                previous = start;
            }
            start += line.len() + 1;
        }
    }
    SemanticTokens { result_id: None, data }
}

fn color(view: &View, Token { kind, range }: &Token) -> Color {
    let (text, mentions) = (view.file().text.as_str(), view.mentions());
    let word = &text[range.clone()];
    let named = || {
        let mention = mentions.get(mentions.partition_point(|it| it.range.start < range.start));
        let mention = mention.filter(|it| it.range.start == range.start)?;
        color_of_name(view.snapshot.events[mention.name].kind)
    };
    // Before a bracket or a macro's parameter, `v` is a register as `v0` is.
    let is_prefix =
        || text[range.end..].starts_with(['[', '\\']) && is_reserved_operand(&format!("{word}0"));
    match kind {
        TokenKind::Comment => Color::Comment,
        TokenKind::String => Color::String,
        TokenKind::Number => Color::Number,
        TokenKind::Parameter => Color::Parameter,
        TokenKind::Operation if word.starts_with('.') => named().unwrap_or(Color::Directive),
        TokenKind::Operation => named().unwrap_or(Color::Instruction),
        // A key of the metadata looks like a label.
        TokenKind::Label if word.contains('.') && !word.starts_with(".L") => {
            named().unwrap_or(Color::Modifier)
        }
        TokenKind::Label => Color::Label,
        TokenKind::Word if is_reserved_operand(word) || is_prefix() => {
            named().unwrap_or(Color::Register)
        }
        TokenKind::Word => named().unwrap_or(Color::Modifier),
    }
}

fn color_of_name(kind: NameKind) -> Option<Color> {
    Some(match kind {
        NameKind::Symbol => Color::Symbol,
        NameKind::Label => Color::Label,
        NameKind::Macro => Color::Macro,
        NameKind::Parameter => Color::Parameter,
        NameKind::Register => Color::Register,
        NameKind::Directive => Color::Directive,
        NameKind::Mnemonic => Color::Instruction,
        _ => return None,
    })
}
