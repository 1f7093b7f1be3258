# shellcheck shell=bash
# Sourced after setup.sh: makes cargo build for arm64 on Debian or Ubuntu for x86-64, and run under qemu.
triple=aarch64-unknown-linux-gnu
arm=${target:?}/arm
install_packages g++-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

if [[ ! -d $(rustc --print target-libdir --target $triple) ]] &&
    { [[ -x $arm/rust/bin/rustc ]] || ! rustup target add $triple 2>/dev/null; }; then
    conda_install "$arm/rust" rust=1.94.0 "rust-std-$triple=1.94.0"
    export RUSTC=$arm/rust/bin/rustc
fi

# ALSA is unpacked from lists of our own, so that the system gains no second architecture.
if [[ ! -e $arm/alsa/usr/include/alsa ]]; then
    mkdir -p "$arm"/apt/lists/partial
    : >"$arm/apt/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State="$arm/apt" -o Dir::State::status="$arm/apt/status" -o Dir::Cache="$arm/apt")
    "${apt[@]}" update
    (cd "$arm/apt" && "${apt[@]}" download libasound2-dev &&
        { "${apt[@]}" download libasound2 || "${apt[@]}" download libasound2t64; })
    for deb in "$arm"/apt/*.deb; do dpkg-deb -x "$deb" "$arm/alsa"; done
fi

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export BINDGEN_EXTRA_CLANG_ARGS_aarch64_unknown_linux_gnu=-I/usr/aarch64-linux-gnu/include
export PKG_CONFIG_SYSROOT_DIR_aarch64_unknown_linux_gnu=$arm/alsa
export PKG_CONFIG_LIBDIR_aarch64_unknown_linux_gnu=$arm/alsa/usr/lib/aarch64-linux-gnu/pkgconfig
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
export QEMU_SET_ENV=LD_LIBRARY_PATH=$arm/alsa/usr/lib/aarch64-linux-gnu
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64
export CARGO_BUILD_TARGET=$triple CARGO_TARGET_DIR=$arm
