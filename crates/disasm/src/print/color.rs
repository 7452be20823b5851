//! Colours finished source for a terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

const COMMENT: Style = Style::new().dimmed();
const LABEL: Style = AnsiColor::Yellow.on_default();
const DIRECTIVE: Style = AnsiColor::Magenta.on_default();
const MNEMONIC: Style = AnsiColor::Blue.on_default().bold();
const REGISTER: Style = AnsiColor::Cyan.on_default();
const NUMBER: Style = AnsiColor::Green.on_default();
const PLAIN: Style = Style::new();

/// Whole lines of source, with ANSI colours.
pub fn paint(source: &str) -> String {
    let mut out = String::with_capacity(2 * source.len());
    for line in source.lines() {
        // A string may hold anything, and no comment follows one.
        let end = line.find("//").filter(|&at| !line[..at].contains('"')).unwrap_or(line.len());
        let (statement, comment) = line.split_at(end);
        let (indent, statement) =
            statement.split_at(statement.len() - statement.trim_start().len());
        let (head, operands) = statement.split_at(statement.find(' ').unwrap_or(statement.len()));
        let style = match head {
            _ if head.ends_with(':') => LABEL,
            _ if head.starts_with('.') => DIRECTIVE,
            _ if head.starts_with(char::is_alphabetic) && !indent.is_empty() => MNEMONIC,
            _ => PLAIN,
        };
        out.push_str(indent);
        push(&mut out, style, head);
        if style == MNEMONIC {
            paint_operands(&mut out, operands)
        } else {
            out.push_str(operands)
        }
        push(&mut out, COMMENT, comment);
        out.push('\n');
    }
    out
}

fn paint_operands(out: &mut String, operands: &str) {
    let ends_word = |c: char| " ,|()+-@&>".contains(c);
    for part in operands.split_inclusive(ends_word) {
        let word = part.trim_end_matches(ends_word);
        let is_register = word
            .strip_prefix(['v', 's', 'a'])
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit() || c == '['))
            || ["vcc", "exec", "m0", "ttmp"].iter().any(|special| word.starts_with(special));
        let style = match word {
            _ if is_register => REGISTER,
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => NUMBER,
            _ if word.starts_with(".L") => LABEL,
            _ => PLAIN,
        };
        push(out, style, word);
        out.push_str(&part[word.len()..]);
    }
}

fn push(out: &mut String, style: Style, text: &str) {
    if !text.is_empty() {
        let _ = write!(out, "{style}{text}{style:#}");
    }
}
