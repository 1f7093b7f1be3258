//! A model's parameters as the tuned path uses them, in a file that is mapped and never copied.
//!
//! The file is the matrices, then the other tensors, then an index in JSON, then the index's length
//! and a CRC-32 of all before it. It is a cache: one that is not exactly right is made again.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use candle_core::{Device, Error, Result, Tensor, bail};
use half::f16;
use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;
use safetensors::Dtype;
use safetensors::tensor::Metadata;
use serde::{Deserialize, Serialize};

use super::int8::Storage;
use super::{Int8Matrix, Isa, STRIP, mapped};

/// Raised whenever the layout or the rounding changes.
const FORMAT_VERSION: u32 = 1;
/// How much is in memory at once while a file is made or checked.
const PIECE_BYTES: usize = 1 << 20;
const LONGEST_ROW: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Encoding {
    /// In 8 bits, as `Int8Matrix` packs it. All dimensions but the first are its inputs.
    Matrix,
    Floats,
    /// In f16.
    Table,
}

/// The forms in which a tensor of some name and shape is kept.
pub type Encodings = fn(&str, &[usize]) -> &'static [Encoding];
type Entries = BTreeMap<Encoding, BTreeMap<String, Entry>>;

pub struct Packed {
    file: File,
    matrices: Storage,
    entries: Entries,
}

#[derive(Serialize, Deserialize)]
struct Index {
    key: String,
    entries: Entries,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    shape: Vec<usize>,
    bytes: Range<usize>,
}

