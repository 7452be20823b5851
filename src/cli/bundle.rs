//! `gfxas bundle`: list, extract, create and replace the entries of offload bundles.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use gfxas::bundle::{self, Compression, Format};
use gfxas::{Diagnostic, printable};
use serde::Serialize;

use super::binary::{Binary, Choice, Member, no_match};
use super::files;
use super::report::{self, Failure, Outcome};
use super::table::Align::{Left, Right};
use super::table::{JsonArray, print_table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the entries of bundles, or of the bundles in a host library
    #[command(after_help = "Example:\n  gfxas bundle list librocrand.so")]
    List(List),
    /// Write entries to files
    #[command(
        after_help = "Examples:\n  gfxas bundle extract kernels.hipfb --mcpu gfx942 -o k.co\n  \
                            gfxas bundle extract librocrand.so -o objects/"
    )]
    Extract(Extract),
    /// Bundle code objects, as clang-offload-bundler does
    #[command(
        after_help = "Example:\n  gfxas bundle create gfx942.co gfx1100.co --compress -o kernels.hipfb"
    )]
    Create(Create),
    /// Write a copy of a bundle or a host library with a new code object in it
    #[command(
        after_help = "Example:\n  gfxas bundle replace librocrand.so k.co -o patched/librocrand.so"
    )]
    Replace(Replace),
}

#[derive(clap::Args)]
pub struct List {
    /// A bundle, a kpack archive, or a host library, program or object
    file: PathBuf,
    /// Print a JSON array, for scripts
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: Choice,
}

#[derive(clap::Args)]
pub struct Extract {
    /// A bundle, a kpack archive, or a host library, program or object
    file: PathBuf,
    /// The file for one entry; a folder if it is one, ends in `/`, or several entries match
    #[arg(short, long, value_name = "PATH", default_value = ".")]
    output: PathBuf,
    #[command(flatten)]
    choice: Choice,
}

#[derive(clap::Args)]
pub struct Create {
    /// Code objects. Each gets the id that its header implies, unless given as ID=FILE
    #[arg(required = true, value_name = "[ID=]FILE")]
    inputs: Vec<PathBuf>,
    /// The bundle to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Compress with Zstandard
    #[arg(long)]
    compress: bool,
    /// The version of the compression header; ROCm 6 cannot read 3 [default: 2]
    #[arg(long, value_name = "2|3", requires = "compress", value_parser = clap::value_parser!(u16).range(2..=3))]
    compress_version: Option<u16>,
    /// Start entries at multiples of this many bytes
    #[arg(long, value_name = "BYTES", default_value_t = Format::default().align)]
    align: usize,
}

#[derive(clap::Args)]
pub struct Replace {
    /// A bundle, or a host library, program or object
    file: PathBuf,
    /// The new code object. It replaces the entry for its own target, unless --entry names another
    object: PathBuf,
    /// The new file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    choice: Choice,
}

pub fn run(command: Command) -> Outcome {
    match command {
        Command::List(arguments) => list(&arguments),
        Command::Extract(arguments) => extract(&arguments),
        Command::Create(arguments) => create(&arguments),
        Command::Replace(arguments) => replace(&arguments),
    }
}

/// One item of `bundle list --json`.
#[derive(Serialize)]
struct EntryRecord<'a> {
    bundle: usize,
    bundle_offset: usize,
    host_file: Option<&'a str>,
    compression: Option<&'static str>,
    entry: &'a str,
    target: Option<&'a str>,
    size: usize,
}

impl<'a> EntryRecord<'a> {
    fn new(Member { number, bundle, entry }: Member<'a, '_>) -> Self {
        Self {
            bundle: number,
            bundle_offset: bundle.offset(),
            host_file: bundle.host_file(),
            compression: bundle.compression().map(|used| used.method.name()),
            entry: entry.id(),
            target: entry.target_id(),
            size: entry.size(),
        }
    }

    fn row(&self) -> [String; 4] {
        let stored = self.compression.unwrap_or("plain");
        let host_file = self.host_file.map(|name| format!("  for {name}")).unwrap_or_default();
        let entry = [self.entry, &host_file].concat();
        [self.bundle.to_string(), stored.into(), self.size.to_string(), entry]
    }
}

fn list(List { file, json, choice }: &List) -> Outcome {
    let binary = Binary::open(file)?;
    if *json {
        let mut array = JsonArray::default();
        choice.each(&binary, |member| array.extend([EntryRecord::new(member)]))?;
        return array.finish();
    }
    let mut rows = Vec::new();
    choice.each(&binary, |member| {
        rows.push(EntryRecord::new(member).row());
        Ok(())
    })?;
    print_table([("bundle", Right), ("stored", Left), ("bytes", Right), ("entry", Left)], &rows)
}

