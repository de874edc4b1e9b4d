import process from "node:process";

export const navigator = {
  hardwareConcurrency: 1,
  language: "en-US",
  languages: ["en-US"],
  platform: "linux",
  userAgent: `Node.js/${Number.parseInt(process.versions.node, 10)}`,
};
