//! A clip's features from NumPy's `.npy` format. candle's reader allocates whatever a header claims.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use candle_core::{DType, Device, Tensor};

const MAX_BYTES: u64 = 1 << 30;

/// (frames, features), in f32.
pub fn read(path: &Path) -> Result<Tensor> {
    let read = || {
        ensure!(path.metadata()?.len() <= MAX_BYTES, "it has over {} MB", MAX_BYTES >> 20);
        parse(&std::fs::read(path)?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn parse(bytes: &[u8]) -> Result<Tensor> {
    let (length, rest) = match bytes.strip_prefix(b"\x93NUMPY") {
        Some([1, _, a, b, rest @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        Some([2 | 3, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => bail!("it is not a .npy file"),
    };
    let (header, data) = rest.split_at_checked(length as usize).context("it is cut short")?;
    let header = String::from_utf8_lossy(header).replace([' ', '\''], "");
    let field = |name: &str, end| {
        header.split_once(name).and_then(|(_, rest)| rest.split(end).next()).unwrap_or_default()
    };
    let dtype = match field("descr:", ',') {
        "<f2" => DType::F16,
        "<f4" => DType::F32,
        "<f8" => DType::F64,
        other => bail!("its numbers are {other:.20}, not float16, float32 or float64"),
    };
    let sizes: Result<Vec<usize>, _> =
        field("shape:(", ')').split_terminator(',').map(str::parse).collect();
    let shape = match sizes.as_deref() {
        Ok(&[features]) if features > 0 => [1, features],
        Ok(&[frames, features] | &[1, frames, features]) if frames.min(features) > 0 => {
            [frames, features]
        }
        _ => bail!("its shape is ({:.40}), not (frames, features)", field("shape:(", ')')),
    };
    ensure!(
        data.len() == shape[0].saturating_mul(shape[1]).saturating_mul(dtype.size_in_bytes()),
        "it is cut short, or has more than its shape"
    );
    let tensor = match field("fortran_order:", ',') {
        "True" => Tensor::from_raw_buffer(data, dtype, &[shape[1], shape[0]], &Device::Cpu)?.t()?,
        _ => Tensor::from_raw_buffer(data, dtype, &shape, &Device::Cpu)?,
    };
    let tensor = tensor.to_dtype(DType::F32)?.contiguous()?;
    ensure!(
        tensor.abs()?.sum_all()?.to_scalar::<f32>()?.is_finite(),
        "some of its numbers are not finite"
    );
    Ok(tensor)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(kind: &str, order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let header =
            format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
        [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
            .concat()
    }

    #[test]
    fn each_type_and_order_gives_the_same_frames() {
        let halves =
            [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|x| half::f16::from_f32(x).to_le_bytes()).concat();
        let columns = [1.0, 4.0, 2.0, 5.0, 3.0, 6.0].map(f64::to_le_bytes).concat();
        for bytes in
            [file("<f2", "False", "(2, 3)", &halves), file("<f8", "True", "(1, 2, 3)", &columns)]
        {
            assert_eq!(
                parse(&bytes).unwrap().to_vec2::<f32>().unwrap(),
                [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]
            );
            assert!((0..bytes.len()).all(|end| parse(&bytes[..end]).is_err()));
        }
    }

    #[test]
    fn a_wrong_file_is_refused_with_the_reason() {
        for (kind, shape, data, reason) in [
            ("|O", "(1,)", 0f32, "not float16"),
            ("<f4", "(99999999999, 99999999999)", 0.0, "cut short"),
            ("<f4", "(2, 1, 1, 1)", 0.0, "not (frames, features)"),
            ("<f4", "(1,)", f32::NAN, "not finite"),
        ] {
            let error = parse(&file(kind, "False", shape, &data.to_le_bytes())).unwrap_err();
            assert!(error.to_string().contains(reason), "{error}");
        }
    }

    #[test]
    fn fuzz_npy() {
        let seeds =
            [file("<f2", "False", "(2, 3)", &[0; 12]), file("<f8", "True", "(1, 2, 1)", &[0; 16])];
        crate::testing::fuzz(&seeds, |bytes| drop(parse(bytes)));
    }
}
