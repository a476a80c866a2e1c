# shellcheck shell=bash disable=SC2207
# Written by scripts/generate-manual from --help. Do not edit.

# macOS's bash 3.2 has no compopt.
_accelstat_paths() {
  compopt -o "$1" 2>/dev/null || COMPREPLY=($(compgen "$2" -- "$3"))
}

_accelstat() {
  local current=$2 command='' flag='' words='' word i
  COMPREPLY=()
  # Bash splits --flag=a:b into five words. `flag` is the one whose value comes next.
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $word == [=:] || ${COMP_WORDS[i - 1]} == [=:] || $flag ]]; then
      [[ $word == = ]] || flag=''
      continue
    fi
    case $command:$word in
      run:-- | run:[!-]*)
        [[ $word == -- ]] && ((i++))
        if ((i == COMP_CWORD)) && [[ $current != */* ]]; then
          COMPREPLY=($(compgen -c -- "$current"))
        else
          _accelstat_paths default -f "$current"
        fi
        return 0
        ;;
      *:--attach | *:--baseline | *:--capture | *:--count | *:--duration | *:--expect | *:--fields | *:--format | *:--from_capture | *:--interval | *:--intrusive | *:--listen | *:--max_cpu_share | *:--max_process_groups | *:--neuron_monitor | *:--neuron_rtd | *:--nvml | *:--output | *:--phase | *:--powermetrics | *:--probes | *:--profile | *:--profile_device | *:--replay | *:--rootfs | *:--tls_cert | *:--tls_client_ca | *:--tls_client_cert | *:--tls_client_key | *:--tls_key | *:--token_file | *:--url | *:--watch) flag=$word ;;
      :[!-]*) command=$word ;;
    esac
  done

  case ${command:-show}:$flag:$current in
    show::-*) words='--format= --count= --fields= --url= --replay= --tls_cert= --tls_client_cert= --tls_client_key= --token_file= --interval= --watch= --pid_label --max_process_groups= --neuron_compat --probes= --intrusive= --neuron_monitor= --neuron_rtd= --powermetrics= --nvml= --rootfs= --from_capture= --help --version' ;;
    show:--format:*) words='table json csv prometheus' ;;
    show:--replay:*) _accelstat_paths default -f "$current" ;;
    show:--tls_cert:*) _accelstat_paths default -f "$current" ;;
    show:--tls_client_cert:*) _accelstat_paths default -f "$current" ;;
    show:--tls_client_key:*) _accelstat_paths default -f "$current" ;;
    show:--token_file:*) _accelstat_paths default -f "$current" ;;
    show:--intrusive:*) words='xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' ;;
    show:--neuron_monitor:*) _accelstat_paths default -f "$current" ;;
    show:--powermetrics:*) _accelstat_paths default -f "$current" ;;
    show:--nvml:*) _accelstat_paths default -f "$current" ;;
    show:--rootfs:*) _accelstat_paths dirnames -d "$current" ;;
    show:--from_capture:*) _accelstat_paths default -f "$current" ;;
    serve::-*) words='--listen= --tls_cert= --tls_key= --tls_client_ca= --token_file= --interval= --watch= --pid_label --max_process_groups= --neuron_compat --probes= --intrusive= --neuron_monitor= --neuron_rtd= --powermetrics= --nvml= --rootfs= --from_capture= --help --version' ;;
    serve:--tls_cert:*) _accelstat_paths default -f "$current" ;;
    serve:--tls_key:*) _accelstat_paths default -f "$current" ;;
    serve:--tls_client_ca:*) _accelstat_paths default -f "$current" ;;
    serve:--token_file:*) _accelstat_paths default -f "$current" ;;
    serve:--intrusive:*) words='xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' ;;
    serve:--neuron_monitor:*) _accelstat_paths default -f "$current" ;;
    serve:--powermetrics:*) _accelstat_paths default -f "$current" ;;
    serve:--nvml:*) _accelstat_paths default -f "$current" ;;
    serve:--rootfs:*) _accelstat_paths dirnames -d "$current" ;;
    serve:--from_capture:*) _accelstat_paths default -f "$current" ;;
    top::-*) words='--url= --replay= --tls_cert= --tls_client_cert= --tls_client_key= --token_file= --interval= --watch= --pid_label --max_process_groups= --neuron_compat --probes= --intrusive= --neuron_monitor= --neuron_rtd= --powermetrics= --nvml= --rootfs= --from_capture= --help --version' ;;
    top::*) _accelstat_paths default -f "$current" ;;
    top:--replay:*) _accelstat_paths default -f "$current" ;;
    top:--tls_cert:*) _accelstat_paths default -f "$current" ;;
    top:--tls_client_cert:*) _accelstat_paths default -f "$current" ;;
    top:--tls_client_key:*) _accelstat_paths default -f "$current" ;;
    top:--token_file:*) _accelstat_paths default -f "$current" ;;
    top:--intrusive:*) words='xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' ;;
    top:--neuron_monitor:*) _accelstat_paths default -f "$current" ;;
    top:--powermetrics:*) _accelstat_paths default -f "$current" ;;
    top:--nvml:*) _accelstat_paths default -f "$current" ;;
    top:--rootfs:*) _accelstat_paths dirnames -d "$current" ;;
    top:--from_capture:*) _accelstat_paths default -f "$current" ;;
    run::-*) words='--expect= --max_cpu_share= --phase= --profile= --attach= --duration= --baseline= --interval= --output= --format= --overwrite --profile_device= --probes= --intrusive= --neuron_monitor= --neuron_rtd= --powermetrics= --nvml= --rootfs= --help --version' ;;
    run::*) COMPREPLY=($(compgen -c -- "$current")) ;;
    run:--profile:*) _accelstat_paths default -f "$current" ;;
    run:--output:*) _accelstat_paths default -f "$current" ;;
    run:--format:*) words='table json csv html' ;;
    run:--profile_device:*) words='CPU GPU NPU MPS' ;;
    run:--intrusive:*) words='xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' ;;
    run:--neuron_monitor:*) _accelstat_paths default -f "$current" ;;
    run:--powermetrics:*) _accelstat_paths default -f "$current" ;;
    run:--nvml:*) _accelstat_paths default -f "$current" ;;
    run:--rootfs:*) _accelstat_paths dirnames -d "$current" ;;
    record::-*) words='--count= --overwrite --url= --tls_cert= --tls_client_cert= --tls_client_key= --token_file= --interval= --watch= --pid_label --max_process_groups= --neuron_compat --probes= --intrusive= --neuron_monitor= --neuron_rtd= --powermetrics= --nvml= --rootfs= --from_capture= --help --version' ;;
    record::*) _accelstat_paths default -f "$current" ;;
    record:--tls_cert:*) _accelstat_paths default -f "$current" ;;
    record:--tls_client_cert:*) _accelstat_paths default -f "$current" ;;
    record:--tls_client_key:*) _accelstat_paths default -f "$current" ;;
    record:--token_file:*) _accelstat_paths default -f "$current" ;;
    record:--intrusive:*) words='xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' ;;
    record:--neuron_monitor:*) _accelstat_paths default -f "$current" ;;
    record:--powermetrics:*) _accelstat_paths default -f "$current" ;;
    record:--nvml:*) _accelstat_paths default -f "$current" ;;
    record:--rootfs:*) _accelstat_paths dirnames -d "$current" ;;
    record:--from_capture:*) _accelstat_paths default -f "$current" ;;
    report::-*) words='--expect= --max_cpu_share= --phase= --output= --format= --overwrite --profile_device= --help --version' ;;
    report::*) _accelstat_paths default -f "$current" ;;
    report:--output:*) _accelstat_paths default -f "$current" ;;
    report:--format:*) words='table json csv html' ;;
    report:--profile_device:*) words='CPU GPU NPU MPS' ;;
    diff::-*) words='--output= --format= --overwrite --profile_device= --help --version' ;;
    diff::*) _accelstat_paths default -f "$current" ;;
    diff:--output:*) _accelstat_paths default -f "$current" ;;
    diff:--format:*) words='table json csv html' ;;
    diff:--profile_device:*) words='CPU GPU NPU MPS' ;;
    doctor::-*) words='--capture= --overwrite --probes= --intrusive= --neuron_monitor= --neuron_rtd= --powermetrics= --nvml= --rootfs= --from_capture= --help --version' ;;
    doctor:--capture:*) _accelstat_paths default -f "$current" ;;
    doctor:--intrusive:*) words='xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' ;;
    doctor:--neuron_monitor:*) _accelstat_paths default -f "$current" ;;
    doctor:--powermetrics:*) _accelstat_paths default -f "$current" ;;
    doctor:--nvml:*) _accelstat_paths default -f "$current" ;;
    doctor:--rootfs:*) _accelstat_paths dirnames -d "$current" ;;
    doctor:--from_capture:*) _accelstat_paths default -f "$current" ;;
  esac
  [[ $command$flag || $current == -* ]] || words='show serve top run record report diff doctor'
  [[ $words ]] || return 0
  local head=${current%"${current##*,}"} # The earlier items of a list.
  COMPREPLY=($(compgen -P "$head" -W "$words" -- "${current##*,}"))
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}

complete -F _accelstat accelstat
