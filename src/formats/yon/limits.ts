import { MB } from "../../protocol/limits.ts";

/** What one workflow may ask for. No document can raise any of these. */
export const WORKFLOW_LIMITS = {
  documentCharacters: 16 * MB,
  steps: 100_000,
  dependencies: 2_000_000,
  /** The text of blocks and configs, counted each time that it is cited. */
  citedCharacters: 256 * MB,
  aliasCharacters: 1_000,
  /** Lists in lists. */
  listDepth: 4,
  /** Arrays and objects in a step's arguments or result. */
  valueDepth: 200,
  /** Calls in calls; and apart from those, fallbacks and loop bodies in each other. */
  nesting: 8,
  retries: 100,
  loopItems: 100_000,
  /** Attempts at a step and turns of a loop, counted over the workflow and all that it calls. */
  attempts: 250_000,
  /** Called workflows, each counted once for every chain of calls that leads to it. */
  callees: 1_000,
  /** Operations in flight. A sleep is not counted. */
  parallel: 64,
  /** For a step that sets no `timeout_ms`, or sets 0. */
  stepMs: 30_000,
  /** The whole workflow, unless the caller sets `timeoutMs`. Waiting for a person does not count. */
  totalMs: 600_000,
  findings: 100,
} as const;
