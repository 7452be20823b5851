//! Compiles `tables/*.txt` into the data that `src/tables.rs` includes.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

#[path = "src/hash.rs"]
mod hash;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=tables");
    let mut files = Vec::new();
    for entry in fs::read_dir("tables")? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "txt") {
            files.push((path.display().to_string(), fs::read_to_string(&path)?));
        }
    }
    files.sort();
    let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let compiled = gfxas_tables::compile(&files, hash::hash)?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("tables.rs"), compiled.rust)?;
    for (name, contents) in compiled.files {
        fs::write(out.join(name), contents)?;
    }
    Ok(())
}
