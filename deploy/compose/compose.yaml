# The exporter:                  docker compose up -d
# With Prometheus and Grafana:   docker compose --profile graphs up -d
# Run scripts/prepare-image first. See docs/install.md.
name: accelstat

services:
  accelstat:
    image: accelstat:0.1.0
    pull_policy: build # No registry has it.
    build: ../../build-image
    command: [serve, "--listen=:10137", --rootfs=/host]
    restart: unless-stopped
    ports: ["127.0.0.1:10137:10137"]
    volumes: ["/:/host:ro,rslave"] # Docker hides the energy counters in its own /sys.
    read_only: true
    pid: host
    uts: host # The host's name.
    cgroup: host # Whole cgroup paths, which name the containers.
    user: "0" # Added capabilities have no effect for another user.
    cap_drop: [ALL]
    cap_add:
      - SYS_PTRACE # Other users' descriptors.
      - DAC_READ_SEARCH # The same, and the containers' names.
      - PERFMON # The GPU's counters, DRAM traffic and VRAM.
    security_opt:
      - no-new-privileges:true
      - apparmor:unconfined # The default profile hides processes that run under any other.
    device_cgroup_rules: ["c 226:* r"] # /dev/dri, for VRAM. Unlike `devices`, it may be absent.

  prometheus:
    profiles: [graphs]
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus

  grafana:
    profiles: [graphs]
    image: grafana/grafana:12.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana-datasource.yml:/etc/grafana/provisioning/datasources/accelstat.yml:ro
      - ./grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/accelstat.yml:ro
      # One by one, since Grafana would take the JSON files in dashboards/src for dashboards too.
      - ../../dashboards/fleet.json:/etc/grafana/accelstat/fleet.json:ro
      - ../../dashboards/neuron.json:/etc/grafana/accelstat/neuron.json:ro
      - ../../dashboards/node.json:/etc/grafana/accelstat/node.json:ro
      - ../../dashboards/workloads.json:/etc/grafana/accelstat/workloads.json:ro
      - grafana:/var/lib/grafana

volumes:
  prometheus:
  grafana:
