//! Reads YAML as it stands in assembly source.
//!
//! This is the dialect that llvm-mc takes, which no general parser does. `;` and `//` start
//! comments, a tab indents by one column, an empty value is an empty list, and there are no
//! aliases. Between brackets, indentation does not count, `- item` lines make a list, and a map
//! needs a comma only after plain text. Text is borrowed unless it has escapes.

mod text;

use std::borrow::Cow;

use super::{Fault, MOST_DEPTH, Node, Value, scalar, sort_entries};

type Parsed<T> = Result<T, Box<Fault>>;

impl<'a> Node<'a> {
    /// Reads the first document of a text, typing scalars and sorting keys as LLVM does.
    pub fn from_yaml(text: &'a str) -> Result<Self, Fault> {
        Parser::new(text, true).document().map_err(|fault| *fault)
    }

    /// Reads a document in which every scalar stays text.
    pub(super) fn from_yaml_untyped(text: &'a str) -> Result<Self, Fault> {
        Parser::new(text, false).document().map_err(|fault| *fault)
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    line_start: usize,
    depth: usize,
    /// Whether scalars get types, or all stay text.
    types_scalars: bool,
    /// The entries of the maps that are open, so that each is allocated once at its full size.
    entries: Vec<(Node<'a>, Node<'a>)>,
}

/// Where a scalar stands, which decides what ends it.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Block,
    Flow,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, types_scalars: bool) -> Self {
        Self { text, at: 0, line_start: 0, depth: 0, types_scalars, entries: Vec::new() }
    }

    /// The byte `ahead` of the position; a line end stands for the end of the text.
    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn column(&self) -> usize {
        self.at - self.line_start
    }

    /// Whether a one-character mark such as `-` or `:` is here, with a blank after it.
    fn at_mark(&self, mark: u8) -> bool {
        self.peek(0) == mark && self.peek(1).is_ascii_whitespace()
    }

    fn at_document_mark(&self, mark: &str) -> bool {
        self.column() == 0 && self.rest().starts_with(mark) && self.peek(3).is_ascii_whitespace()
    }

    fn at_document_end(&self) -> bool {
        self.at >= self.text.len() || self.at_document_mark("...") || self.at_document_mark("---")
    }

    #[cold]
    fn fault<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(Box::new(Fault::new(self.at..self.at + 1, message)))
    }

    fn skip_blanks(&mut self) {
        while matches!(self.peek(0), b' ' | b'\t' | b'\r') {
            self.at += 1;
        }
    }

    fn skip_to_line_end(&mut self) {
        self.at += self.rest().find('\n').unwrap_or(self.rest().len());
    }

    /// Steps over blanks, comments and line ends.
    #[inline(always)]
    fn skip_space(&mut self) {
        while self.peek(0) == b' ' {
            self.at += 1;
        }
        if matches!(self.peek(0), b'\t' | b'\r' | b'\n' | b'#' | b';' | b'/') {
            self.skip_any_space();
        }
    }

    fn skip_any_space(&mut self) {
        while self.at < self.text.len() {
            match self.peek(0) {
                b' ' => self.at += self.rest().bytes().take_while(|&byte| byte == b' ').count(),
                b'\t' | b'\r' => self.at += 1,
                b'\n' => {
                    self.at += 1;
                    self.line_start = self.at;
                }
                b'#' | b';' => self.skip_to_line_end(),
                b'/' if self.peek(1) == b'/' => self.skip_to_line_end(),
                b'/' if self.peek(1) == b'*' => {
                    self.at += self.rest().find("*/").map_or(self.rest().len(), |end| end + 2);
                }
                _ => break,
            }
        }
    }

    fn document(&mut self) -> Parsed<Node<'a>> {
        self.skip_space();
        if self.at_document_mark("---") {
            self.at += 3;
        }
        let root = self.value_after_mark(None, true)?;
        if !self.at_document_end() {
            return self.fault("this line's indentation matches nothing before it");
        }
        Ok(root)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MOST_DEPTH {
            return self.fault(format!("metadata is nested past the limit of {MOST_DEPTH} levels"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// The value after `-` or `key:` in column `parent`. Leaves the position at what follows it.
    fn value_after_mark(&mut self, parent: Option<usize>, is_item: bool) -> Parsed<Node<'a>> {
        let (mark, line) = (self.at, self.line_start);
        self.skip_space();
        let on_own_line = self.line_start != line;
        let column = Some(self.column());
        // A list may stand in the column of its key.
        let belongs = column > parent || (!is_item && column == parent && self.at_mark(b'-'));
        if self.at_document_end() || !belongs {
            return Ok(Node::new(Value::List(Vec::new()), mark.saturating_sub(1)));
        }
        self.block_value(parent, is_item || on_own_line)
    }

    fn block_value(&mut self, parent: Option<usize>, may_open_block: bool) -> Parsed<Node<'a>> {
        let (start, column, line) = (self.at, self.column(), self.line_start);
        let tag = self.properties()?;
        if self.at != start && matches!(self.peek(0), b'\n' | b'#' | b';') {
            return self.nested(|parser| parser.value_after_mark(parent, false));
        }
        let node = match self.peek(0) {
            b'-' if may_open_block && self.at_mark(b'-') => return self.nested(Self::block_list),
            b'[' | b'{' => self.flow_value()?,
            b'|' | b'>' => Node::new(Value::Text(self.block_text(parent).into()), start),
            first => {
                let mut text = self.scalar_text(Style::Block)?;
                if self.at_mark(b':') {
                    if !may_open_block || self.line_start != line {
                        return self.fault(
                            "a map cannot start here; give it a line of its own, or quote the text",
                        );
                    }
                    let key = self.scalar(tag, text, start)?;
                    return self.nested(|parser| parser.block_map(key, column));
                }
                if !matches!(first, b'"' | b'\'') {
                    self.continue_plain(&mut text, parent, Style::Block)?;
                }
                self.scalar(tag, text, start)?
            }
        };
        self.skip_space();
        Ok(node)
    }

    /// Steps over an anchor and a tag, and gives the tag.
    fn properties(&mut self) -> Parsed<Option<&'a str>> {
        let mut tag = None;
        while let first @ (b'!' | b'&' | b'*') = self.peek(0) {
            if first == b'*' {
                return self.fault("metadata cannot use YAML aliases");
            }
            let word =
                self.rest().split(|c: char| c.is_ascii_whitespace()).next().unwrap_or_default();
            tag = if first == b'!' { Some(word) } else { tag };
            self.at += word.len();
            self.skip_blanks();
        }
        Ok(tag)
    }

    #[inline(always)]
    fn scalar(&self, tag: Option<&str>, text: Cow<'a, str>, start: usize) -> Parsed<Node<'a>> {
        let value = match tag {
            _ if !self.types_scalars => Value::Text(text),
            None => scalar::typed(text),
            Some(tag) => scalar::tagged(tag, text).ok_or_else(|| {
                Fault::new(start..start + tag.len(), format!("the value is no `{tag}`"))
            })?,
        };
        Ok(Node::new(value, start))
    }

    /// Whether another entry of the block in `column` follows.
    fn block_goes_on(&self, column: usize) -> Parsed<bool> {
        match self.column().cmp(&column) {
            _ if self.at_document_end() => Ok(false),
            std::cmp::Ordering::Greater => {
                self.fault("unexpected text; check the indentation and the value before it")
            }
            order => Ok(order.is_eq()),
        }
    }

    fn block_list(&mut self) -> Parsed<Node<'a>> {
        let (start, column) = (self.at, self.column());
        let mut items = Vec::new();
        while self.block_goes_on(column)? && self.at_mark(b'-') {
            self.at += 1;
            items.push(self.value_after_mark(Some(column), true)?);
        }
        Ok(Node::new(Value::List(items), start))
    }

    /// A map whose first key has been read.
    fn block_map(&mut self, mut key: Node<'a>, column: usize) -> Parsed<Node<'a>> {
        let (start, first) = (key.offset as usize, self.entries.len());
        loop {
            self.at += 1;
            let value = self.value_after_mark(Some(column), false)?;
            self.entries.push((key, value));
            if !self.block_goes_on(column)? {
                return self.close_map(first, start);
            }
            let key_start = self.at;
            let tag = self.properties()?;
            let text = self.scalar_text(Style::Block)?;
            if !self.at_mark(b':') {
                return Err(Fault::new(
                    key_start..self.at,
                    "expected `key: value`, with a space after the colon",
                )
                .into());
            }
            key = self.scalar(tag, text, key_start)?;
        }
    }

    fn close_map(&mut self, first: usize, start: usize) -> Parsed<Node<'a>> {
        let mut entries: Vec<_> = self.entries.drain(first..).collect();
        sort_entries(&mut entries)?;
        Ok(Node::new(Value::Map(entries), start))
    }

    /// Kernels list their arguments between braces, where nearly every key and value is one word.
    #[inline(always)]
    fn flow_value(&mut self) -> Parsed<Node<'a>> {
        let start = self.at;
        match self.lone_word() {
            Some(word) => self.scalar(None, word.into(), start),
            None => self.any_flow_value(),
        }
    }

    fn any_flow_value(&mut self) -> Parsed<Node<'a>> {
        let start = self.at;
        let tag = self.properties()?;
        let node = match self.peek(0) {
            b'[' => self.nested(Self::flow_list)?,
            b'{' => self.nested(Self::flow_map)?,
            b'-' if self.at_mark(b'-') => self.nested(Self::dashed_list)?,
            first => {
                let mut text = self.scalar_text(Style::Flow)?;
                if !matches!(first, b'"' | b'\'') {
                    self.continue_plain(&mut text, None, Style::Flow)?;
                }
                self.scalar(tag, text, start)?
            }
        };
        self.skip_space();
        Ok(node)
    }

    /// Calls `entry` for each entry up to the closing bracket.
    fn flow_entries(
        &mut self,
        close: u8,
        mut entry: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        let open = self.at;
        self.at += 1;
        let mut needs_comma = false;
        loop {
            self.skip_space();
            match self.peek(0) {
                _ if self.at_document_end() => {
                    return Err(Fault::new(open..open + 1, "this bracket is never closed").into());
                }
                b',' => {
                    self.at += 1;
                    needs_comma = false;
                }
                found if found == close => {
                    self.at += 1;
                    return Ok(());
                }
                found if needs_comma || matches!(found, b']' | b'}') => {
                    return self.fault(format!("expected `,` or `{}`", char::from(close)));
                }
                _ => {
                    entry(self)?;
                    needs_comma = close == b']';
                }
            }
        }
    }

    fn flow_list(&mut self) -> Parsed<Node<'a>> {
        let (start, mut items) = (self.at, Vec::new());
        self.flow_entries(b']', |parser| {
            let mut item = parser.flow_value()?;
            if parser.peek(0) == b':' {
                let offset = item.offset;
                item = Node { value: Value::Map(vec![parser.flow_pair(item)?]), offset };
            }
            items.push(item);
            Ok(())
        })?;
        Ok(Node::new(Value::List(items), start))
    }

    /// A list of `- item` lines inside brackets.
    fn dashed_list(&mut self) -> Parsed<Node<'a>> {
        let (start, mut items) = (self.at, Vec::new());
        while self.at_mark(b'-') {
            self.at += 1;
            self.skip_space();
            items.push(self.flow_value()?);
        }
        Ok(Node::new(Value::List(items), start))
    }

    fn flow_map(&mut self) -> Parsed<Node<'a>> {
        let (start, first) = (self.at, self.entries.len());
        self.flow_entries(b'}', |parser| {
            let key = parser.flow_value()?;
            let pair = parser.flow_pair(key)?;
            parser.entries.push(pair);
            Ok(())
        })?;
        self.close_map(first, start)
    }

    /// A key that has been read, and the value after its colon, if it has one.
    #[inline(always)]
    fn flow_pair(&mut self, key: Node<'a>) -> Parsed<(Node<'a>, Node<'a>)> {
        if matches!(key.value, Value::List(_) | Value::Map(_)) {
            return Err(key.fault("a key cannot be a list or a map").into());
        }
        if self.peek(0) == b':' {
            self.at += 1;
            self.skip_space();
            if !matches!(self.peek(0), b',' | b']' | b'}') {
                return Ok((key, self.flow_value()?));
            }
        }
        let empty = Node { value: Value::List(Vec::new()), offset: key.offset };
        Ok((key, empty))
    }
}
