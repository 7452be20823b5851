//! A verified module to a binary.
//!
//! Operations are written in the order of the text, each into its section. Types and constants are
//! declared when first used. Every instruction notes what it needs of the target, and the header
//! is settled last.

mod constants;
mod control_flow;
mod decorations;
mod entry_points;
mod environment;
mod needs;
mod operations;
mod symbols;
mod type_needs;
mod types;
mod writer;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::fault::{Fault, Result, fail};
use crate::grammar::{Id, Table};
use crate::ir::{Attr, AttrId, Ir, OpId, Triple, TypeId};
use crate::tables::{capability, name, op, opcode};
use crate::{Options, layout};
use environment::Environment;
use writer::{Section, Writer};

struct Builder<'a> {
    ir: &'a Ir,
    module: OpId,
    options: &'a Options,
    out: Writer,
    /// The capabilities and extensions that the text declares.
    declared: Environment<'a>,
    is_kernel: bool,
    depth: usize,
    values: Vec<Id>,
    types: types::Types,
    layouts: layout::Layouts,
    constants: FxHashMap<(AttrId, TypeId), Id>,
    sets: FxHashMap<Table, Id>,
    symbols: FxHashMap<&'a str, symbols::Symbol>,
    /// The structs that were given `Block`, which the text may leave unsaid.
    blocks: FxHashSet<Id>,
    interfaces: entry_points::Interfaces,
    /// The function being written.
    body: control_flow::Body<'a>,
}

pub fn build(ir: &Ir, root: OpId, options: &Options) -> Result<Vec<u8>> {
    let module = choose_module(ir, root, options.module.as_deref())?;
    let declared = Environment::declared_by(ir, module);
    let is_kernel = declared.has(capability::KERNEL)
        || ir.attribute(module, name::MEMORY_MODEL).is_some_and(|it| is_named(ir, it, "OpenCL"));
    let builder = Builder {
        ir,
        module,
        options,
        out: Writer::new(options.max_output),
        declared,
        is_kernel,
        depth: 0,
        values: vec![0; ir.value_count()],
        types: types::Types::new(ir),
        layouts: Default::default(),
        constants: Default::default(),
        sets: Default::default(),
        symbols: Default::default(),
        blocks: Default::default(),
        interfaces: Default::default(),
        body: Default::default(),
    };
    builder.finish()
}

fn is_named(ir: &Ir, enumerant: AttrId, name: &str) -> bool {
    let Attr::Enum(table, value) = ir[enumerant] else { return false };
    table.entry(value).is_some_and(|entry| entry.name() == name)
}

/// The file's one `spirv.module`, or the one called `wanted`.
fn choose_module(ir: &Ir, root: OpId, wanted: Option<&str>) -> Result<OpId> {
    let (mut modules, mut pending) = (Vec::new(), vec![root]);
    while let Some(next) = pending.pop() {
        match ir[next].kind {
            op::MODULE => modules.push(next),
            op::BUILTIN_MODULE => pending.extend(ir.children(next).rev()),
            _ => {}
        }
    }
    let names: Vec<_> = modules.iter().filter_map(|&module| ir.symbol_name(module)).collect();
    modules.retain(|&module| wanted.is_none() || ir.symbol_name(module) == wanted);
    match (&modules[..], wanted) {
        (&[only], _) => Ok(only),
        ([], Some(name)) => Err(Fault::unknown(ir[root].at, "module", name, names)),
        ([], None) => fail!(ir[root].at, "there is no `spirv.module` to build"),
        (&[_, second, ..], _) => {
            Err(Fault::new(ir[second].at, "a binary holds one `spirv.module`; this is a second")
                .help("give each a name of its own, and choose one with --module"))
        }
    }
}

impl<'a> Builder<'a> {
    fn finish(mut self) -> Result<Vec<u8>> {
        let (ir, module) = (self.ir, self.module);
        self.out.at = ir[module].at;
        let models = [name::ADDRESSING_MODEL, name::MEMORY_MODEL];
        let models = models.map(|model| ir.word_of(module, model).unwrap_or(0));
        self.out.emit(Section::Model, opcode::MEMORY_MODEL, &models)?;
        self.module_contents()?;

        self.out.at = ir[module].at;
        self.module_needs();
        let (needs, declared) = (&mut self.out.needs, std::mem::take(&mut self.declared));
        let environment = environment::settle(needs, declared, target(ir, module), ir[module].at)?;
        let has_model = ir.attribute(module, name::MEMORY_MODEL);
        if environment.has(capability::VULKAN_MEMORY_MODEL)
            && !has_model.is_some_and(|model| is_named(ir, model, "Vulkan"))
        {
            let at = needs.first_for(capability::VULKAN_MEMORY_MODEL).unwrap_or(ir[module].at);
            fail!(at, "the capability VulkanMemoryModel needs the module's memory model Vulkan");
        }
        self.write_entry_points(environment.minor)?;
        self.out.finish(&environment)
    }

    /// Writes something that may hold its like, within the limit on nesting.
    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= self.options.max_nesting {
            return Err(Fault::too_deep(self.out.at, self.options.max_nesting));
        }
        self.depth += 1;
        let result = write(self);
        self.depth -= 1;
        result
    }

    /// An attribute that the verifier has found present.
    fn required(&self, op: OpId, name: crate::ir::Name) -> AttrId {
        self.ir.attribute(op, name).expect("the attribute is required")
    }
}

/// What the nearest `spirv.target_env` allows.
fn target(ir: &Ir, module: OpId) -> Option<&Triple> {
    std::iter::once(module).chain(ir.ancestors(module)).find_map(|op| ir.target(op))
}
