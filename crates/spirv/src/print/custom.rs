//! Custom forms that no template describes: modules, functions, branches and constants.

use super::Printer;
use crate::dialect::Step;
use crate::ir::{BlockId, Name, OpId, Type, TypeId, ValueId};
use crate::tables::{name, op};

impl Printer<'_> {
    /// Whether the custom form has a place for every attribute. MLIR would leave the others out.
    pub(super) fn fits_custom_form(&self, op: OpId) -> bool {
        let (kind, shape) = (self.ir[op].kind, self.ir[op].kind.shape());
        self.ir.attributes(op).iter().all(|attribute| shape.has_property(attribute.0))
            || shape.steps().iter().any(|step| matches!(step, Step::Dictionary))
            || kind.is_module()
            || kind.is_function()
            || matches!(kind, op::BRANCH | op::SWITCH | op::SPEC_CONSTANT_OPERATION)
    }

    pub(super) fn custom(&mut self, op: OpId) {
        let (ir, kind) = (self.ir, self.ir[op].kind);
        let is_other = |name| !kind.shape().has_property(name);
        match kind {
            op::BUILTIN_MODULE => self.put("module"),
            op::FUNC_RETURN => self.put("return"),
            _ => self.put_static(kind.row().name),
        }
        match kind {
            op::MODULE | op::BUILTIN_MODULE => self.module(op),
            op::FUNC | op::FUNC_FUNC => self.function(op),
            op::MLIR_SELECTION => self.construct(op, name::SELECTION_CONTROL),
            op::MLIR_LOOP => self.construct(op, name::LOOP_CONTROL),
            op::BRANCH | op::BRANCH_CONDITIONAL | op::SWITCH => {
                self.put(" ");
                if kind == op::SWITCH {
                    self.switch(op)
                } else {
                    self.branch(op)
                }
                self.other_attributes(" ", op, is_other);
            }
            op::SPEC_CONSTANT_OPERATION => {
                self.put(" wraps ");
                ir.children(op).take(1).for_each(|wrapped| self.generic(wrapped));
                self.other_attributes(" ", op, is_other);
            }
            op::CONSTANT => {
                self.put(" ");
                let ty = ir[ir.results(op)[0]].ty;
                ir.attribute(op, name::VALUE)
                    .into_iter()
                    .for_each(|value| self.constant(value, ty));
            }
            _ => self.templated(op),
        }
    }

    /// Another dialect's operation: its text as it was written, around the operations that it holds.
    pub(super) fn foreign(&mut self, op: OpId) {
        let (ir, mut inner) = (self.ir, self.ir.children(op));
        for &piece in ir.items(ir.attribute(op, name::TEXT)) {
            self.put(ir.text(piece).unwrap_or_default());
            self.indent += 1;
            inner.next().into_iter().for_each(|inner| self.operation(inner));
            self.indent -= 1;
        }
    }

    fn module(&mut self, op: OpId) {
        let ir = self.ir;
        if let Some(symbol) = ir.attribute(op, name::SYM_NAME) {
            self.put(" ");
            self.symbol(symbol);
        }
        let is_spirv = ir[op].kind == op::MODULE;
        if is_spirv {
            for model in [name::ADDRESSING_MODEL, name::MEMORY_MODEL] {
                self.put(" ");
                ir.attribute(op, model).into_iter().for_each(|model| self.enumerant("", model));
            }
            if let Some(triple) = ir.attribute(op, name::VCE_TRIPLE) {
                self.put(" requires ");
                self.attribute(triple);
            }
        }
        let is_said =
            |name| name == name::SYM_NAME || is_spirv && op::MODULE.shape().has_property(name);
        self.other_attributes(" attributes ", op, |name| !is_said(name));
        self.put(" ");
        self.region(op, false);
    }

    fn function(&mut self, op: OpId) {
        let (ir, kind) = (self.ir, self.ir[op].kind);
        let own = |name| ir.attribute(op, name).filter(|_| kind.shape().has_property(name));
        if let Some(visibility) = own(name::SYM_VISIBILITY).and_then(|attr| ir.text(attr)) {
            self.pieces(&[" ", visibility]);
        }
        self.put(" ");
        own(name::SYM_NAME).into_iter().for_each(|symbol| self.symbol(symbol));
        self.function_signature(op);
        if let Some(control) = own(name::FUNCTION_CONTROL) {
            self.put(" ");
            self.enumerant("\"\"", control);
        }
        self.other_attributes(" attributes ", op, |name| {
            name == name::LINKAGE_ATTRIBUTES || own(name).is_none()
        });
        if !ir.blocks(op).is_empty() {
            self.put(" ");
            self.region(op, false);
        }
    }

    fn function_signature(&mut self, op: OpId) {
        let ir = self.ir;
        let (inputs, results) = ir.signature(op).unwrap_or_default();
        let part = |printer: &mut Self, list, index, ty: TypeId| {
            printer.ty(ty);
            let entries = ir.attributes_at(op, list, index);
            if !entries.is_empty() {
                printer.put(" ");
                printer.dictionary(entries);
            }
        };
        self.bracketed("()", inputs.iter().enumerate(), |printer, (index, &ty)| {
            if let Some(&entry) = ir.blocks(op).first() {
                printer.value(ir[entry].arguments[index]);
                printer.put(": ");
            }
            part(printer, name::ARG_ATTRS, index, ty);
        });
        self.put(if results.is_empty() { "" } else { " -> " });
        let is_plain = |&ty: &TypeId| {
            !matches!(ir[ty], Type::Function(..))
                && ir.attributes_at(op, name::RES_ATTRS, 0).is_empty()
        };
        if results.len() <= 1 && results.iter().all(is_plain) {
            return self.types(results);
        }
        self.bracketed("()", results.iter().enumerate(), |printer, (index, &ty)| {
            part(printer, name::RES_ATTRS, index, ty)
        });
    }

    /// A selection or a loop.
    fn construct(&mut self, op: OpId, control: Name) {
        if let Some(attr) =
            self.ir.attribute(op, control).filter(|_| self.ir.word_of(op, control) != Some(0))
        {
            self.put(" control");
            self.enumerant("()", attr);
        }
        self.put(if self.ir.results(op).is_empty() { "" } else { " -> " });
        self.types_of(self.ir.results(op));
        self.put(" ");
        self.region(op, false);
    }

    fn edge(&mut self, (block, arguments): (BlockId, &[ValueId])) {
        self.label(block);
        if !arguments.is_empty() {
            self.put("(");
            self.values(arguments);
            self.put(" : ");
            self.types_of(arguments);
            self.put(")");
        }
    }

    fn branch(&mut self, op: OpId) {
        let ir = self.ir;
        if ir[op].kind == op::BRANCH_CONDITIONAL {
            self.value(ir.operands(op)[0]);
            if let weights @ Some(_) = ir.attribute(op, name::BRANCH_WEIGHTS) {
                self.put(" ");
                self.bracketed("[]", ir.items(weights).iter().copied(), Self::bare_number);
            }
            self.put(", ");
        }
        self.separated(ir.edges(op), Self::edge);
    }

    fn switch(&mut self, op: OpId) {
        let (ir, selector) = (self.ir, self.ir.operands(op)[0]);
        self.value(selector);
        self.colon_type(ir[selector].ty);
        self.put(", [");
        let signed = |case| ir.signed(case, ir[selector].ty);
        let is_negative = |case| signed(case) < 0;
        let cases = std::iter::once(None).chain(ir.cases(op).map(Some));
        for (case, edge) in cases.zip(ir.edges(op)) {
            self.put(if case.is_some() { "," } else { "" });
            self.new_line(self.indent + 1);
            match case {
                // MLIR prints a case without its sign, and then cannot read one of 64 bits.
                Some(value) if self.import.is_some() && is_negative(value) => {
                    self.number(signed(value))
                }
                Some(value) => self.number(value),
                None => self.put("default"),
            }
            self.put(": ");
            self.edge(edge);
        }
        if ir.successors(op).len() > 1 {
            self.new_line(self.indent);
        }
        self.put("]");
    }
}
