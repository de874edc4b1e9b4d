import process from "node:process";

const { locale } = new Intl.Collator().resolvedOptions();

export const navigator = {
  hardwareConcurrency: 1,
  language: locale,
  languages: [locale],
  platform: "linux",
  userAgent: `Node.js/${Number.parseInt(process.versions.node, 10)}`,
};
