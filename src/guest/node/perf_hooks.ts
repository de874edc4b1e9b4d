import { host, load } from "../kernel.ts";
import { checkFunction } from "./shared/checks.ts";
import { refusing } from "./shared/refusing.ts";
import { describeClasses, keepNames } from "./shared/show.ts";
import type { Fn } from "./shared/types.ts";

type Moment = string | number | undefined;

const now = (): number => host("run", "now");
const copyOf = (detail: unknown): unknown => detail && structuredClone(detail);
const observers = new Set<(entry: PerformanceEntry) => void>();

class PerformanceEntry {
  name: string;
  entryType: string;
  startTime: number;
  duration: number;
  detail: unknown;

  constructor(name: unknown, entryType: string, startTime: number, duration: number, detail: unknown = null) {
    this.name = `${name}`;
    this.entryType = entryType;
    this.startTime = startTime;
    this.duration = duration;
    this.detail = detail;
  }

  toJSON(): object {
    return { ...this };
  }
}
class PerformanceMark extends PerformanceEntry {}
class PerformanceMeasure extends PerformanceEntry {}

class PerformanceObserverEntryList {
  readonly #entries: () => PerformanceEntry[];

  constructor(entries: () => PerformanceEntry[]) {
    this.#entries = entries;
  }

  getEntries(): PerformanceEntry[] {
    return this.#entries().toSorted((a, b) => a.startTime - b.startTime);
  }

  getEntriesByType(type: string): PerformanceEntry[] {
    return this.getEntries().filter(({ entryType }) => entryType === type);
  }

  getEntriesByName(name: string, type?: string): PerformanceEntry[] {
    return (type ? this.getEntriesByType(type) : this.getEntries()).filter((entry) => entry.name === name);
  }
}

let timeline: PerformanceEntry[] = [];

function record(entry: PerformanceEntry): PerformanceEntry {
  timeline.push(entry);
  for (const notify of observers) notify(entry);
  return entry;
}

function timeOf(moment: Moment): number | undefined {
  if (typeof moment !== "string") return moment;
  const mark = timeline.findLast(({ name, entryType }) => name === moment && entryType === "mark");
  if (mark) return mark.startTime;
  throw new DOMException(`The "${moment}" performance mark has not been set`, "SyntaxError");
}

function clear(type: string, name: string | undefined): void {
  timeline = timeline.filter((entry) => entry.entryType !== type || (name !== undefined && entry.name !== name));
}

const untimed = (name: string): (() => never) =>
  refusing(`perf_hooks.${name}`, "Use performance.now(), mark() and measure().");

function timerify(fn: Fn): Fn {
  checkFunction(fn, "fn");
  function timerified(this: unknown, ...args: unknown[]): unknown {
    const startTime = now();
    const done = (): void => {
      const entry = new PerformanceEntry(fn.name, "function", startTime, now() - startTime, args);
      for (const notify of observers) notify(entry);
    };
    const result = new.target ? Reflect.construct(fn, args) : fn.apply(this, args);
    if (result instanceof Promise) return result.finally(done);
    done();
    return result;
  }
  return Object.defineProperties(timerified, {
    name: { value: `timerified ${fn.name}` },
    length: { value: fn.length },
  });
}

class Performance extends PerformanceObserverEntryList {
  readonly timeOrigin = Date.now() - now();
  readonly timerify = timerify;
  readonly eventLoopUtilization = untimed("eventLoopUtilization");

  now(): number {
    return now();
  }

  mark(name: string, { startTime = now(), detail }: { startTime?: number; detail?: unknown } = {}): PerformanceEntry {
    return record(new PerformanceMark(name, "mark", startTime, 0, copyOf(detail)));
  }

  measure(
    name: string,
    from?: Moment | { start?: Moment; end?: Moment; duration?: number; detail?: unknown },
    to?: Moment,
  ): PerformanceEntry {
    const { start, end = to, duration, detail } = typeof from === "object" ? from : { start: from };
    const begun = timeOf(start);
    const ended = timeOf(end) ?? (begun !== undefined && duration !== undefined ? begun + duration : now());
    const startTime = begun ?? ended - (duration ?? ended);
    return record(new PerformanceMeasure(name, "measure", startTime, ended - startTime, copyOf(detail)));
  }

  clearMarks(name?: string): void {
    clear("mark", name);
  }

  clearMeasures(name?: string): void {
    clear("measure", name);
  }
}
describeClasses({ Performance });

class PerformanceObserver {
  static readonly supportedEntryTypes = ["function", "mark", "measure"];
  readonly #types = new Set<string>();
  #waiting: PerformanceEntry[] = [];
  readonly #notify: (entry: PerformanceEntry) => void;

  constructor(callback: (list: PerformanceObserverEntryList, observer: PerformanceObserver) => void) {
    const deliver = (): void => {
      const entries = this.takeRecords();
      if (entries.length > 0) callback(new PerformanceObserverEntryList(() => entries), this);
    };
    this.#notify = (entry) => {
      if (!this.#types.has(entry.entryType) || this.#waiting.push(entry) > 1) return;
      load("kernel/loop").immediate(deliver);
    };
  }

  observe({
    type,
    entryTypes = [type ?? ""],
    buffered,
  }: {
    type?: string;
    entryTypes?: string[];
    buffered?: boolean;
  }): void {
    for (const name of entryTypes) {
      if (!PerformanceObserver.supportedEntryTypes.includes(name)) untimed(`PerformanceObserver for "${name}"`)();
      this.#types.add(name);
    }
    observers.add(this.#notify);
    if (buffered && type) timeline.forEach(this.#notify);
  }

  takeRecords(): PerformanceEntry[] {
    return this.#waiting.splice(0);
  }

  disconnect(): void {
    observers.delete(this.#notify);
    this.#types.clear();
    this.#waiting = [];
  }
}

keepNames({ PerformanceObserver });

export default {
  performance: new Performance(() => timeline),
  Performance,
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceObserver,
  PerformanceObserverEntryList,
  PerformanceResourceTiming: untimed("PerformanceResourceTiming"),
  constants: host("codec", "table", "performance"),
  timerify,
  eventLoopUtilization: untimed("eventLoopUtilization"),
  createHistogram: untimed("createHistogram"),
  monitorEventLoopDelay: untimed("monitorEventLoopDelay"),
};
