//! Operations of other dialects, which lowerings leave around a `spirv.module`.
//!
//! Their syntax is unknown here, so they are kept as text. One ends where a line outside its
//! brackets starts another. Only three things are read from it: its name, its `spirv.target_env`,
//! and each `spirv.module` in its regions.

use gfxas_diag::nearest;

use super::Parser;
use crate::dialect::TARGET_ENV;
use crate::error::{Result, ensure, fail};
use crate::ir::{Attr, AttrId, BlockId, Draft};
use crate::tables::{name, op};

/// The operations of `builtin` and `func` that have no row in the table, in both spellings.
const OTHER_HOST_OPERATIONS: [&str; 8] = [
    "builtin.unrealized_conversion_cast",
    "unrealized_conversion_cast",
    "func.call",
    "call",
    "func.call_indirect",
    "call_indirect",
    "func.constant",
    "constant",
];

/// Whether an unknown operation is another dialect's, and not a misspelt one of ours.
pub fn is_foreign(name: &str) -> bool {
    match name.split_once('.') {
        None | Some(("builtin" | "func", _)) => OTHER_HOST_OPERATIONS.contains(&name),
        Some(("spv" | "spvx", _)) => false,
        Some((dialect, _)) => nearest(dialect, ["spirv"]).is_none(),
    }
}

/// A foreign operation that is being read.
struct Foreign {
    /// Holds the operations of all its regions.
    inner: BlockId,
    /// The text before each of those, and where the next such piece starts.
    pieces: Vec<AttrId>,
    piece_start: usize,
    name: Option<String>,
    target: Option<AttrId>,
}

impl<'a> Parser<'a> {
    pub(super) fn foreign_operation(&mut self, block: BlockId) -> Result {
        let (at, inner) = (self.at(), self.ir.lone_block());
        let (pieces, piece_start) = (Vec::new(), self.position);
        let mut foreign = Foreign { inner, pieces, piece_start, name: None, target: None };
        self.has_foreign = true;
        self.foreign_tokens(&mut foreign)?;
        self.end_piece(&mut foreign, self.last_end);

        let mut draft = Draft { region: Some(self.ir[inner].region), ..Draft::default() };
        draft.attributes.push((name::TEXT, self.ir.attr(Attr::Array(foreign.pieces.into()))));
        draft.attributes.extend(foreign.name.map(|it| (name::HOST_NAME, self.ir.string_attr(&it))));
        draft.attributes.extend(foreign.target.map(|target| (self.ir.name(TARGET_ENV), target)));
        self.ir.append(block, op::SPVX_FOREIGN, at, &mut draft);
        Ok(())
    }

    fn foreign_tokens(&mut self, foreign: &mut Foreign) -> Result {
        let (start, mut open) = (self.position, Vec::new());
        loop {
            let is_module = self.operation_name() == "spirv.module";
            let is_next = self.position > start && (is_module || self.starts_operation());
            match self.peek() {
                _ if open.is_empty() && (is_next || self.position == self.text.len()) => break,
                _ if self.position == self.text.len() => {
                    fail!(open[open.len() - 1], "the bracket is not closed")
                }
                b'}' if open.is_empty() => break,
                b'{' if !self.starts_dictionary() => {
                    self.nested(|parser| parser.foreign_region(foreign))?;
                    continue;
                }
                b'(' | b'[' | b'{' => open.push(self.at()),
                b')' | b']' | b'}' => {
                    ensure!(open.pop().is_some(), self.at(), "this bracket closes nothing")
                }
                b'"' => {
                    self.string()?;
                    continue;
                }
                b'#' if foreign.target.is_none() && self.starts_target() => {
                    foreign.target = Some(self.attribute()?);
                    continue;
                }
                _ if foreign.name.is_none() => foreign.name = self.peek_symbol(),
                _ => {}
            }
            self.skip_token();
        }
        Ok(())
    }

    fn foreign_region(&mut self, foreign: &mut Foreign) -> Result {
        let at = self.at();
        self.advance(1);
        while !self.eat("}") {
            ensure!(self.position < self.text.len(), at, "the bracket is not closed");
            self.end_piece(foreign, self.position);
            match self.operation_name() {
                "spirv.module" => self.module_item(foreign.inner)?,
                _ => self.foreign_operation(foreign.inner)?,
            }
            foreign.piece_start = self.last_end;
        }
        Ok(())
    }

    fn end_piece(&mut self, foreign: &mut Foreign, end: usize) {
        let piece = self.ir.string_attr(&self.text[foreign.piece_start..end]);
        foreign.pieces.push(piece);
    }

    /// Passes over `{-# … #-}`, which holds the data of `dense_resource` attributes.
    pub(super) fn resources(&mut self) -> Result {
        let Some(end) = memchr::memmem::find(self.rest(), b"#-}") else {
            fail!(self.at(), "`{{-#` is not closed by `#-}}`");
        };
        self.advance(end + "#-}".len());
        Ok(())
    }

    /// Runs `look`, and goes back to where it started.
    fn look_ahead<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.position, self.last_end);
        let found = look(self);
        (self.position, self.last_end) = before;
        found
    }

    /// The word that is next, with or without quotes.
    pub(super) fn operation_name(&mut self) -> &'a str {
        self.look_ahead(|parser| {
            parser.position += usize::from(parser.peek() == b'"');
            parser.peek_keyword()
        })
    }

    /// The name in `@name` or `sym_name = "name"`, if one of them is next.
    pub(super) fn peek_symbol(&mut self) -> Option<String> {
        self.look_ahead(|parser| match parser.peek() {
            b'@' => parser.symbol().ok(),
            _ => (parser.eat("sym_name") && parser.eat("=")).then(|| parser.utf8_string().ok())?,
        })
    }

    /// Whether a line starts here with an operation, a block or a definition.
    pub(super) fn starts_operation(&mut self) -> bool {
        let gap = self.text.as_bytes().get(self.last_end..self.position).unwrap_or_default();
        if !gap.contains(&b'\n') && !gap.contains(&b'\r') {
            return false;
        }
        let name = self.operation_name();
        self.look_ahead(|parser| match parser.peek() {
            b'%' | b'!' | b'#' | b'@' => {
                parser.skip_token();
                parser.is_next("=") || parser.is_next(":") || parser.is_next(",")
            }
            b'^' => true,
            _ => name.contains('.') || name == "module" || parser.rest().starts_with(b"{-#"),
        })
    }

    /// Whether the `{` that is next opens attributes, and not a region.
    fn starts_dictionary(&mut self) -> bool {
        self.look_ahead(|parser| {
            parser.advance(1);
            let has_key = parser.peek() == b'"' || !parser.peek_keyword().is_empty();
            parser.skip_token();
            has_key && matches!(parser.peek(), b'=' | b',')
        })
    }

    fn starts_target(&mut self) -> bool {
        let name = self.look_ahead(|parser| parser.prefixed_name().unwrap_or_default());
        let alias = self.attribute_aliases.get(name).map(|&attr| &self.ir[attr]);
        name == TARGET_ENV || matches!(alias, Some(Attr::Target(_)))
    }
}
