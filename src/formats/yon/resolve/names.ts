import { type Assertion, mapNames } from "../assertion.ts";
import { READ_FILE } from "../operations/files.ts";
import { READ_URL } from "../operations/network.ts";
import { type Location, quote, type Report } from "../report.ts";
import type { Operand } from "../validate/operands.ts";
import { nameOf } from "../validate/reader.ts";
import type { Workflow } from "../validate/types.ts";
import type { Binding, Source, StepNode } from "./types.ts";

export const REFERENCE = /^(?:ref|block|cfg|rid|step):/;
const MAX_PROPERTIES = 32;

/** What each name means. Steps are passed in numbered order, and a name means its nearest producer so far. */
export class Names {
  readonly #constants: Workflow["constants"];
  readonly #findNode: (name: string) => StepNode | undefined;
  readonly #report: Report;
  /** By name and by rid. */
  readonly #inputs = new Map<string, string>();
  readonly #bindings = new Map<StepNode, Map<string, Binding>>();
  readonly #passed = new Map<string, Binding>();
  /** Each name's last producer. */
  readonly final = new Map<string, Binding>();

  constructor(workflow: Workflow, nodes: StepNode[], findNode: (name: string) => StepNode | undefined, report: Report) {
    this.#constants = workflow.constants;
    this.#findNode = findNode;
    this.#report = report;
    for (const { name, rid = name } of workflow.inputs) this.#inputs.set(rid, name).set(name, name);

    // A fallback's result takes its target's place, so a name that both bind has one producer.
    const shared = new Map<StepNode, Set<string>>();
    for (const { step, catches } of nodes) {
      for (const { fallback } of catches) {
        const names = shared.get(fallback) ?? new Set();
        for (const name of step.outputs) names.add(name);
        shared.set(fallback, names);
      }
    }
    for (const node of nodes) {
      const names = node.step.outputs.filter((name) => !shared.get(node)?.has(name));
      const bindings = new Map(names.map((name) => [name, { node, previous: this.final.get(name) }]));
      for (const [name, binding] of bindings) this.final.set(name, binding);
      this.#bindings.set(node, bindings);
    }
  }

  /** Puts the step's outputs in view, and gives the steps that bound the same names before it. */
  pass(node: StepNode): StepNode[] {
    const bindings = this.#bindings.get(node) ?? new Map<string, Binding>();
    for (const [name, binding] of bindings) this.#passed.set(name, binding);
    return [...bindings.values()].flatMap(({ previous }) => previous?.node ?? []);
  }

  /** A name may hold dots, so the longest known one is taken, and the rest are properties. */
  find(token: string, variables: readonly string[] = []): Source | undefined {
    const parts = token.split(".");
    for (let length = Math.min(parts.length, MAX_PROPERTIES); length > 0; length--) {
      const source = this.#findWhole(parts.slice(0, length).join("."), parts.slice(length), variables);
      if (source) return source;
    }
    return undefined;
  }

  /** As `find`, but a name that nothing has is an error. */
  require(token: string, node: StepNode): Source {
    const source = this.find(token, node.variables);
    if (!source) {
      const message = `${quote(token)} is a dangling reference: no step's out, block, @CFG or @INPUT has that name.`;
      this.#report.error("E004", node.step.place, message);
    }
    return source ?? { kind: "literal", value: null };
  }

  sourceOf(operand: Operand, node: StepNode): Source {
    if (operand.kind === "literal") return operand;
    if (operand.kind === "list") return { kind: "list", items: operand.items.map((item) => this.sourceOf(item, node)) };
    if (operand.kind === "map") {
      const entries = Array.from(operand.entries, ([key, value]) => [key, this.sourceOf(value, node)] as const);
      return { kind: "map", entries: new Map(entries) };
    }
    const { text } = operand;
    if (REFERENCE.test(text)) return this.require(text, node);
    const [, scheme, value] = /^(file|url):(.*)$/.exec(text) ?? [];
    if (!scheme) return { kind: "literal", value: text };
    const args = new Map<string, Source>([[scheme === "file" ? "path" : "url", { kind: "literal", value }]]);
    const call = { operation: scheme === "file" ? READ_FILE : READ_URL, args };
    node.loads.push(call);
    return { kind: "load", call };
  }

  /** In an assertion what is missing is null, and a bare word on the right that names nothing is that word. */
  assertionOf(written: Assertion<string>, place: Location, variables?: readonly string[]): Source {
    const assertion = mapNames<string, Source>(written, (token, isRight) => {
      const name = this.find(token, variables);
      if (name) return { name };
      if (/^(?:file|url):/.test(token)) {
        this.#report.unsupported(
          place,
          `An assertion cannot read ${quote(token)}. Read it in a step, and test the result.`,
        );
      } else if (isRight && !REFERENCE.test(token)) return { value: token };
      else this.#report.warn(place, `Nothing has the name ${quote(token)}, so it is null.`);
      return { value: null };
    });
    return { kind: "assertion", assertion };
  }

  #findWhole(token: string, path: string[], variables: readonly string[]): Source | undefined {
    const node = /^(?:rid|step):/.test(token) ? this.#findNode(token) : undefined;
    if (node) return { kind: "result", binding: { node }, path };
    const name = nameOf(token.replace(/^rid:/, ""));
    if (variables.includes(name)) return { kind: "variable", name, path };
    const passed = this.#passed.get(name);
    if (passed) return { kind: "result", binding: passed, path };
    const input = this.#inputs.get(name);
    if (input !== undefined) return { kind: "variable", name: input, path };
    if (this.#constants.has(name)) return { kind: "literal", value: this.#constants.read(name, path) };
    const binding = this.final.get(name);
    return binding && { kind: "result", binding, path };
  }
}
