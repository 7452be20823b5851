//! Custom forms that no template describes: modules, functions, branches and constants.

use super::Parser;
use super::operations::OperationParts;
use super::scopes::ValueName;
use crate::dialect::{EXTENSION, OpKind};
use crate::error::{Result, ensure};
use crate::grammar::Table;
use crate::ir::{Attr, AttrId, Draft, Name, SmallList, Type, TypeId};
use crate::tables::{enums, name, op};

impl<'a> Parser<'a> {
    pub(super) fn custom(&mut self, parts: &mut OperationParts) -> Result<OpKind> {
        let (at, word) = (self.at(), self.peek_keyword());
        if word.is_empty() {
            return Err(self.expected(if self.peek() == 0 { "`}`" } else { "an operation" }));
        }
        self.advance(word.len());
        let kind = match (word, self.operation_named(word)) {
            (_, Some(kind)) => kind,
            ("module", _) => op::BUILTIN_MODULE,
            ("return", _) => op::FUNC_RETURN,
            _ => match word.strip_prefix(EXTENSION) {
                Some(name) => return self.extension_operation(name, at, parts),
                None => return Err(self.unknown_operation(word, at)),
            },
        };
        let draft = &mut parts.draft;
        match kind {
            op::MODULE | op::BUILTIN_MODULE => self.module(kind, draft)?,
            op::FUNC | op::FUNC_FUNC => self.function(kind, draft)?,
            op::BRANCH => {
                self.edge(draft)?;
                self.dictionary(&mut draft.attributes)?;
            }
            op::BRANCH_CONDITIONAL => self.conditional_branch(draft)?,
            op::SWITCH => self.switch(draft)?,
            op::MLIR_SELECTION => {
                self.construct(kind, name::SELECTION_CONTROL, enums::SELECTION_CONTROL, parts)?
            }
            op::MLIR_LOOP => {
                self.construct(kind, name::LOOP_CONTROL, enums::LOOP_CONTROL, parts)?
            }
            op::SPEC_CONSTANT_OPERATION => self.spec_operation(at, parts)?,
            op::CONSTANT => {
                let (value, ty) = self.constant()?;
                draft.attributes.push((name::VALUE, value));
                parts.result_types.push(ty);
            }
            _ => self.templated(kind, at, parts)?,
        }
        Ok(kind)
    }

    fn operation_named(&mut self, name: &'a str) -> Option<OpKind> {
        if let Some(&known) = self.operation_kinds.get(name) {
            return known;
        }
        *self.operation_kinds.entry(name).or_insert(OpKind::named(name))
    }

    fn add_enum(&mut self, name: Name, table: Table, draft: &mut Draft) -> Result {
        let value = if self.peek() == b'"' {
            self.quoted_enumerant(table)?
        } else {
            self.enumerant(table)?
        };
        draft.attributes.push((name, self.ir.attr(Attr::Enum(table, value))));
        Ok(())
    }

    fn keyword_attributes(&mut self, draft: &mut Draft) -> Result {
        if self.eat("attributes") {
            if self.peek() != b'{' {
                return Err(self.expected("`{`"));
            }
            self.dictionary(&mut draft.attributes)?;
        }
        Ok(())
    }

    fn module(&mut self, kind: OpKind, draft: &mut Draft) -> Result {
        if self.peek() == b'@' {
            draft.attributes.push((name::SYM_NAME, self.symbol_definition()?));
        }
        if kind == op::MODULE {
            self.add_enum(name::ADDRESSING_MODEL, enums::ADDRESSING_MODEL, draft)?;
            self.add_enum(name::MEMORY_MODEL, enums::MEMORY_MODEL, draft)?;
            if self.eat("requires") {
                draft.attributes.push((name::VCE_TRIPLE, self.triple_attribute()?));
            }
        }
        self.keyword_attributes(draft)?;
        let region = self.region(kind, &[])?;
        if self.ir[region].blocks.is_empty() {
            self.ir.append_block(region);
        }
        draft.region = Some(region);
        Ok(())
    }

    fn function(&mut self, kind: OpKind, draft: &mut Draft) -> Result {
        let visibility = self.peek_keyword();
        if kind == op::FUNC_FUNC && ["public", "private", "nested"].contains(&visibility) {
            self.advance(visibility.len());
            draft.attributes.push((name::SYM_VISIBILITY, self.ir.string_attr(visibility)));
        }
        draft.attributes.push((name::SYM_NAME, self.symbol_definition()?));
        let arguments = self.signature(draft)?;
        if kind == op::FUNC {
            let control = Attr::Enum(
                enums::FUNCTION_CONTROL,
                self.quoted_enumerant(enums::FUNCTION_CONTROL)?,
            );
            draft.attributes.push((name::FUNCTION_CONTROL, self.ir.attr(control)));
        }
        self.keyword_attributes(draft)?;
        draft.region = Some(if self.peek() == b'{' {
            self.region(kind, &arguments)?
        } else {
            self.ir.new_region()
        });
        Ok(())
    }

