//! What MLIR's lowerings leave undone in a `spirv.module`, done before it is built.
//!
//! A kernel arrives as a function with `spirv.entry_point_abi`. It gets an entry point and execution
//! modes, and in a shader each argument becomes a global variable.

mod buffer_layout;
mod memory_model;

use rustc_hash::FxHashSet;

use crate::build::Environment;
use crate::dialect::{ENTRY_POINT_ABI, INTERFACE_VAR_ABI, OpKind};
use crate::error::{Errors, OffsetError, Result};
use crate::ir::{
    Attr, AttrId, BlockId, Draft, Ir, Member, Name, OpId, Struct, Type, TypeId, ValueId, find,
};
use crate::tables::{capability, class, enums, mode, model, name, op, opcode, storage};

struct Lowering<'a> {
    ir: &'a mut Ir,
    module: OpId,
    /// Where new operations go, and the byte that their errors point to.
    block: BlockId,
    at: u32,
    is_kernel: bool,
    /// The modes that the target lacks the capability for. As in MLIR, they are left out.
    unavailable_modes: Vec<u32>,
    symbols: FxHashSet<String>,
    layouts: buffer_layout::BufferLayouts,
}

/// Lowers the functions with `spirv.entry_point_abi` that are no entry points yet.
pub fn lower(ir: &mut Ir, module: OpId, errors: &Errors) -> Result {
    let Some(key) = ir.find_name(ENTRY_POINT_ABI) else { return Ok(()) };
    let entry_points: FxHashSet<_> = ir.children(module).filter_map(|op| entered(ir, op)).collect();
    let is_waiting = |op: OpId| {
        ir[op].kind == op::FUNC && ir.symbol_name(op).is_some_and(|it| !entry_points.contains(it))
    };
    let kernels = ir.children(module).filter_map(|op| Some((op, ir.attribute(op, key)?)));
    let kernels: Vec<_> = kernels.filter(|&(op, _)| is_waiting(op)).collect();
    if kernels.is_empty() {
        return Ok(());
    }

    let allowed = ir.triple(module).or(ir.nearest_target(module)).map(Environment::of);
    let lacks = |capability| allowed.as_ref().is_some_and(|allowed| !allowed.has(capability));
    let optional = [
        (mode::SUBGROUP_SIZE, lacks(capability::SUBGROUP_DISPATCH)),
        (mode::SIGNED_ZERO_INF_NAN_PRESERVE, lacks(capability::SIGNED_ZERO_INF_NAN_PRESERVE)),
    ];
    let mut lowering = Lowering {
        module,
        block: ir.blocks(module)[0],
        at: ir[module].at,
        is_kernel: Environment::declared_by(ir, module).is_kernel,
        unavailable_modes: optional.iter().filter(|it| it.1).map(|it| it.0).collect(),
        symbols: ir.children(module).filter_map(|op| ir.symbol_name(op)).map(Into::into).collect(),
        layouts: Default::default(),
        ir,
    };
    if !lowering.is_kernel {
        lowering.unavailable_modes.push(mode::SUBGROUP_SIZE);
    }
    for (function, abi) in kernels {
        errors.record(lowering.kernel(function, abi))?;
    }
    if !lowering.is_kernel {
        lowering.suit_vulkan();
    }
    errors.require_none()
}

/// The function that an operation makes an entry point.
fn entered(ir: &Ir, op: OpId) -> Option<&str> {
    match ir[op].kind {
        op::ENTRY_POINT => ir.text(ir.attribute(op, name::FN)?),
        kind if kind.extension_opcode() == Some(opcode::ENTRY_POINT) => {
            ir.text(*ir.items(ir.attribute(op, name::OPERANDS)).get(1)?)
        }
        _ => None,
    }
}

