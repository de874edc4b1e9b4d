import type { GitCalls } from "../../protocol/git-calls.ts";
import { MB, timedOut } from "../../protocol/limits.ts";
import { clock, type Row } from "../process/board.ts";
import type { Run } from "./run.ts";

export function gitCalls(run: Run, row: Row): GitCalls {
  // Required here, so that a worker whose runs use no git never evaluates it.
  const { gitService } = require("../git/service.ts") as typeof import("../git/service.ts");
  const { actor, limits } = run.job;
  const { view } = run.files;
  return gitService(
    { view, gate: run.gate, actor },
    {
      tick() {
        if (clock() > row.deadline) run.stop({ error: timedOut(limits) });
      },
      admit(size) {
        view.quota.admitRead(size);
        if (!(size <= (limits.memoryMb * MB) / 2)) run.exceed("memoryMb", `Twice the ${size} bytes that git must hold`);
      },
    },
  );
}
