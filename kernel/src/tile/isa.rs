//! Which instructions this processor has.

use std::sync::LazyLock;

use super::blocking::Gemm;
use super::portable;
#[cfg(target_arch = "x86_64")]
use super::{avx2, avx512};
use crate::reduce::full_range_step;

/// Names a slower instruction set than the best, to measure it.
const VARIABLE: &str = "DOCENT_KERNELS";

type Kernel = unsafe fn(Gemm);

/// An instruction set that is present.
#[derive(Clone, Copy, Debug)]
pub struct Isa {
    pub name: &'static str,
    floats: Kernel,
    bytes: Kernel,
    /// Whether its 8-bit products are summed in 16 bits, which limits the weights.
    pub has_narrow_sums: bool,
    /// About how many rows take little longer than one, since a large matrix has to come from memory anyway.
    pub cheap_rows: usize,
}

impl Isa {
    /// The best one, unless the environment names another.
    pub fn chosen() -> Self {
        static CHOSEN: LazyLock<Isa> = LazyLock::new(|| {
            let (present, wanted) = (Isa::present(), std::env::var(VARIABLE).unwrap_or_default());
            let named = present.iter().find(|isa| isa.name == wanted);
            if named.is_none() && !wanted.is_empty() {
                let names: Vec<_> = present.iter().map(|isa| isa.name).collect();
                log::warn!("{VARIABLE} is ignored: this processor has {}", names.join(", "));
            }
            *named.unwrap_or(&present[0])
        });
        *CHOSEN
    }

    /// Best first.
    pub(super) fn present() -> Vec<Self> {
        let mut present = Vec::new();
        let mut offer = |is_present, name, kernels: [Kernel; 2], has_narrow_sums, cheap_rows| {
            if is_present {
                let [floats, bytes] = kernels;
                present.push(Self { name, floats, bytes, has_narrow_sums, cheap_rows });
            }
        };
        #[cfg(target_arch = "x86_64")]
        {
            let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
            let has_avx512 = has_avx2 && is_x86_feature_detected!("avx512f");
            let has_vnni = has_avx512 && is_x86_feature_detected!("avx512vnni");
            offer(has_vnni, "avx512-vnni", [avx512::floats, avx512::bytes], false, 12);
            offer(has_avx512, "avx512", [avx512::floats, avx2::bytes], true, 6);
            offer(has_avx2, "avx2", [avx2::floats, avx2::bytes], true, 6);
        }
        #[cfg(target_arch = "aarch64")]
        {
            use super::neon;
            let has_dotprod = std::arch::is_aarch64_feature_detected!("dotprod");
            offer(has_dotprod, "neon-dotprod", [neon::floats, neon::bytes_by_dotprod], false, 6);
            offer(true, "neon", [neon::floats, neon::bytes], false, 1);
        }
        offer(true, "portable", [portable::floats, portable::bytes], false, 1);
        present
    }

    /// The size of a step in which to round one output's weights, from the first line of a strip on.
    /// With a smaller one they could overflow. It is never zero.
    #[inline(always)]
    pub(crate) fn weight_step(self, weights: &[f32]) -> f32 {
        #[cfg(target_arch = "x86_64")]
        if self.has_narrow_sums {
            return avx2::weight_step(weights).max(f32::MIN_POSITIVE.sqrt());
        }
        full_range_step(weights)
    }

    /// # Safety
    /// The job is as its type describes.
    pub(super) unsafe fn run(self, is_float: bool, gemm: Gemm) {
        let kernel = if is_float { self.floats } else { self.bytes };
        // SAFETY: only `present` makes an `Isa`.
        unsafe { kernel(gemm) }
    }
}