impl Lowering<'_> {
    fn kernel(&mut self, function: OpId, abi: AttrId) -> Result {
        self.at = self.ir[function].at;
        let own_name = self.ir.symbol_name(function).unwrap_or_default().to_owned();
        if !self.is_kernel {
            self.arguments_to_variables(function, &own_name)?;
        }
        let symbol = (name::FN, self.symbol(&own_name));
        let model = if self.is_kernel { model::KERNEL } else { model::GLCOMPUTE };
        let model =
            (name::EXECUTION_MODEL, self.ir.attr(Attr::Enum(enums::EXECUTION_MODEL, model)));
        let interface = (name::INTERFACE, self.ir.i32_array(&[]));
        self.declare(op::ENTRY_POINT, &[model, symbol, interface]);

        let Attr::Record(_, fields) = self.ir[abi].clone() else { return Ok(()) };
        let modes = [mode::LOCAL_SIZE, mode::SUBGROUP_SIZE, mode::SIGNED_ZERO_INF_NAN_PRESERVE];
        for (mode, field) in modes.into_iter().zip(fields) {
            let Some(field) = field.filter(|_| !self.unavailable_modes.contains(&mode)) else {
                continue;
            };
            let is_list = matches!(self.ir[field], Attr::Array(_));
            let values = if is_list { field } else { self.ir.attr(Attr::Array([field].into())) };
            let mode = self.ir.attr(Attr::Enum(enums::EXECUTION_MODE, mode));
            self.declare(
                op::EXECUTION_MODE,
                &[symbol, (name::EXECUTION_MODE, mode), (name::VALUES, values)],
            );
        }
        Ok(())
    }

    /// Each argument's value now comes from operations at the start of the function.
    fn arguments_to_variables(&mut self, function: OpId, own_name: &str) -> Result {
        let Some(&entry) = self.ir.blocks(function).first() else { return Ok(()) };
        let key = self.ir.name(INTERFACE_VAR_ABI);
        let arguments = std::mem::take(&mut self.ir[entry].arguments);
        let body = std::mem::take(&mut self.ir[entry].ops);
        let mut retyped = FxHashSet::default();
        self.block = entry;
        for (index, &argument) in arguments.iter().enumerate() {
            let abi = find(self.ir.attributes_at(function, name::ARG_ATTRS, index), key);
            let Some(&Attr::Interface(set, binding, class)) = abi.map(|abi| &self.ir[abi]) else {
                let message =
                    format!("argument {} of a shader's entry point has no binding", index + 1);
                let help =
                    format!("give it `{INTERFACE_VAR_ABI} = #{INTERFACE_VAR_ABI}<(0, {index})>`");
                return Err(OffsetError::new(self.at, message).help(help));
            };
            let given = self.ir[argument].ty;
            let pointer = self.variable_type(given, class.unwrap_or(storage::STORAGE_BUFFER));
            let variable =
                self.variable(format!("{own_name}_arg_{index}"), pointer, [set, binding]);
            if self.ir.pointer(given).is_none() {
                self.load_member(variable, pointer, argument);
                continue;
            }
            self.ir[argument].ty = pointer;
            self.compute(op::MLIR_ADDRESSOF, &[], &[(name::VARIABLE, variable)], argument);
            retyped.extend((pointer != given).then_some(argument));
        }
        self.ir[entry].ops.extend(body);

        let signature =
            self.ir.signature(function).map_or([].into(), |(_, results)| results.into());
        let ty = self.ir.ty(Type::Function([].into(), signature));
        let ty = self.ir.attr(Attr::Type(ty));
        self.ir.set_attribute(function, name::FUNCTION_TYPE, Some(ty));
        self.ir.set_attribute(function, name::ARG_ATTRS, None);
        if retyped.is_empty() {
            Ok(())
        } else {
            buffer_layout::retype_uses(self.ir, function, retyped)
        }
    }

    /// An argument that is no pointer lies in a struct of its own, in the storage class `class`.
    fn variable_type(&mut self, argument: TypeId, class: u32) -> TypeId {
        let (pointee, class) = self.ir.pointer(argument).unwrap_or_else(|| {
            if !self.ir.is(argument, class::COMPOSITE) && !self.ir.is(argument, class::PLAIN) {
                return (argument, storage::UNIFORM_CONSTANT);
            }
            let members = vec![Member { ty: argument, offset: None, decorations: Vec::new() }];
            (self.ir.ty(Type::Struct(Struct { members, decorations: Vec::new() }.into())), class)
        });
        let is_laid_out = crate::layout::is_shared(class) && self.ir.structure(pointee).is_some();
        let pointee = if is_laid_out { self.layouts.of(self.ir, pointee).ty } else { pointee };
        self.ir.ty(Type::Pointer(pointee, class))
    }

    fn variable(&mut self, mut own_name: String, ty: TypeId, [set, binding]: [u32; 2]) -> AttrId {
        while !self.symbols.insert(own_name.clone()) {
            own_name.push('_');
        }
        let mut attributes = vec![
            (name::SYM_NAME, self.ir.string_attr(&own_name)),
            (name::TYPE, self.ir.attr(Attr::Type(ty))),
        ];
        // Vulkan refuses a binding on push constants.
        if self.ir.pointer(ty).is_some_and(|(_, class)| class != storage::PUSH_CONSTANT) {
            attributes.push((name::BINDING, self.ir.i32_attr(binding)));
            attributes.push((name::DESCRIPTOR_SET, self.ir.i32_attr(set)));
        }
        self.declare(op::GLOBAL_VARIABLE, &attributes);
        self.symbol(&own_name)
    }

    /// Loads `result` from a variable, or from the struct in it that [`Self::variable_type`] made.
    fn load_member(&mut self, variable: AttrId, pointer: TypeId, result: ValueId) {
        let mut address = self.ir.new_value(pointer);
        self.compute(op::MLIR_ADDRESSOF, &[], &[(name::VARIABLE, variable)], address);
        let (pointee, class) = self.ir.pointer(pointer).expect("a variable is a pointer");
        if let Some(member) = self.ir.any_part(pointee, 0) {
            let (zero, word) = (self.ir.i32_attr(0), self.ir.int(32));
            let member = self.ir.ty(Type::Pointer(member, class));
            let [index, inner] = [word, member].map(|ty| self.ir.new_value(ty));
            self.compute(op::CONSTANT, &[], &[(name::VALUE, zero)], index);
            self.compute(op::ACCESS_CHAIN, &[address, index], &[], inner);
            address = inner;
        }
        self.compute(op::LOAD, &[address], &[], result);
    }

    fn symbol(&mut self, text: &str) -> AttrId {
        let text = self.ir.name(text);
        self.ir.attr(Attr::Symbol(text))
    }

    fn declare(&mut self, kind: OpKind, attributes: &[(Name, AttrId)]) {
        let mut draft = Draft { attributes: attributes.into(), ..Draft::default() };
        self.ir.append(self.ir.blocks(self.module)[0], kind, self.at, &mut draft);
    }

    fn compute(
        &mut self,
        kind: OpKind,
        operands: &[ValueId],
        attributes: &[(Name, AttrId)],
        result: ValueId,
    ) {
        let (operands, results, attributes) =
            (operands.into(), [result][..].into(), attributes.into());
        let mut draft = Draft { operands, results, attributes, ..Draft::default() };
        self.ir.append(self.block, kind, self.at, &mut draft);
    }
}
