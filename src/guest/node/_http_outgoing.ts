import http from "node:http";

const { OutgoingMessage, validateHeaderName, validateHeaderValue } = http;

export default { OutgoingMessage, validateHeaderName, validateHeaderValue };
