//! The inputs of a check: a source, a code object or bare instructions.

use gfxas_asm::{Loader, Origins, Product};
use gfxas_diag::{Diagnostic, Location, Severity, Source};
use gfxas_object::image::Image;
use gfxas_object::{Object, Place, RelocationKind, link};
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
fn link_errors(name: &str, object: &Object, origins: &Origins) -> Vec<Diagnostic> {
    let locate = |section, offset| Some(origins.location(origins.nearest(section, offset)?));
    let mut input = link::Input::new(name, object);
    input.locate = Some(&locate);
    let mut errors = link::link(&[input], &link::Options::default()).err().unwrap_or_default();
    let relocations = object.sections.iter().flat_map(|section| &section.relocations);
    let undefined =
        relocations.filter(|it| it.symbol.is_some_and(|id| object[id].place == Place::Undefined));
    // A misspelt constant gives one of these kinds. A call or a pointer gives another.
    let is_operand = |kind| matches!(kind, RelocationKind::Abs32 | RelocationKind::Rel32);
    let mut undefined = undefined.map(|it| is_operand(it.kind)).peekable();
    if undefined.peek().is_some() && !undefined.any(|is_operand| is_operand) {
        errors
            .iter_mut()
            .for_each(|error| (error.severity, error.help) = (Severity::Warning, None));
    }
    errors
}
