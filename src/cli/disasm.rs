//! `gfxas disasm`: a binary as source that assembles back to it.

use std::io;
use std::path::PathBuf;

use gfxas::bundle::Container;
use gfxas::disasm::{Disassembly, Options};
use gfxas::{Diagnostic, Dialect, LlvmVersion, Location, WaveSize};

use super::binary::{Binary, Choice, Member};
use super::files;
use super::report::{self, Failure, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  gfxas disasm k.co -o k.s\n  \
                        gfxas disasm librocrand.so --mcpu gfx1030 --kernel init_engines_kernel --listing\n  \
                        gfxas disasm code.bin --mcpu gfx942")]
pub struct Args {
    /// A code object, an offload bundle, a host library, or bare instructions with --mcpu
    file: PathBuf,
    /// The source file to write
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Only this kernel and what it refers to; a C++ name needs no parameters. May be repeated
    #[arg(long = "kernel", value_name = "NAME")]
    kernels: Vec<String>,
    /// Show each instruction's address and encoding in a comment
    #[arg(long)]
    listing: bool,
    /// Read the file as bare instructions, whatever it starts with
    #[arg(long, requires = "mcpu")]
    raw: bool,
    /// The wave size, where no kernel states one
    #[arg(long, value_name = "32|64", value_parser = wave_size)]
    wave: Option<WaveSize>,
    /// The LLVM release whose syntax to print [default: the one that fits the code]
    #[arg(long, value_name = "llvm22|llvm23")]
    dialect: Option<Dialect>,
    /// Features as LLVM lists them, such as +real-true16,+wavefrontsize64
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    mattr: Option<String>,
    /// When to colour the source
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
    #[command(flatten)]
    choice: Choice,
}

fn wave_size(lanes: &str) -> Result<WaveSize, &'static str> {
    match lanes {
        "32" => Ok(WaveSize::Wave32),
        "64" => Ok(WaveSize::Wave64),
        _ => Err("a wave has 32 or 64 lanes"),
    }
}

pub fn run(args: &Args) -> Outcome {
    if let (Some(target), Some(wave)) = (args.choice.mcpu, args.wave)
        && !target.supports_wave(wave)
    {
        let message = format!("{} has no wave{}", target.processor.name, wave.lanes());
        return Err(Failure::Usage(Diagnostic::error(message)));
    }
    gfxas_target::check_features(args.mattr.as_deref().unwrap_or_default())
        .map_err(Failure::Usage)?;
    let (binary, options) = (Binary::open(&args.file)?, args.options());
    let bytes = binary.bytes();
    if !args.raw && Container::recognizes(bytes) {
        let is_wanted = |member: Member| member.has_kernels(&args.kernels);
        let (name, code) = args
            .choice
            .one(&binary, is_wanted, |one| (one.name_in(&binary), one.contents().to_vec()))?;
        return args.print(&name, Disassembly::new(&code, &options));
    }
    let disassembly = match args.choice.mcpu {
        _ if !args.raw && binary.is_elf() => Disassembly::new(bytes, &options),
        Some(target) => Disassembly::of_code(bytes, target, &options),
        None => Err(Diagnostic::error("not a code object, an offload bundle or a host library")
            .with_help("to read it as bare instructions, name their processor with `--mcpu`")),
    };
    args.print(&binary.name, disassembly)
}

impl Args {
    fn options(&self) -> Options {
        let mut options = Options::default();
        options.kernels.clone_from(&self.kernels);
        options.listing = self.listing;
        options.target = self.choice.mcpu;
        options.wave = self.wave;
        let release =
            |dialect| if dialect < Dialect::Llvm23 { LlvmVersion::V22 } else { LlvmVersion::V23 };
        options.dialect = self.dialect.map(release);
        options.features = self.mattr.clone().unwrap_or_default();
        options.color = match self.color {
            clap::ColorChoice::Auto => {
                files::is_standard_stream(&self.output)
                    && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
            }
            choice => choice == clap::ColorChoice::Always,
        };
        options
    }

    fn print(&self, name: &str, disassembly: Result<Disassembly, Diagnostic>) -> Outcome {
        let locate = |diagnostic: Diagnostic| diagnostic.at(Location::file(name));
        let disassembly = disassembly.map_err(locate)?;
        files::write_with(&self.output, |out| disassembly.write_to(out))?;
        report::show(&disassembly.warnings().into_iter().map(locate).collect::<Vec<_>>());
        // The process ends now, which frees it faster.
        std::mem::forget(disassembly);
        Ok(())
    }
}
