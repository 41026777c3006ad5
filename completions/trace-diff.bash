# Generated from the option definitions by scripts/generate.
# shellcheck shell=bash

_trace_diff() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
    # Bash splits --option=value into three words.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    case $previous in
        --mode) words='time work calls memory tensors' ;;
        --fail-on) words='same improved regressed different inconclusive none culprit' ;;
        --table) words='names work calls peak layers unpaired channels histogram pairs' ;;
        --get) words='' ;;
        --sql) words='' ;;
        --threshold) words='' ;;
        --side) words='device host' ;;
        --by) words='name short-name operator path buffer source scope opcode user-source' ;;
        --steps) words='' ;;
        --within) words='' ;;
        --step-marker) words='' ;;
        --comm-kernels) words='' ;;
        --memory-space) words='dram l1 hbm vmem host' ;;
        --max-bytes) words='' ;;
        --module) words='' ;;
        --l1-banks) words='' ;;
        --layout) words='nhwc' ;;
        --dtype) words='bool int8 uint8 int16 uint16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu float16 bfloat16 float32 int32 uint32 int64 uint64 float64' ;;
        --min-sqnr) words='' ;;
        --min-pcc) words='' ;;
        --min-cosine) words='' ;;
        --max-abs) words='' ;;
        --atol) words='' ;;
        --rtol) words='' ;;
        --layer) words='' ;;
        --range) words='' ;;
        --bins) words='' ;;
        --filter) words='' ;;
        --sort) words='' ;;
        --columns) words='' ;;
        --top) words='' ;;
        --format) words='table csv tsv jsonl json markdown xlsx junit chrome xprof dot folded svg ttnn-csv ttnn-json' ;;
        --from) words='hlo hlo-text xspace torch-snapshot rocprof-db rocprof-json rocprof-csv rocprof-perfetto perfetto chrome-export chrome ttnn-capture ttnn-report ttnn-visualizer ttnn-sidecar ttnn-json ttnn-csv ttnn-perf calls nsys-rep nsys-export nsys-trace nsys-summary events baseline summary operators paths csv' ;;
        --jobs | -j) words='' ;;
        --generate) words='man bash zsh fish messages' ;;
        *)
            [[ $current == -* ]] || return 0
            words='--mode --fail-on --table --get --sql --base --new --traceRef --traceTest --tracesFolder --threshold --side --by --steps --within --step-marker --comm-kernels --any-thread --memory-space --max-bytes --module --l1-banks --graph --map --layout --layer-info --ref-layer-info --dtype --min-sqnr --min-pcc --min-cosine --max-abs --atol --rtol --layer --range --bins --median --traceInfo --filter --sort --columns --no-duplicates --top --output --format --no-formula-guard --from --salvage --jobs --db --quiet --verbose --generate --version --help'
            ;;
    esac
    compopt +o default 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _trace_diff trace-diff
