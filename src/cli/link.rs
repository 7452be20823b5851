//! `gfxas link`: relocatable objects to a loadable code object.

use std::path::{Path, PathBuf};

use gfxas::{BuildId, LinkOptions};

use super::files;
use super::report::Outcome;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gfxas link gemm.o helpers.o -o kernels.co")]
pub struct Args {
    /// Relocatable objects; - is standard input
    #[arg(required = true, value_name = "OBJECT")]
    inputs: Vec<PathBuf>,

    /// The code object to write; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    linking: LinkArgs,
}

// The flags of every command that links.
#[derive(clap::Args)]
pub struct LinkArgs {
    /// Leave symbols that no input defines for the loader
    #[arg(long)]
    allow_undefined: bool,

    /// Add a build id: sha1, md5, fast, or 0x and hex digits
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "sha1")]
    build_id: Option<BuildId>,

    /// The limit on the size of the output
    #[arg(long, value_name = "BYTES", default_value_t = LinkOptions::default().max_output_size)]
    max_output_size: u64,
}

impl LinkArgs {
    pub fn options(&self) -> LinkOptions {
        let mut options = LinkOptions::default();
        options.allow_undefined = self.allow_undefined;
        options.build_id = self.build_id.clone();
        options.max_output_size = self.max_output_size;
        options
    }
}

pub fn run(args: Args) -> Outcome {
    link_files(&args.inputs, &args.output, &args.linking.options())
}

pub fn link_files(inputs: &[PathBuf], output: &Path, options: &LinkOptions) -> Outcome {
    let names: Vec<_> = inputs.iter().map(|path| files::input_name(path)).collect();
    let contents = files::open_all(inputs)?;
    let objects: Vec<_> =
        names.iter().zip(&contents).map(|(name, bytes)| (&**name, &**bytes)).collect();
    files::write(output, &gfxas::link(&objects, options)?)
}
