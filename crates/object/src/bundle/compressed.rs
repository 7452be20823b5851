//! The compressed form: a header, then a plain bundle as one zlib or Zstandard stream.
//!
//! | Header version | After the magic, version and method |
//! |---|---|
//! | 1 | unpacked size (32 bits), hash |
//! | 2 | stored size and unpacked size (32 bits each), hash |
//! | 3 | stored size and unpacked size (64 bits each), hash |

use std::io::{self, Read, Write};

use gfxas_diag::Diagnostic;

use super::{Result, corrupt};
use crate::elf::records::Record;

pub const MAGIC: &[u8] = b"CCOB";
const SIZES_OFFSET: usize = 8;

/// A compression method.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// zlib.
    Zlib = 0,
    /// Zstandard, which clang uses where it has it.
    #[default]
    Zstd = 1,
}

impl Method {
    /// `zlib` or `zstd`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zlib => "zlib",
            Self::Zstd => "zstd",
        }
    }
}

/// How a bundle is compressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compression {
    /// The method.
    pub method: Method,
    /// The version of the header, 1 to 3. ROCm 6 reads only version 2.
    pub version: u16,
}

impl Default for Compression {
    /// Zstandard with header version 2, which every ROCm from 6.2 on reads.
    fn default() -> Self {
        Self { method: Method::Zstd, version: 2 }
    }
}

impl Compression {
    fn size_width(self) -> usize {
        if self.version < 3 { u32::SIZE } else { u64::SIZE }
    }

    fn has_stored_size(self) -> bool {
        self.version > 1
    }

    fn header_size(self) -> usize {
        SIZES_OFFSET + self.size_width() * (1 + usize::from(self.has_stored_size())) + u64::SIZE
    }

    fn checked(self) -> Result<Self> {
        match self.version {
            1..=3 => Ok(self),
            other => Err(Diagnostic::error(format!(
                "compressed bundles have versions 1 to 3, and this one has {other}"
            ))),
        }
    }
}

/// A compressed bundle, opened.
pub struct Unpacked {
    pub compression: Compression,
    pub bytes: Vec<u8>,
    pub stored_size: usize,
}

/// The first eight bytes of the MD5 digest.
fn hash(bytes: &[u8]) -> u64 {
    u64::take(&mut &md5::compute(bytes)[..])
}

/// Opens the compressed bundle at the start of `bytes`, unless it unpacks to over `limit` bytes.
pub fn read(bytes: &[u8], limit: u64) -> Result<Unpacked> {
    let cut_short = || corrupt("the file ends inside the compression header");
    let method = match u16::at(bytes, 6).ok_or_else(cut_short)? {
        0 => Method::Zlib,
        1 => Method::Zstd,
        other => return Err(corrupt(format_args!("there is no compression method {other}"))),
    };
    let version = u16::at(bytes, 4).ok_or_else(cut_short)?;
    let compression = Compression { method, version }.checked()?;
    let mut fields = bytes.get(SIZES_OFFSET..compression.header_size()).ok_or_else(cut_short)?;
    let mut size =
        || if version < 3 { u32::take(&mut fields).into() } else { u64::take(&mut fields) };
    let stored_size = compression.has_stored_size().then(&mut size);
    let unpacked_size = size();
    let stated_hash = u64::take(&mut fields);
    if unpacked_size > limit {
        return Err(over_limit(limit));
    }

    let end = stored_size.map_or(bytes.len(), |size| size.try_into().unwrap_or(usize::MAX));
    let mut stream = (bytes.get(compression.header_size()..end))
        .ok_or_else(|| corrupt("the compressed data runs past the end of the file"))?;
    let unpacked =
        unpack(method, &mut stream, unpacked_size.saturating_add(1)).map_err(|error| {
            corrupt(format_args!("its {} data is damaged ({error})", method.name()))
        })?;
    if unpacked.len() as u64 != unpacked_size {
        return Err(corrupt(format_args!(
            "it does not unpack to its stated {unpacked_size} bytes"
        )));
    }
    // The hash is all that guards a Zstandard stream as clang writes it.
    if stated_hash != 0 && stated_hash != hash(&unpacked) {
        return Err(corrupt("its contents do not match its hash"));
    }
    let stored_size = if stored_size.is_some() { end } else { end - stream.len() };
    Ok(Unpacked { compression, bytes: unpacked, stored_size })
}

pub fn over_limit(limit: u64) -> Diagnostic {
    Diagnostic::error(format!("a bundle unpacks to more than the limit of {limit} bytes"))
        .with_code("max-decompressed")
        .with_help("`--max-decompressed BYTES` raises the limit")
}

/// At most `most` bytes of the stream at the front of `stream`, which is stepped past. The buffer
/// grows with what really comes out.
pub fn unpack(method: Method, stream: &mut &[u8], most: u64) -> io::Result<Vec<u8>> {
    let decoder: Box<dyn Read> = match method {
        Method::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(stream)),
        Method::Zstd => Box::new(zstd::Decoder::with_buffer(take_frames(stream))?),
    };
    let mut bytes = Vec::new();
    decoder.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Takes the Zstandard frames at the front of `stream`, skippable ones too. If the first is
/// damaged this takes everything, so that the decoder says what is wrong.
fn take_frames<'a>(stream: &mut &'a [u8]) -> &'a [u8] {
    let mut end = 0;
    while let Ok(size) = zstd::zstd_safe::find_frame_compressed_size(&stream[end..]) {
        end += size;
    }
    stream.split_off(..if end == 0 { stream.len() } else { end }).unwrap_or_default()
}

/// How hard to compress.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Usual,
    /// Many times slower, for a bundle that has to fit.
    Utmost,
}

fn pack(method: Method, bytes: &[u8], effort: Effort) -> io::Result<Vec<u8>> {
    match method {
        Method::Zlib => {
            let level = flate2::Compression::new(if effort == Effort::Usual { 6 } else { 9 });
            let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), level);
            encoder.write_all(bytes)?;
            encoder.finish()
        }
        Method::Zstd => {
            let mut encoder =
                zstd::bulk::Compressor::new(if effort == Effort::Usual { 3 } else { 19 })?;
            // Code objects for related processors are much alike, and lie far apart.
            encoder.long_distance_matching(true)?;
            encoder.compress(bytes)
        }
    }
}

pub fn write(plain: &[u8], compression: Compression, effort: Effort) -> Result<Vec<u8>> {
    let Compression { method, version } = compression.checked()?;
    let stream = pack(method, plain, effort)
        .map_err(|error| Diagnostic::error(format!("cannot compress the bundle: {error}")))?;
    let mut out = MAGIC.to_vec();
    version.put(&mut out);
    (method as u16).put(&mut out);
    let stored_size =
        compression.has_stored_size().then(|| compression.header_size() + stream.len());
    for size in stored_size.into_iter().chain([plain.len()]) {
        if version < 3 && u32::try_from(size).is_err() {
            let message = format!("a bundle with header version {version} holds under 4 GiB");
            return Err(Diagnostic::error(message).with_help("header version 3 holds more"));
        }
        out.extend_from_slice(&(size as u64).to_le_bytes()[..compression.size_width()]);
    }
    hash(plain).put(&mut out);
    out.extend(stream);
    Ok(out)
}
