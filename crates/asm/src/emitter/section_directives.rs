//! Directives that choose a section.

use gfxas_object::SectionId;
use gfxas_object::elf::{
    self, SHF_ALLOC, SHF_EXECINSTR, SHF_MERGE, SHF_STRINGS, SHF_TLS, SHF_WRITE, SHT_NOBITS,
    SHT_PROGBITS,
};

use super::Directives;
use crate::cursor::{Cursor, is_blank};
use crate::emitter::Emitter;
use crate::emitter::section::{Attributes, SectionKey, Sections};
use crate::error::Error;

pub const DIRECTIVES: Directives = &[
    (".section", |emitter, cursor| section(emitter, cursor, false)),
    (".pushsection", push),
    (".popsection", pop),
    (".previous", previous),
    (".subsection", subsection),
    (".text", |emitter, cursor| standard(emitter, cursor, ".text")),
    (".data", |emitter, cursor| standard(emitter, cursor, ".data")),
    (".rodata", |emitter, cursor| standard(emitter, cursor, ".rodata")),
    (".bss", |emitter, cursor| standard(emitter, cursor, ".bss")),
    (".tdata", |emitter, cursor| standard(emitter, cursor, ".tdata")),
    (".tbss", |emitter, cursor| standard(emitter, cursor, ".tbss")),
    (".ident", ident),
];

const WRITABLE: u64 = SHF_ALLOC | SHF_WRITE;
const STRINGS: Attributes = Attributes::STRINGS;

/// What a section is by default, if it has this name, or this and a dot and more.
const FAMILIES: &[(&str, Attributes)] = &[
    (".text", Attributes::new(SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR)),
    (".rodata", Attributes::new(SHT_PROGBITS, SHF_ALLOC)),
    (".data", Attributes::new(SHT_PROGBITS, WRITABLE)),
    (".bss", Attributes::new(SHT_NOBITS, WRITABLE)),
    (".tdata", Attributes::new(SHT_PROGBITS, WRITABLE | SHF_TLS)),
    (".tbss", Attributes::new(SHT_NOBITS, WRITABLE | SHF_TLS)),
    (".init_array", Attributes::new(elf::SHT_INIT_ARRAY, WRITABLE)),
    (".fini_array", Attributes::new(elf::SHT_FINI_ARRAY, WRITABLE)),
    (".preinit_array", Attributes::new(elf::SHT_PREINIT_ARRAY, WRITABLE)),
];

/// What the section of exactly this name is, unless the source says otherwise.
const STANDARD: &[(&str, Attributes)] = &[
    (".init", Attributes::new(SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR)),
    (".fini", Attributes::new(SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR)),
    (".rodata1", Attributes::new(SHT_PROGBITS, SHF_ALLOC)),
    (".data1", Attributes::new(SHT_PROGBITS, WRITABLE)),
    (".gcc_except_table", Attributes::new(SHT_PROGBITS, SHF_ALLOC)),
    (".debug_str", STRINGS),
    (".debug_line_str", STRINGS),
    (".eh_frame", Attributes::new(SHT_PROGBITS, SHF_ALLOC)),
    (".rodata.cst4", Attributes::merged(SHF_ALLOC, 4)),
    (".rodata.cst8", Attributes::merged(SHF_ALLOC, 8)),
    (".rodata.cst16", Attributes::merged(SHF_ALLOC, 16)),
    (".rodata.cst32", Attributes::merged(SHF_ALLOC, 32)),
];

/// Each flag with its letter, and its word after `#`.
const FLAGS: [(char, &str, u64); 10] = [
    ('a', "alloc", SHF_ALLOC),
    ('w', "write", SHF_WRITE),
    ('x', "execinstr", SHF_EXECINSTR),
    ('e', "exclude", elf::SHF_EXCLUDE),
    ('T', "tls", SHF_TLS),
    ('M', "", SHF_MERGE),
    ('S', "", SHF_STRINGS),
    ('G', "", elf::SHF_GROUP),
    ('o', "", elf::SHF_LINK_ORDER),
    ('R', "", elf::SHF_GNU_RETAIN),
];

