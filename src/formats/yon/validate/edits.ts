import { type Field, itemsOf, placeOf, textOf, type YonRecord } from "../parse/tree.ts";
import { quote, type Report } from "../report.ts";
import { findTarget, RecordReader } from "./reader.ts";
import { STEP_FIELDS } from "./steps.ts";

/** The fields that a `@PATCH` may also give outside its `set`. */
const PATCHED_DIRECTLY = ["op", "args", "timeout_ms"];

/** The records that remain once each `@PATCH` and `@VOID` is applied, in the order written. The tree is left as it is. */
export function applyEdits(written: YonRecord[], report: Report): YonRecord[] {
  const edits = written.filter(isEdit);
  const records = edits.length > 0 ? structuredClone(written) : written;
  const named = nameRecords(records, report);
  const targetOf = (record: YonRecord): YonRecord | undefined => findTarget(named, textOf(record, "target") ?? "");
  const hasSteps = records.some(({ tag }) => tag === "STEP");
  const voided = new Set<YonRecord | undefined>();

  for (const edit of edits) {
    new RecordReader(edit, report).allowOnly(edit.tag === "VOID" ? ["target"] : ["target", "set", ...PATCHED_DIRECTLY]);
    const target = targetOf(edit);
    if (!target) {
      const message = `@${edit.tag} targets ${quote(textOf(edit, "target") ?? "")}, which is no record of this document.`;
      if (hasSteps) report.error("E004", placeOf(edit, "target"), message);
      else report.warn(placeOf(edit, "target"), message);
    } else if (isEdit(target)) {
      report.unsupported(
        placeOf(edit, "target"),
        `@${edit.tag} cannot target another edit. Change or delete that one.`,
      );
    } else if (edit.tag === "VOID") voided.add(target);
    else patch(target, edit, report);
  }
  // What only serves a voided step goes with it.
  return records.filter((record) => !voided.has(record) && !voided.has(targetOf(record)));
}

function isEdit({ tag }: YonRecord): boolean {
  return tag === "PATCH" || tag === "VOID";
}

function nameRecords(records: YonRecord[], report: Report): Map<string, YonRecord> {
  const named = new Map<string, YonRecord>();
  for (const record of records) {
    const rid = textOf(record, "rid");
    const id = ["BEGIN", "CFG", "MAP"].includes(record.tag) ? textOf(record, "id") : undefined;
    for (const name of new Set([rid, id])) {
      if (name === undefined) continue;
      const first = named.get(name);
      if (first) report.error("E001", placeOf(record), `Duplicate id: line ${first.line} has ${quote(name)} already.`);
      else named.set(name, record);
    }
  }
  return named;
}

function patch(target: YonRecord, edit: YonRecord, report: Report): void {
  const changes = [...PATCHED_DIRECTLY.flatMap((key) => edit.fields.get(key) ?? []), ...itemsOf(edit, "set")];
  if (changes.length === 0) report.error("E001", placeOf(edit), "@PATCH needs 'set', as in set=[timeout_ms:int=5000].");
  for (const { key, ...change } of changes) {
    if (key === undefined || key === "rid") {
      report.error("E001", placeOf(edit, "set"), "'set' takes key=value items, and cannot change a rid.");
    } else if (target.tag === "STEP" && !STEP_FIELDS.includes(key)) {
      addToList(target, "args", { ...change, key: key.replace(/^args\./, "") });
    } else if (target.tag === "BEGIN" && !target.fields.has(key)) {
      report.unsupported(
        placeOf(edit, "set"),
        `The block has no field ${quote(key)}, and its content cannot be patched.`,
      );
    } else if ((target.tag === "CFG" && !target.fields.has("val")) || target.tag === "MAP") {
      addToList(target, target.tag === "CFG" ? "set" : "pairs", { ...change, key });
    } else target.fields.set(key, structuredClone({ ...change, key }));
  }
}

/** Of two items with one key, the later is read. */
function addToList(record: YonRecord, key: string, item: Field): void {
  const items = itemsOf(record, key);
  items.push(item);
  record.fields.set(key, { ...item, key, type: undefined, value: { form: "list", items } });
}
