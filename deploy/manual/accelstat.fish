# Written by scripts/generate-manual from --help. Do not edit.

# The first command on the line, or `wrapped` after --.
function __accelstat_command
    set -l words (commandline -opc)
    contains -- -- $words; and echo wrapped; and return
    for word in $words
        contains -- $word show serve top run record report diff doctor; and echo $word; and return
    end
    echo none
end

function __accelstat_in
    contains (__accelstat_command) $argv
end

function __accelstat_wrapped
    set -l words (commandline -opc) (commandline -ct)
    set -e words[1..(contains -i -- -- $words)]
    complete -C "$words"
end

complete -c accelstat -f
complete -c accelstat -n '__accelstat_in wrapped' -a '(__accelstat_wrapped)'

complete -c accelstat -n '__accelstat_in none' -a show -d 'Print the devices, their processes and the host. This is the default.'
complete -c accelstat -n '__accelstat_in show none' -l format -x -a 'table json csv prometheus' -d 'table, json, csv or prometheus'
complete -c accelstat -n '__accelstat_in show none' -l count -x -d 'How many samples to take'
complete -c accelstat -n '__accelstat_in show none' -l fields -x -d 'The CSV columns'
complete -c accelstat -n '__accelstat_in show none' -l url -x -d 'Read from a remote accelstat serve: HOST, HOST:PORT or https://HOST/PREFIX'
complete -c accelstat -n '__accelstat_in show none' -l replay -rF -d 'Read a recording instead of this machine'
complete -c accelstat -n '__accelstat_in show none' -l tls_cert -rF -d 'The server or CA certificate to trust for --url'
complete -c accelstat -n '__accelstat_in show none' -l tls_client_cert -rF -d 'The client certificate to present to --url, in PEM format'
complete -c accelstat -n '__accelstat_in show none' -l tls_client_key -rF -d 'The client certificate\'s key, if that is in another file'
complete -c accelstat -n '__accelstat_in show none' -l token_file -rF -d 'The file with the bearer token for --url, or a folder with a file for each HOST or HOST:PORT'
complete -c accelstat -n '__accelstat_in show none' -l interval -x -d 'Time between samples, at least 100ms'
complete -c accelstat -n '__accelstat_in show none' -l watch -x -d 'Processes to show even if they have no accelerator open: NAME, container:NAME, namespace:NAME or pod:NAME, with * as a wildcard'
complete -c accelstat -n '__accelstat_in show none' -l pid_label -d 'Add a pid label to per-process metrics'
complete -c accelstat -n '__accelstat_in show none' -l max_process_groups -x -d 'The limit on process groups in metrics'
complete -c accelstat -n '__accelstat_in show none' -l neuron_compat -d 'Add the metrics of AWS\'s Prometheus script for Neuron'
complete -c accelstat -n '__accelstat_in show none' -l probes -x -d 'The probes to use'
complete -c accelstat -n '__accelstat_in show none' -l intrusive -x -a 'xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' -d 'Enable sources that cost power or change system state: xe_pmu, apu_ftrace, apu_clock, mali_proc, mali_devfreq'
complete -c accelstat -n '__accelstat_in show none' -l neuron_monitor -rF -d 'The neuron-monitor program to start, if it is not found automatically'
complete -c accelstat -n '__accelstat_in show none' -l neuron_rtd -x -d 'The addresses of Neuron Runtime 1.x daemons'
complete -c accelstat -n '__accelstat_in show none' -l powermetrics -rF -d 'The powermetrics program to start, or off'
complete -c accelstat -n '__accelstat_in show none' -l nvml -rF -d 'NVIDIA\'s NVML library'
complete -c accelstat -n '__accelstat_in show none' -l rootfs -x -a '(__fish_complete_directories)' -d 'The directory that contains /proc, /sys, /dev and /var'
complete -c accelstat -n '__accelstat_in show none' -l from_capture -rF -d 'Read a file saved by doctor --capture instead of this machine'
complete -c accelstat -n '__accelstat_in show none' -l help -d 'Print the flags and some examples'
complete -c accelstat -n '__accelstat_in show none' -l version -d 'Print the version'

