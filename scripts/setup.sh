# shellcheck shell=bash
# Sourced by the other scripts: installs what building and running docent needs.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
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

install_scorer() {
    install_packages python3-venv
    command -v java >/dev/null || install_packages default-jre-headless
    python3 -m venv "$target/score"
    "$target/score/bin/pip" install --quiet pycocoevalcap==1.2
}

# Prints the path of 14 seconds of a cockatoo, taken from a Debian package without installing it.
sample_clip() {
    local clip=$target/sample/cockatoo.mp4 work
    if [[ ! -s $clip ]]; then
        work=$(mktemp -d)
        (cd "$work" && { apt-get -qq download python3-imageio ||
            { as_root apt-get -qq update && apt-get -qq download python3-imageio; }; }) >&2
        dpkg-deb -x "$work"/python3-imageio_*.deb "$work"
        install -D -m 644 "$(find "$work" -type f -name cockatoo.mp4 -print -quit)" "$clip"
        rm -rf "$work"
    fi
    [[ -s $clip ]] && echo "$clip"
}

install_packages build-essential ca-certificates curl ffmpeg libasound2-dev libclang-dev pkg-config
install_rust
