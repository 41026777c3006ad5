# Generated from the option definitions by scripts/generate.
# shellcheck shell=bash

_hlo_convert() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
    # Bash splits --option=value into three words.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    case $previous in
        --report) words='modules memory_viewer instructions graph_viewer overview_page input_pipeline_analyzer framework_op_stats kernel_stats hlo_stats op_profile roofline_model tf_data_bottleneck_analysis inference_profile memory_profile dcn_collective_stats trace_viewer events summary devices steps ranks' ;;
        --tool) words='modules memory_viewer instructions graph_viewer overview_page input_pipeline_analyzer framework_op_stats kernel_stats hlo_stats op_profile roofline_model tf_data_bottleneck_analysis inference_profile memory_profile dcn_collective_stats trace_viewer events summary devices steps ranks' ;;
        --table) words='modules buffers timeline spaces instructions steps top_ops recommendations inference_latency input_ops max_infeed_cores ops ops_without_idle kernels by_program by_category bottlenecks pipelines graph requests batches models allocators collectives events summary devices ranks causes' ;;
        --get) words='' ;;
        --sql) words='' ;;
        --module) words='' ;;
        --memory-space) words='' ;;
        --max-bytes) words='' ;;
        --small-buffers) words='' ;;
        --by) words='buffer source scope opcode user-source name short-name operator' ;;
        --node) words='' ;;
        --radius) words='' ;;
        --host) words='' ;;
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
            words='--report --tool --list-reports --table --get --sql --module --memory-space --max-bytes --extract --small-buffers --by --node --radius --merge-fusion --host --steps --within --step-marker --comm-kernels --full-arguments --side --filter --sort --columns --no-duplicates --top --output --format --no-formula-guard --from --salvage --jobs --db --quiet --verbose --generate --version --help'
            ;;
    esac
    compopt +o default 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _hlo_convert hlo-convert
