//! `.rept`, `.irp` and `.irpc`.

use std::rc::Rc;

use gfxas_isa::Error;

use super::arguments::read_plain;
use super::body::{Body, Counts, Parameter};
use crate::Limit;
use crate::assembler::{Assembler, Flow};
use crate::cursor::Cursor;
use crate::origin::CallKind;

const STARTS: &[&str] = &[".rept", ".rep", ".irp", ".irpc"];

/// `.rept count`
pub fn rept(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let start = cursor.at;
    let count = asm.constant(cursor).and_then(|count| {
        cursor.expect_end()?;
        let negative = || Error::new(cursor.since(start), format!("the count is {count}, below 0"));
        usize::try_from(count).map_err(|_| negative())
    });
    let count = count.map_err(|error| asm.report_statement(error, cursor)).unwrap_or(0);
    asm.repeat(None, count, |_| "", cursor)
}

/// `.irp name, value, …`
pub fn irp(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let heading = parameter(cursor).and_then(|name| Ok((name, asm.read_values(cursor)?)));
    let (name, values) = heading.map_err(|e| asm.report_statement(e, cursor)).unwrap_or_default();
    asm.repeat(Some(name), values.len(), |index| values.get(index), cursor)
}

/// `.irpc name, characters`
pub fn irpc(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let mut text = String::new();
    let heading = parameter(cursor).and_then(|name| {
        read_plain(cursor, &mut text)?;
        cursor.expect_end().map(|()| name)
    });
    let name = heading.map_err(|error| asm.report_statement(error, cursor)).unwrap_or_default();
    let values: Vec<&str> = text.split_inclusive(|_| true).collect();
    asm.repeat(Some(name), values.len(), |index| values[index], cursor)
}

fn parameter<'t>(cursor: &mut Cursor<'t>) -> Result<&'t str, Error> {
    let name = cursor.name()?;
    cursor.expect(b',').map(|()| name)
}

impl Assembler<'_, '_> {
    /// Collects a body, and reads it `count` times with a value for its parameter.
    fn repeat<'v>(
        &mut self,
        parameter: Option<&str>,
        count: usize,
        value: impl Fn(usize) -> &'v str,
        cursor: &mut Cursor,
    ) -> Result<(), Error> {
        let (heading, heading_at) = (*cursor, (self.frame.line, self.frame.remaining));
        let Some(block) = self.block(cursor, STARTS, &[".endr"]) else { return Ok(()) };
        cursor.expect_end()?;
        let body = Rc::new(Body::new(block, parameter.map(Parameter::named).into_iter().collect()));
        // Notes and errors belong to the heading, not to the `.endr` that has been reached.
        let end_at = (self.frame.line, self.frame.remaining);
        (self.frame.line, self.frame.remaining) = heading_at;
        let all = parameter.map(|_| self.macros.calls);
        let result =
            self.expanding(CallKind::Repetition, heading.whole().start, &heading, |this, call| {
                let least = body.cost().saturating_mul(count as u64);
                this.within(Limit::Expansion, least, heading.whole())?;
                for index in 0..count {
                    let counts = Counts { all, own: index as u64 };
                    let text = this.fill_in(&body, |_| value(index), counts, &heading)?;
                    this.read_expansion(&body, text, call);
                    if this.flow != Flow::Continue {
                        break;
                    }
                }
                Ok(())
            });
        result.unwrap_or_else(|error| self.report(error));
        (self.frame.line, self.frame.remaining) = end_at;
        Ok(())
    }
}
