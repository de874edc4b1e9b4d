import { host, load } from "../kernel.ts";
import { agentClass } from "./http/agent.ts";
import { ClientRequest } from "./http/client.ts";
import { IncomingMessage, OutgoingMessage, validateHeaderName, validateHeaderValue } from "./http/messages.ts";
import { withLazy } from "./shared/lazy.ts";
import { refusingAll } from "./shared/refusing.ts";

const Agent = agentClass("http:");
const request = (...args: unknown[]): ClientRequest => new ClientRequest(...args);

export default withLazy(
  {
    ...host("codec", "table", "http"),
    ...refusingAll(
      "http",
      "Server ServerResponse _connectionListener createServer",
      "Nothing can listen. Call the handler directly.",
    ),
    ...refusingAll("http", "CloseEvent setGlobalProxyFromEnv setMaxIdleHTTPParsers", "The host connects for you."),
    Agent,
    ClientRequest,
    IncomingMessage,
    OutgoingMessage,
    globalAgent: new Agent({ keepAlive: true }),
    maxHeaderSize: 16_384,
    request,
    get: (...args: unknown[]): ClientRequest => request(...args).end(),
    validateHeaderName,
    validateHeaderValue,
  },
  { WebSocket: () => load("web/websocket").WebSocket, MessageEvent: () => load("web/message-channel").MessageEvent },
);
