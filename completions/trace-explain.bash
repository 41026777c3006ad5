# Generated from the option definitions by scripts/generate.
# shellcheck shell=bash

_trace_explain() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
    # Bash splits --option=value into three words.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    case $previous in
        --report) words='findings idle syncs tree critical-path shapes collectives allocations summary operators devices steps ranks input_pipeline_analyzer' ;;
        --table) words='findings idle gaps syncs tree path names shapes collectives copies ranks peak timeline steps devices oom stacks summary operators causes input_ops max_infeed_cores recommendations' ;;
        --get) words='' ;;
        --sql) words='' ;;
        --steps) words='' ;;
        --within) words='' ;;
        --step-marker) words='' ;;
        --comm-kernels) words='' ;;
        --fail-on) words='input launch sync communication copy host straggler efficiency memory recording' ;;
        --by) words='module source range operator name short-name' ;;
        --side) words='device host' ;;
        --peak-tflops) words='' ;;
        --peak-gb-per-s) words='' ;;
        --device) words='' ;;
        --max-bytes) words='' ;;
        --host) words='' ;;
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
            words='--report --list-reports --table --get --sql --steps --within --step-marker --comm-kernels --fail-on --by --side --peak-tflops --peak-gb-per-s --device --max-bytes --host --filter --sort --columns --no-duplicates --top --output --format --no-formula-guard --from --salvage --jobs --db --quiet --verbose --generate --version --help'
            ;;
    esac
    compopt +o default 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _trace_explain trace-explain
