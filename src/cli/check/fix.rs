//! `gfxas check --fix` and `--diff`: mended sources, written back or printed as a patch.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gfxas::bundle::Container;
use gfxas::{Diagnostic, Location};

use super::super::files;
use super::super::report::{self, Failure, Outcome};
use super::{Checked, Job, with_flags};

/// A file as it was read, and with all edits so far. Several sources may include it.
struct Change {
    /// The path as the user, or the source, gave it.
    path: PathBuf,
    before: Vec<u8>,
    after: Vec<u8>,
}

/// By each file's real path.
#[derive(Default)]
pub struct Changes {
    files: BTreeMap<PathBuf, Change>,
    edits: usize,
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

impl Changes {
    /// Mends one source in memory, and gives the findings that are left.
    pub(super) fn mend(&mut self, job: &Job, path: &Path) -> Outcome<Checked> {
        let name = files::input_name(path);
        match self.try_to_mend(job, path, &name) {
            Err(Failure::Input(errors)) => Ok(Checked::new(&name, Err(with_flags(errors)))),
            outcome => Ok(Checked::new(&name, Ok(outcome?))),
        }
    }

    fn try_to_mend(&mut self, job: &Job, path: &Path, name: &str) -> Outcome<gfxas::check::Report> {
        let contents = self.edited(path).map_or_else(|| files::read(path), Ok)?;
        if contents.starts_with(b"\x7fELF") || Container::recognizes(&contents) {
            let error = Diagnostic::error("only a source can be mended, and this is a binary");
            let help = "`gfxas disasm` gives a source that assembles back to it";
            return Err(error.at(Location::file(name)).with_help(help).into());
        }
        let load = |path: &Path| self.edited(path).map_or_else(|| files::load(path), Ok);
        let fixed =
            gfxas::check::fix(name, &contents, &job.assembly_for(path)?, &load, &job.options)?;
        self.edits += fixed.edits;
        self.record(path, contents, fixed.source);
        for (path, after) in fixed.included {
            self.record(&path, files::read(&path)?, after);
        }
        Ok(fixed.report)
    }

    fn edited(&self, path: &Path) -> Option<Vec<u8>> {
        self.files.get(&real_path(path)).map(|change| change.after.clone())
    }

    fn record(&mut self, path: &Path, before: Vec<u8>, after: Vec<u8>) {
        let new = || Change { path: path.into(), before, after: Vec::new() };
        self.files.entry(real_path(path)).or_insert_with(new).after = after;
    }

    fn changed(&self) -> impl Iterator<Item = &Change> {
        self.files.values().filter(|change| change.before != change.after)
    }

    pub fn is_empty(&self) -> bool {
        self.changed().next().is_none()
    }

    /// Writes the files that changed. Standard input goes to standard output, changed or not.
    pub fn write(&self, is_quiet: bool) -> Outcome {
        for Change { path, before, after } in self.files.values() {
            if files::is_standard_stream(path) || before != after {
                files::allow_replacing(path);
                files::write(path, after)?;
            }
        }
        let names: Vec<_> = self.changed().map(|change| files::input_name(&change.path)).collect();
        if !is_quiet && !names.is_empty() {
            let edits =
                if self.edits == 1 { "1 edit".into() } else { format!("{} edits", self.edits) };
            report::say(&format!("made {edits} in {}\n", gfxas::printable(&names.join(", "))));
        }
        Ok(())
    }

    /// Prints a patch for `patch -p0`.
    pub fn print_patch(&self) -> Outcome {
        let of_file =
            |it: &Change| gfxas_check::patch(&files::input_name(&it.path), &it.before, &it.after);
        let patch: Vec<_> = self.changed().flat_map(of_file).collect();
        let output = Path::new("-");
        // A terminal gets text, with control characters escaped. `patch` needs the file's own bytes.
        if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
            files::write_text(output, &String::from_utf8_lossy(&patch))
        } else {
            files::write(output, &patch)
        }
    }
}
