//! Assembly text to bytes, in one call.

use gfxas_asm::{Options, no_files};
use gfxas_diag::{Diagnostic, Source};
use gfxas_object::{Object, link};

/// Assembles and links a source, and gives a code object that the runtime can load.
///
/// No file is read, and warnings are dropped on success. [`asm::assemble`](crate::asm::assemble)
/// takes a loader for included files, and gives all diagnostics.
///
/// ```
/// use gfxas::{Options, Target};
///
/// let options = Options::new(Target::parse("gfx942")?);
/// let code_object = gfxas::assemble("s_endpgm", &options).unwrap();
/// assert!(code_object.starts_with(b"\x7fELF"));
///
/// let errors = gfxas::assemble("s_endpgm\ns_branch nowhere", &options).unwrap_err();
/// assert!(errors[0].to_string().starts_with("<source>:2:10: error: `nowhere` is not defined"));
/// # Ok::<(), gfxas::Diagnostic>(())
/// ```
pub fn assemble(text: &str, options: &Options) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let object = assemble_object(text, options)?;
    link::link(&[link::Input::new(SOURCE_NAME, &object)], &link::Options::default())
}

/// Like [`assemble`], but stops at a relocatable object.
///
/// ```
/// use gfxas::{Options, Target};
///
/// let options = Options::new(Target::parse("gfx942")?);
/// let object = gfxas::assemble_object("s_endpgm", &options).unwrap();
/// assert_eq!(*object.sections[0].data, [0x00, 0x00, 0x81, 0xbf]);
/// assert!(object.to_bytes().starts_with(b"\x7fELF"));
/// # Ok::<(), gfxas::Diagnostic>(())
/// ```
pub fn assemble_object(text: &str, options: &Options) -> Result<Object<'static>, Vec<Diagnostic>> {
    let source = Source::new(SOURCE_NAME, text.trim_start_matches('\u{feff}'));
    let assembly = gfxas_asm::assemble(&source, options, &no_files);
    assembly.object.ok_or(assembly.diagnostics)
}

const SOURCE_NAME: &str = "<source>";
