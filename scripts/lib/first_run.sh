# shellcheck shell=bash
# Sourced by scripts/run: builds docent, and the first time fetches its default model meanwhile.
# docent takes the download over wherever it has got to, and checks it. A test holds these to its catalogue.
repository=HuggingFaceTB/SmolVLM2-500M-Video-Instruct
revision=4cde9d208e19519c36917aa170fffc7e381aa0ad
megabytes=2030
model=${XDG_CACHE_HOME:-$HOME/.cache}/docent/models/$repository/model.safetensors

# Only when nothing could choose another model, another folder, or no download. Its arguments are the user's.
will_need_the_model() {
    local hub_cache=${HF_HUB_CACHE:-${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface}/hub}
    [[ ! -e $model && ! -e $hub_cache/models--${repository/\//--} && ! ${HF_HUB_OFFLINE:-} ]] &&
        [[ ! -e ${XDG_CONFIG_HOME:-$HOME/.config}/docent/docent.toml && ! -e /etc/docent/docent.toml ]] &&
        [[ ! " $* " =~ \ (-h|--help|--config|--engine)[\ =]|[\ =](engine|vlm\.model|models\.) ]]
}

# Becomes curl, so that ending its process ends the download. A failure is left for docent to meet and explain.
fetch_model() {
    local address=${HF_ENDPOINT:-https://huggingface.co}
    address=${address%/}/$repository/resolve
    mkdir -p "$(dirname "$model")"
    # The lock that docent takes on the folder.
    exec 9<"$(dirname "$model")" && flock --nonblock 9 || return 0
    curl -sfIL --max-time 20 "$address/$revision/model.safetensors" >/dev/null || revision=main
    exec curl -sfL --retry 3 --continue-at - -o "$model.download" "$address/$revision/model.safetensors"
}

# Unless it has ended, when its id may be another process's.
end_download() {
    jobs -rp | xargs -r kill
    wait
}

# Reads cargo's messages, and says every half minute how far the build and the download have got.
show_progress() {
    local total=$1 built=0 said=0 line fetched
    while true; do
        if read -r -t 30 line; then
            [[ $line != *'"reason":"compiler-artifact"'* || $line == *'"custom-build"'* ]] || ((++built))
        elif (($? <= 128)); then
            break
        fi
        ((SECONDS >= said + 30 && built > 0)) || continue
        said=$SECONDS
        # docent itself comes last, and takes about a quarter of the time.
        line="Building: about $(((4 * SECONDS * total / (3 * built) - SECONDS) / 60 + 1)) min left."
        ((built + 3 < total)) || line="Building docent itself, which is the last step."
        fetched=$(($(stat -c %s "$model.download" 2>/dev/null || echo 0) / 1000000))
        ((fetched == 0)) || line+=" Model: $((fetched + 1)) of $megabytes MB."
        echo "$line" >&2
    done
}

build() {
    local flags=(--locked --manifest-path "${root:?}/Cargo.toml") total
    if [[ -e ${target:?}/release/docent ]]; then
        cargo build --release "${flags[@]}"
        return
    fi
    if will_need_the_model "$@"; then
        fetch_model &
        trap end_download EXIT
    fi
    total=$(cargo tree "${flags[@]}" --quiet --edges no-dev --prefix none | cut -d ' ' -f 1,2 | sort -u | wc -l)
    echo "The first build takes about ten minutes on two cores." >&2
    SECONDS=0
    cargo build --release "${flags[@]}" --quiet --message-format json-render-diagnostics | show_progress "$total"
    end_download
    trap - EXIT
}
