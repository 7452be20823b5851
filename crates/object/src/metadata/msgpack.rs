//! Metadata to and from MessagePack, in the shortest forms, as LLVM writes it.

use rmp::encode::{self, ByteBuf};
use rmp::{Marker, decode};

use super::{Fault, MOST_DEPTH, Node, Value};

impl<'a> Node<'a> {
    /// The contents of a metadata note.
    pub fn to_msgpack(&self) -> Vec<u8> {
        let mut out = ByteBuf::new();
        write(self, &mut out);
        out.into_vec()
    }

    /// Reads the contents of a metadata note.
    pub fn from_msgpack(bytes: &'a [u8]) -> Result<Self, Fault> {
        let mut reader = Reader { rest: bytes, size: bytes.len() };
        reader.node(0).ok_or_else(|| {
            let at = bytes.len() - reader.rest.len();
            Fault::new(
                at..at,
                format!("the metadata is cut short, corrupt or nested too deeply at byte {at}"),
            )
        })
    }
}

/// Splits a map whose first value is a list, under `key`: the bytes before the list, its length,
/// and the bytes from its first item on. The length must be in its shortest form.
pub(super) fn first_list<'a>(map: &'a [u8], key: &str) -> Option<(&'a [u8], u32, &'a [u8])> {
    let mut rest = map;
    decode::read_map_len(&mut rest).ok()?;
    let (found, list) = decode::read_str_from_slice(rest).ok()?;
    let count = decode::read_array_len(&mut { list }).ok()?;
    let mut length = ByteBuf::new();
    _ = encode::write_array_len(&mut length, count);
    let items = list.strip_prefix(length.as_slice()).filter(|_| found == key)?;
    Some((&map[..map.len() - list.len()], count, items))
}

/// Takes the start of a map, if its length is in the shortest form.
pub(super) fn take_map_len(rest: &mut &[u8]) -> Option<u32> {
    let count = decode::read_map_len(&mut { *rest }).ok()?;
    let mut length = ByteBuf::new();
    _ = encode::write_map_len(&mut length, count);
    *rest = rest.strip_prefix(length.as_slice())?;
    Some(count)
}

/// Takes the bytes of a key and its value without building them. It refuses floats and nil.
pub(super) fn take_entry<'a>(entries: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (rest, mut awaited) = (&mut { *entries }, 2u64);
    while (1..=rest.len() as u64).contains(&awaited) {
        awaited -= 1;
        match Marker::from_u8(rest[0]) {
            Marker::True | Marker::False => *rest = &rest[1..],
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                let length = decode::read_str_len(rest).ok()? as usize;
                *rest = rest.get(length..)?;
            }
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
                awaited += u64::from(decode::read_array_len(rest).ok()?);
            }
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
                awaited += 2 * u64::from(decode::read_map_len(rest).ok()?);
            }
            _ => _ = decode::read_int::<i128, _>(rest).ok()?,
        }
    }
    (awaited == 0).then(|| entries.split_off(..entries.len() - rest.len()))?
}

/// Reads such bytes from a kernel's map, whose values lie three deep in the note.
pub(super) fn kernel_entry(bytes: &[u8]) -> Option<(&str, Node<'_>)> {
    let (key, rest) = decode::read_str_from_slice(bytes).ok()?;
    Some((key, Reader { rest, size: bytes.len() }.node(3)?))
}

/// Writing to memory cannot fail, so the results say nothing.
fn write(node: &Node, out: &mut ByteBuf) {
    match &node.value {
        Value::Negative(number) => _ = encode::write_sint(out, *number),
        Value::Unsigned(number) => _ = encode::write_uint(out, *number),
        Value::Nil => _ = encode::write_nil(out),
        Value::Bool(truth) => _ = encode::write_bool(out, *truth),
        Value::Float(number)
            if (f32::MIN_POSITIVE.into()..=f32::MAX.into()).contains(&number.abs()) =>
        {
            _ = encode::write_f32(out, *number as f32);
        }
        Value::Float(number) => _ = encode::write_f64(out, *number),
        Value::Text(text) => _ = encode::write_str(out, text),
        Value::List(items) => {
            _ = encode::write_array_len(out, items.len() as u32);
            items.iter().for_each(|item| write(item, out));
        }
        Value::Map(entries) => {
            _ = encode::write_map_len(out, entries.len() as u32);
            for (key, value) in entries {
                write(key, out);
                write(value, out);
            }
        }
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    size: usize,
}

impl<'a> Reader<'a> {
    fn several<T>(&mut self, count: u32, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        // The count is only a claim, so a long list grows as its items arrive.
        let mut items = Vec::with_capacity(count.min(32) as usize);
        for _ in 0..count {
            items.push(read(self)?);
        }
        Some(items)
    }

    fn node(&mut self, depth: usize) -> Option<Node<'a>> {
        let offset = self.size - self.rest.len();
        let rest = &mut self.rest;
        let value = match Marker::from_u8(*rest.first().filter(|_| depth <= MOST_DEPTH)?) {
            Marker::Null => decode::read_nil(rest).map(|()| Value::Nil).ok()?,
            Marker::True | Marker::False => Value::Bool(decode::read_bool(rest).ok()?),
            Marker::F32 => Value::Float(decode::read_f32(rest).ok()?.into()),
            Marker::F64 => Value::Float(decode::read_f64(rest).ok()?),
            Marker::U64 => Value::Unsigned(decode::read_u64(rest).ok()?),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                let length = decode::read_str_len(rest).ok()? as usize;
                Value::Text(str::from_utf8(rest.split_off(..length)?).ok()?.into())
            }
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
                let count = decode::read_array_len(rest).ok()?;
                Value::List(self.several(count, |reader| reader.node(depth + 1))?)
            }
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
                let count = decode::read_map_len(rest).ok()?;
                let entry = |it: &mut Self| Some((it.node(depth + 1)?, it.node(depth + 1)?));
                Value::Map(self.several(count, entry)?)
            }
            _ => Value::integer(decode::read_int(rest).ok()?),
        };
        Some(Node::new(value, offset))
    }
}
