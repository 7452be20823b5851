//! The inputs of a check: a source, a code object or bare instructions.

use gfxas_asm::{Loader, Origins, Product};
use gfxas_diag::{Diagnostic, Location, Severity, Source};
use gfxas_object::image::Image;
use gfxas_object::{Object, Place, RelocationKind, SymbolId, link};
use gfxas_target::{Setting, Target};

use crate::{Checker, Options, Report};

/// Code that is ready to be checked.
#[derive(Debug)]
pub struct Code<'a> {
    /// What findings call it.
    pub name: String,
    /// The object.
    pub image: Image<'a>,
    /// Where each instruction was written, if it comes from a source.
    pub origins: Option<Origins<'a>>,
    /// What the assembler and the linker warned of.
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Code<'a> {
    /// Assembles a source, and refuses it if it cannot be linked.
    pub fn of_source(
        source: &'a Source,
        options: &gfxas_asm::Options,
        loader: Loader,
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut options = options.clone();
        (options.product, options.record_origins) = (Product::Object, true);
        let assembly = gfxas_asm::assemble(source, &options, loader);
        let (Some(object), Some(target)) = (assembly.object, assembly.target) else {
            return Err(assembly.diagnostics);
        };
        let mut diagnostics = assembly.diagnostics;
        diagnostics.extend(link_errors(source.name(), &object, &assembly.origins));
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(diagnostics);
        }
        let code = Self::of_object(source.name(), object, target, Some(assembly.origins));
        Ok(Self { warnings: diagnostics, ..code.map_err(|error| vec![error])? })
    }

    /// Takes an object that has been assembled already.
    pub fn of_object(
        name: &str,
        object: Object<'a>,
        target: Target,
        origins: Option<Origins<'a>>,
    ) -> Result<Self, Diagnostic> {
        Ok(Self { origins, ..Self::of_image(name, Image::new(object, target)?) })
    }

    /// Reads a code object. `device` settles what its target leaves open.
    pub fn of_binary(
        name: &str,
        file: &'a [u8],
        device: Option<Target>,
    ) -> Result<Self, Diagnostic> {
        let mut image =
            Image::parse(file, device).map_err(|error| error.at(Location::file(name)))?;
        if let Some(device) = device {
            let target = &mut image.target;
            for (own, given) in
                [(&mut target.xnack, device.xnack), (&mut target.sramecc, device.sramecc)]
            {
                if *own == Setting::Any && given != Setting::Unsupported {
                    *own = given;
                }
            }
        }
        Ok(Self::of_image(name, image))
    }

    /// Takes bare instructions.
    pub fn of_instructions(name: &str, code: &'a [u8], target: Target) -> Self {
        let mut bare = Self::of_image(name, Image::of_code(code, target));
        if let rest @ 1.. = code.len() % 4 {
            let message = format!("the last {rest} bytes are less than a word, and are left out");
            bare.warnings.push(Diagnostic::warning(message).at(Location::file(name)));
        }
        bare
    }

    fn of_image(name: &str, image: Image<'a>) -> Self {
        Self { name: name.into(), image, origins: None, warnings: Vec::new() }
    }

    /// Applies the rules. The error says that there is more code than the options allow.
    pub fn check(&self, options: &Options) -> Result<Report, Diagnostic> {
        self.inspect(options, |checker| checker.report())
    }

    /// Decodes the code and follows its paths, then lets `look` ask about them.
    pub fn inspect<T>(
        &self,
        options: &Options,
        look: impl FnOnce(&Checker) -> T,
    ) -> Result<T, Diagnostic> {
        let code = self.image.object.sections.iter().filter(|section| section.is_code());
        let (size, limit) =
            (code.map(|it| it.data.len() as u64).sum::<u64>(), options.max_code_size);
        if size > limit {
            let message = format!("there are {size} bytes of code, and the limit is {limit}");
            let error = Diagnostic::error(message).with_code("max-code-size");
            return Err(error.at(Location::file(&self.name)));
        }
        Ok(Checker::with(self, options, look))
    }
}

/// What linking the source alone complains of. A source that refers to other objects on purpose is
/// not meant to be linked alone, so there the complaints are only warnings.
pub fn link_errors(name: &str, object: &Object, origins: &Origins) -> Vec<Diagnostic> {
    let locate = |section, offset| Some(origins.location(origins.nearest(section, offset)?));
    let (mut input, mut options) = (link::Input::new(name, object), link::Options::default());
    input.locate = Some(&locate);
    options.allow_undefined = needs_other_objects(object);
    let mut errors = link::link(&[input], &options).err().unwrap_or_default();
    for error in errors.iter_mut().filter(|_| options.allow_undefined) {
        (error.severity, error.help) = (Severity::Warning, None);
    }
    errors
}

/// Whether an object has undefined symbols, and uses them only as a call or a pointer would. A
/// misspelt constant gives a plain 32-bit relocation.
fn needs_other_objects(object: &Object) -> bool {
    let is_undefined = |id: SymbolId| object[id].place == Place::Undefined;
    let relocations = object.sections.iter().flat_map(|section| &section.relocations);
    let mut kinds = relocations.filter(|it| it.symbol.is_some_and(is_undefined)).map(|it| it.kind);
    let is_constant = |kind| matches!(kind, RelocationKind::Abs32 | RelocationKind::Rel32);
    kinds.clone().next().is_some() && !kinds.any(is_constant)
}
