import { refusing } from "../node/shared/refusing.ts";

/** Globals that a guest cannot have, and that packages name as they load. */

export const WebSocket = refusing(
  "WebSocket",
  "There are no sockets. Use fetch(), for the hosts that the policy allows.",
);
