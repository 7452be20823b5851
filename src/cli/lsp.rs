//! `gfxas lsp`: the language server, on standard input and output.

use gfxas::Diagnostic;
use gfxas_lsp::Ending;

use super::report::{Failure, Outcome};

const EXAMPLES: &str = "\
Example:
  gfxas lsp --stdio

An editor runs this command by itself. For Neovim, put these lines in init.lua:
  vim.lsp.config('gfxas', { cmd = { 'gfxas', 'lsp' }, filetypes = { 'asm' } })
  vim.lsp.enable('gfxas')

The processor, include folders and symbols come from the source, from the editor's settings or from
the nearest gfxas.toml.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Has no effect; some editors always pass it
    #[arg(long)]
    stdio: bool,
}

pub fn run() -> Outcome {
    match gfxas_lsp::serve(std::io::stdin(), &mut std::io::stdout().lock(), &gfxas::disk_files) {
        Ok(Ending::Orderly) => Ok(()),
        Ok(Ending::Abrupt) => Err(Failure::Input(Vec::new())),
        Err(error) => Err(Diagnostic::error(format!("cannot talk to the editor: {error}")).into()),
    }
}
