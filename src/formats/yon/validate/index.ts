import { WORKFLOW_LIMITS } from "../limits.ts";
import { placeOf, type Tree, textOf } from "../parse/tree.ts";
import { type OperationRule, readRule } from "../policy/rules.ts";
import { quote, type Report } from "../report.ts";
import { Constants, readPort } from "./constants.ts";
import { applyEdits } from "./edits.ts";
import type { Port } from "./operands.ts";
import { checkProfile } from "./profiles.ts";
import { RecordReader } from "./reader.ts";
import { readSteps } from "./steps.ts";
import type { Workflow } from "./types.ts";

/** Phase 2: holds the tree to its header and each record to its shape. The result is sound unless `report.broken`. */
export function validate(tree: Tree, report: Report): Workflow {
  const readers = readRecords(tree, report);
  const constants = new Constants(readers);
  const ports = (tag: string): Port[] =>
    readers.filter(({ record }) => record.tag === tag).map((reader) => readPort(reader, constants));
  const id = textOf(tree.header, "id") ?? "";
  // The id becomes part of an actor's name.
  if (!/^[^\p{C}*]{1,200}$/u.test(id))
    report.error("E001", placeOf(tree.header, "id"), `${quote(id)} cannot be an id.`);
  return {
    id,
    title: textOf(tree.header, "title") ?? id,
    ...readSteps(readers, report),
    inputs: ports("INPUT"),
    outputs: ports("OUTPUT"),
    constants,
    restrictions: readers.flatMap((reader) => readRestriction(reader, report) ?? []),
  };
}

/** The records in force, for a workflow or a policy. */
export function readRecords(tree: Tree, report: Report): RecordReader[] {
  checkProfile(tree, report);
  const records = applyEdits(tree.records, report);
  const aliases = new Map<string, string>();
  for (const record of records.filter(({ tag }) => tag === "DEF")) {
    for (const key of record.fields.keys()) {
      const text = textOf(record, key) ?? "";
      if (text.length <= WORKFLOW_LIMITS.aliasCharacters) aliases.set(key, text);
      else
        report.error(
          "E001",
          placeOf(record, key),
          `An alias has at most ${WORKFLOW_LIMITS.aliasCharacters} characters.`,
        );
    }
  }
  return records.map((record) => new RecordReader(record, report, aliases));
}

function readRestriction(reader: RecordReader, report: Report): OperationRule | undefined {
  const rule = readRule(reader, report);
  // A condition holds globs, and the host evaluates none that a workflow wrote.
  if (rule?.condition)
    reader.unsupported(undefined, "Only the host's policy can have conditions. Move this rule there.");
  if (rule?.verdict !== "allow") return rule;
  report.warn(rule.place, "A workflow's own ALLOW grants nothing. Put it in a policy, and pass that with --policy.");
  return undefined;
}
