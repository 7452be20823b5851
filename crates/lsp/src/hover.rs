//! What is shown about the instruction or the name under the cursor.

use std::fmt::Write;
use std::ops::Range;

use gfxas_asm::events::{Name, NameKind};
use gfxas_asm::{Origin, TokenKind};
use gfxas_isa::{Instruction, Isa, OperandSyntax, Role, Syntax};
use gfxas_target::Target;
use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};

use crate::mentions::Mention;
use crate::workspace::View;

pub fn at(view: &View, offset: usize) -> Option<Hover> {
    let (file, events) = (view.file(), &view.snapshot.events);
    let (range, value) = match view.mention_at(offset) {
        Some(mention) if events[mention.name].kind == NameKind::Mnemonic => {
            let mnemonic = &events[mention.name].text;
            (mention.range.clone(), instruction(view, mnemonic, &mention.range)?)
        }
        Some(mention) => (mention.range.clone(), name(view, mention)?),
        None => {
            let range = &file.token_at(offset).filter(|it| it.kind == TokenKind::Operation)?.range;
            (range.clone(), instruction(view, &file.text.as_str()[range.clone()], range)?)
        }
    };
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
    Some(Hover { contents, range: Some(file.text.range(range)) })
}

/// Text from the source as a block of code, with a fence that the text cannot close.
fn code_block(text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    format!("{fence}asm\n{text}\n{fence}\n")
}

/// A value in decimal and, where that differs, in hexadecimal.
pub fn number(value: i64) -> String {
    if value > 9 { format!("{value} ({value:#x})") } else { value.to_string() }
}

fn name(view: &View, mention: &Mention) -> Option<String> {
    let name = &view.snapshot.events[mention.name];
    let Name { text, place, heading, .. } = name;
    Some(match name.kind {
        NameKind::Symbol => symbol(view, mention, name),
        NameKind::Label => {
            let place = name.value.map(|it| format!(", at offset {it:#x} of its section"));
            format!("{}A label{}.", code_block(&format!("{text}:")), place.unwrap_or_default())
        }
        NameKind::Macro => code_block(&format!(".macro {}", heading.as_ref().unwrap_or(text))),
        NameKind::Parameter => code_block(&format!("\\{text}")) + "A parameter.",
        NameKind::Register => code_block(&format!("{text} = {}", place.as_ref()?)),
        NameKind::File => code_block(text),
        _ => return None,
    })
}

fn symbol(view: &View, mention: &Mention, name: &Name) -> String {
    let Some(value) = mention.event.and_then(|event| event.value).or(name.value) else {
        let is_defined = view.snapshot.events.of(mention.name).any(|event| event.is_definition);
        let remark = if is_defined { "Its value is not a constant." } else { "It is not defined." };
        return code_block(&name.text) + remark;
    };
    let remark = match mention.event {
        Some(event) if event.varies => "This is its value in the first expansion; others differ.",
        None => "This line is not assembled, so this is the symbol's last value.",
        _ => "",
    };
    code_block(&format!("{} = {}", name.text, number(value))) + remark
}

/// The instruction that the statement around a mnemonic gave first.
fn assembled(view: &View, target: &Target, mnemonic: &Range<usize>) -> Option<Instruction> {
    let code = view.snapshot.code.as_ref()?;
    let origins = code.origins.as_ref()?;
    let is_meant = |origin: &&Origin| {
        let span = origins.span(origin);
        view.file().has_id(span.file) && span.range().contains(&mnemonic.start)
    };
    let origin = origins.instructions().iter().find(is_meant)?;
    let spot = code.image.spot_in(origin.section, origin.offset)?;
    Isa::new(target).decode_lenient(code.image.bytes_from(spot))
}

fn instruction(view: &View, mnemonic: &str, range: &Range<usize>) -> Option<String> {
    let target = view.snapshot.target?;
    let isa = Isa::new(&target);
    let forms = isa.describe(mnemonic);
    let first = forms.first()?;
    let Some(instruction) = assembled(view, &target, range) else {
        let others = forms.iter().map(|form| form.encoding).filter(|it| *it != first.encoding);
        let mut others: Vec<_> = others.collect();
        others.sort_unstable();
        others.dedup();
        let mut text = code_block(&first.mnemonic) + &operands(first) + &encoding(first);
        if !others.is_empty() {
            _ = write!(text, " Other forms are encoded as {}.", others.join(", "));
        }
        return Some(text);
    };
    let mut printed = String::new();
    isa.print(&instruction, None, &mut printed);
    let form = best_form(&forms, &isa, &instruction, &printed).unwrap_or(first);
    let words: Vec<_> = instruction.words().iter().map(|word| format!("{word:08x}")).collect();
    let mut text = code_block(&printed) + &operands(form) + &encoding(form);
    _ = write!(text, " Here it is `{}`.", words.join(" "));
    let counters = gfxas_check::wait_counters(&target, &instruction);
    if !counters.is_empty() {
        _ = write!(text, "\n\nIt counts in `{}` until it ends.", counters.join("` and `"));
    }
    Some(text)
}

/// The form that an instruction has. Several may share an encoding, as a global load with a scalar
/// base and one with `off` do, and then the operands decide.
fn best_form<'a>(
    forms: &'a [Syntax],
    isa: &Isa,
    instruction: &Instruction,
    printed: &str,
) -> Option<&'a Syntax> {
    let encoded = forms.iter().filter(|it| Some(it.encoding) == isa.encoding_name(instruction));
    let roles: Vec<_> = isa.registers(instruction).map(|register| register.role).collect();
    encoded.min_by_key(|form| {
        let is_named = printed.split(' ').any(|word| word == form.mnemonic);
        let takes_off = |it: &&OperandSyntax| it.accepts == "`off`";
        let offs = printed.split([' ', ',']).filter(|word| *word == "off").count();
        let missing = roles.iter().filter(|role| form.operands.iter().all(|it| it.role != **role));
        (!is_named, form.operands.iter().filter(takes_off).count().abs_diff(offs), missing.count())
    })
}

fn encoding(form: &Syntax) -> String {
    format!("The encoding is {}, with opcode {:#x}.", form.encoding, form.opcode)
}

fn operands(form: &Syntax) -> String {
    let mut text = String::new();
    for (number, operand) in (1..).zip(&form.operands) {
        _ = writeln!(text, "{number}. {}: {}", purpose(operand), operand.accepts);
    }
    if !form.modifiers.is_empty() {
        _ = writeln!(text, "\nModifiers: `{}`", form.modifiers.join("`, `"));
    }
    text + "\n"
}

fn purpose(operand: &OperandSyntax) -> &'static str {
    match operand.role {
        _ if operand.is_written => "result",
        Role::Src0 | Role::Src1 | Role::Src2 | Role::ScalarDest | Role::Implied => "source",
        Role::Scale => "scale",
        Role::Address => "address",
        Role::ScalarAddress => "base",
        Role::ScalarOffset | Role::Offset | Role::SecondOffset => "offset",
        Role::Data | Role::SecondData | Role::ScalarData | Role::Export => "data",
        Role::Resource => "resource",
        Role::Sampler => "sampler",
        _ => "operand",
    }
}
