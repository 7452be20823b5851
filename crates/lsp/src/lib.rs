//! The language server of gfxas. No other crate knows the Language Server Protocol.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! One thread reads messages into the `Inbox`, and the caller's thread handles them in order. Every
//! answer comes from a `Snapshot`: one run of the assembler over a source and the files that it
//! includes. A snapshot is kept until one of those files changes, and a newer edit cancels a run
//! that is under way.
//!
//! ```
//! let message = |body: &str| format!("Content-Length: {}\r\n\r\n{body}", body.len());
//! let input = message(r#"{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}"#);
//!
//! let mut output = Vec::new();
//! gfxas_lsp::serve(std::io::Cursor::new(input), &mut output, &gfxas_asm::no_files)?;
//! assert!(String::from_utf8_lossy(&output).contains("hoverProvider"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod colors;
mod completion;
mod diagnostics;
mod document;
mod files;
mod fixes;
mod hover;
mod inbox;
mod includers;
mod mentions;
mod navigation;
mod protocol;
mod rename;
mod server;
mod snapshot;
mod text;
mod workspace;

use std::io::{self, Read, Write};

use gfxas_asm::Loader;

/// How a session ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The editor asked the server to shut down first.
    Orderly,
    /// The editor sent `exit`, or closed the input, without asking.
    Abrupt,
}

/// Serves one editor until it leaves. `disk` reads the files that are not open in the editor.
pub fn serve(
    input: impl Read + Send + 'static,
    output: &mut dyn Write,
    disk: Loader,
) -> io::Result<Ending> {
    server::Server::new(inbox::Inbox::listen(Box::new(input))?, output, disk).run()
}
