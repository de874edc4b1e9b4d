import http from "node:http";

const { Agent, globalAgent } = http;

export default { Agent, globalAgent };
