//! Rows: from one profile's statements to its list of forms.

use rustc_hash::FxHashMap;

use crate::expand::Scope;
use crate::shape::{self, Pool, Template};
use crate::source::{Statement, call, number};
use crate::{Result, dual, vector};

/// A row as one profile sees it.
pub struct Row<'a> {
    pub printed: &'a str,
    /// Every spelling that is read.
    pub names: Vec<&'a str>,
    pub opcode: u32,
    /// The signature's call, then the words that join each form.
    pub words: Vec<&'a str>,
}

/// One way to write and encode one instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Form {
    pub name: usize,
    pub opcode: u32,
    pub shape: usize,
    pub traits: usize,
}

/// A profile's forms.
#[derive(Default)]
pub struct InstructionSet {
    /// Each spelling with a form that it stands for, in the order in which they are tried.
    pub parsed: Vec<(usize, Form)>,
    pub decoded: Vec<Form>,
}

struct Builder<'a> {
    scope: &'a Scope<'a>,
    pool: &'a mut Pool,
    /// Most rows share their words with many others.
    templates: FxHashMap<String, Vec<Template>>,
    set: InstructionSet,
}

pub fn instruction_set(scope: &Scope, pool: &mut Pool) -> Result<InstructionSet> {
    let mut builder =
        Builder { scope, pool, templates: FxHashMap::default(), set: InstructionSet::default() };
    let mut halves = Vec::new();
    for statement in &scope.tables.rows {
        match statement.locate(resolve(statement, scope))? {
            Some(row) if dual::is_half(&row) => halves.push((statement, row)),
            Some(row) => statement.locate(builder.add_row(&row))?,
            None => {}
        }
    }
    for (statement, x) in &halves {
        for (_, y) in &halves {
            if let Some(pair) = dual::pair(x, y) {
                statement.locate(builder.add(x.printed, &pair.spellings, x.opcode, &pair.words))?;
            }
        }
    }
    Ok(builder.set)
}

impl Builder<'_> {
    fn add_row(&mut self, row: &Row) -> Result<()> {
        let more = vector::spellings(row.printed, &row.words, self.scope)?;
        let spellings: Vec<_> =
            row.names.iter().copied().chain(more.iter().map(String::as_str)).collect();
        self.add(row.printed, &spellings, row.opcode, &row.words)
    }

    fn add<S: AsRef<str>>(
        &mut self,
        name: &str,
        spellings: &[S],
        opcode: u32,
        words: &[S],
    ) -> Result<()> {
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        let key = words.join(" ");
        if !self.templates.contains_key(&key) {
            let forms = match vector::forms(&words, self.scope)? {
                Some(forms) => forms,
                None => self.scope.forms(&words)?,
            };
            let templates = forms.iter().map(|form| shape::compile(form, self.scope, self.pool));
            self.templates.insert(key.clone(), templates.collect::<Result<_>>()?);
        }
        let name = self.pool.names.intern(name.into());
        for &Template { shape, traits, opcode_offset, decodes } in &self.templates[&key] {
            let form = Form { name, opcode: opcode + opcode_offset, shape, traits };
            self.set.decoded.extend(decodes.then_some(form));
            for spelling in spellings {
                self.set.parsed.push((self.pool.names.intern(spelling.as_ref().into()), form));
            }
        }
        Ok(())
    }
}

/// The row, if the profile has the instruction.
fn resolve<'a>(statement: &Statement<'a>, scope: &Scope) -> Result<Option<Row<'a>>> {
    let Some(name) = scope.profile.select(statement.name)? else { return Ok(None) };
    let (mut names, mut opcode, mut signature, mut words) = (vec![name], None, None, Vec::new());
    let mut spelt = None;
    for word in scope.selected(&statement.words)? {
        if let Some((generation, value)) = opcode_entry(word) {
            if generation <= scope.profile.generation {
                opcode = (value != "-").then(|| number(value)).transpose()?;
            }
        } else if call(word).is_some() {
            signature = Some(word);
        } else {
            match word.split_once('=') {
                Some(("name", name)) => names.insert(0, name),
                Some(("only", name)) => names[0] = name,
                Some(("alias", name)) => names.push(name),
                Some(("spelt", name)) => spelt = Some(vec![name]),
                _ => words.push(word),
            }
        }
    }
    let Some(opcode) = opcode else { return Ok(None) };
    words.insert(0, signature.ok_or("the row has no signature")?);
    Ok(Some(Row { printed: names[0], names: spelt.unwrap_or(names), opcode, words }))
}

fn opcode_entry(word: &str) -> Option<(u32, &str)> {
    let (generation, value) = word.split_once(':')?;
    Some((generation.parse().ok()?, value))
}
