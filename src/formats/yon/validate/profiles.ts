import { itemsOf, placeOf, type Tree, textOf, type YonRecord } from "../parse/tree.ts";
import { quote, type Report } from "../report.ts";

const VERSIONS = ["2.0", "1.5"];
const ALWAYS = "SEC META DEF NOTE STAMP REDACTION CONSENT IDENTITY LOCATION".split(" ");
const TAGS = {
  payload: "BEGIN",
  logic: "INTENT SCOPE RULE SCHEMA CFG MAP CHECK",
  workflow: "STEP CATCH RETRY ERROR INPUT OUTPUT YIELD",
  delta: "PATCH VOID",
  refs: "REF",
  dialogue: "TURN ACK",
  sessions: "SESSION CHECKPOINT RECOVER",
  governance: "TENET ESCALATE HALT DEREGISTER",
  provenance: "",
};
const FEATURE_OF = new Map(
  Object.entries(TAGS).flatMap(([feature, tags]) => tags.split(" ").map((tag) => [tag, feature])),
);

const CORE = ["payload", "logic", "dialogue", "sessions"];
const EXEC = [...CORE, "refs", "workflow", "delta"];
const COGNITIVE = [...EXEC, "cognition", "perception", "goals", "memory", "affect"];
const AGENT = [...COGNITIVE, "temporal", "collaboration", "composition", "governance", "reactive", "signaling"];
const FULL = [...AGENT, "provenance"];
const PROFILES = new Map(
  Object.entries({
    core: CORE,
    decl: [...CORE, "refs"],
    exec: EXEC,
    audit: [...EXEC, "provenance"],
    cognitive: COGNITIVE,
    agent: AGENT,
    full: FULL,
  }),
);
const MODES = new Map([
  ["chat", ["dialogue", "sessions"]],
  ["hybrid", ["workflow", "dialogue"]],
]);

/** Each would restrict a run or change what it does, so ignoring it is not safe. */
const UNENFORCED = new Set("TENET ESCALATE HALT DEREGISTER RECOVER SCOPE CONSENT REDACTION".split(" "));
const TRACEABLE = new Set("RULE CFG MAP SCHEMA STEP CHECK".split(" "));

/** Holds each record to what the header's version, profile and features allow. */
export function checkProfile({ header, records }: Tree, report: Report): void {
  const version = textOf(header, "ver") ?? "";
  if (!VERSIONS.includes(version)) {
    report.error("E001", placeOf(header, "ver"), `Version ${quote(version)} is not supported. Write ver=2.0.`);
  }
  if (!header.fields.has("title")) report.warn(placeOf(header), "The header has no title.");

  const features = featuresOf(header, report);
  const hasMoreTags = header.fields.has("domain") || [...features].some((feature) => !Object.hasOwn(TAGS, feature));
  for (const record of records) {
    const { tag } = record;
    const feature = FEATURE_OF.get(tag);
    const known = feature !== undefined || ALWAYS.includes(tag);
    if (feature && !features.has(feature)) {
      const message = `@${tag} needs the feature '${feature}', which the header leaves out. Add with=[${feature}].`;
      report.error("E001", placeOf(record), message);
    } else if (!known && !hasMoreTags) {
      report.error("E001", placeOf(record), `${quote(`@${tag}`)} is not a tag of this document's profile.`);
    } else if (!known || UNENFORCED.has(tag)) {
      const message = `${quote(`@${tag}`)} may restrict a run, and this runner does not enforce it. Use @CHECK or a policy.`;
      report.unsupported(placeOf(record), message);
    } else if (tag === "SESSION" || tag === "CHECKPOINT") {
      report.warn(placeOf(record), `@${tag} saves nothing here: a workflow yields its whole plan or none.`);
    } else if (features.has("provenance") && TRACEABLE.has(tag) && !record.fields.has("rid")) {
      report.error("E001", placeOf(record), `With provenance, @${tag} needs a 'rid'.`);
    }
  }
  if (features.has("provenance") && !records.some(({ tag }) => tag === "STAMP")) {
    report.error("E001", placeOf(header), "With provenance, a document needs a @STAMP.");
  }
}

function featuresOf(header: YonRecord, report: Report): Set<string> {
  const listed = (key: string): string[] =>
    itemsOf(header, key).flatMap(({ value }) => (value.form === "list" ? [] : [value.text.toLowerCase()]));
  const profile = textOf(header, "profile")?.toLowerCase() ?? "exec";
  const preset = PROFILES.get(profile);
  if (!preset) {
    const message = `${quote(profile)} is not a profile. Use one of: ${[...PROFILES.keys()].join(", ")}.`;
    report.error("E001", placeOf(header, "profile"), message);
  }
  const features = new Set([
    ...(header.fields.has("features") ? listed("features") : (preset ?? EXEC)),
    ...(MODES.get(textOf(header, "mode")?.toLowerCase() ?? "") ?? []),
    ...listed("with"),
  ]);
  for (const feature of listed("without")) features.delete(feature);
  for (const feature of features) {
    if (!FULL.includes(feature)) report.warn(placeOf(header), `The records of ${quote(feature)} are not checked.`);
  }
  return features;
}
