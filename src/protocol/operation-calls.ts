/** The arguments of each workflow operation that guest/programs/operations.ts runs, once the host has checked them. */
export interface OperationInputs {
  read: { path: string };
  write: { path: string; content: string; encoding?: "text" | "base64"; append?: boolean };
  list: { path: string; recursive?: boolean };
  exists: { path: string };
  stat: { path: string };
  mkdir: { path: string };
  delete: { path: string };
  copy: { src: string; dest: string };
  move: { src: string; dest: string };
  diff: { path_a: string; path_b: string };
  parse: { text: string; format: "json" | "csv" | "text" };
  serialize: { data: unknown; format: "json" | "csv" };
  extract: { source: string };
  regex: { pattern: string; text: string; flags?: string };
  render: { template: string; vars: Record<string, unknown> };
  /** Gives what is wrong with the data, or null. */
  validate: { data: unknown; schema: Record<string, unknown> };
  hash: { data: string; algo: string };
  info: { key: "os" | "arch" | "mem" };
}

export interface OperationCall<Name extends keyof OperationInputs = keyof OperationInputs> {
  name: Name;
  input: OperationInputs[Name];
}