impl Packed {
    /// Processors that need smaller weights have a file of their own.
    pub fn file_name() -> &'static str {
        if Isa::chosen().has_narrow_sums { "model.int8-avx2" } else { "model.int8" }
    }

    /// Converts a safetensors file of f32, whose checksum is `sha256`.
    pub fn write(
        source: &Path,
        sha256: &str,
        encodings: Encodings,
        mut target: &File,
    ) -> Result<()> {
        let source = File::open(source)?;
        let header = read(&source, 8..8 + read_number(&source, 0)?)?;
        let metadata: Metadata = serde_json::from_slice(&header).map_err(Error::wrap)?;
        let (infos, mut tensors) = (metadata.tensors(), Vec::new());
        for (name, info) in &infos {
            tensors
                .extend(encodings(name, &info.shape).iter().map(|encoding| (encoding, name, info)));
        }
        tensors.sort_by_key(|&(encoding, name, _)| (encoding, name));

        let (mut entries, mut length, mut checksum) = (Entries::new(), 0, crc32fast::Hasher::new());
        let mut put = |bytes: &[u8]| -> Result<usize> {
            checksum.update(bytes);
            target.write_all(bytes)?;
            Ok(bytes.len())
        };
        for (&encoding, name, info) in tensors {
            if info.dtype != Dtype::F32 {
                bail!("{name} is {:?}, not f32", info.dtype)
            }
            let start = length;
            let shape = match (encoding, &info.shape[..]) {
                (Encoding::Matrix, [outputs, inputs @ ..]) => {
                    vec![*outputs, inputs.iter().product()]
                }
                _ => info.shape.clone(),
            };
            let width = shape.last().copied().unwrap_or(1);
            let piece = PIECE_BYTES.next_multiple_of(4 * STRIP * width);
            let (first, end) = info.data_offsets;
            for from in (first..end).step_by(piece) {
                let mut values = vec![0f32; piece.min(end - from) / 4];
                source
                    .read_exact_at(cast_slice_mut(&mut values), (8 + header.len() + from) as u64)?;
                length += match encoding {
                    Encoding::Matrix => put(&Int8Matrix::pack(&values, width))?,
                    Encoding::Floats => put(cast_slice(&values))?,
                    Encoding::Table => {
                        let mut halves = vec![f16::ZERO; values.len()];
                        halves.convert_from_f32_slice(&values);
                        put(cast_slice(halves.reinterpret_cast()))?
                    }
                };
            }
            let entry = Entry { shape, bytes: start..length };
            entries.entry(encoding).or_default().insert(name.clone(), entry);
        }
        let index =
            serde_json::to_vec(&Index { key: key(sha256), entries }).map_err(Error::wrap)?;
        put(&index)?;
        put(&(index.len() as u64).to_le_bytes())?;
        Ok(target.write_all(&u64::from(checksum.finalize()).to_le_bytes())?)
    }

    /// Fails unless `write` made it whole, from that source, for this processor.
    pub fn open(file: File, sha256: &str) -> Result<Self> {
        let Some(end) = (file.metadata()?.len() as usize).checked_sub(16) else {
            bail!("it is cut short")
        };
        if read_number(&file, end + 8)? != checksum(&file, end + 8)? as usize {
            bail!("it is cut short or damaged")
        }
        let index = read(&file, end.saturating_sub(read_number(&file, end)?)..end)?;
        let Index { key: found, entries } = serde_json::from_slice(&index).map_err(Error::wrap)?;
        if found != key(sha256) {
            bail!("it is from another model, processor or version")
        }
        let is_sound = |(&encoding, named): (&Encoding, &BTreeMap<String, Entry>)| {
            named.values().all(|entry| entry.fits(encoding, end))
        };
        if !entries.iter().all(is_sound) {
            bail!("its index is damaged")
        }
        let matrices = entries.get(&Encoding::Matrix).into_iter().flat_map(BTreeMap::values);
        let length = matrices.map(|entry| entry.bytes.end).max().unwrap_or_default();
        Ok(Self { matrices: Arc::new(mapped::map_start(&file, length)?), file, entries })
    }

    pub(super) fn matrix(&self, name: &str, shape: [usize; 2]) -> Result<(Storage, Range<usize>)> {
        match self.entry(Encoding::Matrix, name) {
            Some(entry) if entry.shape == shape => {
                Ok((Arc::clone(&self.matrices), entry.bytes.clone()))
            }
            _ => bail!("the model has no matrix {name} of {shape:?}"),
        }
    }

    fn entry(&self, encoding: Encoding, name: &str) -> Option<&Entry> {
        self.entries.get(&encoding)?.get(name)
    }

    pub(super) fn has_floats(&self, name: &str) -> bool {
        self.entry(Encoding::Floats, name).is_some()
    }

    pub(super) fn floats(&self, name: &str) -> Result<Tensor> {
        let Some(entry) = self.entry(Encoding::Floats, name) else {
            bail!("the model has no tensor {name}")
        };
        let mut values = vec![0f32; entry.bytes.len() / 4];
        self.file.read_exact_at(cast_slice_mut(&mut values), entry.bytes.start as u64)?;
        Tensor::from_vec(values, &entry.shape[..], &Device::Cpu)
    }

    pub(super) fn read_row(&self, name: &str, index: usize, row: &mut [f32]) -> Result<()> {
        let entry = self.entry(Encoding::Table, name).filter(
            |entry| matches!(entry.shape[..], [rows, width] if index < rows && width == row.len()),
        );
        let mut halves = [f16::ZERO; LONGEST_ROW];
        let Some((entry, halves)) = entry.zip(halves.get_mut(..row.len())) else {
            bail!("the model's table {name} has no row {index} of {}", row.len())
        };
        let start = entry.bytes.start + index * size_of_val(halves);
        self.file.read_exact_at(cast_slice_mut(halves.reinterpret_cast_mut()), start as u64)?;
        halves.convert_to_f32_slice(row);
        Ok(())
    }
}

impl Entry {
    /// Whether its bytes are as many as its shape needs, are aligned, and end within `end`.
    fn fits(&self, encoding: Encoding, end: usize) -> bool {
        let numbers = self.shape.iter().try_fold(1, |count: usize, &size| count.checked_mul(size));
        let Some(numbers) = numbers.filter(|count| (1..=end).contains(count)) else { return false };
        let (needed, alignment) = match (encoding, &self.shape[..]) {
            (Encoding::Matrix, &[outputs, inputs]) => {
                (outputs.div_ceil(STRIP) * Int8Matrix::strip_bytes(inputs), STRIP)
            }
            (Encoding::Matrix, _) => return false,
            (Encoding::Floats, _) => (4 * numbers, 1),
            (Encoding::Table, _) => (2 * numbers, 1),
        };
        self.bytes.len() == needed
            && self.bytes.start.is_multiple_of(alignment)
            && self.bytes.end <= end
    }
}

