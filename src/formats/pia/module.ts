import path from "node:path";
import { inWorkspace } from "../../host/paths.ts";
import { readSource } from "../../host/source.ts";
import { GUEST_ROOT } from "../../protocol/changes.ts";
import type { HostFiles, Workspace } from "../../workspace/types.ts";

const EXTENSIONS = [".ts", ".js", ".mts", ".mjs", ".cts", ".cjs"];
const IMPORTABLE = /\.(?:[cm]?[jt]s|json)$/;
const RELATIVE_IMPORT = /\b(?:from|import|require)[\s(]{0,20}["'](\.\.?\/[^"'\n]{1,200})["']/g;
const MAX_HELPERS = 200;
/** Where a guest sees the folder of an agent that lies outside the workspace. */
const MOUNT_POINT = "/agent";

/** The file beside an agent that holds its functions. */
export interface AgentModule {
  name: string;
  /** Where the guest sees it. */
  path: string;
  source: string;
  /** Outside the workspace: the module and what it imports from its folder. */
  mounts?: Record<string, string>;
  /** The module and those helpers, by their paths on the host. */
  sources: Map<string, string>;
}

/** Where the module of the agent in `file` may be, best first. */
export function moduleCandidates(file: string): string[] {
  const { dir, name } = path.parse(file);
  return EXTENSIONS.map((extension) => path.join(dir, name + extension));
}

/** Only reads text: nothing in it is parsed or run here. */
export function findModule({ root, hostFiles }: Workspace, agentFile: string): AgentModule | undefined {
  const file = hostFiles.realPath(agentFile);
  const folder = path.dirname(file);
  const main = moduleCandidates(file).find((candidate) => isCodeIn(hostFiles, folder, candidate));
  if (main === undefined) return undefined;

  const sources = withHelpers(hostFiles, folder, main);
  const found = { name: path.basename(main), source: sources.get(main) ?? "", sources };
  const relative = inWorkspace(root, main);
  if (relative) return { ...found, path: `${GUEST_ROOT}/${relative}` };
  const mounted = (each: string): string => `${MOUNT_POINT}/${inWorkspace(folder, each)}`;
  // The agent's folder may hold the workspace, whose files only the gate hands out.
  const own = [...sources].filter(([each]) => inWorkspace(root, hostFiles.realPath(each)) === undefined);
  const mounts = Object.fromEntries(own.map(([each, source]) => [mounted(each), source]));
  return { ...found, path: mounted(main), mounts };
}

/** The host reads these on a guest's behalf, so a link must not lead to a secret or out of the folder. */
function isCodeIn(hostFiles: HostFiles, folder: string, file: string): boolean {
  if (!hostFiles.exists(file) || !hostFiles.stat(file)?.isFile()) return false;
  const real = hostFiles.realPath(file);
  return IMPORTABLE.test(file) && path.extname(real) === path.extname(file) && inWorkspace(folder, real) !== undefined;
}

function withHelpers(hostFiles: HostFiles, folder: string, main: string): Map<string, string> {
  const sources = new Map([[main, readSource(hostFiles, main).text]]);
  for (const [file, source] of sources) {
    for (const [, specifier = ""] of source.matchAll(RELATIVE_IMPORT)) {
      const named = path.resolve(path.dirname(file), specifier);
      const spellings = [named, named.replace(/js$/, "ts"), ...EXTENSIONS.map((extension) => named + extension)];
      const helper = spellings.find((each) => inWorkspace(folder, each) && isCodeIn(hostFiles, folder, each));
      if (helper && !sources.has(helper) && sources.size <= MAX_HELPERS)
        sources.set(helper, readSource(hostFiles, helper).text);
    }
  }
  return sources;
}
