//! Binary inputs: code objects, and bundles or host libraries in which the user picks entries.

use std::path::Path;

use gfxas::bundle::{Bundle, Container, Entry};
use gfxas::{Diagnostic, Location, Target};

use super::files;
use super::report::{Failure, Outcome};

/// The most entries that a message lists.
const LISTED: usize = 12;

/// A file's name and contents.
pub struct Binary {
    pub name: String,
    bytes: files::Contents,
}

impl Binary {
    pub fn open(path: &Path) -> Outcome<Self> {
        Ok(Self { name: files::input_name(path), bytes: files::open(path)? })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn is_elf(&self) -> bool {
        self.bytes.starts_with(b"\x7fELF")
    }

    /// Says that a fault is in this file.
    pub fn blame(&self, fault: Diagnostic) -> Diagnostic {
        fault.at(Location::file(&self.name))
    }
}

// Which entries of a bundle or a library are meant.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Choosing from a bundle or a library")]
pub struct Choice {
    /// Only the code that this device would load, such as gfx942 or gfx90a:xnack-
    #[arg(long, value_name = "TARGET", value_parser = target)]
    pub mcpu: Option<Target>,
    /// Only this bundle, numbered as `gfxas bundle list` shows
    #[arg(long, value_name = "NUMBER")]
    pub bundle: Option<usize>,
    /// Only entries with this whole id
    #[arg(long, value_name = "ID")]
    pub entry: Option<String>,
    /// The most bytes that a compressed bundle may unpack to
    #[arg(long, value_name = "BYTES", default_value_t = Container::MAX_DECOMPRESSED)]
    max_decompressed: u64,
}

fn target(id: &str) -> Result<Target, String> {
    Target::parse(id).map_err(|fault| match fault.help {
        Some(help) => format!("{}; {help}", fault.message),
        None => fault.message,
    })
}

/// An entry, and the bundle that it is in.
#[derive(Clone, Copy)]
pub struct Member<'b, 'a> {
    pub number: usize,
    pub bundle: &'b Bundle<'a>,
    pub entry: &'b Entry,
}

impl<'b> Member<'b, '_> {
    pub fn contents(&self) -> &'b [u8] {
        self.bundle.contents(self.entry)
    }

    /// Whether it is meant to hold GPU code. Bundles start with an entry for the host.
    pub fn is_for_gpu(&self) -> bool {
        self.entry.target_id().is_some() && self.entry.size() > 0
    }

    /// Whether it holds GPU code with a kernel for each of these names.
    pub fn has_kernels(&self, names: &[String]) -> bool {
        self.is_for_gpu()
            && names.iter().all(|name| gfxas_disasm::has_kernel(self.contents(), name))
    }

    /// What messages call it.
    pub fn name_in(&self, binary: &Binary) -> String {
        format!("{}({}:{})", binary.name, self.number, self.entry.id())
    }

    fn flags(&self) -> String {
        format!("--bundle {} --entry {}", self.number, self.entry.id())
    }
}

impl Choice {
    pub fn open<'a>(&self, binary: &'a Binary) -> Outcome<Container<'a>> {
        let container = Container::open(binary.bytes()).map_err(|fault| binary.blame(fault))?;
        Ok(container.with_max_decompressed(self.max_decompressed))
    }

    fn entries_of<'b>(&self, bundle: &'b Bundle) -> Vec<&'b Entry> {
        let all = bundle.entries().iter();
        match (&self.entry, &self.mcpu) {
            (None, None) => all.collect(),
            (None, Some(device)) => bundle.entries_for(device),
            (Some(id), device) => all
                .filter(|entry| entry.id() == id && device.is_none_or(|it| entry.runs_on(&it)))
                .collect(),
        }
    }

    /// Visits the chosen entries in file order.
    pub fn each<'a>(
        &self,
        binary: &'a Binary,
        mut visit: impl FnMut(Member<'_, 'a>) -> Outcome,
    ) -> Outcome {
        let needed = self.bundle.map_or(usize::MAX, |number| number.saturating_add(1));
        for (number, bundle) in self.open(binary)?.bundles().enumerate().take(needed) {
            let bundle = &bundle.map_err(|fault| binary.blame(fault))?;
            if self.bundle.is_none_or(|chosen| chosen == number) {
                let chosen = self.entries_of(bundle).into_iter();
                chosen.map(|entry| Member { number, bundle, entry }).try_for_each(&mut visit)?;
            }
        }
        Ok(())
    }

    /// What `keep` makes of the one chosen entry that `is_wanted`. None, or several, is an error.
    pub fn one<'a, T>(
        &self,
        binary: &'a Binary,
        is_wanted: impl Fn(Member) -> bool,
        keep: impl Fn(Member<'_, 'a>) -> T,
    ) -> Outcome<T> {
        let (mut first, mut listed, mut count) = (None, Vec::new(), 0);
        self.each(binary, |member| {
            if is_wanted(member) {
                first.get_or_insert_with(|| keep(member));
                listed.extend((count < LISTED).then(|| member.flags()));
                count += 1;
            }
            Ok(())
        })?;
        match first {
            Some(only) if count == 1 => Ok(only),
            Some(_) => {
                let fault = Diagnostic::error(format!("{count} entries match, and one is needed"))
                    .with_help("narrow the choice with `--mcpu`, `--bundle` or `--entry`");
                let fault =
                    listed.into_iter().fold(fault, |fault, flags| fault.with_note(flags, None));
                Err(binary.blame(fault).into())
            }
            None => Err(no_match(binary)),
        }
    }
}

pub fn no_match(binary: &Binary) -> Failure {
    let mut error = Diagnostic::error("no entry matches");
    let first = Container::open(binary.bytes()).ok().and_then(|it| it.bundles().next()?.ok());
    let targets = first.iter().flat_map(|bundle| bundle.entries()).filter_map(Entry::target_id);
    let targets = targets.collect::<Vec<_>>().join(", ");
    if !targets.is_empty() {
        error = error.with_note(format!("bundle 0 has code for {targets:.1000}"), None);
    }
    let help = "`gfxas bundle list` shows the entries, and `gfxas info` their kernels";
    binary.blame(error.with_help(help)).into()
}
