//! One run of the assembler over a source, kept to answer questions about it.

use std::cell::OnceCell;
use std::path::PathBuf;

use gfxas_asm::events::Events;
use gfxas_asm::{FileId, Loader, Options, Token};
use gfxas_check::{Code, Finding};
use gfxas_diag::{Diagnostic, Source};
use gfxas_target::Target;

use crate::files::real_path;
use crate::mentions::{self, Mention};
use crate::text::Text;

/// The most bytes of code that are checked for findings. The checker cannot be cancelled.
const MOST_CODE_CHECKED: u64 = 16 << 20;

/// The source, or a file that it includes.
pub struct File {
    pub path: PathBuf,
    pub text: Text,
    /// The assembler's ids and names for it. It has several if several files include it.
    aliases: Vec<(FileId, String)>,
    tokens: OnceCell<Vec<Token>>,
    mentions: OnceCell<Vec<Mention>>,
}

impl File {
    pub fn has_id(&self, id: FileId) -> bool {
        self.aliases.iter().any(|alias| alias.0 == id)
    }

    /// Whether diagnostics and edits call it this.
    pub fn has_name(&self, name: &str) -> bool {
        self.aliases.iter().any(|alias| alias.1 == name)
    }

    pub fn tokens(&self) -> &[Token] {
        self.tokens.get_or_init(|| gfxas_asm::tokens(self.text.as_str()))
    }

    /// The token that holds an offset, or else the one that ends there.
    pub fn token_at(&self, offset: usize) -> Option<&Token> {
        let started = self.tokens().partition_point(|token| token.range.start <= offset);
        self.tokens()[..started].last().filter(|token| offset <= token.range.end)
    }
}

/// What the checker said.
#[derive(Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub warnings: Vec<Diagnostic>,
}

pub struct Snapshot {
    /// The source comes first.
    pub files: Vec<File>,
    pub options: Options,
    pub target: Option<Target>,
    pub events: Events,
    /// The errors and warnings of the settings, the assembler and the linker.
    pub diagnostics: Vec<Diagnostic>,
    /// The object, without the bytes of statements that failed.
    pub code: Option<Code<'static>>,
    checked: OnceCell<Checked>,
}

impl Snapshot {
    pub fn new(
        source: &Source,
        options: Options,
        loader: Loader,
        mut diagnostics: Vec<Diagnostic>,
    ) -> Self {
        let mut recording = options.clone();
        (recording.record_origins, recording.record_events, recording.recovers) =
            (true, true, true);
        let assembly = gfxas_asm::assemble(source, &recording, loader);
        let has_failed = assembly.failed();
        diagnostics.extend(assembly.diagnostics);
        let origins = assembly.origins.into_owned();
        let mut files: Vec<File> = Vec::new();
        for (id, source) in origins.files() {
            let (path, alias) = (real_path(source.name().as_ref()), (id, source.name().into()));
            match files.iter_mut().find(|file| file.path == path) {
                Some(file) => file.aliases.push(alias),
                None => {
                    let (text, aliases) = (Text::new(source.clone()), vec![alias]);
                    let (tokens, mentions) = Default::default();
                    files.push(File { path, text, aliases, tokens, mentions });
                }
            }
        }
        // After an error, the linker would miss the symbols of the failed statements.
        if let Some(object) = assembly.object.as_ref().filter(|_| !has_failed) {
            diagnostics.extend(gfxas_check::link_errors(source.name(), object, &origins));
        }
        let (target, events) = (assembly.target, assembly.events);
        let code = assembly.object.zip(target).and_then(|(object, target)| {
            let code = Code::of_object(source.name(), object, target, Some(origins));
            code.map_err(|error| diagnostics.push(error)).ok()
        });
        Self { files, options, target, events, diagnostics, code, checked: OnceCell::new() }
    }

    pub fn source(&self) -> &File {
        &self.files[0]
    }

    pub fn file_named(&self, name: &str) -> Option<&File> {
        self.files.iter().find(|file| file.has_name(name))
    }

    pub fn error_count(&self) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count()
    }

    /// The places in a file where names are written, in order.
    pub fn mentions<'a>(&self, file: &'a File) -> &'a [Mention] {
        file.mentions.get_or_init(|| mentions::in_file(&self.events, file))
    }

    pub fn checked(&self) -> &Checked {
        self.checked.get_or_init(|| match self.code.as_ref().map(|it| it.check(&check_options())) {
            Some(Ok(report)) => Checked { findings: report.findings, warnings: report.warnings },
            Some(Err(error)) => {
                let message = format!("findings are not shown in the editor: {}", error.message);
                Checked { findings: Vec::new(), warnings: vec![Diagnostic::warning(message)] }
            }
            None => Checked::default(),
        })
    }
}

pub fn check_options() -> gfxas_check::Options {
    let mut options = gfxas_check::Options::default();
    options.max_code_size = MOST_CODE_CHECKED;
    options
}
