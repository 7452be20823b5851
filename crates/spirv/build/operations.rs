//! Compiles the classes of types and the shapes of operations.

use std::collections::{BTreeMap, BTreeSet};

use crate::grammar::Grammar;
use crate::output::{Output, upper_snake_case};
use crate::{split_count, template};

/// A shape's lines, by their first word.
type Shape<'a> = BTreeMap<&'a str, &'a str>;

struct Compiler<'a> {
    grammar: &'a Grammar<'a>,
    out: &'a mut Output,
    classes: BTreeMap<&'a str, usize>,
    /// The names of all attributes, in order.
    attribute_names: Vec<&'a str>,
}

pub fn write(classes: &str, operations: &str, grammar: &Grammar, out: &mut Output) {
    let classes = write_classes(classes, out);
    let attribute_names = write_attribute_names(operations, out);
    let mut compiler = Compiler { grammar, out, classes, attribute_names };

    let mut shapes = BTreeMap::<&str, Shape>::new();
    let (mut current, mut shape_count) = ("", 0);
    let mut rows = BTreeMap::new();
    for row in crate::rows(operations) {
        let (key, rest) = row.split_once(' ').expect(row);
        match key {
            "shape" => {
                let (name, like) = rest.split_once(" like ").unwrap_or((rest, ""));
                current = name;
                shapes.insert(
                    name,
                    if like.is_empty() { Shape::new() } else { shapes[like].clone() },
                );
            }
            "ops" => {
                let mut names = rest.split(' ').peekable();
                let class = names.next_if(|name| name.starts_with("C=")).map_or("", |it| &it[2..]);
                compiler.shape(&shapes[current], class);
                for name in names {
                    assert!(rows.insert(full_name(name), (name, shape_count)).is_none(), "{name}");
                }
                shape_count += 1;
            }
            _ => _ = shapes.get_mut(current).expect(row).insert(key, rest.trim_start()),
        }
    }
    compiler.operations(&rows);
}

fn full_name(name: &str) -> String {
    let name = name.trim_end_matches('*');
    if name.contains("::") { name.replace("::", ".") } else { format!("spirv.{name}") }
}

fn capitalized(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

fn write_classes<'a>(table: &'a str, out: &mut Output) -> BTreeMap<&'a str, usize> {
    let mut indices = BTreeMap::new();
    let mut masks = BTreeMap::<&str, BTreeSet<String>>::new();
    for (index, row) in crate::rows(table).enumerate() {
        let (name, rest) = row.split_once(" = ").expect(row);
        let (parts, description) = rest.split_once(':').expect(row);
        let part = |part| match masks.get(part) {
            Some(mask) => mask.clone(),
            None => [format!("traits::{}", upper_snake_case(part))].into(),
        };
        let mask: BTreeSet<_> = parts.split_whitespace().flat_map(part).collect();
        let traits = Vec::from_iter(mask.clone()).join(" | ");
        let fields = format!("traits: {traits}, description: {}", out.text(description.trim()));
        out.run("CLASSES", "ClassRow", [format!("ClassRow {{ {fields} }}")]);
        out.constant("class", name.trim(), "Class", &format!("Class({index})"));
        masks.insert(name.trim(), mask);
        indices.insert(name.trim(), index);
    }
    indices
}

fn write_attribute_names<'a>(operations: &'a str, out: &mut Output) -> Vec<&'a str> {
    let lists = crate::rows(operations).filter_map(|row| row.strip_prefix("attrs "));
    let fields = lists.flat_map(str::split_whitespace);
    let names: BTreeSet<_> = fields.filter_map(|field| field.split(':').next()).collect();
    for (index, name) in names.iter().enumerate() {
        let text = out.text(name);
        out.run("ATTRIBUTE_NAMES", "Text", [text]);
        out.constant("name", name, "Name", &format!("Name({index})"));
    }
    names.into_iter().collect()
}

