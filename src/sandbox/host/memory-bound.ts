import { MB } from "../../protocol/limits.ts";
import type { Child } from "./child.ts";
import { type Party, WaitingRoom } from "./waiting-room.ts";

/**
 * What happens as the processes fill the bound, by share of it. Few runs use their memory limit, so a first attempt
 * reserves nothing. A run that has had to give way goes again with a reservation.
 */
const SHARES = {
  /** The most that is reserved at once. */
  reserved: 0.5,
  /** Past this, new runs wait, idle processes end, and the others empty their caches. */
  crowded: 0.7,
  /** Past this, parked runs give way, the largest first. */
  evicting: 0.75,
  /** Past this, a whole process gives way: nothing else stops a guest that is executing. */
  killing: 0.85,
};

/** Keeps the resident memory of a pool's processes, taken together, under a bound. */
export class MemoryBound {
  readonly memoryMb: number;
  /** Oldest first. */
  readonly #children = new Set<Child>();
  readonly #awaitingRoom = new Set<() => void>();
  readonly #awaitingReservation = new WaitingRoom<Party & { bytes: number; grant(): void }>();
  #reserved = 0;

  constructor(memoryMb: number) {
    this.memoryMb = memoryMb;
  }

  get isCrowded(): boolean {
    return this.#excess("crowded") > 0;
  }

  add(child: Child): void {
    this.#children.add(child);
    void child.ended.then(() => {
      this.#children.delete(child);
      this.balance();
    });
  }

  /** Whether a run may start now. If not, `retry` is called when that may have changed. */
  admits(retry: () => void): boolean {
    if (this.isCrowded) this.#tidy();
    // With no run that will end by itself, there is nothing to wait for.
    if (!this.isCrowded || !this.#alive().some((child) => child.hasPassingRun)) return true;
    this.#awaitingRoom.add(retry);
    return false;
  }

  /** Calls `onGranted` in its turn. Returns a way to give up the reservation, or the wait for it. */
  reserve({ runtime, owner }: Party, bytes: number, onGranted: () => void): () => void {
    let held = 0;
    const grant = (): void => {
      held = bytes;
      this.#reserved += bytes;
      onGranted();
    };
    const request = { runtime, owner, bytes, grant };
    this.#awaitingReservation.add(request);
    queueMicrotask(() => this.#grant());
    return () => {
      this.#awaitingReservation.delete(request);
      this.#reserved -= held;
      held = 0;
      queueMicrotask(() => this.#grant());
    };
  }

  /** Called when a process has changed in size, or a run has ended. */
  balance(): void {
    if (this.isCrowded) this.#tidy();
    if (this.#excess("killing") > 0) this.#kill();
    else if (this.#excess("evicting") > 0) this.#evict();
    const retries = [...this.#awaitingRoom];
    this.#awaitingRoom.clear();
    for (const retry of retries) retry();
  }

  #alive(): Child[] {
    return [...this.#children].filter((child) => child.alive);
  }

  #excess(share: keyof typeof SHARES): number {
    let resident = 0;
    for (const child of this.#children) if (child.alive) resident += child.resident;
    return resident - SHARES[share] * this.memoryMb * MB;
  }

  #grant(): void {
    const most = SHARES.reserved * this.memoryMb * MB;
    for (;;) {
      const next = this.#awaitingReservation.take(
        ({ bytes }) => this.#reserved === 0 || this.#reserved + bytes <= most,
      );
      if (!next) return;
      next.grant();
    }
  }

  #tidy(): void {
    for (const child of this.#alive()) if (child.load === 0 && this.isCrowded) child.kill();
    if (this.isCrowded) for (const child of this.#alive()) child.trim();
  }

  #evict(): void {
    const runs = this.#alive().flatMap((child) => child.runs.map((run) => ({ child, run })));
    const staying = runs.filter(({ run }) => !run.isGivingWay);
    let excess = this.#excess("crowded");
    for (const { run } of runs) if (run.isGivingWay) excess -= run.grown;
    const candidates = staying
      .filter(({ run }) => run.hasParked && run.grown > run.reserved)
      .sort((a, b) => Number(a.run.isLasting) - Number(b.run.isLasting) || b.run.grown - a.run.grown);
    for (const { child, run } of candidates.slice(0, staying.length - 1)) {
      if (excess <= 0) return;
      excess -= run.grown;
      child.evict(run.id);
    }
  }

  /**
   * The oldest process that holds a run on its own is the last to go, and may use the whole bound. A run that keeps
   * giving way ends up in such a process, so every run finishes in the end, unless it could never fit.
   */
  #kill(): void {
    const alive = this.#alive();
    const eldest = alive.find((child) => child.isSolitary);
    const holdsInterpreter = (child: Child): number => Number(child.runs.some(({ isLasting }) => isLasting));
    const [victim] = alive
      .filter((child) => child !== eldest)
      .sort((a, b) => holdsInterpreter(a) - holdsInterpreter(b) || b.resident - a.resident);
    if (victim) victim.killForMemory("GAVE_WAY");
    else if (eldest && eldest.resident > this.memoryMb * MB) eldest.killForMemory("PAST_BOUND");
  }
}
