use super::*;
use crate::testing::noise;

#[test]
fn a_shape_that_a_kernel_would_overrun_is_refused() -> Result<()> {
    let mut stream = Stream::new(noise(1, &[2, 256]));
    assert!(stream.normalised(&noise(2, &[128]), None).is_err());
    let qkv = stream.normalised(&noise(2, &[256]), None)?;
    let attention = Attention {
        heads: 2,
        kv_heads: 1,
        rope_base: 100,
        positions: Tensor::new(&[3u32, 4], &Device::Cpu)?,
        mask: noise(3, &[2, 5]),
    };
    let memory = |tokens| Tensor::zeros((tokens, 128), DType::F16, &Device::Cpu);
    assert!(attention.attend(&qkv, &memory(4)?).is_err());
    assert_eq!(attention.attend(&qkv, &memory(5)?)?.to_host()?.dims(), [2, 128]);
    Ok(())
}