complete -c accelstat -n '__accelstat_in none' -a serve -d 'Serve /metrics for Prometheus, and a live page at /.'
complete -c accelstat -n '__accelstat_in serve' -l listen -x -d 'The address to listen on'
complete -c accelstat -n '__accelstat_in serve' -l tls_cert -rF -d 'Serve HTTPS with this certificate and its chain, in PEM format'
complete -c accelstat -n '__accelstat_in serve' -l tls_key -rF -d 'The certificate\'s private key, in PEM format'
complete -c accelstat -n '__accelstat_in serve' -l tls_client_ca -rF -d 'Require a client certificate that an authority in this file signed'
complete -c accelstat -n '__accelstat_in serve' -l token_file -rF -d 'Require the bearer token in this file on every request'
complete -c accelstat -n '__accelstat_in serve' -l interval -x -d 'Time between samples, at least 100ms'
complete -c accelstat -n '__accelstat_in serve' -l watch -x -d 'Processes to show even if they have no accelerator open: NAME, container:NAME, namespace:NAME or pod:NAME, with * as a wildcard'
complete -c accelstat -n '__accelstat_in serve' -l pid_label -d 'Add a pid label to per-process metrics'
complete -c accelstat -n '__accelstat_in serve' -l max_process_groups -x -d 'The limit on process groups in metrics'
complete -c accelstat -n '__accelstat_in serve' -l neuron_compat -d 'Add the metrics of AWS\'s Prometheus script for Neuron'
complete -c accelstat -n '__accelstat_in serve' -l probes -x -d 'The probes to use'
complete -c accelstat -n '__accelstat_in serve' -l intrusive -x -a 'xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' -d 'Enable sources that cost power or change system state: xe_pmu, apu_ftrace, apu_clock, mali_proc, mali_devfreq'
complete -c accelstat -n '__accelstat_in serve' -l neuron_monitor -rF -d 'The neuron-monitor program to start, if it is not found automatically'
complete -c accelstat -n '__accelstat_in serve' -l neuron_rtd -x -d 'The addresses of Neuron Runtime 1.x daemons'
complete -c accelstat -n '__accelstat_in serve' -l powermetrics -rF -d 'The powermetrics program to start, or off'
complete -c accelstat -n '__accelstat_in serve' -l nvml -rF -d 'NVIDIA\'s NVML library'
complete -c accelstat -n '__accelstat_in serve' -l rootfs -x -a '(__fish_complete_directories)' -d 'The directory that contains /proc, /sys, /dev and /var'
complete -c accelstat -n '__accelstat_in serve' -l from_capture -rF -d 'Read a file saved by doctor --capture instead of this machine'
complete -c accelstat -n '__accelstat_in serve' -l help -d 'Print the flags and some examples'
complete -c accelstat -n '__accelstat_in serve' -l version -d 'Print the version'

