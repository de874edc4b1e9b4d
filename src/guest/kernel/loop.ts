import { TURN } from "../../protocol/calls.ts";
import type { BriefAnswer } from "../../protocol/job.ts";
import { hooks, host, type Interval } from "../kernel.ts";
import { type Alarm, Alarms } from "./alarms.ts";

/** Node's event loop, one task a turn: timers, then finished I/O, then immediates, with ticks after each task. */

export type { Alarm };

type LoopTask = () => void;

const alarms = new Alarms();
/** Each has one alarm. */
const intervals = new Set<Interval>();
const calls = new Map<number, Taker>();
/** The calls that keep no process alive. */
const unreferenced = new Set<number>();
let lastCall = 0;
let ticks: LoopTask[] = [];
let started: LoopTask[] = [];
let finished: LoopTask[] = [];
/** Each with the form of it that is run. */
const immediates = new Map<LoopTask, LoopTask>();
/** What is left of the current phase, last task first. */
let phase: LoopTask[] = [];
let nextPhase = 0;
let onDrained: LoopTask | undefined;
/** Ticks and microtasks do not count. */
let hasWorkedSinceDrained = true;
let hasPaused = false;

const resources = { PipeWrap: 0, ProcessWrap: 0, Timeout: 0, Immediate: 0 };

/** Keeps the count of what holds the process, under Node's names. It gives `is` back, to be kept as the next `was`. */
export function countResource(kind: keyof typeof resources, was: boolean, is: boolean): boolean {
  resources[kind] += Number(is) - Number(was);
  return is;
}

export function activeResources(): string[] {
  return Object.entries(resources).flatMap(([kind, count]) => Array<string>(count).fill(kind));
}

export function now(): number {
  return host("run", "now");
}

function bound(task: LoopTask): LoopTask {
  return hooks.flow?.bind(task) ?? task;
}

export function nextTick(task: LoopTask): void {
  ticks.push(bound(task));
}

/** Runs `task` as the end of I/O that starts now. As in Node, immediates that are already set come first. */
export function defer(task: LoopTask): void {
  started.push(bound(task));
}

export function immediate(task: LoopTask): void {
  immediates.set(task, bound(task));
}

/** Takes back an immediate whose phase has not begun. */
export function withdrawImmediate(task: LoopTask): void {
  immediates.delete(task);
}

/** Runs `task` once, after `delayMs`. */
export function setAlarm(delayMs: number, task: LoopTask): Alarm {
  return alarms.add(now() + delayMs, bound(task));
}

export function clearAlarm(alarm: Alarm): void {
  alarms.remove(alarm);
}

/** Says whether the run lasts until this alarm rings. */
export function refAlarm(alarm: Alarm, keepsAlive: boolean): void {
  alarms.ref(alarm, keepsAlive);
}

/** What waits for an answer from outside. */
export interface Taker {
  take(answer: BriefAnswer): void;
}

/** Gives the id under which the worker is to answer. The process lasts until then, or until the id is forgotten. */
export function register(taker: Taker): number {
  calls.set(++lastCall, taker);
  return lastCall;
}

export interface Wait {
  readonly id: number;
  /** Says whether the process lasts until the answer comes. */
  ref(keepsAlive: boolean): void;
  cancel(): void;
}

/** Runs `task` when the worker answers under the `id` that this gives. */
export function expectAnswer(task: LoopTask): Wait {
  const id = register({ take: bound(task) });
  return {
    id,
    ref: (keepsAlive) => void (keepsAlive || !calls.has(id) ? unreferenced.delete(id) : unreferenced.add(id)),
    cancel: () => forget(id),
  };
}

export function forget(id: number): void {
  calls.delete(id);
  if (unreferenced.size > 0) unreferenced.delete(id);
}

/** Runs `task` each time that the loop runs out of work. It may give the loop more. */
export function whenDrained(task: LoopTask): void {
  onDrained = task;
}

/** Runs waiting ticks. The loader calls it after a CommonJS script, whose ticks come before its microtasks. */
export function runTicks(): void {
  while (ticks.length > 0) {
    const batch = ticks;
    let done = 0;
    ticks = [];
    try {
      while (done < batch.length) batch[done++]?.();
    } finally {
      if (done < batch.length) ticks = batch.slice(done).concat(ticks);
    }
  }
}

const PHASES: (() => LoopTask[])[] = [
  () => (alarms.size === 0 ? [] : alarms.due(now())),
  () => {
    const tasks = finished;
    finished = started;
    started = [];
    return tasks;
  },
  () => {
    const tasks = [...immediates.values()];
    immediates.clear();
    return tasks;
  },
];

function nextTask(): LoopTask | undefined {
  // Two rounds, because I/O takes two to finish.
  for (let tried = 0; phase.length === 0 && tried < 2 * PHASES.length; tried++) {
    phase = PHASES[nextPhase]?.().reverse() ?? [];
    nextPhase = (nextPhase + 1) % PHASES.length;
  }
  return phase.pop();
}

function queued(): number {
  return phase.length + started.length + finished.length + immediates.size;
}

function isAlive(): boolean {
  return queued() + alarms.keepingAlive + calls.size - unreferenced.size > 0;
}

/** Intervals never end, so a process that outlives the script tells the worker when it waits for nothing else. */
function reportIntervals(): boolean {
  const leftMs = host("process", "timeLeft");
  if (leftMs === undefined) return false;
  const periods = Array.from(intervals, ({ _idleTimeout }) => Math.ceil(_idleTimeout));
  const due = periods.filter((periodMs) => periodMs <= leftMs);
  if (alarms.due(now() + leftMs).length > due.length) return false;
  const longestMs = due.reduce((longest, periodMs) => Math.max(longest, periodMs), 0);
  host("process", "onlyIntervals", longestMs);
  return true;
}

/** An interval that outlasts its period is always due, so such a process pauses between rounds to make its report. */
function pausesForReport(): boolean {
  hasPaused = !hasPaused && queued() === 0 && reportIntervals();
  return hasPaused;
}

// In an interpreter, programs/cell.ts has set this hook already. It outlives no script, so it has nothing to report.
hooks.onInterval ??= (interval, isSet) => void (isSet ? intervals.add(interval) : intervals.delete(interval));

hooks.hasTicks = () => ticks.length > 0;

hooks.answer = (id, answer) => {
  const taker = calls.get(id);
  forget(id);
  taker?.take(answer as BriefAnswer);
};

hooks.turn = () => {
  if (ticks.length === 0) {
    const alive = isAlive();
    if (!alive && !(onDrained && hasWorkedSinceDrained)) return TURN.done;
    hasWorkedSinceDrained = alive;
    if (alive && intervals.size > 0 && pausesForReport()) return Math.max(1, alarms.nextAt - now());
    const task = alive ? nextTask() : onDrained;
    if (!task && intervals.size > 0) reportIntervals();
    if (!task) return alarms.size === 0 ? TURN.waiting : Math.max(1, alarms.nextAt - now());
    task();
  }
  runTicks();
  return TURN.again;
};
