//! llvm-mc's flags. Each may start with one dash or two, and take its value after `=` or a blank.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgAction, Parser, ValueEnum, builder::BoolishValueParser};
use gfxas::{CodeObjectVersion, Diagnostic, Limit, LinkOptions, Options, Os, Target, Triple};
use gfxas_asm::Product;

use crate::cli::asm::working_folder;
use crate::cli::language::{self, LanguageArgs, definition};

/// Tools that drive llvm-mc expect every faulty line of a large batch to be named.
const MOST_ERRORS: u64 = 100_000;

const EXAMPLE: &str = "\
Every flag may also be written with one dash.

Example:
  echo 'v_mov_b32 v1, v2' | gfxas mc -triple=amdgcn-amd-amdhsa -mcpu=gfx942 -show-encoding";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FileType {
    /// The statements after expansion.
    Asm,
    /// Nothing.
    Null,
    /// A relocatable object.
    Obj,
}

/// Assemble and disassemble with llvm-mc's command line
#[derive(Parser)]
#[command(name = "gfxas mc", version, args_override_self = true, after_help = EXAMPLE)]
pub struct Flags {
    /// The source, or the bytes to disassemble.
    #[arg(default_value = "-")]
    pub input: PathBuf,
    /// The output.
    #[arg(short, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// The triple, such as amdgcn-amd-amdhsa.
    #[arg(long, default_value = "amdgcn")]
    triple: String,
    /// The architecture.
    #[arg(long, value_parser = ["amdgcn", "r600"])]
    arch: Option<String>,
    /// The processor, such as gfx942; `help` lists them.
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Features, such as +wavefrontsize64,-xnack.
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// What to write.
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    filetype: FileType,
    /// Shows each instruction's bytes.
    #[arg(long, action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "1", default_value = "0")]
    #[arg(value_name = "BOOL", hide_default_value = true, hide_possible_values = true)]
    pub show_encoding: bool,
    /// Reads assembly; the default.
    #[arg(long, overrides_with = "disassemble")]
    assemble: bool,
    /// Reads bytes such as `0x00 0x00 0x81 0xbf`; those in `[ ]` are a block of their own.
    #[arg(long)]
    pub disassemble: bool,
    /// Reads the bytes to disassemble as bare pairs of hexadecimal digits.
    #[arg(long)]
    pub hex: bool,
    /// Defines a symbol.
    #[arg(long, value_name = "NAME=VALUE", value_parser = definition)]
    defsym: Vec<(String, i64)>,
    /// Adds a folder to search for included files.
    #[arg(short = 'I', value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// The code object version, unless the source names one.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(2..=6))]
    amdhsa_code_object_version: Option<u64>,
    /// Describes the source in DWARF.
    #[arg(short = 'g')]
    debug: bool,
    /// The DWARF version.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=5))]
    dwarf_version: Option<u16>,
    /// The working folder that DWARF records.
    #[arg(long, value_name = "FOLDER")]
    fdebug_compilation_dir: Option<String>,
    /// Replaces the start of paths in DWARF.
    #[arg(long, value_name = "OLD=NEW")]
    fdebug_prefix_map: Vec<String>,
    /// The source's name in DWARF.
    #[arg(long, value_name = "NAME")]
    main_file_name: Option<String>,
    /// Hides warnings.
    #[arg(long, short = 'W')]
    no_warn: bool,
    /// Makes warnings errors.
    #[arg(long)]
    fatal_warnings: bool,
    /// The limit on the size of an object.
    #[arg(long, value_name = "BYTES", default_value_t = LinkOptions::default().max_output_size)]
    pub max_output_size: u64,
    #[command(flatten)]
    language: LanguageArgs,
    // These change no byte and no instruction's text.
    #[arg(long, hide = true)]
    comment_column: Option<u32>,
    #[arg(long, hide = true, aliases = ["preserve-comments", "no-deprecated-warn", "color"])]
    position_independent: bool,
}

impl Flags {
    pub fn read(words: Vec<OsString>) -> Result<Self, clap::Error> {
        let mut takes_any_word = false;
        let normal = words.into_iter().map(|word| {
            let text = word.to_str().unwrap_or_default();
            let name = text.trim_start_matches('-');
            let is_flag = name.len() < text.len() && !std::mem::take(&mut takes_any_word);
            takes_any_word = is_flag && name == "mattr";
            let is_short = name.len() == 1 || name.starts_with("o=") || name.starts_with('I');
            match (is_flag && !name.is_empty(), is_short) {
                (true, true) => format!("-{name}").into(),
                (true, false) => format!("--{name}").into(),
                (false, _) => word,
            }
        });
        Self::try_parse_from(std::iter::once("gfxas mc".into()).chain(normal))
    }

    pub fn asks_for_processors(&self) -> bool {
        self.mcpu.as_deref() == Some("help")
    }

    fn triple(&self) -> Result<Triple, Diagnostic> {
        self.arch.as_deref().map(Triple::parse).transpose()?;
        Triple::parse(&self.triple)
    }

    /// The processor that is named, or else the placeholder that llvm-mc has for the triple.
    fn target(&self, triple: &Triple) -> Result<Target, Diagnostic> {
        let placeholder = if triple.os() == Os::Hsa { "generic-hsa" } else { "generic" };
        let named = self.mcpu.as_deref().filter(|name| !name.is_empty());
        Target::parse(named.or(triple.processor().map(|it| it.name)).unwrap_or(placeholder))
    }

    /// The options, which always have a target.
    pub fn options(&self) -> Result<Options, Diagnostic> {
        let mut options = Options::default();
        options.triple = self.triple()?;
        options.strict = false;
        options.code_object_version =
            self.amdhsa_code_object_version.and_then(CodeObjectVersion::new);
        options.definitions = self.defsym.clone();
        options.include_folders = self.include.clone();
        options.product = match self.filetype {
            FileType::Asm if self.show_encoding => Product::ListingWithEncodings,
            FileType::Asm => Product::Listing,
            FileType::Null => Product::Nothing,
            FileType::Obj => Product::Object,
        };
        options.warnings = match (self.no_warn, self.fatal_warnings) {
            (true, _) => gfxas_asm::Warnings::Hide,
            (_, true) => gfxas_asm::Warnings::Fail,
            _ => gfxas_asm::Warnings::Show,
        };
        options.limits[Limit::Errors] = MOST_ERRORS;
        self.language.apply(&mut options);
        let target = self.target(&options.triple)?;
        language::set_target(&mut options, Some(target), &self.mattr.join(","))?;
        self.describe_debugging(&mut options.debug);
        Ok(options)
    }

    fn describe_debugging(&self, debug: &mut gfxas::DebugInfo) {
        (debug.generate, debug.version) = (self.debug, self.dwarf_version);
        debug.folder = self.fdebug_compilation_dir.clone().unwrap_or_else(working_folder);
        debug.main_file = self.main_file_name.clone();
        for pair in &self.fdebug_prefix_map {
            let (old, new) = pair.split_once('=').unwrap_or((pair, ""));
            debug.prefix_map.push((old.into(), new.into()));
        }
    }
}