complete -c accelstat -n '__accelstat_in none' -a top -d 'Show a live view in the terminal. Press ? for the keys.'
complete -c accelstat -n '__accelstat_in top' -F
complete -c accelstat -n '__accelstat_in top' -l url -x -d 'Read from a remote accelstat serve: HOST, HOST:PORT or https://HOST/PREFIX'
complete -c accelstat -n '__accelstat_in top' -l replay -rF -d 'Read a recording instead of this machine'
complete -c accelstat -n '__accelstat_in top' -l tls_cert -rF -d 'The server or CA certificate to trust for --url'
complete -c accelstat -n '__accelstat_in top' -l tls_client_cert -rF -d 'The client certificate to present to --url, in PEM format'
complete -c accelstat -n '__accelstat_in top' -l tls_client_key -rF -d 'The client certificate\'s key, if that is in another file'
complete -c accelstat -n '__accelstat_in top' -l token_file -rF -d 'The file with the bearer token for --url, or a folder with a file for each HOST or HOST:PORT'
complete -c accelstat -n '__accelstat_in top' -l interval -x -d 'Time between samples, at least 100ms'
complete -c accelstat -n '__accelstat_in top' -l watch -x -d 'Processes to show even if they have no accelerator open: NAME, container:NAME, namespace:NAME or pod:NAME, with * as a wildcard'
complete -c accelstat -n '__accelstat_in top' -l pid_label -d 'Add a pid label to per-process metrics'
complete -c accelstat -n '__accelstat_in top' -l max_process_groups -x -d 'The limit on process groups in metrics'
complete -c accelstat -n '__accelstat_in top' -l neuron_compat -d 'Add the metrics of AWS\'s Prometheus script for Neuron'
complete -c accelstat -n '__accelstat_in top' -l probes -x -d 'The probes to use'
complete -c accelstat -n '__accelstat_in top' -l intrusive -x -a 'xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' -d 'Enable sources that cost power or change system state: xe_pmu, apu_ftrace, apu_clock, mali_proc, mali_devfreq'
complete -c accelstat -n '__accelstat_in top' -l neuron_monitor -rF -d 'The neuron-monitor program to start, if it is not found automatically'
complete -c accelstat -n '__accelstat_in top' -l neuron_rtd -x -d 'The addresses of Neuron Runtime 1.x daemons'
complete -c accelstat -n '__accelstat_in top' -l powermetrics -rF -d 'The powermetrics program to start, or off'
complete -c accelstat -n '__accelstat_in top' -l nvml -rF -d 'NVIDIA\'s NVML library'
complete -c accelstat -n '__accelstat_in top' -l rootfs -x -a '(__fish_complete_directories)' -d 'The directory that contains /proc, /sys, /dev and /var'
complete -c accelstat -n '__accelstat_in top' -l from_capture -rF -d 'Read a file saved by doctor --capture instead of this machine'
complete -c accelstat -n '__accelstat_in top' -l help -d 'Print the flags and some examples'
complete -c accelstat -n '__accelstat_in top' -l version -d 'Print the version'

complete -c accelstat -n '__accelstat_in none' -a run -d 'Run a command and report which devices it used.'
complete -c accelstat -n '__accelstat_in run' -l expect -x -d 'Exit with 3 if the command did not use this device, or 4 if that is unknown'
complete -c accelstat -n '__accelstat_in run' -l max_cpu_share -x -d 'Exit with 3 if more of the profile\'s operator time is on the CPU, or 4 if that is unknown'
complete -c accelstat -n '__accelstat_in run' -l phase -x -d 'Base the verdict and --expect on this phase alone'
complete -c accelstat -n '__accelstat_in run' -l profile -rF -d 'The profiles and logs that the command writes: a path, a path prefix or a glob'
complete -c accelstat -n '__accelstat_in run' -l attach -x -d 'Report on a running process: a pid, or a name as in --watch'
complete -c accelstat -n '__accelstat_in run' -l duration -x -d 'How long to stay attached'
complete -c accelstat -n '__accelstat_in run' -l baseline -x -d 'How long to measure the idle devices first'
complete -c accelstat -n '__accelstat_in run' -l interval -x -d 'Time between samples, at least 100ms'
complete -c accelstat -n '__accelstat_in run' -l output -rF -d 'Save the report'
complete -c accelstat -n '__accelstat_in run' -l format -x -a 'table json csv html' -d 'table, json, csv or html'
complete -c accelstat -n '__accelstat_in run' -l overwrite -d 'Replace the output file if it exists'
complete -c accelstat -n '__accelstat_in run' -l profile_device -x -a 'CPU GPU NPU MPS' -d 'CPU, GPU, NPU or MPS, for profiles that name no device (OpenVINO, PyTorch)'
complete -c accelstat -n '__accelstat_in run' -l probes -x -d 'The probes to use'
complete -c accelstat -n '__accelstat_in run' -l intrusive -x -a 'xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' -d 'Enable sources that cost power or change system state: xe_pmu, apu_ftrace, apu_clock, mali_proc, mali_devfreq'
complete -c accelstat -n '__accelstat_in run' -l neuron_monitor -rF -d 'The neuron-monitor program to start, if it is not found automatically'
complete -c accelstat -n '__accelstat_in run' -l neuron_rtd -x -d 'The addresses of Neuron Runtime 1.x daemons'
complete -c accelstat -n '__accelstat_in run' -l powermetrics -rF -d 'The powermetrics program to start, or off'
complete -c accelstat -n '__accelstat_in run' -l nvml -rF -d 'NVIDIA\'s NVML library'
complete -c accelstat -n '__accelstat_in run' -l rootfs -x -a '(__fish_complete_directories)' -d 'The directory that contains /proc, /sys, /dev and /var'
complete -c accelstat -n '__accelstat_in run' -l help -d 'Print the flags and some examples'
complete -c accelstat -n '__accelstat_in run' -l version -d 'Print the version'

