//! A verified module to a binary.
//!
//! Operations are written in the order of the text, each into its section. Types and constants are
//! declared when first used. Every instruction notes what it needs of the target, and the header
//! is settled last.

mod constants;
mod control_flow;
mod decorations;
mod deduction;
mod entry_points;
mod environment;
mod needs;
mod operations;
mod symbols;
mod type_needs;
mod types;
mod writer;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::binary::Binary;
use crate::error::{Errors, OffsetError, Result, fail};
use crate::grammar::{Entry, Id, Table};
use crate::ir::{AttrId, Ir, Name, OpId, TypeId};
use crate::tables::{name, op, opcode};
use crate::{Options, layout, lower, validate};
pub use environment::Environment;
use writer::{Section, Writer};

struct Builder<'a> {
    ir: &'a Ir,
    module: OpId,
    options: &'a Options,
    errors: &'a Errors,
    out: Writer,
    /// The capabilities and extensions that the text declares.
    declared: Environment<'a>,
    is_kernel: bool,
    depth: usize,
    /// The id of each value and each block, or 0.
    values: Vec<Id>,
    labels: Vec<Id>,
    /// The operands of the last instruction, whose memory the next one reuses.
    spare_operands: Vec<u32>,
    /// The decoration that each attribute's name stands for.
    decorations: FxHashMap<Name, Option<u32>>,
    types: types::Types,
    layouts: layout::Layouts,
    constants: FxHashMap<(AttrId, TypeId), Id>,
    sets: FxHashMap<Table, Id>,
    /// The instructions that the text writes with `spvx`.
    unverified: FxHashSet<Entry>,
    symbols: FxHashMap<&'a str, symbols::Symbol>,
    /// The structs that were given `Block`, which the text may leave unsaid.
    blocks: FxHashSet<Id>,
    interfaces: entry_points::Interfaces,
    /// The function being written.
    body: control_flow::Body<'a>,
}

pub fn build(ir: &mut Ir, root: OpId, options: &Options, errors: &Errors) -> Result<Vec<u8>> {
    let module = choose_module(ir, root, options.module.as_deref())?;
    lower::lower(ir, module, errors)?;
    let (ir, mut declared) = (&*ir, Environment::declared_by(ir, module));
    if options.deduce_requires {
        declared = declared.without_deducible();
    }
    let builder = Builder {
        ir,
        module,
        options,
        errors,
        out: Writer::new(options.max_output),
        is_kernel: declared.is_kernel,
        declared,
        depth: 0,
        values: vec![0; ir.value_count()],
        labels: vec![0; ir.block_count()],
        spare_operands: Vec::new(),
        decorations: Default::default(),
        types: types::Types::new(ir),
        layouts: Default::default(),
        constants: Default::default(),
        sets: Default::default(),
        unverified: Default::default(),
        symbols: Default::default(),
        blocks: Default::default(),
        interfaces: Default::default(),
        body: Default::default(),
    };
    let words = builder.finish()?;
    Ok(words.into_iter().map(u32::to_le_bytes).collect::<Vec<_>>().into_flattened())
}

/// The names that choose a module: its own, and that of the `gpu.module` that it came from.
fn module_names(ir: &Ir, module: OpId) -> impl Iterator<Item = &str> {
    let own = ir.symbol_name(module);
    let host = ir.parent(module).and_then(|host| ir.text(ir.attribute(host, name::HOST_NAME)?));
    [own, own.and_then(|own| own.strip_prefix("__spv__")), host].into_iter().flatten()
}

/// The file's one `spirv.module`, or the one called `wanted`.
fn choose_module(ir: &Ir, root: OpId, wanted: Option<&str>) -> Result<OpId> {
    let (mut all, mut pending) = (Vec::new(), vec![root]);
    while let Some(next) = pending.pop() {
        match ir[next].kind {
            op::MODULE => all.push(next),
            op::BUILTIN_MODULE | op::SPVX_FOREIGN => pending.extend(ir.children(next).rev()),
            _ => {}
        }
    }
    let names: Vec<_> = all.iter().filter_map(|&module| module_names(ir, module).next()).collect();
    let mut chosen = all.clone();
    if let Some(wanted) = wanted {
        chosen.retain(|&module| ir.symbol_name(module) == Some(wanted));
        if chosen.is_empty() {
            chosen
                .extend(all.iter().filter(|&&it| module_names(ir, it).any(|name| name == wanted)));
        }
    }
    match (&chosen[..], wanted) {
        (&[only], _) => Ok(only),
        ([], Some(name)) if !all.is_empty() => {
            Err(OffsetError::unknown(ir[root].at, "module", name, names))
        }
        ([], _) => fail!(ir[root].at, "there is no `spirv.module` to build"),
        (&[_, second, ..], _) => {
            let help = if wanted.is_none() && names.len() == all.len() {
                format!("choose one with --module: {}", crate::error::shorten(&names.join(", ")))
            } else {
                "give each a name of its own, and choose one with --module".to_owned()
            };
            let message = "a binary holds only one `spirv.module`, and this is a second";
            Err(OffsetError::new(ir[second].at, message).help(help))
        }
    }
}

impl<'a> Builder<'a> {
    fn finish(mut self) -> Result<Vec<u32>> {
        let (ir, module, at) = (self.ir, self.module, self.ir[self.module].at);
        self.out.at = at;
        let models = [name::ADDRESSING_MODEL, name::MEMORY_MODEL];
        let models = models.map(|model| ir.word_of(module, model).unwrap_or(0));
        self.out.emit(Section::Model, opcode::MEMORY_MODEL, &models)?;
        self.module_contents()?;
        self.errors.require_none()?;

        self.out.at = at;
        self.module_needs();
        let (declared, target) =
            (std::mem::take(&mut self.declared), Environment::target(ir, module));
        let environment = declared.settle(&mut self.out.needs, target.as_ref(), at, self.errors)?;
        self.write_entry_points(environment.minor)?;
        self.out.at = at;
        let (words, origins) = self.out.finish(&environment)?;
        let is_for_vulkan = environment.has_vulkan_model || ir.client_api(module) == Some("Vulkan");
        let subject = validate::ModuleFacts {
            environment: &environment,
            unverified: &self.unverified,
            is_for_vulkan,
        };
        validate::validate(&Binary::with_origins(&words, &origins)?, &subject, self.errors)?;
        Ok(words)
    }

    /// Writes something that may hold its like, within the limit on nesting.
    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= self.options.max_nesting {
            return Err(OffsetError::too_deep(self.out.at, self.options.max_nesting));
        }
        self.depth += 1;
        let result = write(self);
        self.depth -= 1;
        result
    }

    /// An attribute that the verifier has found present.
    fn required(&self, op: OpId, name: Name) -> AttrId {
        self.ir.attribute(op, name).expect("the attribute is required")
    }
}
