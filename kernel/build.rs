//! Compiles the GPU's kernels to PTX, for the compute capability that candle's are built for.

fn main() {
    println!("cargo::rerun-if-changed=src/fused/kernels.cu");
    #[cfg(feature = "cuda")]
    if let Err(error) =
        cudaforge::KernelBuilder::new().source_files(["src/fused/kernels.cu"]).build_ptx()
    {
        println!("cargo::error={error}");
    }
}
