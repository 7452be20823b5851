//! Operations, regions and blocks, and the generic form.

use rayon::prelude::*;

use super::Printer;
use crate::Options;
use crate::ir::{Attr, AttrId, BlockId, Few, Name, OpId, ValueId};
use crate::tables::{name, op};

/// The pieces in which a large module is printed.
const PARTS: usize = 32;

impl Printer<'_> {
    pub(super) fn operation(&mut self, op: OpId) {
        let (ir, kind) = (self.ir, self.ir[op].kind);
        match *ir.results(op) {
            [] => {}
            [only] => self.value(only),
            ref all @ [first, ..] => {
                self.out.push_str(self.names.value(first).trim_end_matches("#0"));
                self.put(":");
                self.number(all.len() as u64);
            }
        }
        self.put(if ir.results(op).is_empty() { "" } else { " = " });
        if kind.extension().is_some() {
            self.extension(op);
        } else if self.options.generic || !self.fits_custom_form(op) {
            self.generic(op);
        } else {
            self.custom(op);
        }
    }

    pub(super) fn value(&mut self, value: ValueId) {
        if !self.is_full() {
            self.out.push_str(self.names.value(value));
        }
    }

    pub(super) fn values(&mut self, values: &[ValueId]) {
        self.separated(values.iter().copied(), Self::value);
    }

    pub(super) fn types_of(&mut self, values: &[ValueId]) {
        self.separated(values, |printer, &value| printer.ty(printer.ir[value].ty));
    }

    pub(super) fn label(&mut self, block: BlockId) {
        self.put("^bb");
        self.number(self.names.block(block));
    }

    /// `(operand types) -> result types`.
    pub(super) fn signature_of(&mut self, op: OpId) {
        let ir = self.ir;
        let results: Vec<_> = ir.results(op).iter().map(|&value| ir[value].ty).collect();
        self.function_type(ir.operands(op).iter().map(|&value| ir[value].ty), &results);
    }

    /// The attributes that pass a test, by name.
    pub(super) fn attributes_where(
        &self,
        op: OpId,
        test: impl Fn(Name) -> bool,
    ) -> Vec<(Name, AttrId)> {
        let mut entries: Vec<_> =
            self.ir.attributes(op).iter().copied().filter(|it| test(it.0)).collect();
        entries.sort_by_key(|entry| &self.ir[entry.0]);
        entries
    }

    /// `prefix` and a dictionary of the attributes that pass a test, if any do.
    pub(super) fn other_attributes(&mut self, prefix: &str, op: OpId, test: impl Fn(Name) -> bool) {
        let entries = self.attributes_where(op, test);
        if !entries.is_empty() {
            self.put(prefix);
            self.dictionary(&entries);
        }
    }

    /// `{…}`. The first block's label is printed only if `shows_entry` and it says something.
    pub(super) fn region(&mut self, op: OpId, shows_entry: bool) {
        let (ir, blocks) = (self.ir, self.ir.blocks(op));
        let edges = |&block| ir.targets(block).map(move |target| (target, block));
        let mut edges: Few<_, 8> = blocks.iter().flat_map(edges).collect();
        edges.sort_by_key(|&(target, _)| target);
        self.put("{");
        for (index, &block) in blocks.iter().enumerate() {
            if index > 0
                || shows_entry && (!ir[block].arguments.is_empty() || ir[block].ops.is_empty())
            {
                self.block_label(block);
            }
            if index > 0 {
                let later = edges[edges.partition_point(|edge| edge.0 < block)..].iter();
                let sources = later.take_while(|edge| edge.0 == block).map(|edge| edge.1);
                self.predecessors(&sources.collect::<Few<_>>());
            }
            self.indent += 1;
            let ops = &ir[block].ops;
            if !(ir[op].kind.is_module() && self.lines_in_parallel(ops)) {
                self.lines(ops);
            }
            self.indent -= 1;
        }
        self.new_line(self.indent);
        self.put("}");
    }

    fn lines(&mut self, ops: &[OpId]) {
        for &op in ops {
            self.new_line(self.indent);
            self.operation(op);
        }
    }

    /// Prints nothing if the work is too small to share, or if a part outgrows its share of the limit.
    fn lines_in_parallel(&mut self, ops: &[OpId]) -> bool {
        if ops.len() < PARTS || !self.may_split {
            return false;
        }
        let max_output = self.options.max_output.saturating_sub(self.out.len()) / PARTS;
        let options = Options { max_output, ..self.options.clone() };
        let print = |ops| {
            let mut part = Printer::new(self.ir, self.names, &options);
            (part.indent, part.aliases) = (self.indent, self.aliases.clone());
            part.lines(ops);
            (!part.is_full()).then_some(part.out)
        };
        let parts: Option<Vec<_>> = ops.par_chunks(ops.len().div_ceil(PARTS)).map(print).collect();
        let Some(parts) = parts else {
            self.may_split = false;
            return false;
        };
        self.out.reserve(parts.iter().map(String::len).sum());
        self.out.extend(parts);
        true
    }

    fn block_label(&mut self, block: BlockId) {
        self.new_line(self.indent);
        self.label(block);
        if !self.ir[block].arguments.is_empty() {
            self.bracketed("()", &self.ir[block].arguments, |printer, &argument| {
                printer.value(argument);
                printer.put(": ");
                printer.ty(printer.ir[argument].ty);
            });
        }
        self.put(":");
    }

    fn predecessors(&mut self, blocks: &[BlockId]) {
        self.put("  // ");
        match blocks.len() {
            0 => self.put("no predecessors"),
            1 => self.put("pred: "),
            count => {
                self.number(count as u64);
                self.put(" preds: ");
            }
        }
        self.separated(blocks.iter().copied(), Self::label);
    }

    pub(super) fn generic(&mut self, op: OpId) {
        let (ir, kind) = (self.ir, self.ir[op].kind);
        self.pieces(&["\"", kind.row().name.as_str(), "\""]);
        self.bracketed("()", ir.operands(op).iter().copied(), Self::value);
        if !ir.successors(op).is_empty() {
            self.bracketed("[]", ir.successors(op), |printer, successor| {
                printer.label(successor.block)
            });
        }
        // MLIR does not count `spec_id` as the operation's own.
        let is_own = |name| kind.shape().has_property(name) && name != name::SPEC_ID;
        self.properties(op, &self.attributes_where(op, is_own));
        if ir[op].region.is_some() {
            self.put(" (");
            self.region(op, true);
            self.put(")");
        }
        self.other_attributes(" ", op, |name| !is_own(name));
        self.put(" : ");
        self.signature_of(op);
    }

    /// `<{…}>`, with the sizes that share a branch's operands among its successors.
    fn properties(&mut self, op: OpId, entries: &[(Name, AttrId)]) {
        let kind = self.ir[op].kind;
        let shares: Vec<_> = self.ir.successors(op).iter().map(|it| it.argument_count).collect();
        let has_segments = matches!(kind, op::SWITCH | op::BRANCH_CONDITIONAL);
        if entries.is_empty() && !has_segments {
            return;
        }
        self.put(" <{");
        if kind == op::SWITCH {
            self.segment_sizes("case_operand_segments", &shares[1..]);
            self.put(", ");
        }
        self.separated(entries, Self::entry);
        if has_segments {
            self.put(if entries.is_empty() { "" } else { ", " });
            self.segment_sizes("operandSegmentSizes", &[1, shares[0], shares[1..].iter().sum()]);
        }
        self.put("}>");
    }

    fn segment_sizes(&mut self, name: &str, sizes: &[u32]) {
        self.pieces(&[name, " = array<i32", if sizes.is_empty() { "" } else { ": " }]);
        self.separated(sizes.iter().copied(), Self::number);
        self.put(">");
    }

    fn extension(&mut self, op: OpId) {
        let ir = self.ir;
        if let Some(symbol) = ir.attribute(op, name::SYM_NAME) {
            self.symbol(symbol);
            self.put(" = ");
        }
        ir[op].kind.spell(&mut self.out);
        let (mut values, mut blocks) = (ir.operands(op).iter(), ir.successors(op).iter());
        self.bracketed("()", ir.items(ir.attribute(op, name::OPERANDS)), |printer, &operand| {
            match ir[operand] {
                Attr::Operand => values.next().into_iter().for_each(|&value| printer.value(value)),
                Attr::Label => blocks.next().into_iter().for_each(|it| printer.label(it.block)),
                _ => printer.extension_operand(operand),
            }
        });
        if let Some(ty) = ir.results(op).first().map(|&it| ir[it].ty).or(ir.type_in(op, name::TYPE))
        {
            self.colon_type(ty);
        }
    }
}