fn key(sha256: &str) -> String {
    let limit = if Isa::chosen().has_narrow_sums { "narrow sums" } else { "127" };
    format!("{FORMAT_VERSION} {sha256} {limit}")
}

fn read(file: &File, range: Range<usize>) -> Result<Vec<u8>> {
    let mut bytes = vec![0; range.len()];
    file.read_exact_at(&mut bytes, range.start as u64)?;
    Ok(bytes)
}

fn read_number(file: &File, at: usize) -> Result<usize> {
    let mut bytes = [0; 8];
    file.read_exact_at(&mut bytes, at as u64)?;
    Ok(u64::from_le_bytes(bytes) as usize)
}

/// Of the first `length` bytes.
fn checksum(file: &File, length: usize) -> Result<u32> {
    let piece = |buffer: &mut Vec<u8>, start: usize| {
        let (bytes, mut part) =
            (&mut buffer[..PIECE_BYTES.min(length - start)], crc32fast::Hasher::new());
        file.read_exact_at(bytes, start as u64)?;
        part.update(bytes);
        Ok(part)
    };
    let starts = (0..length).into_par_iter().step_by(PIECE_BYTES);
    let parts: Result<Vec<_>> = starts.map_init(|| vec![0; PIECE_BYTES], piece).collect();
    let mut whole = crc32fast::Hasher::new();
    parts?.iter().for_each(|part| whole.combine(part));
    Ok(whole.finalize())
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use candle_core::DType;
    use candle_nn::VarBuilder;

    use super::*;
    use crate::testing::{largest_difference, noise};
    use crate::{Arithmetic, WeightSource};

    fn written() -> (HashMap<String, Tensor>, File) {
        let shapes =
            [("a.weight", &[1152, 256][..]), ("a.bias", &[1152]), ("words.weight", &[9, 70])];
        let tensors = HashMap::from(shapes.map(|(name, shape)| (name.into(), noise(1, shape))));
        let (source, file) =
            (tempfile::NamedTempFile::new().unwrap(), tempfile::tempfile().unwrap());
        candle_core::safetensors::save(&tensors, &source).unwrap();
        let encoding: Encodings = |name, _| match name {
            "a.weight" => &[Encoding::Table, Encoding::Matrix],
            "a.bias" => &[Encoding::Floats],
            _ => &[Encoding::Table],
        };
        Packed::write(source.path(), "abc", encoding, &file).unwrap();
        (tensors, file)
    }

    #[test]
    fn mapped_layers_equal_those_rounded_in_memory() -> Result<()> {
        let (tensors, file) = written();
        let tensors = VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu);
        let mapped = WeightSource::packed(Packed::open(file, "abc")?);
        assert!(mapped.int8(&[("a", 1152)], 64).is_err());
        assert!(mapped.table("words", (9, 70))?.rows(&[9], 70).is_err());
        let [mapped, held] =
            [mapped, WeightSource::new(tensors, Arithmetic::Tuned)].map(|source| {
                let product =
                    source.linear(&[("a", 1152)], 256, true)?.forward(&noise(2, &[3, 256]))?;
                Tensor::cat(&[product, source.table("words", (9, 70))?.rows(&[8, 0, 3], 70)?], 1)
            });
        assert_eq!(largest_difference(&mapped?, &held?), 0.0);
        Ok(())
    }

    #[test]
    fn a_file_that_is_not_exactly_right_is_refused() -> Result<()> {
        let (_, file) = written();
        let opens = |sha256| Packed::open(file.try_clone().unwrap(), sha256).is_ok();
        assert!(opens("abc") && !opens("abd"));
        let length = file.metadata()?.len() as usize;
        for at in [0, length / 2, length - 20, length - 10, length - 1] {
            let byte = read(&file, at..at + 1)?[0];
            file.write_all_at(&[!byte], at as u64)?;
            assert!(!opens("abc"), "{at}");
            file.write_all_at(&[byte], at as u64)?;
        }
        for shorter in [length - 1, 16, 3, 0] {
            file.set_len(shorter as u64)?;
            assert!(!opens("abc"), "{shorter}");
        }
        Ok(())
    }
}
