//! llvm-mc's flags, and the options that they stand for.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use gfxas::{Diagnostic, Dialect, Limit, LinkOptions, Options, Os, Target, Triple};
use gfxas_asm::Product;

use super::syntax::Action::{Boolean, Path, Switch, Text};
use super::syntax::{self, Flag};
use crate::cli::asm::{code_object_version, working_folder};
use crate::cli::language::{self, LanguageArgs, definition};

/// Tools that drive llvm-mc expect every faulty line of a large batch to be named.
const MOST_ERRORS: u64 = 100_000;

pub const ABOUT: &str = "Assemble and disassemble with llvm-mc's command line";

const EXAMPLE: &str = "\
Every flag may also be written with one dash.

Example:
  echo 'v_mov_b32 v1, v2' | gfxas mc -triple=amdgcn-amd-amdhsa -mcpu=gfx942 -show-encoding";

const FLAGS: &[Flag<Flags>] = &[
    Flag {
        names: &["o"],
        action: Path("FILE", |it, path| it.output = path.into()),
        help: "The output [default: -]",
    },
    Flag {
        names: &["triple"],
        action: Text("TRIPLE", |it, text| put(&mut it.triple, text)),
        help: "The triple, such as amdgcn-amd-amdhsa [default: amdgcn]",
    },
    Flag {
        names: &["arch"],
        action: Text("ARCH", |it, text| put(&mut it.arch, text.to_owned())),
        help: "The architecture, which must be amdgcn",
    },
    Flag {
        names: &["mcpu"],
        action: Text("NAME", |it, text| put(&mut it.mcpu, text.to_owned())),
        help: "The processor, such as gfx942; `help` lists them",
    },
    Flag {
        names: &["mattr"],
        action: Text("LIST", |it, text| add(&mut it.mattr, text.into())),
        help: "Features, such as +wavefrontsize64,-xnack",
    },
    Flag {
        names: &["filetype"],
        action: Text("TYPE", |it, text| put(&mut it.filetype, file_type(text)?)),
        help: "What to write: obj for an object, asm for the expanded source, or null [default: asm]",
    },
    Flag {
        names: &["show-encoding"],
        action: Boolean(|it, is_on| it.show_encoding = is_on),
        help: "Shows each instruction's bytes",
    },
    Flag {
        names: &["assemble"],
        action: Switch(|it| it.disassemble = false),
        help: "Reads assembly, which is the default",
    },
    Flag {
        names: &["disassemble"],
        action: Switch(|it| it.disassemble = true),
        help: "Reads bytes such as `0x00 0x00 0x81 0xbf`; those in `[ ]` are a block of their own",
    },
    Flag {
        names: &["hex"],
        action: Switch(|it| it.hex = true),
        help: "Reads the bytes to disassemble as bare pairs of hexadecimal digits",
    },
    Flag {
        names: &["defsym"],
        action: Text("NAME=VALUE", |it, text| add(&mut it.options.definitions, definition(text)?)),
        help: "Defines a symbol",
    },
    Flag {
        names: &["I"],
        action: Path("FOLDER", |it, path| it.options.include_folders.push(path.into())),
        help: "Adds a folder to search for included files",
    },
    Flag {
        names: &["amdhsa-code-object-version"],
        action: Text("N", |it, text| {
            put(&mut it.options.code_object_version, code_object_version(text)?)
        }),
        help: "The code object version, unless the source names one",
    },
    Flag {
        names: &["g"],
        action: Switch(|it| it.options.debug.generate = true),
        help: "Describes the source in DWARF",
    },
    Flag {
        names: &["dwarf-version"],
        action: Text("N", |it, text| {
            put(&mut it.options.debug.version, number(text, 2..=5)? as u16)
        }),
        help: "The DWARF version",
    },
    Flag {
        names: &["fdebug-compilation-dir"],
        action: Text("FOLDER", |it, text| put(&mut it.debug_folder, text.to_owned())),
        help: "The working folder that DWARF records",
    },
    Flag {
        names: &["fdebug-prefix-map"],
        action: Text("OLD=NEW", |it, text| {
            let (old, new) = text.split_once('=').unwrap_or((text, ""));
            add(&mut it.options.debug.prefix_map, (old.into(), new.into()))
        }),
        help: "Replaces the start of paths in DWARF",
    },
    Flag {
        names: &["main-file-name"],
        action: Text("NAME", |it, text| put(&mut it.options.debug.main_file, text.to_owned())),
        help: "The source's name in DWARF",
    },
    Flag {
        names: &["no-warn", "W"],
        action: Switch(|it| it.no_warn = true),
        help: "Hides warnings",
    },
    Flag {
        names: &["fatal-warnings"],
        action: Switch(|it| it.fatal_warnings = true),
        help: "Makes warnings errors",
    },
    Flag {
        names: &["max-output-size"],
        action: Text("BYTES", |it, text| put(&mut it.max_output_size, number(text, 0..=u64::MAX)?)),
        help: "The limit on the size of an object [default: 1 GiB]",
    },
    Flag {
        names: &["dialect"],
        action: Text("NAME", |it, text| put(&mut it.language.dialect, text.parse::<Dialect>()?)),
        help: language::DIALECT_HELP,
    },
    Flag {
        names: &["limit"],
        action: Text("NAME=N", |it, text| add(&mut it.language.limits, language::limit(text)?)),
        help: language::LIMIT_HELP,
    },
    Flag {
        names: &["help", "h"],
        action: Switch(|it| it.task = Task::ShowHelp),
        help: "Print help",
    },
    Flag {
        names: &["version", "V"],
        action: Switch(|it| it.task = Task::ShowVersion),
        help: "Print version",
    },
    // These change no byte and no instruction's text.
    Flag {
        names: &["comment-column"],
        action: Text("N", |_, text| number(text, 0..=u32::MAX.into()).map(drop)),
        help: "",
    },
    Flag {
        names: &["position-independent", "preserve-comments", "no-deprecated-warn", "color"],
        action: Switch(|_| ()),
        help: "",
    },
];

