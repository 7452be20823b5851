//! `gfxas analyze`: live registers, occupancy, loops, and waits that could be weaker.

use std::path::{Path, PathBuf};

use gfxas::Source;
use gfxas::analyze::{self, Analysis};
use gfxas::bundle::Container;

use super::asm::SourceArgs;
use super::binary::{Binary, Choice, no_match};
use super::report::{self, Outcome};
use super::table::{JsonArray, print};
use super::{files, project};

const EXAMPLES: &str = "\
Examples:
  gfxas analyze gemm.s --mcpu gfx942
  gfxas analyze matmul.hsaco --dynamic-lds 32768 --html matmul.html
  gfxas analyze librocrand.so --mcpu gfx90a --kernel init_engines_kernel --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("mcpu", |arg| arg.help_heading(None).help(
    "The processor of a source that names none; in a bundle or a library, the one to analyze"
)))]
pub struct Args {
    /// Sources, code objects, offload bundles or host libraries; - is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Only this kernel or function; a C++ name needs no parameters. May be repeated
    #[arg(long = "kernel", value_name = "NAME")]
    kernels: Vec<String>,
    /// Also analyze the functions that are no kernel
    #[arg(long)]
    functions: bool,
    /// The LDS that the launch adds to each workgroup, such as Triton's `shared`
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    dynamic_lds: u32,
    /// Print a JSON array with one item for each kernel
    #[arg(long)]
    json: bool,
    /// Also write a page with a plot of live registers, tied to the listing
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The most bytes of code to analyze in one source or code object
    #[arg(long, value_name = "BYTES", default_value_t = gfxas::check::Options::MAX_CODE_SIZE)]
    max_code_size: u64,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    choice: Choice,
}

pub fn run(args: &Args) -> Outcome {
    let mut options = analyze::Options::default();
    options.kernels.clone_from(&args.kernels);
    (options.functions, options.dynamic_lds) = (args.functions, args.dynamic_lds);
    options.for_page = args.html.is_some();
    (options.check.device, options.check.max_code_size) = (args.choice.mcpu, args.max_code_size);
    let prints = !args.html.as_deref().is_some_and(files::is_standard_stream);
    let (mut array, mut separator, mut kept) = (JsonArray::default(), "", Vec::new());
    let mut show = |analysis: Analysis| {
        report::show(&analysis.warnings);
        if prints && args.json {
            array.extend(&analysis.kernels)?;
        } else if prints && !analysis.kernels.is_empty() {
            print(&format!("{}{analysis}", std::mem::replace(&mut separator, "\n")))?;
        }
        kept.extend(options.for_page.then_some(analysis));
        Ok(())
    };
    let outcome =
        report::all(args.inputs.iter().map(|path| args.each_in(path, &options, &mut show)));
    if prints && args.json {
        array.finish()?;
    }
    outcome?;
    args.html.iter().try_for_each(|path| files::write(path, analyze::page(&kept).as_bytes()))
}

impl Args {
    fn each_in(
        &self,
        path: &Path,
        options: &analyze::Options,
        show: &mut dyn FnMut(Analysis) -> Outcome,
    ) -> Outcome {
        let file = Binary::open(path)?;
        if Container::recognizes(file.bytes()) {
            let mut found = false;
            self.choice.each(&file, |member| {
                if !member.has_kernels(&self.kernels) {
                    return Ok(());
                }
                found = true;
                show(analyze::binary(&member.name_in(&file), member.contents(), options)?)
            })?;
            return if found { Ok(()) } else { Err(no_match(&file)) };
        }
        if file.is_elf() {
            return show(analyze::binary(&file.name, file.bytes(), options)?);
        }
        let assembly = project::options_for(path, &self.source.options(self.choice.mcpu)?)?;
        show(analyze::source(
            &Source::decode(&file.name, file.bytes()),
            &assembly,
            &files::load,
            options,
        )?)
    }
}
