//! Relocatable objects to a code object.

use gfxas_diag::{Diagnostic, Location};
use gfxas_object::Object;
use gfxas_object::link::Input;

use crate::{Error, LinkOptions};

/// Links relocatable objects into a code object that the runtime can load. Each object comes after
/// the name that diagnostics call it by.
///
/// ```
/// use gfxas::{LinkOptions, Options, Target};
///
/// let options = Options::new(Target::parse("gfx942")?);
/// let user = gfxas::assemble_object("s_mov_b32 s0, table@rel32@lo", &options)?;
/// let table = gfxas::assemble_object(".globl table\n.hidden table\ntable: .long 1", &options)?;
///
/// let linking = LinkOptions::default();
/// assert!(gfxas::link(&[("user.o", &user), ("table.o", &table)], &linking).is_ok());
/// let error = gfxas::link(&[("user.o", &user)], &linking).unwrap_err();
/// assert!(error.to_string().starts_with("user.o: error: undefined symbol `table`"));
/// # Ok::<(), gfxas::Error>(())
/// ```
pub fn link(objects: &[(&str, &[u8])], options: &LinkOptions) -> Result<Vec<u8>, Error> {
    let parsed = objects
        .iter()
        .map(|&(name, bytes)| Object::parse(bytes).map_err(|fault| fault.at(Location::file(name))))
        .collect::<Result<Vec<_>, Diagnostic>>()?;
    let inputs: Vec<_> =
        objects.iter().zip(&parsed).map(|((name, _), object)| Input::new(name, object)).collect();
    Ok(gfxas_object::link::link(&inputs, options)?)
}
