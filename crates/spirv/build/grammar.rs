//! Compiles the tables of instructions and enumerants.

use crate::output::Output;

/// The tables whose entries the code refers to by name, with the module for their values.
const NAMED_VALUES: [(&str, &str); 14] = [
    ("ImageOperands", "image_operand"),
    ("MemoryModel", "memory_model"),
    ("ExecutionModel", "model"),
    ("ExecutionMode", "mode"),
    ("MemorySemantics", "semantics"),
    ("BuiltIn", "built_in"),
    ("Core", "opcode"),
    ("Capability", "capability"),
    ("Decoration", "decoration"),
    ("StorageClass", "storage"),
    ("AddressingModel", "addressing"),
    ("dim", "dim"),
    ("MemoryAccess", "access"),
    ("Scope", "scope"),
];

/// The opcodes below this, which are those of no extension, are found without a search.
const INDEXED_OPCODES: u32 = 512;

pub struct Grammar<'a> {
    tables: Vec<Table<'a>>,
}

struct Table<'a> {
    name: &'a str,
    is_mask: bool,
    /// In the order of their values.
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    names: Vec<&'a str>,
    value: u32,
    fields: Vec<&'a str>,
}

impl<'a> Entry<'a> {
    fn field(&self, key: &str) -> Option<&'a str> {
        self.fields.iter().find_map(|field| field.strip_prefix(key)?.strip_prefix('='))
    }

    fn choices(&self, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.field(key).into_iter().flat_map(|list| list.split('|'))
    }
}

impl<'a> Grammar<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut tables = Vec::new();
        for row in crate::rows(text) {
            match row.split(' ').collect::<Vec<_>>()[..] {
                [form @ ("bits" | "values"), name] => {
                    tables.push(Table { name, is_mask: form == "bits", entries: Vec::new() });
                }
                [names, value, ref fields @ ..] => {
                    let (names, value) = (names.split(',').collect(), value.parse().expect(row));
                    let entry = Entry { names, value, fields: fields.to_vec() };
                    tables.last_mut().expect(row).entries.push(entry);
                }
                _ => panic!("bad row: {row}"),
            }
        }
        tables.iter_mut().for_each(|table| table.entries.sort_by_key(|entry| entry.value));
        Self { tables }
    }

    pub fn table_index(&self, name: &str) -> usize {
        let index = self.tables.iter().position(|table| table.name == name);
        index.unwrap_or_else(|| panic!("no table {name}"))
    }

    /// Where an entry stands among those of all tables.
    pub fn entry_index(&self, table: &str, name: &str) -> Option<usize> {
        let (before, rest) = self.tables.split_at(self.table_index(table));
        let index = rest[0].entries.iter().position(|entry| entry.names.contains(&name))?;
        Some(before.iter().map(|table| table.entries.len()).sum::<usize>() + index)
    }

    pub fn write(&self, out: &mut Output) {
        let mut first_entry = 0;
        for (index, table) in self.tables.iter().enumerate() {
            let entries: Vec<_> = table.entries.iter().map(|it| self.entry(it, out)).collect();
            let entries = out.run("ENTRIES", "EntryRow", entries);
            let names = sorted_names(table, first_entry, out);
            let (name, is_mask) = (out.text(table.name), table.is_mask);
            let fields = format!("name: {name}, is_mask: {is_mask}, entries: {entries}");
            out.run("TABLES", "TableRow", [format!("TableRow {{ {fields}, names: {names} }}")]);
            let is_khronos = table.name.starts_with(char::is_uppercase);
            let module = if is_khronos { "khronos" } else { "enums" };
            out.constant(module, table.name, "Table", &format!("Table({index})"));
            first_entry += table.entries.len();
        }
        assert_eq!(self.table_index("Core"), 0);
        let place = |opcode| self.tables[0].entries.iter().position(|it| it.value == opcode);
        let entry = |opcode| place(opcode).map_or("None".into(), |it| format!("Some(Entry({it}))"));
        out.run("ENTRY_OF_OPCODE", "Option<Entry>", (0..INDEXED_OPCODES).map(entry));
        for (table, module) in NAMED_VALUES {
            for entry in &self.tables[self.table_index(table)].entries {
                out.constant(module, entry.names[0], "u32", &entry.value.to_string());
            }
        }
    }

    fn entry(&self, entry: &Entry, out: &mut Output) -> String {
        let has = |field| entry.fields.contains(&field);
        let operands = entry.fields.iter().filter(|field| !field.contains('='));
        let operands = operands.filter(|&&field| field != "type" && field != "result");
        let leading_ids = leading_ids(&Vec::from_iter(operands.clone().copied()));
        let capabilities = entry
            .choices("needs")
            .map(|name| format!("Entry({})", self.entry_index("Capability", name).expect(name)));
        let extensions: Vec<_> = entry.choices("from").map(|name| out.text(name)).collect();
        format!(
            "EntryRow {{ name: {}, value: {}, has_type: {}, has_result: {}, parameters: {}, \
             leading_ids: {leading_ids:?}, \
             since: {}, until: {}, capabilities: {}, extensions: {} }}",
            out.text(entry.names[0]),
            entry.value,
            has("type"),
            has("result"),
            out.run("PARAMETERS", "Parameter", operands.map(|field| self.parameter(field))),
            minor_version(entry.field("since").unwrap_or("1.0")),
            minor_version(entry.field("until").unwrap_or("None")),
            out.run("CAPABILITIES", "Entry", capabilities),
            out.run("EXTENSIONS", "Text", extensions),
        )
    }

    fn parameter(&self, field: &str) -> String {
        let (kind, count) = crate::split_count(field);
        let kind = match kind {
            "id" => "Id".to_owned(),
            "word" => "Word".to_owned(),
            "text" => "Text".to_owned(),
            "opcode" => "Opcode".to_owned(),
            "id+word" => "IdAndWord".to_owned(),
            table => format!("Enum(Table({}))", self.table_index(table)),
        };
        format!("Parameter {{ kind: Kind::{kind}, count: Count::{count} }}")
    }
}

/// The fewest and the most operands, if all that are given are ids.
fn leading_ids(operands: &[&str]) -> (u8, u8) {
    let least = operands.iter().filter(|it| crate::split_count(it).1 == "One").count() as u8;
    let ids = operands.iter().take_while(|it| crate::split_count(it).0 == "id");
    (least, ids.fold(0, |most, &id| if id == "id*" { u8::MAX } else { most + 1 }))
}

fn minor_version(version: &str) -> &str {
    version.strip_prefix("1.").unwrap_or("NEVER")
}

fn sorted_names(table: &Table, first_entry: usize, out: &mut Output) -> String {
    let entries = table.entries.iter().zip(first_entry..);
    let mut names: Vec<_> =
        entries.flat_map(|(entry, index)| entry.names.iter().map(move |it| (it, index))).collect();
    names.sort();
    let rows: Vec<_> =
        names.iter().map(|(name, index)| format!("({}, Entry({index}))", out.text(name))).collect();
    out.run("ENTRY_NAMES", "(Text, Entry)", rows)
}