const KINDS: [(&str, u32); 7] = [
    ("progbits", SHT_PROGBITS),
    ("nobits", SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
    ("preinit_array", elf::SHT_PREINIT_ARRAY),
    ("unwind", 0x7000_0001),
];

fn defaults(name: &str) -> Attributes {
    let is_in = |family| {
        name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let kind = if name.starts_with(".note") { elf::SHT_NOTE } else { SHT_PROGBITS };
    FAMILIES.iter().find(|row| is_in(row.0)).map_or(Attributes::new(kind, 0), |row| row.1)
}

/// What `.section` says after the name.
#[derive(Default)]
struct Stated {
    flags: u64,
    kind: Option<u32>,
    entry_size: u64,
    comdat: bool,
}

/// `.section name[, "flags"[, @type[, entry size][, linked symbol][, group[, comdat]][, unique, n]]]`
fn section(
    emitter: &mut Emitter,
    cursor: &mut Cursor,
    takes_subsection: bool,
) -> Result<(), Error> {
    let mut key = SectionKey::named(section_name(cursor)?);
    let (mut stated, mut subsection) = (Stated::default(), 0);
    let mut has_more = cursor.eat(b',');
    if has_more && takes_subsection && cursor.peek() != b'"' {
        subsection = subsection_number(emitter, cursor)?;
        has_more = cursor.eat(b',');
    }
    if has_more {
        stated = read_attributes(emitter, &mut key, cursor)?;
    }
    cursor.expect_end()?;
    let is_stated = stated.flags != 0 || stated.kind.is_some();
    let default = defaults(&key.name);
    let wanted = match STANDARD.iter().find(|row| row.0 == key.name) {
        Some(&(_, standard)) if !is_stated => standard,
        _ => Attributes {
            kind: stated.kind.unwrap_or(default.kind),
            flags: (default.flags | stated.flags) & !elf::SHF_GROUP,
            entry_size: stated.entry_size,
        },
    };
    let id = emitter.section(key, wanted);
    select(emitter, id, subsection);
    let section = emitter.sections.current();
    section.comdat |= stated.comdat;
    if is_stated && section.attributes != wanted {
        let Attributes { kind, flags, entry_size } = section.attributes;
        let letters: String =
            FLAGS.iter().filter(|row| flags & row.2 != 0).map(|row| row.0).collect();
        let kind =
            KINDS.iter().find(|row| row.1 == kind).map_or(kind.to_string(), |row| row.0.into());
        let message = format!(
            "`{}` already has flags \"{letters}\", type @{kind} and entry size {entry_size}",
            section.key.name
        );
        return Err(Error::new(cursor.whole(), message));
    }
    Ok(())
}

fn select(emitter: &mut Emitter, id: SectionId, subsection: u32) {
    emitter.switch(|sections| sections.select(id, subsection));
}

fn section_name<'t>(cursor: &mut Cursor<'t>) -> Result<&'t str, Error> {
    if cursor.peek() == b'"' {
        return cursor.raw_string();
    }
    match cursor.run_length(|byte| byte != b',' && byte.is_ascii() && !is_blank(byte)) {
        0 => Err(cursor.expected("a section name")),
        length => Ok(cursor.take(length)),
    }
}

fn read_attributes(
    emitter: &mut Emitter,
    key: &mut SectionKey,
    cursor: &mut Cursor,
) -> Result<Stated, Error> {
    if cursor.peek() == b'#' {
        return Ok(Stated { flags: flag_words(cursor)?, ..Stated::default() });
    }
    let (flags, joins_group) = flag_letters(cursor)?;
    let mut stated = Stated { flags, ..Stated::default() };
    if joins_group {
        let current = emitter.sections.current();
        (key.group, stated.comdat) = (current.key.group, current.comdat);
    }
    if cursor.eat(b',') {
        stated.kind = Some(kind(cursor)?);
    }
    if flags & SHF_MERGE != 0 {
        comma_before("the entry size that flag `M` needs", cursor)?;
        stated.entry_size =
            emitter.scope().constant_in(1..=u32::MAX.into(), "the entry size", cursor)? as u64;
    }
    if flags & elf::SHF_LINK_ORDER != 0 {
        comma_before("the symbol that flag `o` needs", cursor)?;
        key.linked_to = if cursor.eat(b'0') { None } else { Some(emitter.scope().symbol(cursor)?) };
    }
    if flags & elf::SHF_GROUP != 0 {
        comma_before("the group name that flag `G` needs", cursor)?;
        key.group = Some(emitter.symbols.named(section_name(cursor)?));
        let mut ahead = *cursor;
        stated.comdat = ahead.eat(b',') && ahead.eat_word("comdat");
        if stated.comdat {
            *cursor = ahead;
        }
    }
    if cursor.eat(b',') {
        if !(cursor.eat_word("unique") && cursor.eat(b',')) {
            return Err(cursor.expected("`unique, NUMBER`"));
        }
        key.unique =
            Some(emitter.scope().constant_in(0..=0xffff_fffe, "the number", cursor)? as u32);
    }
    Ok(stated)
}

