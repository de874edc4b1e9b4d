import http from "node:http";

const { ClientRequest } = http;

export default { ClientRequest };
