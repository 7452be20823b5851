//! The generated file: arrays, named constants, and the string that all names are cut from.

use std::collections::BTreeMap;
use std::fmt::Write;

#[derive(Default)]
pub struct Output {
    strings: String,
    string_starts: BTreeMap<String, usize>,
    /// The items of each array, by its name and item type.
    arrays: BTreeMap<(&'static str, &'static str), Vec<String>>,
    /// The constants of each module.
    constants: BTreeMap<&'static str, String>,
}

impl Output {
    /// The expression for a piece of the one string.
    pub fn text(&mut self, text: &str) -> String {
        let start = *self.string_starts.entry(text.to_owned()).or_insert_with(|| {
            self.strings.push_str(text);
            self.strings.len() - text.len()
        });
        format!("Text({start}, {})", text.len())
    }

    /// Adds items to an array, and gives the expression for their run.
    pub fn run(
        &mut self,
        name: &'static str,
        item_type: &'static str,
        items: impl IntoIterator<Item = String>,
    ) -> String {
        let array = self.arrays.entry((name, item_type)).or_default();
        let start = array.len();
        array.extend(items);
        format!("TableRange({start}, {})", array.len() - start)
    }

    /// Adds a constant, with `name` in upper snake case.
    pub fn constant(&mut self, module: &'static str, name: &str, kind: &str, value: &str) {
        let lines = self.constants.entry(module).or_default();
        writeln!(lines, "    pub const {}: {kind} = {value};", upper_snake_case(name)).unwrap();
    }

    pub fn finish(self) -> String {
        // The padding lets the printer copy a fixed number of bytes from any piece.
        let strings = self.strings + &" ".repeat(32);
        let mut file = format!("pub static STRINGS: &str = {strings:?};\n");
        for ((name, item_type), items) in &self.arrays {
            writeln!(file, "pub static {name}: [{item_type}; {}] = [", items.len()).unwrap();
            items.iter().for_each(|item| writeln!(file, "    {item},").unwrap());
            file.push_str("];\n");
        }
        for (module, lines) in &self.constants {
            let head = format!("#[allow(dead_code, unused_imports)]\npub mod {module}");
            writeln!(file, "{head} {{\n    use super::*;\n{lines}}}").unwrap();
        }
        file
    }
}

pub fn upper_snake_case(name: &str) -> String {
    let mut result = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            result.push('_');
        }
        result.push(if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' });
        previous = c;
    }
    result
}
