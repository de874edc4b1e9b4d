import { refusing } from "../node/shared/refusing.ts";

/** A guest cannot have one, but packages name it as they load. */
export const WebSocket = refusing(
  "WebSocket",
  "There are no sockets. Use fetch(), for the hosts that the policy allows.",
);
