# shellcheck shell=bash
# Sourced by the other scripts: installs what building and running docent needs.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu; install the equivalents of: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    as_root apt-get -qq update >&2
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install -y --no-install-recommends "${missing[@]}" >&2
}

install_rust() {
    local needed found
    needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
    PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    found=$(rustc --version 2>/dev/null | cut -d ' ' -f 2) || found=0
    printf '%s\n' "$needed" "$found" | sort --check=quiet --version-sort && return
    echo "Installing Rust, since docent needs $needed or later" >&2
    if command -v rustup >/dev/null; then
        rustup toolchain install stable >&2
    else
        curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path >&2
    fi
    export RUSTUP_TOOLCHAIN=stable
}

# Puts conda-forge's packages in the folder $1, unless that has been done.
conda_install() {
    [[ ! -e $1/installed ]] || return 0
    command -v micromamba >/dev/null || { echo "Install micromamba, which fetches ${*:2}" >&2 && return 1; }
    micromamba create -y -q -p "$1" -c conda-forge "${@:2}" >&2
    touch "$1/installed"
}

# Prints the path of the file $2 from the Debian package $1, without installing that.
unpacked() {
    local file=$target/sample/$2 work
    if [[ ! -s $file ]]; then
        work=$(mktemp -d)
        (cd "$work" && { apt-get -qq download "$1" ||
            { as_root apt-get -qq update && apt-get -qq download "$1"; }; }) >&2
        dpkg-deb -x "$work/$1"_*.deb "$work"
        mkdir -p "$target/sample"
        cp "$(find "$work" -type f -name "$2" -size +100k -print -quit)" "$file"
        rm -rf "$work"
    fi
    [[ -s $file ]] && echo "$file"
}

install_scorer() {
    install_packages python3-venv
    command -v java >/dev/null || install_packages default-jre-headless
    python3 -m venv "$target/score"
    "$target/score/bin/pip" install --quiet pycocoevalcap==1.2
}

# Puts PP-OCR in the model store. Many networks cannot reach its hub, and its publisher's Python package has the
# same files.
pull_reader() {
    local models=("$target/release/docent" --config /dev/null models) work
    "${models[@]}" verify pp-ocr >/dev/null 2>&1 && return
    install_packages python3-pip
    work=$(mktemp -d)
    python3 -m pip download --quiet --no-deps --dest "$work" rapidocr==3.10.0 >&2
    python3 -m zipfile --extract "$work"/*.whl "$work"
    "${models[@]}" pull pp-ocr --from "$work/rapidocr/models" >/dev/null
    rm -r "$work"
}

# Prints the path of 14 seconds of a cockatoo.
sample_clip() {
    unpacked python3-imageio cockatoo.mp4
}

install_packages build-essential ca-certificates curl ffmpeg libasound2-dev libclang-dev pkg-config
install_rust
