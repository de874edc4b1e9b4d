import { fold } from "../../../gate/paths.ts";

export interface Touch {
  /** `.` is the whole workspace. */
  path: string;
  writes: boolean;
}

/** One path, and the steps that have touched it, or something inside it, since it was last written. */
class Trace<Node> {
  readonly children = new Map<string, Trace<Node>>();
  writers: Node[] = [];
  readers: Node[] = [];
  writersInside: Node[] = [];
  readersInside: Node[] = [];
}

/** Makes steps that touch the same path, or a folder and what is in it, keep their order, unless both only read. */
export class PathOrder<Node> {
  readonly #root = new Trace<Node>();
  readonly #join: (nodes: Node[]) => Node;

  /** `join` makes a node that only waits for others. */
  constructor(join: (nodes: Node[]) => Node) {
    this.#join = join;
  }

  /** What a step with these touches must wait for. */
  conflicts(touches: Touch[]): Node[] {
    return touches.flatMap(({ path, writes }) => {
      const { own, folders } = this.#find(path);
      const lists = [own.writers, own.writersInside, ...folders.map(({ writers }) => writers)];
      if (writes) lists.push(own.readers, own.readersInside, ...folders.map(({ readers }) => readers));
      return lists.flatMap((list) => this.#collapse(list));
    });
  }

  record(touches: Touch[], node: Node): void {
    for (const { path, writes } of touches) {
      const { own, folders } = this.#find(path);
      if (writes) Object.assign(own, { writers: [node], readers: [], writersInside: [], readersInside: [] });
      else own.readers.push(node);
      for (const folder of folders) (writes ? folder.writersInside : folder.readersInside).push(node);
    }
  }

  /** Many steps that wait for the same many others share one node, so the links stay linear in number. */
  #collapse(list: Node[]): Node[] {
    if (list.length > 1) list.push(this.#join(list.splice(0)));
    return list;
  }

  #find(path: string): { own: Trace<Node>; folders: Trace<Node>[] } {
    const folders: Trace<Node>[] = [];
    let own = this.#root;
    for (const name of path === "." ? [] : fold(path).split("/")) {
      const child = own.children.get(name) ?? new Trace<Node>();
      own.children.set(name, child);
      folders.push(own);
      own = child;
    }
    return { own, folders };
  }
}