complete -c accelstat -n '__accelstat_in none' -a record -d 'Save one JSON snapshot per line for top --replay. FILE.gz is gzipped.'
complete -c accelstat -n '__accelstat_in record' -F
complete -c accelstat -n '__accelstat_in record' -l count -x -d 'How many samples to take'
complete -c accelstat -n '__accelstat_in record' -l overwrite -d 'Replace the output file if it exists'
complete -c accelstat -n '__accelstat_in record' -l url -x -d 'Read from a remote accelstat serve: HOST, HOST:PORT or https://HOST/PREFIX'
complete -c accelstat -n '__accelstat_in record' -l tls_cert -rF -d 'The server or CA certificate to trust for --url'
complete -c accelstat -n '__accelstat_in record' -l tls_client_cert -rF -d 'The client certificate to present to --url, in PEM format'
complete -c accelstat -n '__accelstat_in record' -l tls_client_key -rF -d 'The client certificate\'s key, if that is in another file'
complete -c accelstat -n '__accelstat_in record' -l token_file -rF -d 'The file with the bearer token for --url, or a folder with a file for each HOST or HOST:PORT'
complete -c accelstat -n '__accelstat_in record' -l interval -x -d 'Time between samples, at least 100ms'
complete -c accelstat -n '__accelstat_in record' -l watch -x -d 'Processes to show even if they have no accelerator open: NAME, container:NAME, namespace:NAME or pod:NAME, with * as a wildcard'
complete -c accelstat -n '__accelstat_in record' -l pid_label -d 'Add a pid label to per-process metrics'
complete -c accelstat -n '__accelstat_in record' -l max_process_groups -x -d 'The limit on process groups in metrics'
complete -c accelstat -n '__accelstat_in record' -l neuron_compat -d 'Add the metrics of AWS\'s Prometheus script for Neuron'
complete -c accelstat -n '__accelstat_in record' -l probes -x -d 'The probes to use'
complete -c accelstat -n '__accelstat_in record' -l intrusive -x -a 'xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' -d 'Enable sources that cost power or change system state: xe_pmu, apu_ftrace, apu_clock, mali_proc, mali_devfreq'
complete -c accelstat -n '__accelstat_in record' -l neuron_monitor -rF -d 'The neuron-monitor program to start, if it is not found automatically'
complete -c accelstat -n '__accelstat_in record' -l neuron_rtd -x -d 'The addresses of Neuron Runtime 1.x daemons'
complete -c accelstat -n '__accelstat_in record' -l powermetrics -rF -d 'The powermetrics program to start, or off'
complete -c accelstat -n '__accelstat_in record' -l nvml -rF -d 'NVIDIA\'s NVML library'
complete -c accelstat -n '__accelstat_in record' -l rootfs -x -a '(__fish_complete_directories)' -d 'The directory that contains /proc, /sys, /dev and /var'
complete -c accelstat -n '__accelstat_in record' -l from_capture -rF -d 'Read a file saved by doctor --capture instead of this machine'
complete -c accelstat -n '__accelstat_in record' -l help -d 'Print the flags and some examples'
complete -c accelstat -n '__accelstat_in record' -l version -d 'Print the version'

