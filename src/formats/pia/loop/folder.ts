import path from "node:path";
import pLimit from "p-limit";
import { readSource } from "../../../host/source.ts";
import { messageOf, misuse } from "../../../protocol/errors.ts";
import type { Finding } from "../../../protocol/findings.ts";
import type { Core } from "../../../run/core.ts";
import { digestOf } from "../../../util/digest.ts";
import type { HostFiles } from "../../../workspace/types.ts";
import { type Admitted, type HostChoices, loadPia } from "../load.ts";
import { moduleCandidates } from "../module.ts";
import { finding } from "../validator.ts";
import type { FolderFinding } from "./types.ts";

/** One file as it was last read. */
interface Reading {
  /** The file, and the code that it runs or would run. */
  watched: string[];
  stamp: string;
  /** Of their text, because a file that is only touched has not changed. */
  digest?: string;
  admitted?: Admitted;
  findings: Finding[];
}

const PARALLEL_LOADS = 16;
/** A stamp that no file has. */
const TRY_AGAIN = "?";
const NO_AGENTS: Finding = {
  rule: "loop-empty",
  where: "folder",
  severity: "warning",
  message: "does not exist, or holds no .pia file. One that is added will be loaded.",
};
const RING: Finding = {
  rule: "ring-agent-entry",
  where: "file",
  message:
    "is Ring code, which does not run here. Write a .pia file, with its functions in a .ts or .js file beside it.",
};

/** A folder's agent files. It is polled, because watching misses folders that are replaced, remote or not there yet. */
export class AgentFolder {
  readonly #core: Core;
  readonly #hostFiles: HostFiles;
  readonly #path: string;
  readonly #limit = pLimit(PARALLEL_LOADS);
  #readings = new Map<string, Reading>();
  #admitted = new Map<string, Admitted>();
  findings: FolderFinding[] = [];
  /** How long the last scan took to find what had changed. */
  costMs = 0;

  constructor(core: Core, folder: string) {
    this.#core = core;
    this.#hostFiles = core.workspace.hostFiles;
    this.#path = folder;
  }

  /** The admitted agents, by name. One whose files have not changed is the same object as before. */
  async scan(host: HostChoices): Promise<Map<string, Admitted>> {
    const start = performance.now();
    const pending = this.#files().map(async (file): Promise<[string, Reading]> => {
      const known = this.#readings.get(file);
      if (known && known.stamp === stampOf(this.#hostFiles, known.watched)) return [file, known];
      const reading = await this.#limit(() => this.#read(file, host));
      return [
        file,
        known?.admitted && known.digest === reading.digest ? { ...reading, admitted: known.admitted } : reading,
      ];
    });
    this.costMs = performance.now() - start;
    const readings = new Map(await Promise.all(pending));
    // A load that was cut short says nothing about its file.
    if (!host.signal?.aborted) this.#admit(readings);
    return this.#admitted;
  }

  #files(): string[] {
    const stats = this.#hostFiles.stat(this.#path);
    if (!stats) return [];
    if (!stats.isDirectory()) misuse(`${this.#path} is not a folder.`);
    // Editors and archivers leave hidden files with the same ending.
    const names = this.#hostFiles
      .entries(this.#path)
      .map(({ name }) => name)
      .filter((name) => /^[^.].*\.(?:pia|ring)$/i.test(name));
    return names.sort().map((name) => path.join(this.#path, name));
  }

  async #read(file: string, host: HostChoices): Promise<Reading> {
    if (/\.ring$/i.test(file)) return { watched: [], stamp: "", findings: [RING] };
    // Stamped before it is read, so that an edit during the load is seen by the next scan.
    const stamps = new Map(
      [file, ...moduleCandidates(this.#hostFiles.realPath(file))].map((each) => [
        each,
        stampOf(this.#hostFiles, [each]),
      ]),
    );
    try {
      const source = readSource(this.#hostFiles, file);
      const { admitted, findings, module, outage } = await loadPia(this.#core, source, host);
      const watched = admitted || module ? [file, ...(module?.sources.keys() ?? [])] : [...stamps.keys()];
      const stamp = outage
        ? TRY_AGAIN
        : watched.map((each) => stamps.get(each) ?? stampOf(this.#hostFiles, [each])).join();
      return {
        watched,
        stamp,
        digest: digestOf(JSON.stringify([source.text, ...(module?.sources ?? [])])),
        admitted,
        findings,
      };
    } catch (error) {
      const findings = [finding("pia-parse", "file", `cannot be read: ${messageOf(error)}`)];
      return { watched: [...stamps.keys()], stamp: [...stamps.values()].join(), findings };
    }
  }

  /** A name stays with the file that has it, and otherwise goes to the first that asks. */
  #admit(readings: Map<string, Reading>): void {
    const admitted = new Map<string, Admitted>();
    for (const [name, { file }] of this.#admitted) {
      const current = readings.get(file)?.admitted;
      if (current?.declaration.name === name) admitted.set(name, current);
    }
    this.findings = readings.size > 0 ? [] : [{ file: this.#path, ...NO_AGENTS }];
    for (const [file, reading] of readings) {
      this.findings.push(...reading.findings.map((each) => ({ file, ...each })));
      if (!reading.admitted) continue;
      const { name } = reading.admitted.declaration;
      const holder = admitted.get(name) ?? reading.admitted;
      admitted.set(name, holder);
      if (holder.file === file) continue;
      const problem = `is '${name}', as it is in ${path.basename(holder.file)}. Rename one.`;
      this.findings.push({ file, ...finding("pia-duplicate-name", "name", problem) });
    }
    this.#readings = readings;
    this.#admitted = admitted;
  }
}

function stampOf(hostFiles: HostFiles, files: string[]): string {
  return files
    .map((file) => {
      try {
        const stats = hostFiles.stat(file);
        return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "";
      } catch {
        // Reading the file will say what is wrong with it.
        return "";
      }
    })
    .join();
}
