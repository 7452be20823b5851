//! One profile's view of the tables, and the expansion of signatures into forms.

use std::collections::BTreeSet;

use crate::Result;
use crate::layout::Layout;
use crate::profile::Profile;
use crate::source::{Named, Statement, Tables, call};

/// Deeper nesting than this is a signature or class that names itself.
const DEEPEST: usize = 16;

/// The words of one form, with no condition, parameter or call left.
pub type FormWords = Vec<String>;

pub struct Scope<'a> {
    pub tables: &'a Tables<'a>,
    pub profile: &'a Profile<'a>,
}

impl<'a> Scope<'a> {
    /// A layout, or with `a+b` the first extended by the second.
    pub fn layout(&self, names: &str) -> Result<Layout<'a>> {
        names.split('+').try_fold(Layout::default(), |base, name| {
            let (_, statement) = (self.find(&self.tables.layouts, name)?)
                .ok_or_else(|| self.missing("layout", name))?;
            let layout = self.selected(&statement.words).and_then(Layout::parse);
            Ok(base.extended(&statement.locate(layout)?))
        })
    }

    /// The words whose conditions hold.
    pub fn selected<'w>(&self, words: &[&'w str]) -> Result<Vec<&'w str>> {
        words.iter().filter_map(|word| self.profile.select(word).transpose()).collect()
    }

    /// What a class accepts. A name that is no class stands for itself; `a+b-c` joins names.
    pub fn class(&self, name: &str) -> Result<BTreeSet<String>> {
        let terms = name.replace('-', "+-");
        self.class_of(&terms.split('+').collect::<Vec<_>>(), 0)
    }

    fn class_of(&self, words: &[&str], depth: usize) -> Result<BTreeSet<String>> {
        let mut members = BTreeSet::new();
        for word in words {
            let name = word.trim_start_matches('-');
            let named = match self.find(&self.tables.classes, name)? {
                Some(_) if depth > DEEPEST => return Err(format!("`{name}` contains itself")),
                Some((_, class)) => self.class_of(&self.selected(&class.words)?, depth + 1)?,
                None => [name.to_owned()].into(),
            };
            members = if word.starts_with('-') { &members - &named } else { &members | &named };
        }
        Ok(members)
    }

    /// The forms that words stand for, once their calls are expanded.
    pub fn forms<W: AsRef<str>>(&self, words: &[W]) -> Result<Vec<FormWords>> {
        self.forms_at(words, 0)
    }

    fn forms_at<W: AsRef<str>>(&self, words: &[W], depth: usize) -> Result<Vec<FormWords>> {
        let mut forms = vec![FormWords::new()];
        for word in words {
            let Some(word) = self.profile.select(word.as_ref())? else { continue };
            let Some((name, arguments)) = call(word) else {
                forms.iter_mut().for_each(|form| form.push(word.to_owned()));
                continue;
            };
            let tails = self.signature(name, &arguments, depth + 1)?;
            let joined =
                |head: &FormWords| tails.iter().map(|tail| [&head[..], tail].concat()).collect();
            forms = forms.iter().flat_map::<Vec<_>, _>(joined).collect();
        }
        Ok(forms)
    }

    fn signature(&self, name: &str, arguments: &[&str], depth: usize) -> Result<Vec<FormWords>> {
        if depth > DEEPEST {
            return Err(format!("`{name}` contains itself"));
        }
        let (header, statement) = (self.find(&self.tables.signatures, name)?)
            .ok_or_else(|| self.missing("signature", name))?;
        let parameters = call(header).map(|(_, parameters)| parameters).unwrap_or_default();
        if parameters.len() != arguments.len() {
            return Err(format!("`{name}` takes {} arguments", parameters.len()));
        }
        let words: Vec<_> =
            statement.words.iter().map(|word| substitute(word, &parameters, arguments)).collect();
        statement.locate(self.alternatives(&words, depth))
    }

    fn alternatives(&self, words: &[String], depth: usize) -> Result<Vec<FormWords>> {
        let starts_form = |word: &String| word.starts_with('|');
        let (common, rest) =
            words.split_at(words.iter().position(starts_form).unwrap_or(words.len()));
        if rest.is_empty() {
            return self.forms_at(common, depth);
        }
        let mut forms = Vec::new();
        for alternative in rest.chunk_by(|_, next| !starts_form(next)) {
            if self.profile.select(&alternative[0])?.is_some() {
                forms.extend(self.forms_at(&[&alternative[1..], common].concat(), depth)?);
            }
        }
        Ok(forms)
    }

    /// The first statement of a name whose condition holds, with its header.
    fn find(
        &self,
        named: &'a Named<'a>,
        name: &str,
    ) -> Result<Option<(&'a str, &'a Statement<'a>)>> {
        for statement in named.get(name).into_iter().flatten() {
            if let Some(header) = statement.locate(self.profile.select(statement.name))? {
                return Ok(Some((header, statement)));
            }
        }
        Ok(None)
    }

    fn missing(&self, kind: &str, name: &str) -> String {
        format!("no {kind} `{name}` on {}", self.profile)
    }
}

fn substitute(word: &str, parameters: &[&str], arguments: &[&str]) -> String {
    let mut pieces = word.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let matching =
            parameters.iter().zip(arguments).filter(|(name, _)| piece.starts_with(**name));
        match matching.max_by_key(|(name, _)| name.len()) {
            Some((name, argument)) => text.extend([argument, &piece[name.len()..]]),
            None => text.extend(["$", piece]),
        }
    }
    text
}