complete -c accelstat -n '__accelstat_in none' -a report -d 'Summarise operator profiles and logs, a recording or a saved report.'
complete -c accelstat -n '__accelstat_in report' -F
complete -c accelstat -n '__accelstat_in report' -l expect -x -d 'Exit with 3 if the command did not use this device, or 4 if that is unknown'
complete -c accelstat -n '__accelstat_in report' -l max_cpu_share -x -d 'Exit with 3 if more of the profile\'s operator time is on the CPU, or 4 if that is unknown'
complete -c accelstat -n '__accelstat_in report' -l phase -x -d 'Base the verdict and --expect on this phase alone'
complete -c accelstat -n '__accelstat_in report' -l output -rF -d 'Save the report'
complete -c accelstat -n '__accelstat_in report' -l format -x -a 'table json csv html' -d 'table, json, csv or html'
complete -c accelstat -n '__accelstat_in report' -l overwrite -d 'Replace the output file if it exists'
complete -c accelstat -n '__accelstat_in report' -l profile_device -x -a 'CPU GPU NPU MPS' -d 'CPU, GPU, NPU or MPS, for profiles that name no device (OpenVINO, PyTorch)'
complete -c accelstat -n '__accelstat_in report' -l help -d 'Print the flags and some examples'
complete -c accelstat -n '__accelstat_in report' -l version -d 'Print the version'

complete -c accelstat -n '__accelstat_in none' -a diff -d 'Compare two saved reports or profiles: time, placement, memory, energy.'
complete -c accelstat -n '__accelstat_in diff' -F
complete -c accelstat -n '__accelstat_in diff' -l output -rF -d 'Save the report'
complete -c accelstat -n '__accelstat_in diff' -l format -x -a 'table json csv html' -d 'table, json, csv or html'
complete -c accelstat -n '__accelstat_in diff' -l overwrite -d 'Replace the output file if it exists'
complete -c accelstat -n '__accelstat_in diff' -l profile_device -x -a 'CPU GPU NPU MPS' -d 'CPU, GPU, NPU or MPS, for profiles that name no device (OpenVINO, PyTorch)'
complete -c accelstat -n '__accelstat_in diff' -l help -d 'Print the flags and some examples'
complete -c accelstat -n '__accelstat_in diff' -l version -d 'Print the version'

complete -c accelstat -n '__accelstat_in none' -a doctor -d 'List what can be read on this machine, and how to fix what cannot.'
complete -c accelstat -n '__accelstat_in doctor' -l capture -rF -d 'Save a few seconds of raw readings, for a bug report'
complete -c accelstat -n '__accelstat_in doctor' -l overwrite -d 'Replace the output file if it exists'
complete -c accelstat -n '__accelstat_in doctor' -l probes -x -d 'The probes to use'
complete -c accelstat -n '__accelstat_in doctor' -l intrusive -x -a 'xe_pmu apu_ftrace apu_clock mali_proc mali_devfreq' -d 'Enable sources that cost power or change system state: xe_pmu, apu_ftrace, apu_clock, mali_proc, mali_devfreq'
complete -c accelstat -n '__accelstat_in doctor' -l neuron_monitor -rF -d 'The neuron-monitor program to start, if it is not found automatically'
complete -c accelstat -n '__accelstat_in doctor' -l neuron_rtd -x -d 'The addresses of Neuron Runtime 1.x daemons'
complete -c accelstat -n '__accelstat_in doctor' -l powermetrics -rF -d 'The powermetrics program to start, or off'
complete -c accelstat -n '__accelstat_in doctor' -l nvml -rF -d 'NVIDIA\'s NVML library'
complete -c accelstat -n '__accelstat_in doctor' -l rootfs -x -a '(__fish_complete_directories)' -d 'The directory that contains /proc, /sys, /dev and /var'
complete -c accelstat -n '__accelstat_in doctor' -l from_capture -rF -d 'Read a file saved by doctor --capture instead of this machine'
complete -c accelstat -n '__accelstat_in doctor' -l help -d 'Print the flags and some examples'
complete -c accelstat -n '__accelstat_in doctor' -l version -d 'Print the version'
