# Generated from the option definitions by scripts/generate.
# shellcheck shell=bash

_nvtx_parse() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
    # Bash splits --option=value into three words.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    case $previous in
        --report) words='paths ranges range-map nvtx_gpu_proj_trace nvtx_pushpop_trace nvtx_sum nvtx_gpu_proj_sum nvtx_kern_sum cuda_gpu_kern_sum cuda_api_sum benchmark events summary operators devices ranks' ;;
        --table) words='paths ranges nvtx_gpu_proj_trace nvtx_pushpop_trace nvtx_sum nvtx_gpu_proj_sum nvtx_kern_sum cuda_gpu_kern_sum cuda_api_sum events summary operators devices ranks causes' ;;
        --get) words='' ;;
        --sql) words='' ;;
        --by) words='name short-name operator' ;;
        --warmup) words='' ;;
        --steps) words='' ;;
        --within) words='' ;;
        --step-marker) words='' ;;
        --comm-kernels) words='' ;;
        --side) words='device host' ;;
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
            words='--report --list-reports --table --get --sql --by --any-thread --warmup --steps --within --step-marker --comm-kernels --full-arguments --side --filter --sort --columns --no-duplicates --top --output --format --no-formula-guard --from --salvage --jobs --db --quiet --verbose --generate --version --help'
            ;;
    esac
    compopt +o default 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _nvtx_parse nvtx-parse
