//! Assembly text to bytes.

use std::path::PathBuf;

use gfxas_asm::Product;
use gfxas_object::{Object, link};

use crate::{Diagnostic, Error, Limit, LinkOptions, Loader, Location, Options, Source, no_files};

/// Assembles and links a source, and gives a code object that the runtime can load.
///
/// No file is read, and warnings are dropped on success; [`Assembly`] has both.
///
/// ```
/// use gfxas::{Options, Target};
///
/// let options = Options::new(Target::parse("gfx942")?);
/// let code_object = gfxas::assemble("s_endpgm", &options)?;
/// assert!(code_object.starts_with(b"\x7fELF"));
///
/// let error = gfxas::assemble("s_endpgm\ns_branch nowhere", &options).unwrap_err();
/// assert!(error.to_string().starts_with("<source>:2:10: error: `nowhere` is not defined"));
/// # Ok::<(), gfxas::Error>(())
/// ```
pub fn assemble(text: &str, options: &Options) -> Result<Vec<u8>, Error> {
    Assembly::of_text(text, options)?.code_object(&LinkOptions::default())
}

/// Like [`assemble()`], but stops at a relocatable object, for [`link()`](crate::link()).
pub fn assemble_object(text: &str, options: &Options) -> Result<Vec<u8>, Error> {
    let limit = LinkOptions::default().max_output_size.max(options.limits[Limit::Output]);
    Assembly::of_text(text, options)?.object_within(limit)
}

/// A source that has been assembled.
///
/// ```
/// use gfxas::{Assembly, LinkOptions, Options, Source, Target};
///
/// let mut options = Options::new(Target::parse("gfx942")?);
/// options.definitions.push(("TILE".into(), 32));
/// let source = Source::new("k.s", ".include \"tile.inc\"\ns_mov_b32 s0, AREA\n");
///
/// // `&gfxas::disk_files` would read the disk.
/// let assembly = Assembly::new(&source, &options, &|_| Ok(b"AREA = TILE * TILE".to_vec()))?;
/// assert!(assembly.warnings.is_empty());
/// assert_eq!(assembly.dependencies, [std::path::Path::new("tile.inc")]);
///
/// let code_object = assembly.code_object(&LinkOptions::default())?;
/// assert!(gfxas::disassemble(&code_object)?.contains("s_mov_b32 s0, 0x400"));
/// # Ok::<(), gfxas::Error>(())
/// ```
#[derive(Debug)]
pub struct Assembly {
    /// The warnings, in the order found.
    pub warnings: Vec<Diagnostic>,
    /// What `.print` wrote.
    pub printed: String,
    /// The files that `.include` and `.incbin` read.
    pub dependencies: Vec<PathBuf>,
    name: String,
    object: Object<'static>,
}

impl Assembly {
    /// Assembles a source. The loader reads the files that it includes.
    pub fn new(source: &Source, options: &Options, loader: Loader) -> Result<Self, Error> {
        let mut options = options.clone();
        options.product = Product::Object;
        let assembly = gfxas_asm::assemble(source, &options, loader);
        let Some(object) = assembly.object else { return Err(assembly.diagnostics.into()) };
        Ok(Self {
            warnings: assembly.diagnostics,
            printed: assembly.printed,
            dependencies: assembly.dependencies,
            name: source.name().into(),
            object,
        })
    }

    fn of_text(text: &str, options: &Options) -> Result<Self, Error> {
        Self::new(&Source::decode("<source>", text.as_bytes()), options, &no_files)
    }

    /// The bytes of a relocatable object.
    pub fn object(&self) -> Vec<u8> {
        self.object.to_bytes()
    }

    /// The bytes of a relocatable object, unless there are more than `max_size` of them.
    pub fn object_within(&self, max_size: u64) -> Result<Vec<u8>, Error> {
        let bytes = self.object.to_bytes_within(max_size);
        Ok(bytes.map_err(|error| error.at(Location::file(&self.name)))?)
    }

    /// Links the source alone, and gives a code object that the runtime can load.
    pub fn code_object(&self, options: &LinkOptions) -> Result<Vec<u8>, Error> {
        Ok(link::link(&[link::Input::new(&self.name, &self.object)], options)?)
    }
}
