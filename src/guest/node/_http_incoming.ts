import http from "node:http";

const { IncomingMessage } = http;

export default { IncomingMessage };
