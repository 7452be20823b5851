//! clang-offload-bundler's command line, for a link to this program that has that name.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use gfxas::bundle::{self, Compression, Container, Format};
use gfxas::{Diagnostic, Target};

use super::binary::Binary;
use super::report::{self, Outcome, usage};
use super::{cc, files, table};

/// The variable through which a build asks clang-offload-bundler for a header version.
const VERSION_VARIABLE: &str = "COMPRESSED_BUNDLE_FORMAT_VERSION";

const ELF_MAGIC: &[u8] = b"\x7fELF";

const EXAMPLE: &str = "\
Every flag may also be written with one dash.

Example:
  clang-offload-bundler --compress --type=o --bundle-align=4096 \\
    --targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx942 \\
    --input=/dev/null --input=k.co --output=k.hipfb";

/// Bundle and unbundle code objects with clang-offload-bundler's command line
#[derive(Parser)]
#[command(name = "gfxas, in place of clang-offload-bundler version", version = cc::LLVM_VERSION)]
#[command(after_help = EXAMPLE)]
struct Flags {
    /// The type of the files
    #[arg(long = "type", value_name = "TYPE", value_parser = ["o", "bc"], required = true)]
    _type: String,
    /// The id of each entry
    #[arg(long, value_name = "IDS", value_delimiter = ',', required_unless_present = "list")]
    targets: Vec<String>,
    /// The contents of an entry, or the bundle to read
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
    #[arg(long, value_delimiter = ',', hide = true, conflicts_with = "input")]
    inputs: Vec<PathBuf>,
    /// The bundle to write, or the file for an entry
    #[arg(long, value_name = "FILE")]
    output: Vec<PathBuf>,
    #[arg(long, value_delimiter = ',', hide = true, conflicts_with = "output")]
    outputs: Vec<PathBuf>,
    /// Print the id of each entry
    #[arg(long, conflicts_with = "unbundle")]
    list: bool,
    /// Write entries to files
    #[arg(long)]
    unbundle: bool,
    /// Write an empty file for an entry that the bundle lacks
    #[arg(long)]
    allow_missing_bundles: bool,
    /// Start entries at multiples of this many bytes
    #[arg(long, value_name = "BYTES", default_value_t = 1)]
    bundle_align: usize,
    /// Compress with Zstandard
    #[arg(long)]
    compress: bool,
    // These change nothing that a reader of the bundle sees.
    #[arg(long, hide = true)]
    compression_level: Option<i32>,
    #[arg(long, hide = true)]
    verbose: bool,
}

pub fn run(words: Vec<OsString>) -> Outcome {
    let with_two_dashes = |word: OsString| match word.to_str() {
        Some(flag) if flag.len() > 2 && flag.starts_with('-') && !flag.starts_with("--") => {
            format!("-{flag}").into()
        }
        _ => word,
    };
    let words = cc::expand_response_files(words)?.into_iter().map(with_two_dashes);
    let words = std::iter::once("clang-offload-bundler".into()).chain(words);
    let mut flags = Flags::try_parse_from(words).map_err(report::unparsed)?;
    flags.input.append(&mut flags.inputs);
    flags.output.append(&mut flags.outputs);
    let ids: Vec<_> = flags.targets.iter().map(|id| normal_id(id)).collect::<Outcome<_>>()?;
    match (&flags.input[..], &flags.output[..]) {
        ([input], []) if flags.list => list(&Binary::open(input)?),
        ([input], outputs) if flags.unbundle && outputs.len() == ids.len() => {
            unbundle(&Binary::open(input)?, &ids, &flags)
        }
        _ if flags.list => Err(usage("`--list` takes one input and no output")),
        _ if flags.unbundle => {
            Err(usage("`--unbundle` takes one input, and one output for each target"))
        }
        (inputs, [output]) if inputs.len() == ids.len() => {
            files::write(output, &create(&ids, &flags)?)
        }
        _ => Err(usage("bundling takes one input for each target, and one output")),
    }
}

/// An id as clang-offload-bundler stores it: a kind, four parts of a triple, and a target id.
fn normal_id(id: &str) -> Outcome<String> {
    match id.splitn(6, '-').collect::<Vec<_>>()[..] {
        [kind, architecture, vendor, system, environment, ref target @ ..] => {
            let target = target.first().copied().unwrap_or_default();
            let environment = match environment {
                "" | "unknown" if system == "amdhsa" => "",
                "" => "unknown",
                _ => environment,
            };
            Ok([kind, architecture, vendor, system, environment, target].join("-"))
        }
        _ => Err(usage(format!("`{id}` is no id such as `hipv4-amdgcn-amd-amdhsa--gfx942`"))),
    }
}

fn create(ids: &[String], flags: &Flags) -> Outcome<Vec<u8>> {
    let contents = files::open_all(&flags.input)?;
    let entries: Vec<_> = ids.iter().zip(&contents).map(|(id, it)| (&**id, &**it)).collect();
    if entries.iter().any(|(id, bytes)| id.starts_with("host-") && bytes.starts_with(ELF_MAGIC)) {
        return Err(usage(
            "gfxas cannot add entries to a host object; the host input must be empty",
        ));
    }
    let mut compression = Compression::default();
    if let Some(version) = std::env::var(VERSION_VARIABLE).ok().and_then(|it| it.parse().ok()) {
        compression.version = version;
    }
    let mut format = Format::default();
    (format.align, format.compression) =
        (flags.bundle_align, flags.compress.then_some(compression));
    Ok(bundle::create(&entries, &format)?)
}

fn first_bundle(binary: &Binary) -> Outcome<bundle::Bundle<'_>> {
    let first = Container::open(binary.bytes()).and_then(|container| {
        container.bundles().next().unwrap_or_else(|| Err(Diagnostic::error("it holds no bundle")))
    });
    Ok(first.map_err(|error| binary.blame(error))?)
}

fn list(binary: &Binary) -> Outcome {
    let bundle = first_bundle(binary)?;
    let lines = bundle.entries().iter().map(|entry| format!("{}\n", gfxas::printable(entry.id())));
    table::print(&lines.collect::<String>())
}

fn unbundle(binary: &Binary, ids: &[String], flags: &Flags) -> Outcome {
    let bundle = first_bundle(binary)?;
    let find = |id: &String| {
        let same = bundle.entries().iter().find(|it| normal_id(it.id()).is_ok_and(|it| it == *id));
        let device = id.splitn(6, '-').last().and_then(|target| Target::parse(target).ok());
        match same.or_else(|| bundle.entries_for(&device?).first().copied()) {
            Some(entry) => Ok(bundle.contents(entry)),
            None if flags.allow_missing_bundles => Ok(&[][..]),
            None => Err(binary.blame(Diagnostic::error(format!("it has no entry `{id}`"))).into()),
        }
    };
    let contents = report::all(ids.iter().map(find))?;
    flags.output.iter().try_for_each(|path| files::refuse_replacing_input(path))?;
    flags.output.iter().zip(contents).try_for_each(|(path, bytes)| files::write(path, bytes))
}
