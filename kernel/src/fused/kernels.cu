// The kernels of `mod.rs`, which says what each does and checks the shapes. `cpu.rs` has the same arithmetic.

#include <cuda_fp16.h>

constexpr unsigned HEAD = 64, WARP = 32;

// Every thread of the block gets the sum, or the largest, of all their values.
template <bool IS_SUM> __device__ float across_block(float value) {
    __shared__ float of_warps[WARP];
    for (unsigned step = WARP / 2; step > 0; step /= 2) {
        const float other = __shfl_xor_sync(~0u, value, step);
        value = IS_SUM ? value + other : fmaxf(value, other);
    }
    __syncthreads();
    if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = value;
    __syncthreads();
    value = of_warps[0];
    for (unsigned warp = 1; warp < blockDim.x / WARP; warp++) {
        value = IS_SUM ? value + of_warps[warp] : fmaxf(value, of_warps[warp]);
    }
    return value;
}

// One channel of a head after RoPE, which pairs it with the channel half a head away.
__device__ float rotated(const __half *head, unsigned channel, unsigned position, unsigned base) {
    float sine, cosine;
    sincosf(position * powf(base, -2.0f * (channel % (HEAD / 2)) / HEAD), &sine, &cosine);
    const float partner = head[(channel + HEAD / 2) % HEAD];
    return float(head[channel]) * cosine + (channel < HEAD / 2 ? -partner : partner) * sine;
}

// A block for each row. `change` may be null, and so may the three of FiLM.
extern "C" __global__ void add_and_normalise(float *sums, __half *normalised, const float *states,
                                             const __half *change, const float *gain, const float *scales,
                                             const float *shifts, const unsigned *tasks, unsigned width) {
    const size_t row = size_t(blockIdx.x) * width;
    float squares = 0;
    for (unsigned at = threadIdx.x; at < width; at += blockDim.x) {
        const float sum = states[row + at] + (change ? float(change[row + at]) : 0.0f);
        sums[row + at] = sum;
        squares += sum * sum;
    }
    const float scale = rsqrtf(across_block<true>(squares) / width + 1e-5f);
    const size_t task = tasks ? size_t(tasks[blockIdx.x]) * width : 0;
    for (unsigned at = threadIdx.x; at < width; at += blockDim.x) {
        const float value = sums[row + at] * scale * gain[at];
        normalised[row + at] = tasks ? value * (1 + scales[task + at]) + shifts[task + at] : value;
    }
}

// A block for each row. `memory` starts at the place of the first of them.
extern "C" __global__ void remember(__half *memory, const __half *qkv, const unsigned *positions, unsigned heads,
                                    unsigned kv_heads, unsigned base) {
    const unsigned keys = kv_heads * HEAD;
    const __half *own = qkv + size_t(blockIdx.x) * (heads * HEAD + 2 * keys) + heads * HEAD;
    for (unsigned at = threadIdx.x; at < 2 * keys; at += blockDim.x) {
        memory[size_t(blockIdx.x) * 2 * keys + at] =
            at < keys ? __half(rotated(own + at / HEAD * HEAD, at % HEAD, positions[blockIdx.x], base)) : own[at];
    }
}

// A block for each row and head, with room for a score for each token.
extern "C" __global__ void attend(__half *mixed, const __half *qkv, const unsigned *positions, const __half *memory,
                                  const float *mask, unsigned heads, unsigned kv_heads, unsigned base,
                                  unsigned tokens) {
    extern __shared__ float scores[];
    __shared__ float query[HEAD], parts[256];
    const unsigned row = blockIdx.x / heads, head = blockIdx.x % heads, stride = 2 * kv_heads * HEAD;
    const __half *keys = memory + head * kv_heads / heads * HEAD, *values = keys + kv_heads * HEAD;
    if (threadIdx.x < HEAD) {
        const __half *own = qkv + size_t(row) * (heads * HEAD + stride) + head * HEAD;
        query[threadIdx.x] = rotated(own, threadIdx.x, positions[row], base) * rsqrtf(HEAD);
    }
    __syncthreads();

    float largest = -INFINITY, total = 0;
    for (unsigned token = threadIdx.x; token < tokens; token += blockDim.x) {
        float score = mask[size_t(row) * tokens + token];
        const __half2 *key = reinterpret_cast<const __half2 *>(keys + size_t(token) * stride);
        for (unsigned at = 0; at < HEAD / 2; at++) {
            const float2 pair = __half22float2(key[at]);
            score += query[2 * at] * pair.x + query[2 * at + 1] * pair.y;
        }
        scores[token] = score;
        largest = fmaxf(largest, score);
    }
    largest = across_block<false>(largest);
    for (unsigned token = threadIdx.x; token < tokens; token += blockDim.x) {
        total += scores[token] = expf(scores[token] - largest);
    }
    total = across_block<true>(total);

    // Each group of 64 threads takes every fourth token.
    float sum = 0;
    for (unsigned token = threadIdx.x / HEAD; token < tokens; token += blockDim.x / HEAD) {
        sum += scores[token] * float(values[size_t(token) * stride + threadIdx.x % HEAD]);
    }
    parts[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x < HEAD) {
        for (unsigned at = threadIdx.x + HEAD; at < blockDim.x; at += HEAD) sum += parts[at];
        mixed[size_t(blockIdx.x) * HEAD + threadIdx.x] = sum / total;
    }
}

// A block for each row.
extern "C" __global__ void swiglu(__half *gated, const __half *both, unsigned width) {
    const __half *gates = both + size_t(blockIdx.x) * 2 * width, *ups = gates + width;
    for (unsigned at = threadIdx.x; at < width; at += blockDim.x) {
        const float gate = gates[at];
        gated[size_t(blockIdx.x) * width + at] = gate / (1 + expf(-gate)) * float(ups[at]);
    }
}
