import { openFloor } from "../floor/host.cjs";
import type { Open } from "./contestant.ts";

/** The least that a runtime of safeworld's shape can do for the work. */
export const floor: Open = async (place, cleanup) => {
  const { run } = cleanup.use(openFloor(place));
  let written: Record<string, string> = {};
  return {
    async run({ body }) {
      const answer = await run(body);
      written = answer.written;
      return answer;
    },
    written: async (files) => files.map((file) => written[file]).join(""),
  };
};
