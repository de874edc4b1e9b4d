import http from "node:http";
import { agentClass } from "./http/agent.ts";
import { refusingAll } from "./shared/refusing.ts";

const Agent = agentClass("https:", http.Agent as never);
const globalAgent = new Agent({ keepAlive: true });

function request(...args: unknown[]): http.ClientRequest {
  return Reflect.construct(http.ClientRequest, [...args, { _defaultAgent: globalAgent }]);
}

export default {
  ...refusingAll("https", "Server createServer", "Nothing can listen. Call the handler directly."),
  Agent,
  globalAgent,
  request,
  get: (...args: unknown[]): http.ClientRequest => request(...args).end(),
};
