//! Table text, split into statements and words.

use rustc_hash::FxHashMap;

use crate::Result;

pub struct Statement<'a> {
    file: &'a str,
    line: usize,
    /// The name, with any parameters and condition.
    pub name: &'a str,
    pub words: Vec<&'a str>,
}

impl Statement<'_> {
    /// Puts this statement's place before a fault.
    pub fn locate<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|fault| format!("{}:{}: {fault}", self.file, self.line))
    }
}

/// Statements by bare name. Several may share one, under different conditions.
pub type Named<'a> = FxHashMap<&'a str, Vec<Statement<'a>>>;

#[derive(Default)]
pub struct Tables<'a> {
    pub processors: Vec<Statement<'a>>,
    pub releases: Vec<Statement<'a>>,
    pub roles: Vec<Statement<'a>>,
    pub selectors: Vec<Statement<'a>>,
    pub quiet: Vec<Statement<'a>>,
    pub encodings: Vec<Statement<'a>>,
    pub layouts: Named<'a>,
    pub classes: Named<'a>,
    pub signatures: Named<'a>,
    pub rows: Vec<Statement<'a>>,
}

impl<'a> Tables<'a> {
    pub fn parse(files: &[(&'a str, &'a str)]) -> Result<Self> {
        let mut tables = Self::default();
        for &(file, text) in files {
            statements(file, text)?.into_iter().try_for_each(|found| tables.add(found))?;
        }
        Ok(tables)
    }

    /// The role that a `role` statement gives a field.
    pub fn role_of(&self, field: &str) -> Option<&'a str> {
        let mut roles = self.roles.iter().filter_map(|statement| statement.words.split_first());
        roles.find(|(_, fields)| fields.contains(&field)).map(|(&role, _)| role)
    }

    pub fn is_selector(&self, field: &str) -> bool {
        self.selectors.iter().any(|statement| statement.words.contains(&field))
    }

    pub fn is_quiet(&self, codec: &str) -> bool {
        self.quiet.iter().any(|statement| statement.words.contains(&codec))
    }

    fn add(&mut self, mut statement: Statement<'a>) -> Result<()> {
        let named = match statement.name {
            "layout" => &mut self.layouts,
            "class" => &mut self.classes,
            "signature" => &mut self.signatures,
            other => {
                let list = match other {
                    "processors" => &mut self.processors,
                    "releases" => &mut self.releases,
                    "role" => &mut self.roles,
                    "selectors" => &mut self.selectors,
                    "quiet" => &mut self.quiet,
                    "encoding" => &mut self.encodings,
                    _ => &mut self.rows,
                };
                list.push(statement);
                return Ok(());
            }
        };
        if statement.words.is_empty() {
            return statement.locate(Err(format!("this {} has no name", statement.name)));
        }
        statement.name = statement.words.remove(0);
        let bare = statement.name.split(['(', '@']).next().unwrap_or_default();
        let namesakes = named.entry(bare).or_default();
        if let Some(other) = namesakes.iter().find(|other| other.file != statement.file) {
            return statement.locate(Err(format!("`{bare}` is also in {}", other.file)));
        }
        namesakes.push(statement);
        Ok(())
    }
}

fn statements<'a>(file: &'a str, text: &'a str) -> Result<Vec<Statement<'a>>> {
    let mut found: Vec<Statement> = Vec::new();
    for (line, text) in (1..).zip(text.lines()) {
        let mut words = text.split('#').next().unwrap_or_default().split_whitespace();
        let Some(first) = words.next() else { continue };
        if !text.starts_with(' ') {
            found.push(Statement { file, line, name: first, words: words.collect() });
        } else if let Some(above) = found.last_mut() {
            above.words.push(first);
            above.words.extend(words);
        } else {
            return Err(format!("{file}:{line}: an indented line continues nothing"));
        }
    }
    Ok(found)
}

/// Splits `name(a,b)` into its name and arguments.
pub fn call(word: &str) -> Option<(&str, Vec<&str>)> {
    let (name, arguments) = word.strip_suffix(')')?.split_once('(')?;
    Some((name, arguments.split(',').filter(|argument| !argument.is_empty()).collect()))
}

pub fn number(text: &str) -> Result<u32> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (text, 10),
    };
    u32::from_str_radix(digits, radix).map_err(|_| format!("`{text}` is not a number"))
}
