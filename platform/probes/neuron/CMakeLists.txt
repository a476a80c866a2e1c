target_sources(accelstat_platform PRIVATE
  application_clients.cc
  applications.cc
  chips.cc
  missed_work.cc
  monitor.cc
  monitor_config.cc
  monitor_line.cc
  monitor_totals.cc
  neuron_probe.cc
  script_metrics.cc
  sysfs.cc)
