// The parts of /api/snapshot and /api/history that the page reads. See docs/formats.md.

interface Device {
  device: string;
  model?: string;
  utilization_ratio?: number;
  utilization_basis?: string;
  clients_incomplete: boolean;
  unified_memory?: boolean;
  sampling_seconds?: number;
  engines: { engine: string; basis: string; busy_ratio?: number; flops?: { per_second?: number } }[];
  awake: { ratio?: number }[];
  memory: { location?: string; basis?: string; used_bytes?: number; total_bytes?: number }[];
  power_limit_watts?: number;
  power_ratio?: number;
}

interface DeviceUse {
  device: string;
  attached: boolean;
  engines: { engine: string; core?: number; busy_ratio?: number }[];
  memory: { location?: string; bytes: number }[];
}

interface Model {
  id?: number;
  name?: string;
  device?: string;
  core?: number;
  device_bytes?: number;
  system_bytes?: number;
}

interface Process {
  pid?: number;
  process?: string;
  script?: string;
  user?: string;
  namespace?: string;
  pod?: string;
  container?: string;
  tag?: string;
  application?: string;
  cpu_ratio?: number;
  members: number[];
  busy_unknown?: Record<string, string>;
  devices: DeviceUse[];
  models: Model[];
  executions: Record<string, { total: number; per_second?: number }>;
  latencies: { scope: string; percentile: string; seconds: number }[];
  memory_categories: { location?: string; category: string; bytes: number }[];
}

interface Host {
  hostname?: string;
  os?: string;
  model?: string;
  cpus?: number;
  memory_total_bytes?: number;
  memory_available_estimated: boolean;
}

interface MissingFigures {
  figures: string[];
  cause: string;
  cure?: string;
}

interface CardSummary {
  device?: string;
  alarms: string[];
  details: string[];
  missing: MissingFigures[];
}

interface Summary {
  headline: string;
  warnings: { application?: string; text: string }[];
  cards: CardSummary[];
}

interface Snapshot {
  summary: Summary;
  time: string;
  host?: Host;
  devices: Device[];
  processes: Process[];
  probes: {
    probe: string;
    present: boolean;
    lost_events?: number;
    sources: { source: string; device?: string; state: string; detail?: string; cure?: string }[];
  }[];
}

interface Series {
  application: string;
  device: string;
  metric: string;
  part: string;
  values: (number | null)[];
}

interface HistoryResponse {
  started: number;
  interval_seconds: number;
  longest_gap_seconds: number;
  times: number[];
  series: Series[];
}

interface Window {
  documentPictureInPicture?: {
    requestWindow(size: { width: number; height: number }): Promise<Window>;
  };
}

// The parts of a report's JSON that its page reads. See docs/run.md.
interface SavedReport {
  time?: string;
  baseline_seconds?: number;
  devices: { device: string; model?: string }[];
  phases?: { name: string; start_seconds: number }[];
  timeline?: ({ seconds: number } & Partial<Record<TimelineGroup, Record<string, number>>>)[];
}

type TimelineGroup = "host" | "busy" | "own_busy" | "awake" | "memory" | "own_memory";
