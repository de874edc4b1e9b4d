import type { CodecCalls } from "../../protocol/codec-calls.ts";
import { cryptoCalls } from "./codec/crypto.ts";
import { Handles } from "./codec/handles.ts";
import { textCalls } from "./codec/text.ts";
import { zlibCalls } from "./codec/zlib.ts";
import type { RunScope } from "./scope.ts";

/**
 * This work is done outside the isolate, where its memory limit and its timeout do not reach. So every call checks
 * its arguments and is short, and what outlasts a call is counted against the run's memory.
 */
export function codecService(scope: RunScope): CodecCalls {
  const handles = new Handles(scope);
  return {
    ...textCalls(scope, handles),
    ...cryptoCalls(scope, handles),
    ...zlibCalls(scope, handles),
    close: (handle) => handles.close(handle),
    heap() {
      const heap = scope.isolate.getHeapStatisticsSync();
      return { used: heap.used_heap_size, total: heap.total_heap_size, external: heap.externally_allocated_size };
    },
  };
}