fn comma_before(what: &str, cursor: &mut Cursor) -> Result<(), Error> {
    if cursor.eat(b',') { Ok(()) } else { Err(cursor.expected(what)) }
}

/// Reads `#alloc, #write`.
fn flag_words(cursor: &mut Cursor) -> Result<u64, Error> {
    let mut flags = 0;
    while cursor.eat(b'#') {
        let (before, word) = (*cursor, cursor.word());
        let found = FLAGS.iter().find(|row| Some(row.1) == word);
        flags |= found.ok_or_else(|| before.expected("`alloc`, `write` or `execinstr`"))?.2;
        cursor.eat(b',');
    }
    Ok(flags)
}

/// Reads `"aw"`, and says whether a `?` asks for the current section's group.
fn flag_letters(cursor: &mut Cursor) -> Result<(u64, bool), Error> {
    let start = cursor.at + 1;
    let letters = cursor.raw_string()?;
    if let Ok(number) = Cursor::within(letters, 0).integer() {
        return Ok((number, false));
    }
    let mut flags = 0;
    for (at, letter) in letters.char_indices().filter(|&(_, letter)| letter != '?') {
        let found = FLAGS.iter().find(|row| row.0 == letter).ok_or_else(|| {
            Error::new(start + at..start + at + 1, format!("unknown section flag `{letter}`"))
                .with_help(format!("the flags are {}", String::from_iter(FLAGS.map(|row| row.0))))
        });
        flags |= found?.2;
    }
    Ok((flags, letters.contains('?')))
}

fn kind(cursor: &mut Cursor) -> Result<u32, Error> {
    let before = *cursor;
    let is_marked = cursor.eat(b'@') || cursor.eat(b'%') || cursor.peek() == b'"';
    let kind = if cursor.at_number() {
        u32::try_from(cursor.integer()?).ok()
    } else {
        cursor.name().ok().and_then(|name| KINDS.iter().find(|row| row.0 == name)).map(|row| row.1)
    };
    if kind.is_some_and(elf::is_table) {
        let message = "this is the type of an ELF table, which only the assembler makes";
        return Err(Error::new(cursor.since(before.at), message));
    }
    kind.filter(|_| is_marked).ok_or_else(|| before.expected("`@progbits`, `@nobits` or `@note`"))
}

fn subsection_number(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<u32, Error> {
    if cursor.at_end() {
        return Ok(0);
    }
    Ok(emitter.scope().constant_in(0..=i32::MAX.into(), "the subsection", cursor)? as u32)
}

fn standard(emitter: &mut Emitter, cursor: &mut Cursor, name: &str) -> Result<(), Error> {
    let subsection = subsection_number(emitter, cursor)?;
    let id = emitter.section(SectionKey::named(name), defaults(name));
    select(emitter, id, subsection);
    Ok(())
}

fn subsection(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let number = subsection_number(emitter, cursor)?;
    select(emitter, emitter.sections.current_id(), number);
    Ok(())
}

fn push(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    emitter.sections.stack.push(emitter.sections.selection());
    section(emitter, cursor, true)
}

fn pop(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let unmatched = || Error::new(cursor.whole(), "no `.pushsection` is open here");
    let selection = emitter.sections.stack.pop().ok_or_else(unmatched)?;
    emitter.switch(|sections| sections.restore(selection));
    Ok(())
}

fn previous(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let first = || Error::new(cursor.whole(), "no section came before this one");
    emitter.switch(Sections::select_previous).then_some(()).ok_or_else(first)
}

/// `.ident "text"` adds a string to `.comment`, which starts with an empty one.
fn ident(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let text = cursor.raw_string()?;
    emitter.forget_line();
    emitter.in_section(".comment", STRINGS, |emitter| {
        if emitter.sections.settled_offset() == Some(0) {
            emitter.emit(&[0]);
        }
        emitter.emit(text.as_bytes());
        emitter.emit(&[0]);
    });
    Ok(())
}
