//! The compiler of gfxas's instruction tables. `docs/instruction-tables.md` describes its input.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! It expands the tables once for each profile, shares what profiles have in common, and emits
//! plain data for `gfxas-isa` to include. This crate is a build dependency with no stable interface.
//!
//! ```
//! let table = "
//! processors gfx900 : 9
//! layout sopp words=1 [31:23]=0x17f op[22:16] simm16[15:0]
//! signature none() layout=sopp
//! s_endpgm none() 9:0x01";
//! let compiled = gfxas_tables::compile(&[("sopp.txt", table)], |name| name.len() as u32).unwrap();
//! assert!(compiled.rust.contains("s_endpgm"));
//! ```

mod decoder;
mod dual;
mod emit;
mod encoding;
mod expand;
mod index;
mod interner;
mod layout;
mod memo;
mod profile;
mod row;
mod shape;
mod slot;
mod source;
mod vector;

use emit::Expanded;
use expand::Scope;
use source::Tables;

/// A fault in the tables, with its file and line.
pub type Error = String;
type Result<T> = std::result::Result<T, Error>;

/// The compiled tables.
#[derive(Debug)]
pub struct Compiled {
    /// Rust statics, in terms of the types in `gfxas-isa`.
    pub rust: String,
    /// The names and contents of the files that `rust` includes from its own folder.
    pub files: Vec<(String, Vec<u8>)>,
}

/// Compiles `(file name, text)` pairs. `hash` is the function that will look names up.
pub fn compile(files: &[(&str, &str)], hash: fn(&[u8]) -> u32) -> Result<Compiled> {
    let tables = Tables::parse(files)?;
    let (profiles, processors) = profile::all(&tables)?;
    let scopes: Vec<_> =
        profiles.iter().map(|profile| Scope { tables: &tables, profile }).collect();
    let mut expander = row::Expander::default();
    let sets = scopes.iter().map(|scope| expander.instruction_set(scope));
    let sets = sets.collect::<Result<Vec<_>>>()?;
    let mut pool = expander.into_pool();
    let expanded = scopes.iter().zip(sets).map(|(scope, set)| {
        Ok(Expanded { profile: scope.profile, set, encodings: encoding::all(scope, &mut pool)? })
    });
    let expanded = expanded.collect::<Result<Vec<_>>>()?;
    emit::emit(&pool, &expanded, &processors, hash)
}
