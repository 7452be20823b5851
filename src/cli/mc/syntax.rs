//! The syntax of llvm-mc's command line, in which a flag starts with one dash or two, and takes its
//! value after `=` or as the next word.
//!
//! clap cannot read that syntax, and setting it up would take a twentieth of a small kernel's time.
//! It only lays out the help.

use std::ffi::{OsStr, OsString};

use clap_lex::OsStrExt;
use gfxas::Diagnostic;
use gfxas_diag::nearest;

/// One flag of a command whose settings are a `T`.
pub struct Flag<T> {
    /// The name without its dashes, and then any other names.
    pub names: &'static [&'static str],
    pub action: Action<T>,
    /// A flag without help is taken, but not listed.
    pub help: &'static str,
}

/// What a flag takes, and what it does with that. The text is the value's name in the help.
pub enum Action<T> {
    Switch(fn(&mut T)),
    /// A switch that may be followed by `=true` or `=false`.
    Boolean(fn(&mut T, bool)),
    Text(&'static str, fn(&mut T, &str) -> Result<(), String>),
    /// A value that need not be UTF-8.
    Path(&'static str, fn(&mut T, OsString)),
}

/// The one flag whose value may follow it with nothing between, as in `-Iinclude`.
const JOINED: &str = "I";

/// Applies the flags among `words` to `settings`, and gives the other words.
pub fn read<T>(
    flags: &[Flag<T>],
    words: Vec<OsString>,
    settings: &mut T,
) -> Result<Vec<OsString>, Diagnostic> {
    let (mut words, mut inputs) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        match word.strip_prefix("--").or(word.strip_prefix("-")) {
            _ if word == "--" => inputs.extend(&mut words),
            Some(flag) if !flag.is_empty() => {
                let (name, value) = split(flag);
                let found = flags.iter().find(|it| it.names.iter().any(|&known| name == known));
                let flag = found.ok_or_else(|| unknown(flags, &name.to_string_lossy()))?;
                flag.apply(value, &mut words, settings).map_err(|problem| {
                    Diagnostic::error(format!("`{}`: {problem}", spelt(&name.to_string_lossy())))
                })?;
            }
            _ => inputs.push(word),
        }
    }
    Ok(inputs)
}

/// A flag's name, and the value that stands in the same word.
fn split(flag: &OsStr) -> (&OsStr, Option<&OsStr>) {
    match (flag.strip_prefix(JOINED), flag.split_once("=")) {
        (Some(value), _) if !value.is_empty() => {
            (JOINED.as_ref(), value.strip_prefix("=").or(Some(value)))
        }
        (_, Some((name, value))) => (name, Some(value)),
        _ => (flag, None),
    }
}

fn spelt(name: &str) -> String {
    format!("{}{name}", if name.len() == 1 { "-" } else { "--" })
}

fn unknown<T>(flags: &[Flag<T>], name: &str) -> Diagnostic {
    let help = match nearest(name, flags.iter().map(|it| it.names[0]).filter(|it| it.len() > 1)) {
        Some(near) => format!("did you mean `{}`?", spelt(near)),
        None => "`gfxas mc --help` lists the flags".into(),
    };
    Diagnostic::error(format!("the flag `{}` is not supported", spelt(name))).with_help(help)
}

impl<T> Flag<T> {
    fn apply(
        &self,
        attached: Option<&OsStr>,
        following: &mut impl Iterator<Item = OsString>,
        settings: &mut T,
    ) -> Result<(), String> {
        let mut value = || {
            let value = attached.map(OsStr::to_owned).or_else(|| following.next());
            value.ok_or("this flag needs a value")
        };
        match self.action {
            Action::Switch(_) if attached.is_some() => {
                return Err("this flag takes no value".into());
            }
            Action::Switch(set) => set(settings),
            Action::Boolean(set) => set(settings, attached.map_or(Ok(true), boolean)?),
            Action::Text(_, set) => {
                set(settings, value()?.to_str().ok_or("the value is not UTF-8")?)?
            }
            Action::Path(_, set) => match value()? {
                path if path.is_empty() => return Err("the path is empty".into()),
                path => set(settings, path),
            },
        }
        Ok(())
    }

    /// The flag as an entry of clap's help.
    pub fn describe(&self) -> clap::Arg {
        let plain = clap::Arg::new(self.names[0]).help(self.help).hide(self.help.is_empty());
        let named = self.names.iter().fold(plain, |arg, &name| match name.parse::<char>() {
            Ok(letter) => arg.short(letter),
            Err(_) => arg.long(name),
        });
        match self.action {
            Action::Switch(_) => named.action(clap::ArgAction::SetTrue),
            Action::Boolean(_) => named.value_name("BOOL").num_args(0..=1).require_equals(true),
            Action::Text(value, _) | Action::Path(value, _) => named.value_name(value),
        }
    }
}

fn boolean(value: &OsStr) -> Result<bool, String> {
    match &*value.to_string_lossy().to_ascii_lowercase() {
        "1" | "true" | "t" | "yes" | "y" | "on" => Ok(true),
        "0" | "false" | "f" | "no" | "n" | "off" => Ok(false),
        _ => Err(format!("`{}` is neither `true` nor `false`", value.display())),
    }
}