    /// Adds a function's type and the attributes of its parts, and gives its named arguments.
    fn signature(&mut self, draft: &mut Draft) -> Result<Vec<(ValueName, TypeId)>> {
        let (mut named, mut are_named) = (Vec::new(), None);
        let inputs = self.list("()", |parser| {
            let has_name = parser.peek() == b'%';
            ensure!(
                *are_named.get_or_insert(has_name) == has_name,
                parser.at(),
                "name all arguments, or none"
            );
            if !has_name {
                return parser.type_with_attributes();
            }
            let name = parser.value_definition()?;
            parser.expect(":")?;
            parser.type_with_attributes().inspect(|&(ty, _)| named.push((name, ty)))
        })?;
        let results = match self.eat("->") {
            true if self.peek() == b'(' => self.list("()", Self::type_with_attributes)?,
            true => vec![(self.ty()?, self.dictionary_attr(Vec::new()))],
            false => Vec::new(),
        };
        let empty = self.dictionary_attr(Vec::new());
        let [inputs, results] =
            [(name::ARG_ATTRS, inputs), (name::RES_ATTRS, results)].map(|(name, list)| {
                let (types, attributes): (Vec<_>, Vec<_>) = list.into_iter().unzip();
                if attributes.iter().any(|&entries| entries != empty) {
                    draft.attributes.push((name, self.ir.attr(Attr::Array(attributes.into()))));
                }
                types.into()
            });
        let ty = self.ir.ty(Type::Function(inputs, results));
        draft.attributes.push((name::FUNCTION_TYPE, self.ir.attr(Attr::Type(ty))));
        Ok(named)
    }

    fn type_with_attributes(&mut self) -> Result<(TypeId, AttrId)> {
        let (ty, mut entries) = (self.ty()?, SmallList::new());
        self.dictionary(&mut entries)?;
        self.location()?;
        Ok((ty, self.dictionary_attr(entries.into_vec())))
    }

    /// `^block`, with `(values : types)` if it takes any.
    fn edge(&mut self, draft: &mut Draft) -> Result {
        let mut successor = self.block_use()?;
        if self.eat("(") && !self.eat(")") {
            let (at, mut uses, mut types) =
                (self.at(), SmallList::<_>::new(), SmallList::<_>::new());
            self.separated(|parser| parser.value_use().map(|used| uses.push(used)))?;
            self.expect(":")?;
            self.separated(|parser| parser.ty().map(|ty| types.push(ty)))?;
            self.add_operands(&uses, &types, at, draft)?;
            self.expect(")")?;
            successor.argument_count = uses.len() as u32;
        }
        draft.successors.push(successor);
        Ok(())
    }

    fn conditional_branch(&mut self, draft: &mut Draft) -> Result {
        let (condition, bool) = (self.value_use()?, self.ir.int(1));
        self.add_operands(&[condition], &[bool], condition.at, draft)?;
        if self.peek() == b'[' {
            let weights = self.list("[]", Self::word)?;
            draft.attributes.push((name::BRANCH_WEIGHTS, self.ir.i32_array(&weights)));
        }
        for _ in 0..2 {
            self.expect(",")?;
            self.edge(draft)?;
        }
        Ok(())
    }

    fn switch(&mut self, draft: &mut Draft) -> Result {
        let selector = self.value_use()?;
        self.expect(":")?;
        let ty = self.ty()?;
        self.add_operands(&[selector], &[ty], selector.at, draft)?;
        [",", "[", "default", ":"].into_iter().try_for_each(|token| self.expect(token))?;
        self.edge(draft)?;
        // A case is printed without a sign, whatever the selector's type.
        let (case_type, mut cases) = (self.ir.int(self.ir.width(ty).unwrap_or(64)), Vec::new());
        while self.eat(",") {
            cases.push(self.number_in(case_type)?);
            self.expect(":")?;
            self.edge(draft)?;
        }
        self.expect("]")?;
        draft.attributes.extend(self.ir.switch_cases(cases, ty));
        self.dictionary(&mut draft.attributes)
    }

    /// A selection or a loop.
    fn construct(
        &mut self,
        kind: OpKind,
        control: Name,
        table: Table,
        parts: &mut OperationParts,
    ) -> Result {
        if self.eat("control") {
            self.expect("(")?;
            self.add_enum(control, table, &mut parts.draft)?;
            self.expect(")")?;
        } else {
            parts.draft.attributes.push((control, self.ir.attr(Attr::Enum(table, 0))));
        }
        if self.eat("->") {
            self.separated(|parser| parser.ty().map(|ty| parts.result_types.push(ty)))?;
        }
        parts.draft.region = Some(self.region(kind, &[])?);
        Ok(())
    }

    fn spec_operation(&mut self, at: u32, parts: &mut OperationParts) -> Result {
        self.expect("wraps")?;
        if self.peek() != b'"' {
            return Err(self.expected_here("an operation in the generic form"));
        }
        let block = self.ir.lone_block();
        self.nested(|parser| parser.operation(block))?;
        let results = self.ir.results(self.ir[block].ops[0]).to_vec();
        ensure!(results.len() == 1, at, "the wrapped operation must have one result");
        parts.result_types.push(self.ir[results[0]].ty);
        self.ir.append(
            block,
            op::MLIR_YIELD,
            at,
            &mut Draft { operands: results.into(), ..Draft::default() },
        );
        parts.draft.region = Some(self.ir[block].region);
        self.dictionary(&mut parts.draft.attributes)
    }
}
