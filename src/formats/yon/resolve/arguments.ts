import { parseAssertion } from "../assertion.ts";
import { argumentProblems } from "../operations/define.ts";
import type { Callee, Reading } from "../operations/types.ts";
import { quote, type Report } from "../report.ts";
import type { Operand } from "../validate/operands.ts";
import { nameOf, plain } from "../validate/reader.ts";
import type { Workflow } from "../validate/types.ts";
import { asText } from "../values.ts";
import { type Names, REFERENCE } from "./names.ts";
import { fixedValue, namesIn } from "./structure.ts";
import type { NamedSource, Source, StepNode } from "./types.ts";

interface Resolving {
  workflow: Workflow;
  names: Names;
  report: Report;
}

/** Fills in where each of the step's inputs and arguments comes from, and checks those that are known already. */
export function bindArguments(node: StepNode, resolving: Resolving): void {
  const { names, report } = resolving;
  const { step, operation } = node;
  const named = (operand: Operand, index: number): NamedSource => {
    if (operand.kind !== "word") return { name: `input ${index + 1}`, source: names.sourceOf(operand, node) };
    const bare = operand.text.includes(":") ? undefined : names.find(operand.text, node.variables);
    return { name: nameOf(operand.text), source: bare ?? names.sourceOf(operand, node) };
  };
  node.inputs = step.inputs.map(named);
  node.uses = step.uses.map(named);
  const item = node.variables.at(-1);
  if (item !== undefined && node.inputs.length === 0) {
    node.inputs.push({ name: item, source: { kind: "variable", name: item, path: [] } });
  }

  const { readings = {}, piped = [] } = operation;
  const readingOf = (key: string): Reading | undefined => (Object.hasOwn(readings, key) ? readings[key] : undefined);
  for (const [key, operand] of step.args) node.args.set(key, read(operand, readingOf(key), node, resolving));

  for (const [index, key] of piped.filter((name) => !step.args.has(name)).entries()) {
    const source = node.inputs[index]?.source;
    if (source) node.args.set(key, readingOf(key) === "assertion" ? testOf(source) : source);
  }
  if (report.broken) return;
  const literal = [...node.args].flatMap(([key, source]) => (source.kind === "literal" ? [[key, source.value]] : []));
  const pending = [...node.args].flatMap(([key, source]) => (source.kind === "literal" ? [] : [key]));
  for (const problem of argumentProblems(operation, Object.fromEntries(literal), pending)) {
    report.unsupported(step.place, problem);
  }
}

function testOf(name: Source): Source {
  return { kind: "assertion", assertion: [[{ left: { name } }]] };
}

function read(operand: Operand, reading: Reading | undefined, node: StepNode, resolving: Resolving): Source {
  const { workflow, names, report } = resolving;
  const written = plain(operand);
  switch (reading) {
    case undefined:
      return names.sourceOf(operand, node);
    case "reference": {
      // Documents in this format quote these references as often as not.
      const quoted = typeof written === "string" && /^(?:ref|block):\S+$/.test(written);
      return quoted ? names.require(written, node) : names.sourceOf(operand, node);
    }
    case "references":
      return { kind: "list", items: namesIn(written).map((token) => names.require(token, node)) };
    case "document":
      return { kind: "literal", value: calleeOf(asText(written), node, resolving) };
    case "member":
      return { kind: "literal", value: namesIn(fixedValue(operand, workflow)) };
    case "branch":
    case "body":
      return { kind: "literal", value: fixedValue(operand, workflow) };
    case "assertion": {
      if (operand.kind === "word" && operand.text.includes(":") && !/[=<>]/.test(operand.text)) {
        return testOf(names.sourceOf(operand, node));
      }
      const assertion = written === "" ? [] : parseAssertion(asText(written));
      if (typeof assertion !== "string") return names.assertionOf(assertion, node.step.place, node.variables);
      report.unsupported(node.step.place, assertion);
      return { kind: "literal", value: false };
    }
  }
}

/** It is named in the document, not by a result, so that it can be judged before the first step. */
function calleeOf(written: string, node: StepNode, { workflow, report }: Resolving): Callee {
  if (!REFERENCE.test(written)) return { path: written.replace(/^file:/, "") };
  const constant = workflow.constants.read(nameOf(written));
  if (typeof constant !== "string") {
    report.error(
      "E004",
      node.step.place,
      `${quote(written)} is no @REF or block. A called workflow is named in advance.`,
    );
  }
  return written.startsWith("block:") ? { path: written, text: asText(constant) } : { path: asText(constant) };
}
