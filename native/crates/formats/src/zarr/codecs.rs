//! Turning a stored chunk into its elements.

use std::num::NonZeroU64;
use std::sync::Arc;

use arrow::buffer::Buffer;
use sedonaj_model::{Error, PixelBuffer, PixelType, Result};
use zarrs::array::{
    ArrayBytes, ArrayToBytesCodecTraits, BytesRepresentation, BytesToBytesCodecTraits, Codec, CodecChain, CodecOptions,
    DataType, FillValue,
};
use zarrs::metadata::v3::MetadataV3;

use super::element::Element;
use super::header::CodecSpec;
use crate::compression::Compression;

/// For a chunk of text, whose size the metadata does not tell.
const MOST_TEXT_BYTES: usize = 64 << 20;

/// A step from bytes to bytes.
#[derive(Debug)]
enum Step {
    Decompress(Compression),
    /// numcodecs' differences between neighbours.
    Delta(PixelType),
    /// Checksums, shuffling and bzip2.
    Other(Arc<dyn BytesToBytesCodecTraits>),
}

/// The codecs of chunks of one shape.
#[derive(Debug)]
pub(super) struct Codecs {
    /// In the order of decoding, and before `rest`.
    steps: Vec<Step>,
    rest: CodecChain,
    /// Whether `rest` changes nothing, as in most arrays.
    is_plain: bool,
    shape: Vec<NonZeroU64>,
    data_type: DataType,
    fill_value: FillValue,
    /// The most bytes that `rest` takes.
    bytes: usize,
}

impl Codecs {
    pub fn new(specs: &[CodecSpec], shape: &[i64], data_type: DataType, fill_value: FillValue) -> Result<Self> {
        // These only round numbers as they are written.
        let rounds = |spec: &CodecSpec| spec.name == "bitround" || (spec.name == "quantize" && keeps_type(spec));
        let mut specs: Vec<_> = specs.iter().filter(|spec| !rounds(spec)).collect();
        let is_little_endian = |spec: &CodecSpec| spec.name == "bytes" && spec.configuration["endian"] != "big";
        if let Some(delta) = specs.windows(2).position(|pair| pair[0].name == "delta" && is_little_endian(pair[1])) {
            specs.swap(delta, delta + 1);
        }
        let mut steps = Vec::new();
        while let Some(step) = specs.last().map(|spec| Step::of(spec)).transpose()?.flatten() {
            steps.push(step);
            specs.pop();
        }
        let rest =
            CodecChain::from_metadata(&specs.iter().map(|spec| metadata(spec)).collect::<Vec<_>>()).map_err(invalid)?;
        let shape: Vec<_> = shape.iter().filter_map(|&length| NonZeroU64::new(length as u64)).collect();
        let bytes = rest.encoded_representation(&shape, &data_type, &fill_value).map_err(invalid)?.size();
        let is_plain = matches!(specs[..], [only] if is_little_endian(only));
        Ok(Self {
            steps,
            rest,
            is_plain,
            shape,
            data_type,
            fill_value,
            bytes: bytes.map_or(MOST_TEXT_BYTES, |bytes| bytes as usize),
        })
    }

    /// More than any stored chunk takes, however badly it compresses.
    pub fn most_stored_bytes(&self) -> usize {
        self.bytes + self.bytes / 4 + 4096
    }

