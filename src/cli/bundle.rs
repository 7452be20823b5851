//! `gfxas bundle`: list, extract, create and replace the entries of offload bundles.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use gfxas::bundle::{self, Compression, Format};
use gfxas::{Diagnostic, Location};
use serde_json::json;

use super::binary::{Binary, Choice, Member, no_match};
use super::files;
use super::report::{Failure, Outcome};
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
    /// A bundle, or a host library, program or object
    file: PathBuf,
    /// Print a JSON array, for scripts
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: Choice,
}

#[derive(clap::Args)]
pub struct Extract {
    /// A bundle, or a host library, program or object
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
    /// The version of the compression header; older runtimes know only 2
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

fn list(List { file, json, choice }: &List) -> Outcome {
    let binary = Binary::open(file)?;
    let method = |member: Member| member.bundle.compression().map(|used| used.method.name());
    if *json {
        let mut array = JsonArray::default();
        choice.each(&binary, |member| {
            array.extend([json!({
                "bundle": member.number,
                "bundle_offset": member.bundle.offset(),
                "compression": method(member),
                "entry": member.entry.id(),
                "target": member.entry.target_id(),
                "size": member.entry.size(),
            })])
        })?;
        return array.finish();
    }
    let mut rows = Vec::new();
    choice.each(&binary, |member| {
        let Member { number, entry, .. } = member;
        let stored = method(member).unwrap_or("plain");
        rows.push([number.to_string(), stored.into(), entry.size().to_string(), entry.id().into()]);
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
    let is_folder = output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator);
    if files::is_standard_stream(output) || count == 1 && !is_folder {
        return files::write(
            output,
            &choice.one(&binary, is_wanted, |one| one.contents().to_vec())?,
        );
    }
    fs::create_dir_all(output).map_err(|error| {
        let at = Location::file(output.display().to_string());
        Diagnostic::error(format!("cannot make a folder for {count} entries: {error}")).at(at)
    })?;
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
    files::write(&arguments.output, &bundle::create(&entries, &format).map_err(Failure::Usage)?)
}

fn replace(Replace { file, object, output, choice }: &Replace) -> Outcome {
    let (binary, object) = (Binary::open(file)?, Binary::open(object)?);
    let id = choice.entry.is_none().then(|| bundle::id_for(object.bytes()));
    let id = id.transpose().map_err(|fault| object.blame(fault))?;
    let is_wanted = |member: Member| id.as_ref().is_none_or(|id| member.entry.accepts(id));
    let (bundle, entry) =
        choice.one(&binary, is_wanted, |one| (one.bundle.clone(), one.entry.clone()))?;
    let pieces = choice.open(&binary)?.replace(&bundle, &entry, object.bytes());
    let pieces = pieces.map_err(|fault| binary.blame(fault))?;
    files::allow_replacing(file);
    files::write_with(output, |out| pieces.iter().try_for_each(|piece| out.write_all(piece)))?;
    // A patched program must still run.
    if let (Ok(original), true) = (fs::metadata(file), output.is_file() && file.is_file()) {
        fs::set_permissions(output, original.permissions()).map_err(|error| {
            let at = Location::file(output.display().to_string());
            Diagnostic::error(format!("cannot copy the permissions: {error}")).at(at)
        })?;
    }
    Ok(())
}
