# shellcheck shell=bash
# Sourced by the test scripts once docent is built: fetches the models that the tests use.
#
# Some mirrors of the hub serve only a list of models. If one answers 403 or 404, the nearest model
# that it serves stands in, and tests that nothing can stand in for are left out and named.
# Any other failure is an error, and so is a refusal when DOCENT_TEST_STRICT is set.

# Fails only if the hub refuses the model $1.
pull_unless_refused() {
    local said
    said=$("${target:?}/release/docent" models pull "$1" --config /dev/null 2>&1) && return
    if [[ ! $said =~ http\ status:\ 40[34] || ${DOCENT_TEST_STRICT:-} ]]; then
        echo "$said" >&2
        exit 1
    fi
    refused+=("$1")
    return 1
}

refused=()
# Parts of the names of the tests that cannot run.
left_out=()
"$target/release/docent" models pull vgg16 resnet50 resnet18 minilm minilm-multilingual detr dinov2 electra whisper-base-multilingual --config /dev/null >/dev/null
pull_reader
if ! { pull_unless_refused smolvlm2-256m && pull_unless_refused smolvlm2-500m; }; then
    left_out+=(with_smolvlm)
    export DOCENT_TEST_ENGINE=scvc
fi
pull_unless_refused siglip || left_out+=(with_siglip)
pull_unless_refused piper || left_out+=(with_piper)
if ! { pull_unless_refused whisper-base && pull_unless_refused whisper-tiny; }; then
    left_out+=(with_english_whisper)
    export DOCENT_TEST_WHISPER=base-multilingual
fi
((${#refused[@]} == 0)) || echo "WARNING: the hub refuses ${refused[*]}" >&2