impl Compiler<'_> {
    fn shape(&mut self, shape: &Shape, class: &str) {
        let line = |key| shape.get(key).copied().unwrap_or("");
        let (operands, result) = line("types").split_once("->").unwrap_or_default();
        let mut slots = |list: &str| {
            let slots: Vec<_> = list.split_whitespace().map(|it| self.slot(it, class)).collect();
            self.out.run("SLOTS", "Slot", slots)
        };
        let (operand_slots, result_slots) = (slots(operands), slots(result));

        let fields = line("attrs").split_whitespace().map(|it| it.split_once(':').expect(it));
        let properties: BTreeMap<_, _> = fields.map(|it| (it.0, self.property(it))).collect();
        let words = match line("words") {
            "" => (0..operands.split_whitespace().count()).map(|n| format!("%{n} ")).collect(),
            words => words.to_owned(),
        };
        let steps = template::steps(line("text").trim_matches('`'), &properties, self.out);
        let is = |name| line("is").split(' ').any(|word| word == name);
        let is_uniform = result.trim() == "=0"
            && operands.split_whitespace().skip(1).all(|slot| slot == "=0")
            && properties.is_empty()
            && !shape.contains_key("rule");
        let row = format!(
            "Shape {{ operands: {operand_slots}, result: {result_slots}, properties: {}, \
             steps: {}, words: {}, rule: Rule::{}, is_uniform: {is_uniform}, has_list: {}, is_terminator: {}, is_symbol: {}, \
             has_region: {}, is_local: {}, is_regular: {} }}",
            self.out.run("PROPERTIES", "Property", properties.values().cloned()),
            self.out.run("STEPS", "Step", steps),
            self.out.run("WORDS", "Word", template::words(&words, &properties)),
            shape.get("rule").unwrap_or(&"None"),
            operands.trim_end().ends_with('*'),
            is("terminator"),
            is("symbol"),
            is("region"),
            is("local"),
            !is("made"),
        );
        self.out.run("SHAPES", "Shape", [row]);
    }

    fn slot(&self, field: &str, given_class: &str) -> String {
        let (field, count) = split_count(field);
        let (class, relation) = field.split_once('=').unwrap_or((field, ""));
        let class = match class {
            "" => "any",
            "C" => given_class,
            named => named,
        };
        let class = self.classes.get(class).unwrap_or_else(|| panic!("no class {class}"));
        let relation = match relation.split_once('.').unwrap_or(("same", relation)) {
            (_, "") => "None".to_owned(),
            (_, "i1") => "Some(Relation::Bool)".to_owned(),
            (_, "i32") => "Some(Relation::I32)".to_owned(),
            (how, slot) => {
                let (how, slot) = (capitalized(how), template::slot(slot));
                format!("Some(Relation::To(Derivation::{how}, {slot}))")
            }
        };
        format!("Slot {{ class: Class({class}), relation: {relation}, count: Count::{count} }}")
    }

    fn property(&self, (name, kind): (&str, &str)) -> String {
        let (kind, count) = split_count(kind);
        let kind = match kind {
            "any" | "i32" | "i32s" | "integer" | "string" | "symbol" | "symbols" | "type" => {
                capitalized(kind)
            }
            table => format!("Enum(Table({}))", self.grammar.table_index(table)),
        };
        let name = self.attribute_names.binary_search(&name).expect(name);
        let optional = count == "Optional";
        format!(
            "Property {{ name: Name({name}), kind: PropertyKind::{kind}, is_optional: {optional} }}"
        )
    }

    fn operations(&mut self, rows: &BTreeMap<String, (&str, usize)>) {
        let mut by_instruction = BTreeMap::new();
        for (index, (full_name, &(name, shape))) in rows.iter().enumerate() {
            let (name, count) = split_count(name);
            let instruction = self.instruction(name);
            by_instruction.extend(instruction.map(|entry| (entry, index)));
            let row = format!(
                "OpRow {{ name: {}, shape: {shape}, instruction: {}, folds: {} }}",
                self.out.text(full_name),
                instruction.map_or("None".to_owned(), |entry| format!("Some(Entry({entry}))")),
                count == "Many",
            );
            self.out.run("OPS", "OpRow", [row]);
            let constant = full_name.trim_start_matches("spirv.");
            self.out.constant("op", constant, "OpKind", &format!("OpKind({index})"));
        }
        let last = by_instruction.keys().last().copied().unwrap_or_default();
        let kinds = (0..=last).map(|entry| match by_instruction.get(&entry) {
            Some(index) => format!("Some(OpKind({index}))"),
            None => "None".to_owned(),
        });
        self.out.run("OP_OF_INSTRUCTION", "Option<OpKind>", kinds);
    }

    /// `GL.Sin` is `Sin` of the set `GL`, and `KHR.AssumeTrue` is `AssumeTrueKHR`.
    fn instruction(&self, name: &str) -> Option<usize> {
        let entry = match name.split_once('.') {
            Some((set @ ("GL" | "CL"), name)) => self.grammar.entry_index(set, name),
            Some((vendor, name)) => self.grammar.entry_index("Core", &format!("{name}{vendor}")),
            None => self.grammar.entry_index("Core", name),
        };
        let is_structural = name.starts_with(char::is_lowercase)
            || ["GlobalVariable", "SpecConstantOperation"].contains(&name);
        assert!(entry.is_some() || is_structural, "{name} is not in the grammar");
        entry
    }
}
