//! Operations, regions and blocks, and the generic form.

use super::Printer;

use crate::ir::{Attr, AttrId, BlockId, Name, OpId, SmallList, ValueId};
use crate::tables::{name, op};

impl Printer<'_> {
    pub(super) fn operation(&mut self, op: OpId) {
        let (ir, kind) = (self.ir, self.ir[op].kind);
        match *ir.results(op) {
            [] => {}
            [only] => {
                self.value(only);
                self.put(" = ");
            }
            ref all @ [first, ..] => {
                let name = self.names.value(first);
                self.put_part(&self.names.text, name.start..name.end - "#0".len());
                self.put(":");
                self.number(all.len() as u64);
                self.put(" = ");
            }
        }
        if kind == op::SPVX_FOREIGN {
            self.foreign(op);
        } else if kind == op::FUNC && ir[op].is_verified {
            self.out.holes.push(self.out.bytes.len());
        } else if kind.extension().is_some() {
            self.extension(op);
        } else if self.options.generic || !self.fits_custom_form(op) {
            self.generic(op);
        } else {
            self.custom(op);
        }
    }

    #[inline]
    pub(super) fn value(&mut self, value: ValueId) {
        if !self.is_full() {
            self.put_part(&self.names.text, self.names.value(value));
        }
    }

    pub(super) fn values(&mut self, values: &[ValueId]) {
        self.separated(values.iter().copied(), Self::value);
    }

    pub(super) fn types_of(&mut self, values: &[ValueId]) {
        self.separated(values, |printer, &value| printer.ty(printer.ir[value].ty));
    }

    pub(super) fn label(&mut self, block: BlockId) {
        self.label_at(self.ir[block].place);
    }

    fn label_at(&mut self, place: u32) {
        self.put("^bb");
        self.number(place);
    }

    /// `(operand types) -> result types`.
    pub(super) fn signature_of(&mut self, op: OpId) {
        let ir = self.ir;
        let results: SmallList<_> = ir.results(op).iter().map(|&value| ir[value].ty).collect();
        self.function_type(ir.operands(op).iter().map(|&value| ir[value].ty), &results);
    }

    /// The attributes that pass a test, by name.
    pub(super) fn attributes_where(
        &self,
        op: OpId,
        test: &dyn Fn(Name) -> bool,
    ) -> Vec<(Name, AttrId)> {
        let mut entries: Vec<_> =
            self.ir.attributes(op).iter().copied().filter(|it| test(it.0)).collect();
        self.ir.sort_by_name(&mut entries);
        entries
    }

    /// `prefix` and a dictionary of the attributes that pass a test, if any do.
    pub(super) fn other_attributes(&mut self, prefix: &str, op: OpId, test: impl Fn(Name) -> bool) {
        if self.ir.attributes(op).is_empty() {
            return;
        }
        let entries = self.attributes_where(op, &test);
        if !entries.is_empty() {
            self.put(prefix);
            self.dictionary(&entries);
        }
    }

    /// `{…}`. The first block's label is printed only if `shows_entry` and it says something.
    pub(super) fn region(&mut self, op: OpId, shows_entry: bool) {
        let (ir, blocks) = (self.ir, self.ir.blocks(op));
        // Each edge as the places of its target and its source.
        let mut edges = SmallList::<(u32, u32), 8>::new();
        for &block in blocks {
            ir.targets(block).for_each(|target| edges.push((ir[target].place, ir[block].place)));
        }
        edges.sort_unstable();
        let mut edges = &edges[..];
        self.put("{");
        for (index, &block) in blocks.iter().enumerate() {
            if index > 0
                || shows_entry && (!ir[block].arguments.is_empty() || ir[block].ops.is_empty())
            {
                self.block_label(block);
            }
            let own;
            (own, edges) =
                edges.split_at(edges.iter().take_while(|edge| edge.0 == index as u32).count());
            if index > 0 {
                self.predecessors(own);
            }
            self.indent += 1;
            for &op in &ir[block].ops {
                self.new_line(self.indent);
                self.operation(op);
            }
            self.indent -= 1;
        }
        self.new_line(self.indent);
        self.put("}");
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

    fn predecessors(&mut self, edges: &[(u32, u32)]) {
        self.put("  // ");
        match edges.len() {
            0 => self.put("no predecessors"),
            1 => self.put("pred: "),
            count => {
                self.number(count as u64);
                self.put(" preds: ");
            }
        }
        self.separated(edges, |printer, &(_, source)| printer.label_at(source));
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
        self.properties(op, &self.attributes_where(op, &is_own));
        if ir.region(op).is_some() {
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
        self.pieces(&ir[op].kind.spelling());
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
