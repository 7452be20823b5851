//! Assembly text to bytes.

use std::path::PathBuf;

use gfxas_asm::{Origins, Product};
use gfxas_check::{self as check, Code, Report};
use gfxas_object::{Object, link};

use crate::{
    Diagnostic, Error, Limit, LinkOptions, Loader, Location, Options, Source, Target, no_files,
};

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
    target: Option<Target>,
}

impl Assembly {
    /// Assembles a source. The loader reads the files that it includes.
    pub fn new(source: &Source, options: &Options, loader: Loader) -> Result<Self, Error> {
        Ok(Self::with_origins(source, options.clone(), loader)?.0)
    }

    /// Assembles a source and checks it in the same pass, so that each finding has its line.
    ///
    /// ```
    /// use gfxas::{Assembly, Options, Source, Target, check, no_files};
    ///
    /// let source = Source::new("k.s", "s_load_dword s2, s[0:1], 0\ns_add_u32 s3, s2, 1\n");
    /// let options = Options::new(Target::parse("gfx942")?);
    /// let (assembly, report) = Assembly::checked(&source, &options, &no_files, &Default::default())?;
    /// assert!(report.fails() && report.findings[0].diagnostic.to_string().starts_with("k.s:2:"));
    /// assert_eq!(assembly.check(&check::Options::default())?.findings[0].address, Some(8));
    /// # Ok::<(), gfxas::Error>(())
    /// ```
    pub fn checked(
        source: &Source,
        options: &Options,
        loader: Loader,
        checks: &check::Options,
    ) -> Result<(Self, Report), Error> {
        let mut options = options.clone();
        options.record_origins = true;
        let (assembly, origins) = Self::with_origins(source, options, loader)?;
        let report = assembly.check_with(Some(origins), checks)?;
        Ok((assembly, report))
    }

    /// Checks the code. The source is no longer at hand, so findings have addresses and no lines.
    pub fn check(&self, options: &check::Options) -> Result<Report, Error> {
        self.check_with(None, options)
    }

    fn check_with(
        &self,
        origins: Option<Origins>,
        options: &check::Options,
    ) -> Result<Report, Error> {
        let target = self.target.ok_or_else(|| Diagnostic::error("no processor is named"))?;
        Ok(Code::of_object(&self.name, self.object.clone(), target, origins)?.check(options)?)
    }

    fn with_origins<'a>(
        source: &'a Source,
        mut options: Options,
        loader: Loader,
    ) -> Result<(Self, Origins<'a>), Error> {
        options.product = Product::Object;
        let assembly = gfxas_asm::assemble(source, &options, loader);
        let has_failed = assembly.failed();
        let Some(object) = assembly.object.filter(|_| !has_failed) else {
            return Err(assembly.diagnostics.into());
        };
        let assembled = Self {
            warnings: assembly.diagnostics,
            printed: assembly.printed,
            dependencies: assembly.dependencies,
            name: source.name().into(),
            object,
            target: assembly.target,
        };
        Ok((assembled, assembly.origins))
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
