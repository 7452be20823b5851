//! `.rept`, `.irp` and `.irpc`.

use std::ops::Range;

use super::Reader;
use super::body::Parameter;
use super::input::Expansion;
use crate::Limit;
use crate::cursor::Cursor;
use crate::error::Error;
use crate::session::CallKind;

const STARTS: &[&str] = &[".rept", ".rep", ".irp", ".irpc"];

/// What the heading of a repetition says.
struct Rounds {
    count: u64,
    /// The parameter, and the index of its first value among the arguments.
    parameter: Option<(Parameter, usize)>,
}

/// `.rept count`
pub fn rept(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    let start = cursor.at;
    reader.input.begin_arguments();
    let rounds = reader.scope.constant(cursor).and_then(|count| {
        cursor.expect_end()?;
        let negative =
            |_| Error::new(cursor.since(start), format!("the count is {count}, below 0"));
        Ok(Rounds { count: u64::try_from(count).map_err(negative)?, parameter: None })
    });
    reader.repeat(rounds, cursor)
}

/// `.irp name, value, …`
pub fn irp(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    let rounds = with_parameter(reader, cursor, Reader::read_values);
    reader.repeat(rounds, cursor)
}

/// `.irpc name, characters`
pub fn irpc(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    let rounds = with_parameter(reader, cursor, Reader::read_characters);
    reader.repeat(rounds, cursor)
}

fn with_parameter<'a, 's>(
    reader: &mut Reader<'a, 's>,
    cursor: &mut Cursor,
    read_values: fn(&mut Reader<'a, 's>, &mut Cursor) -> Result<Range<usize>, Error>,
) -> Result<Rounds, Error> {
    let parameter = reader.new_parameter(cursor)?;
    cursor.expect(b',')?;
    let values = read_values(reader, cursor)?;
    Ok(Rounds { count: values.len() as u64, parameter: Some((parameter, values.start)) })
}

impl Reader<'_, '_> {
    /// Collects a body, also after a bad heading, and starts reading it.
    fn repeat(&mut self, rounds: Result<Rounds, Error>, heading: &Cursor) -> Result<(), Error> {
        let block = self.statements_until(STARTS, &[".endr"], heading)?;
        let Rounds { count, parameter } = rounds?;
        let (parameter, first_argument) = parameter.unzip();
        let body = self.new_body(block, parameter.into_iter().collect(), None);
        let Some(rounds_left) = count.checked_sub(1) else { return Ok(()) };
        let least = body.cost().saturating_mul(count);
        self.scope.session.budget.within(Limit::Expansion, least, heading.whole())?;
        let expansion = Expansion {
            first_argument: first_argument.unwrap_or(0),
            all_calls: first_argument.map(|_| self.macros.calls),
            own_calls: 0,
            rounds_left,
        };
        self.enter_body(CallKind::Repetition, body, expansion, heading.whole())
    }
}