fn extract(Extract { file, output, choice }: &Extract) -> Outcome {
    let binary = Binary::open(file)?;
    let is_wanted = |member: Member| member.entry.size() > 0 || choice.entry.is_some();
    // This first walk also finds any damage before a file is written.
    let mut count = 0;
    choice.each(&binary, |member| {
        count += usize::from(is_wanted(member));
        Ok(())
    })?;
    if count == 0 {
        return Err(no_match(&binary));
    }
    if files::is_standard_stream(output) || count == 1 && !files::names_folder(output) {
        return files::write(
            output,
            &choice.one(&binary, is_wanted, |one| one.contents().to_vec())?,
        );
    }
    if !output.is_dir() {
        files::create_folder(output)?;
        let (name, entries) =
            (output.to_string_lossy(), if count == 1 { "entry" } else { "entries" });
        report::say(&format!("made the folder `{}` for {count} {entries}\n", printable(&name)));
    }
    let mut taken = HashSet::new();
    choice.each(&binary, |member| {
        if !is_wanted(member) {
            return Ok(());
        }
        let mut name = format!("{}.{}", member.number, member.entry.file_name());
        if taken.contains(&name) {
            name = format!("{}.{}.{}", member.number, taken.len(), member.entry.file_name());
        }
        let path = output.join(&name);
        taken.insert(name);
        files::write(&path, member.contents())
    })
}

/// The id and the contents that `[ID=]FILE` stands for.
fn read_entry(input: &Path) -> Outcome<(String, Binary)> {
    if let Some((id, path)) =
        input.to_str().and_then(|text| text.split_once('=')).filter(|_| !input.exists())
    {
        return Ok((id.to_owned(), Binary::open(path.as_ref())?));
    }
    let binary = Binary::open(input)?;
    let id = bundle::id_for(binary.bytes());
    Ok((id.map_err(|fault| binary.blame(fault.with_help("give its id, as ID=FILE")))?, binary))
}

fn create(arguments: &Create) -> Outcome {
    let inputs =
        arguments.inputs.iter().map(|input| read_entry(input)).collect::<Outcome<Vec<_>>>()?;
    let mut entries: Vec<_> = inputs.iter().map(|(id, binary)| (&**id, binary.bytes())).collect();
    if !entries.iter().any(|(id, _)| id.starts_with("host-")) {
        entries.insert(0, (bundle::HOST_ID, &[]));
    }
    let mut compression = Compression::default();
    compression.version = arguments.compress_version.unwrap_or(compression.version);
    let mut format = Format::default();
    format.align = arguments.align;
    format.compression = arguments.compress.then_some(compression);
    // A bundle of nothing can fail only through the flags.
    bundle::create(&[], &format).map_err(Failure::Usage)?;
    files::write(&arguments.output, &bundle::create(&entries, &format)?)
}

fn replace(Replace { file, object, output, choice }: &Replace) -> Outcome {
    let (binary, object) = (Binary::open(file)?, Binary::open(object)?);
    let id = choice.entry.is_none().then(|| bundle::id_for(object.bytes()));
    let id = id.transpose().map_err(|error| object.blame(error))?;
    let is_wanted = |member: Member| id.as_ref().is_none_or(|id| member.entry.accepts(id));
    let chosen = choice.one(&binary, is_wanted, |one| (one.bundle.clone(), one.entry.clone()));
    let (bundle, entry) = chosen.map_err(|failure| match (failure, &id) {
        (Failure::Input(errors), Some(id)) => {
            let note = |it: Diagnostic| it.with_note(format!("the replacement is for {id}"), None);
            Failure::Input(errors.into_iter().map(note).collect())
        }
        (failure, _) => failure,
    })?;
    let pieces = choice.open(&binary)?.replace(&bundle, &entry, object.bytes());
    let pieces = pieces.map_err(|error| binary.blame(error))?;
    let is_new = !output.exists();
    files::allow_replacing(file);
    files::write_with(output, |out| pieces.iter().try_for_each(|piece| out.write_all(piece)))?;
    // The patched copy of a program must run as the original does.
    if is_new && output.is_file() && file.is_file() {
        let copied =
            fs::metadata(file).and_then(|it| fs::set_permissions(output, it.permissions()));
        copied
            .map_err(|error| files::io_error("copy the permissions", output.display(), &error))?;
    }
    Ok(())
}