    /// The size of a stored chunk, where all have the same.
    pub fn fixed_stored_bytes(&self) -> Option<u64> {
        let after = |size: BytesRepresentation, step: &Step| match step {
            Step::Other(codec) => codec.encoded_representation(&size),
            Step::Delta(_) => size,
            Step::Decompress(_) => BytesRepresentation::UnboundedSize,
        };
        match self.steps.iter().rev().fold(BytesRepresentation::FixedSize(self.bytes as u64), after) {
            BytesRepresentation::FixedSize(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// Elements of a fixed size: little-endian, in C order.
    pub fn decode(&self, stored: Buffer) -> Result<Buffer> {
        let bytes = self.undo_steps(stored)?;
        if !self.is_plain {
            return Ok(self.undo_rest(&bytes)?.into_fixed().map_err(undecodable)?.into_owned().into());
        }
        if bytes.len() != self.bytes {
            return Err(undecodable(format_args!("it holds {} bytes, not {}", bytes.len(), self.bytes)));
        }
        Ok(bytes)
    }

    /// Elements that are text of any length.
    pub fn decode_text(&self, stored: Buffer) -> Result<Vec<String>> {
        let bytes = self.undo_steps(stored)?;
        let text = self.undo_rest(&bytes)?.into_variable().map_err(undecodable)?;
        let item = |ends: &[usize]| String::from_utf8_lossy(&text.bytes()[ends[0]..ends[1]]).into_owned();
        Ok(text.offsets().windows(2).map(item).collect())
    }

    fn undo_rest<'a>(&self, bytes: &'a [u8]) -> Result<ArrayBytes<'a>> {
        self.rest.decode(bytes.into(), &self.shape, &self.data_type, &self.fill_value, &options()).map_err(undecodable)
    }

    fn undo_steps(&self, mut bytes: Buffer) -> Result<Buffer> {
        for (index, step) in self.steps.iter().enumerate() {
            let room = if index + 1 == self.steps.len() { self.bytes } else { self.most_stored_bytes() };
            bytes = match step {
                Step::Decompress(compression) => {
                    let mut out = PixelBuffer::dirty(room)?;
                    let length = compression.decompress(&bytes, &mut out);
                    let length = length.map_err(|error| undecodable(format_args!("{compression:?}: {error}")))?;
                    Buffer::from(out).slice_with_length(0, length)
                }
                Step::Delta(pixel_type) => running_sums(&bytes, *pixel_type)?.into(),
                Step::Other(codec) => {
                    let size = BytesRepresentation::BoundedSize(room as u64);
                    codec.decode(bytes.as_slice().into(), &size, &options()).map_err(undecodable)?.into_owned().into()
                }
            };
        }
        Ok(bytes)
    }
}

impl Step {
    /// `None` for a codec that works on arrays.
    fn of(spec: &CodecSpec) -> Result<Option<Self>> {
        if let Some(compression) = Compression::named(&spec.name) {
            return Ok(Some(Self::Decompress(compression)));
        }
        if spec.name == "delta" {
            let dtype = spec.configuration["dtype"].as_str().unwrap_or_default();
            let pixel_type =
                [Element::of_numpy(dtype), Element::of_data_type(&dtype.into())].into_iter().find_map(|element| {
                    element
                        .pixel_type()
                        .filter(|_| element != Element::Half && !dtype.starts_with('>') && keeps_type(spec))
                });
            let refuse = || Error::data(format!("the codec delta is not supported with {}", spec.configuration));
            return pixel_type.map(|pixel_type| Some(Self::Delta(pixel_type))).ok_or_else(refuse);
        }
        match Codec::from_metadata(&metadata(spec)) {
            Ok(Codec::BytesToBytes(codec)) => Ok(Some(Self::Other(codec))),
            Ok(_) => Ok(None),
            Err(error) => Err(Error::data(format!("the codec '{}' is not supported: {error}", spec.name))),
        }
    }
}

fn keeps_type(spec: &CodecSpec) -> bool {
    spec.configuration["astype"].is_null() || spec.configuration["astype"] == spec.configuration["dtype"]
}

fn metadata(spec: &CodecSpec) -> MetadataV3 {
    let of_numcodecs = matches!(&*spec.name, "adler32" | "bz2" | "fixedscaleoffset" | "fletcher32" | "shuffle");
    let name = if of_numcodecs { format!("numcodecs.{}", spec.name) } else { spec.name.clone() };
    MetadataV3::new_with_configuration(name, spec.configuration.as_object().cloned().unwrap_or_default())
}

/// The reader spreads chunks over the cores, so one chunk takes one thread.
fn options() -> CodecOptions {
    CodecOptions::default().with_concurrent_target(1)
}

fn running_sums(differences: &[u8], pixel_type: PixelType) -> Result<PixelBuffer> {
    fn sum<T: sedonaj_model::Pixel>(values: &mut [T], add: impl Fn(T, T) -> T) {
        (1..values.len()).for_each(|index| values[index] = add(values[index - 1], values[index]));
    }
    let mut values = PixelBuffer::copy_of(&differences[..differences.len() / pixel_type.size() * pixel_type.size()])?;
    match (pixel_type.is_float(), pixel_type.size()) {
        (true, 4) => sum::<f32>(values.pixels_mut(), |a, b| a + b),
        (true, _) => sum::<f64>(values.pixels_mut(), |a, b| a + b),
        (false, 1) => sum(values.pixels_mut(), u8::wrapping_add),
        (false, 2) => sum(values.pixels_mut(), u16::wrapping_add),
        (false, 4) => sum(values.pixels_mut(), u32::wrapping_add),
        (false, _) => sum(values.pixels_mut(), u64::wrapping_add),
    }
    Ok(values)
}

fn invalid(error: impl std::fmt::Display) -> Error {
    Error::data(format!("the codecs are not valid: {error}"))
}

fn undecodable(error: impl std::fmt::Display) -> Error {
    Error::data(format!("the chunk cannot be decoded: {error}"))
}
