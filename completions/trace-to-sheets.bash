# Generated from the option definitions by scripts/generate.
# shellcheck shell=bash

_trace_to_sheets() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
    # Bash splits --option=value into three words.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    case $previous in
        --spreadsheet) words='' ;;
        --api-url) words='' ;;
        --report) words='calls events summary operators devices steps ranks baseline allocations findings idle syncs tree critical-path shapes collectives memory tables paths ranges range-map nvtx_gpu_proj_trace nvtx_pushpop_trace nvtx_sum nvtx_gpu_proj_sum nvtx_kern_sum cuda_gpu_kern_sum cuda_api_sum modules memory_viewer instructions graph_viewer overview_page input_pipeline_analyzer framework_op_stats kernel_stats hlo_stats op_profile roofline_model tf_data_bottleneck_analysis inference_profile memory_profile dcn_collective_stats trace_viewer' ;;
        --table) words='calls tree events summary operators devices steps ranks causes baseline peak timeline oom stacks findings idle gaps syncs path names shapes collectives copies buffers sources paths ranges nvtx_gpu_proj_trace nvtx_pushpop_trace nvtx_sum nvtx_gpu_proj_sum nvtx_kern_sum cuda_gpu_kern_sum cuda_api_sum modules spaces instructions top_ops recommendations inference_latency input_ops max_infeed_cores ops ops_without_idle kernels by_program by_category bottlenecks pipelines graph requests batches models allocators' ;;
        --sql) words='' ;;
        --steps) words='' ;;
        --within) words='' ;;
        --step-marker) words='' ;;
        --comm-kernels) words='' ;;
        --side) words='device host' ;;
        --by) words='name short-name operator source module range buffer scope opcode user-source' ;;
        --device) words='' ;;
        --fail-on) words='input launch sync communication copy host straggler efficiency memory recording' ;;
        --peak-tflops) words='' ;;
        --peak-gb-per-s) words='' ;;
        --l1-banks) words='' ;;
        --memory-space) words='dram l1' ;;
        --module) words='' ;;
        --small-buffers) words='' ;;
        --host) words='' ;;
        --filter) words='' ;;
        --sort) words='' ;;
        --columns) words='' ;;
        --top) words='' ;;
        --from) words='hlo hlo-text xspace torch-snapshot rocprof-db rocprof-json rocprof-csv rocprof-perfetto perfetto chrome-export chrome ttnn-capture ttnn-report ttnn-visualizer ttnn-sidecar ttnn-json ttnn-csv ttnn-perf calls nsys-rep nsys-export nsys-trace nsys-summary events baseline summary operators paths csv' ;;
        --jobs | -j) words='' ;;
        --generate) words='man bash zsh fish messages' ;;
        *)
            [[ $current == -* ]] || return 0
            words='--spreadsheet --group --dry-run --no-browser --credentials --api-url --report --list-reports --table --sql --full-arguments --steps --within --step-marker --comm-kernels --side --by --device --fail-on --peak-tflops --peak-gb-per-s --l1-banks --memory-space --any-thread --module --small-buffers --host --filter --sort --columns --no-duplicates --top --from --salvage --jobs --db --quiet --verbose --generate --version --help'
            ;;
    esac
    compopt +o default 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _trace_to_sheets trace-to-sheets
