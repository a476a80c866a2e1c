# The exporter:                  docker compose up -d
# With Prometheus and Grafana:   docker compose --profile graphs up -d
# The first run builds the image from source. See docs/install.md.
name: accelstat

services:
  accelstat:
    image: accelstat:0.2.0
    pull_policy: build # Never pull an image of this name from a public registry.
    build: ../..
    command: [serve, "--listen=:10137", --rootfs=/host]
    restart: unless-stopped
    ports: ["127.0.0.1:10137:10137"]
    volumes: ["/:/host:ro,rslave"] # Docker hides the energy counters in its own /sys.
    read_only: true
    pid: host
    uts: host # Gives the host's name.
    cgroup: host # Gives full cgroup paths, which contain the containers' ids.
    user: "0" # Added capabilities take effect only for user 0.
    cap_drop: [ALL]
    cap_add:
      - SYS_PTRACE # For other users' file descriptors.
      - DAC_READ_SEARCH # For those descriptors, and for the containers' names.
      - PERFMON # For the GPU's counters, DRAM traffic and VRAM.
    security_opt:
      - no-new-privileges:true
      - apparmor:unconfined # The default profile hides processes that run under any other profile.
    # Allows reading /dev/dri, for VRAM. Unlike `devices`, this rule works on a host without /dev/dri.
    device_cgroup_rules: ["c 226:* r"]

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
      # Mount each file separately, or Grafana would also load the JSON files in dashboards/src.
      - ../../dashboards/fleet.json:/etc/grafana/accelstat/fleet.json:ro
      - ../../dashboards/neuron.json:/etc/grafana/accelstat/neuron.json:ro
      - ../../dashboards/node.json:/etc/grafana/accelstat/node.json:ro
      - ../../dashboards/workloads.json:/etc/grafana/accelstat/workloads.json:ro
      - grafana:/var/lib/grafana

volumes:
  prometheus:
  grafana:
