//! How a product is cut into pieces that fit the cache and the registers.

use super::{Accumulate, STRIP};

/// Lines of the strip that stay in the first-level cache while every row passes over them.
const DEPTH: usize = 96;
/// In words.
const CACHE_LINE: usize = 16;

#[derive(Clone, Copy)]
pub struct Row {
    pub words: *const u32,
    pub sums: *mut u32,
}

/// Each row has `depth` words and `STRIP` sums, and the strip has `depth` lines of `STRIP` words.
#[derive(Clone, Copy)]
pub struct Gemm<'a> {
    pub rows: &'a [Row],
    pub strip: *const u32,
    pub depth: usize,
    pub sums: Accumulate,
}

/// A vector register of words. Zero bits must be a zero sum.
///
/// # Safety
/// Its functions may be called only where its instruction set is present.
pub trait Lanes: Copy {
    const WORDS: usize = size_of::<Self>() / 4;
    /// Whether `add_bytes_of_two` is faster than `add_bytes` twice.
    const TAKES_TWO_LINES: bool = false;

    unsafe fn splat(word: u32) -> Self;
    unsafe fn add_floats(self, input: Self, weights: Self) -> Self;
    unsafe fn add_bytes(self, input: Self, weights: Self) -> Self;
    /// For an even line of the strip, and the next.
    unsafe fn add_bytes_of_two(self, inputs: [Self; 2], weights: [Self; 2]) -> Self {
        unsafe { self.add_bytes(inputs[0], weights[0]).add_bytes(inputs[1], weights[1]) }
    }
    /// Asks for the cache line at any address, valid or not.
    unsafe fn prefetch(_: *const u32) {}
}

/// Works in tiles of `ROWS` rows, at most six, by `VECTORS` registers.
///
/// # Safety
/// The job is as its type describes, and the instruction set of `L` is present.
#[inline(always)]
pub unsafe fn run<L: Lanes, const IS_FLOAT: bool, const ROWS: usize, const VECTORS: usize>(
    gemm: Gemm,
) {
    let block = gemm.depth.div_ceil(gemm.depth.div_ceil(DEPTH).max(1)).next_multiple_of(2);
    // The passes over one block share out the fetching of the next, so that memory is busy evenly.
    let passes = gemm.rows.len().div_ceil(ROWS) * (STRIP / (VECTORS * L::WORDS));
    let stride = STRIP.div_ceil(passes.max(1));
    for first in (0..gemm.depth).step_by(block.max(1)) {
        let depth = block.min(gemm.depth - first);
        let (strip, mut pass) = (gemm.strip.wrapping_add(first * STRIP), 0);
        let sums = if first == 0 { gemm.sums } else { Accumulate::AddTo };
        for rows in gemm.rows.chunks(ROWS) {
            for column in (0..STRIP).step_by(VECTORS * L::WORDS) {
                let ahead = strip.wrapping_add(depth * (STRIP + pass * stride));
                let gemm = Gemm { rows, strip, depth, sums };
                let tile = Tile { gemm, first, column, ahead, stride };
                pass += 1;
                // SAFETY: the tile lies within the job.
                unsafe {
                    match rows.len() {
                        count if count == ROWS => tile.run::<L, IS_FLOAT, ROWS, VECTORS>(),
                        1 => tile.run::<L, IS_FLOAT, 1, VECTORS>(),
                        2 => tile.run::<L, IS_FLOAT, 2, VECTORS>(),
                        3 => tile.run::<L, IS_FLOAT, 3, VECTORS>(),
                        4 => tile.run::<L, IS_FLOAT, 4, VECTORS>(),
                        _ => tile.run::<L, IS_FLOAT, 5, VECTORS>(),
                    }
                }
            }
        }
    }
}

struct Tile<'a> {
    gemm: Gemm<'a>,
    /// The word of each row that meets the first line of the strip.
    first: usize,
    column: usize,
    /// What it fetches for a later tile: from here on, `stride` words for each line.
    ahead: *const u32,
    stride: usize,
}

impl Tile<'_> {
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "plain indices keep the sums in registers")]
    unsafe fn run<L: Lanes, const IS_FLOAT: bool, const ROWS: usize, const VECTORS: usize>(self) {
        let Self { gemm, first, column, ahead, stride } = self;
        let rows: [Row; ROWS] = std::array::from_fn(|row| gemm.rows[row]);
        // SAFETY: by the caller's word. No access assumes an alignment.
        unsafe {
            let place = |row: usize, vector| rows[row].sums.add(column).cast::<L>().add(vector);
            let mut sums = [[L::splat(0); VECTORS]; ROWS];
            if gemm.sums == Accumulate::AddTo {
                for row in 0..ROWS {
                    for vector in 0..VECTORS {
                        sums[row][vector] = place(row, vector).read_unaligned();
                    }
                }
            }
            let fetch = |at: usize| {
                for word in [0, CACHE_LINE, 2 * CACHE_LINE, 3 * CACHE_LINE] {
                    if word == 0 || word < stride {
                        L::prefetch(ahead.wrapping_add(at * stride + word));
                    }
                }
            };
            let load = |at: usize, vector| {
                gemm.strip.add(at * STRIP + column).cast::<L>().add(vector).read_unaligned()
            };
            let word = |row: usize, at| rows[row].words.add(first + at).read_unaligned();
            let paired = if !IS_FLOAT && L::TAKES_TWO_LINES { gemm.depth / 2 } else { 0 };
            for pair in 0..paired {
                let at = 2 * pair;
                fetch(at);
                fetch(at + 1);
                let mut weights = [[L::splat(0); 2]; VECTORS];
                for vector in 0..VECTORS {
                    weights[vector] = [load(at, vector), load(at + 1, vector)];
                }
                for row in 0..ROWS {
                    let inputs = [L::splat(word(row, at)), L::splat(word(row, at + 1))];
                    for vector in 0..VECTORS {
                        let sum = &mut sums[row][vector];
                        *sum = sum.add_bytes_of_two(inputs, weights[vector]);
                    }
                }
            }
            for at in 2 * paired..gemm.depth {
                fetch(at);
                let mut weights = [L::splat(0); VECTORS];
                for vector in 0..VECTORS {
                    weights[vector] = load(at, vector);
                }
                for row in 0..ROWS {
                    let input = L::splat(word(row, at));
                    for vector in 0..VECTORS {
                        let sum = &mut sums[row][vector];
                        *sum = if IS_FLOAT {
                            sum.add_floats(input, weights[vector])
                        } else {
                            sum.add_bytes(input, weights[vector])
                        };
                    }
                }
            }
            for row in 0..ROWS {
                for vector in 0..VECTORS {
                    place(row, vector).write_unaligned(sums[row][vector]);
                }
            }
        }
    }
}