#[derive(Clone, Copy, Default)]
enum FileType {
    #[default]
    Asm,
    Null,
    Obj,
}

/// What a command line asks for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Task {
    #[default]
    Translate,
    ShowHelp,
    ShowVersion,
}

#[derive(Default)]
pub struct Flags {
    pub task: Task,
    pub input: PathBuf,
    pub output: PathBuf,
    pub show_encoding: bool,
    pub disassemble: bool,
    pub hex: bool,
    pub max_output_size: u64,
    triple: String,
    arch: Option<String>,
    mcpu: Option<String>,
    mattr: Vec<String>,
    filetype: FileType,
    no_warn: bool,
    fatal_warnings: bool,
    debug_folder: Option<String>,
    language: LanguageArgs,
    /// The options that a flag sets directly.
    options: Options,
}

impl Flags {
    pub fn read(words: Vec<OsString>) -> Result<Self, Diagnostic> {
        let mut flags = Self {
            output: "-".into(),
            triple: "amdgcn".into(),
            max_output_size: LinkOptions::default().max_output_size,
            ..Self::default()
        };
        let mut inputs = syntax::read(FLAGS, words, &mut flags)?.into_iter();
        flags.input = inputs.next().unwrap_or_else(|| "-".into()).into();
        if let Some(second) = inputs.next() {
            let message = format!("`{}` is a second input, and `mc` takes one", second.display());
            return Err(Diagnostic::error(message));
        }
        Ok(flags)
    }

    pub fn help() -> String {
        let input =
            clap::Arg::new("INPUT").help("The source, or the bytes to disassemble [default: -]");
        let command = clap::Command::new("gfxas mc").about(ABOUT).after_help(EXAMPLE);
        let mut command =
            command.disable_help_flag(true).arg(input).args(FLAGS.iter().map(Flag::describe));
        command.render_help().to_string()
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
        let mut options = self.options.clone();
        options.triple = self.triple()?;
        options.strict = false;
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
        options.debug.folder = self.debug_folder.clone().unwrap_or_else(working_folder);
        Ok(options)
    }
}

fn put<T>(setting: &mut T, value: impl Into<T>) -> Result<(), String> {
    *setting = value.into();
    Ok(())
}

fn add<T>(list: &mut Vec<T>, value: T) -> Result<(), String> {
    list.push(value);
    Ok(())
}

fn number(text: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
    let found = text.parse().ok().filter(|number| range.contains(number));
    found.ok_or_else(|| {
        format!("`{text}` is not a number from {} to {}", range.start(), range.end())
    })
}

fn file_type(name: &str) -> Result<FileType, String> {
    match name {
        "asm" => Ok(FileType::Asm),
        "null" => Ok(FileType::Null),
        "obj" => Ok(FileType::Obj),
        _ => Err(format!("`{name}` is not `asm`, `null` or `obj`")),
    }
}
