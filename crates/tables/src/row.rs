//! Rows: from one profile's statements to its list of forms.

use crate::expand::Scope;
use crate::memo::Memo;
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

/// The forms of one row, or of a whole profile. Forms and names are numbers in the pool.
#[derive(Default)]
pub struct InstructionSet {
    /// Each spelling with a form that it stands for, in the order in which they are tried.
    pub parsed: Vec<(usize, usize)>,
    pub decoded: Vec<usize>,
}

impl InstructionSet {
    fn append(&mut self, other: &Self) {
        self.parsed.extend(&other.parsed);
        self.decoded.extend(&other.decoded);
    }
}

/// What a statement comes to in one profile.
enum Expansion<'a> {
    Forms(InstructionSet),
    DualHalf(Row<'a>),
}

/// Expands the rows for one profile after another, and remembers what they have in common.
#[derive(Default)]
pub struct Expander<'a> {
    /// By the statement's number.
    rows: Memo<usize, Expansion<'a>>,
    compiler: RowCompiler,
}

#[derive(Default)]
struct RowCompiler {
    pool: Pool,
    /// By a row's words, which most rows share with many others.
    templates: Memo<String, Vec<Template>>,
}

impl<'a> Expander<'a> {
    pub fn instruction_set(&mut self, scope: &Scope<'a>) -> Result<InstructionSet> {
        let (mut set, mut expansions) = (InstructionSet::default(), Vec::new());
        for (number, statement) in scope.tables.rows.iter().enumerate() {
            let expand = || statement.locate(self.compiler.expand(statement, scope));
            expansions.push((statement, self.rows.get(scope.profile, number, expand)?));
        }
        let mut halves = Vec::new();
        for (statement, expansion) in &expansions {
            match &**expansion {
                Expansion::Forms(forms) => set.append(forms),
                Expansion::DualHalf(row) => halves.push((statement, row)),
            }
        }
        for (statement, x) in &halves {
            for pair in halves.iter().filter_map(|(_, y)| dual::pair(x, y)) {
                let forms = self.compiler.forms(x, &pair.spellings, &pair.words, scope);
                set.append(&statement.locate(forms)?);
            }
        }
        Ok(set)
    }

    pub fn into_pool(self) -> Pool {
        self.compiler.pool
    }
}

impl RowCompiler {
    fn expand<'a>(&mut self, statement: &Statement<'a>, scope: &Scope) -> Result<Expansion<'a>> {
        Ok(match resolve(statement, scope)? {
            None => Expansion::Forms(InstructionSet::default()),
            Some(row) if dual::is_half(&row) => Expansion::DualHalf(row),
            Some(row) => {
                let more = vector::spellings(row.printed, &row.words, scope)?;
                let names = row.names.iter().copied().chain(more.iter().map(String::as_str));
                Expansion::Forms(self.forms(&row, &names.collect::<Vec<_>>(), &row.words, scope)?)
            }
        })
    }

    /// The forms that `words` stand for, with a row's name and opcode.
    fn forms<S: AsRef<str>>(
        &mut self,
        row: &Row,
        spellings: &[S],
        words: &[S],
        scope: &Scope,
    ) -> Result<InstructionSet> {
        let pool = &mut self.pool;
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        let templates = self.templates.get(scope.profile, words.join(" "), || {
            let forms = match vector::forms(&words, scope)? {
                Some(forms) => forms,
                None => scope.forms(&words)?,
            };
            forms.iter().map(|form| shape::compile(form, scope, pool)).collect()
        })?;
        let name = pool.names.intern(row.printed.into());
        let spellings: Vec<_> =
            spellings.iter().map(|spelling| pool.names.intern(spelling.as_ref().into())).collect();
        let mut set = InstructionSet::default();
        for &Template { shape, traits, opcode_offset, decodes } in templates.iter() {
            let opcode = row.opcode + opcode_offset;
            let form = pool.forms.intern(Form { name, opcode, shape, traits });
            set.decoded.extend(decodes.then_some(form));
            set.parsed.extend(spellings.iter().map(|&spelling| (spelling, form)));
        }
        Ok(set)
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
