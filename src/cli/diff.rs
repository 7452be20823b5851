//! `gfxas diff`: what differs between the kernels of two sources or binaries.

use std::path::{Path, PathBuf};

use gfxas::bundle::Container;
use gfxas::diff::{self, Diff};
use gfxas::{Assembly, Diagnostic, Source};

use super::asm::SourceArgs;
use super::binary::{Binary, Choice, no_match};
use super::report::{self, Failure, Outcome};
use super::table::{JsonArray, print};
use super::{files, project};

const EXAMPLES: &str = "\
Examples:
  gfxas diff fast.co slow.co
  gfxas diff gemm.co gemm.s
  gfxas diff old/librocrand.so new/librocrand.so --mcpu gfx90a --kernel init_engines_kernel

The status is 0 if both are the same, 1 if they differ, and 2 if either cannot be read.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("mcpu", |arg| arg.help_heading(None).help(
    "The processor of a source that names none; in a bundle or a library, the one to compare"
)))]
pub struct Args {
    /// A source, a code object, an offload bundle or a host library
    old: PathBuf,
    /// Its new version, in any of those forms
    new: PathBuf,
    /// Only this kernel or function; a C++ name needs no parameters. May be repeated
    #[arg(long = "kernel", value_name = "NAME")]
    kernels: Vec<String>,
    /// The unchanged lines to show around each change
    #[arg(short = 'U', long, value_name = "LINES", default_value_t = 3)]
    context: usize,
    /// Print a JSON array with one item for each pair of code objects
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    choice: Choice,
}

/// One of the code objects that an input holds.
struct CodeObject {
    name: String,
    /// The target id of its entry, if it comes from a bundle.
    target: Option<String>,
    /// `None` where it is the whole input.
    bytes: Option<Vec<u8>>,
}

pub fn run(args: &Args) -> Outcome {
    // As with diff, status 1 means only that the inputs differ.
    match args.compare() {
        Ok(true) => Ok(()),
        Ok(false) => Err(Failure::Input(Vec::new())),
        Err(Failure::Input(mut errors)) => {
            let last = errors.pop();
            report::show(&errors);
            Err(last.map_or(Failure::Input(Vec::new()), Failure::Usage))
        }
        Err(usage) => Err(usage),
    }
}

impl Args {
    /// Prints the differences, and says whether there were none.
    fn compare(&self) -> Outcome<bool> {
        let (old_file, new_file) = (Binary::open(&self.old)?, Binary::open(&self.new)?);
        let old = self.code_objects(&self.old, &old_file)?;
        let new = self.code_objects(&self.new, &new_file)?;
        let mut options = diff::Options::default();
        (options.context, options.kernels) = (self.context, self.kernels.clone());
        let (mut array, mut are_same) = (JsonArray::default(), true);
        for (old, new) in pair_up(&old, &new)? {
            let (old, new) = (old.named(&old_file), new.named(&new_file));
            let diff: Diff = diff::binaries(old, new, &options)?;
            are_same &= diff.is_empty();
            if self.json { array.extend([diff])? } else { print(&format!("{diff:#}"))? }
        }
        if self.json {
            array.finish()?;
        }
        Ok(are_same)
    }

    fn code_objects(&self, path: &Path, file: &Binary) -> Outcome<Vec<CodeObject>> {
        if !Container::recognizes(file.bytes()) {
            let bytes = (!file.is_elf()).then(|| self.assemble(path, file)).transpose()?;
            return Ok(vec![CodeObject { name: file.name.clone(), target: None, bytes }]);
        }
        let mut objects = Vec::new();
        self.choice.each(file, |member| {
            objects.extend(member.has_kernels(&self.kernels).then(|| CodeObject {
                name: member.name_in(file),
                target: member.entry.target_id().map(str::to_owned),
                bytes: Some(member.contents().to_vec()),
            }));
            Ok(())
        })?;
        if objects.is_empty() { Err(no_match(file)) } else { Ok(objects) }
    }

    fn assemble(&self, path: &Path, file: &Binary) -> Outcome<Vec<u8>> {
        let options = project::options_for(path, &self.source.options(self.choice.mcpu)?)?;
        let assembly =
            Assembly::new(&Source::decode(&file.name, file.bytes()), &options, &files::load)?;
        report::show(&assembly.warnings);
        Ok(assembly.object())
    }
}

impl CodeObject {
    fn named<'a>(&'a self, file: &'a Binary) -> (&'a str, &'a [u8]) {
        (&self.name, self.bytes.as_deref().unwrap_or(file.bytes()))
    }
}

/// Pairs the entries of two bundles by their targets, and those of one target in their order.
fn pair_up<'o>(
    old: &'o [CodeObject],
    new: &'o [CodeObject],
) -> Outcome<Vec<(&'o CodeObject, &'o CodeObject)>> {
    let [old, new] = [old, new].map(|objects| {
        let mut sorted = Vec::from_iter(objects);
        sorted.sort_by_key(|object| &object.target);
        sorted
    });
    let have_same_targets = old.iter().map(|it| &it.target).eq(new.iter().map(|it| &it.target));
    if have_same_targets || old.len() == 1 && new.len() == 1 {
        return Ok(old.into_iter().zip(new).collect());
    }
    let message = format!(
        "the inputs hold {} and {} code objects, whose targets do not pair up",
        old.len(),
        new.len()
    );
    let help = "pick the ones to compare with `--mcpu`, `--kernel`, `--bundle` or `--entry`";
    Err(Diagnostic::error(message).with_help(help).into())
}
