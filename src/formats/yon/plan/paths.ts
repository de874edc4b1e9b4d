import { fold } from "../../../gate/paths.ts";

export interface Touch {
  /** `.` is the whole workspace. */
  path: string;
  writes: boolean;
}

/** One path, and the steps that have touched it, or something inside it, since it was last written. */
class PathNode<Item> {
  readonly children = new Map<string, PathNode<Item>>();
  writers: Item[] = [];
  readers: Item[] = [];
  writersInside: Item[] = [];
  readersInside: Item[] = [];
}

/** Makes steps that touch the same path, or a folder and what is in it, keep their order, unless both only read. */
export class PathOrder<Item> {
  readonly #root = new PathNode<Item>();
  readonly #join: (items: Item[]) => Item;

  /** `join` makes an item that only waits for others. */
  constructor(join: (items: Item[]) => Item) {
    this.#join = join;
  }

  /** What a step with these touches must wait for. */
  conflicts(touches: Touch[]): Item[] {
    return touches.flatMap(({ path, writes }) => {
      const { own, folders } = this.#find(path);
      const lists = [own.writers, own.writersInside, ...folders.map(({ writers }) => writers)];
      if (writes) lists.push(own.readers, own.readersInside, ...folders.map(({ readers }) => readers));
      return lists.flatMap((list) => this.#collapse(list));
    });
  }

  record(touches: Touch[], item: Item): void {
    for (const { path, writes } of touches) {
      const { own, folders } = this.#find(path);
      if (writes) Object.assign(own, { writers: [item], readers: [], writersInside: [], readersInside: [] });
      else own.readers.push(item);
      for (const folder of folders) (writes ? folder.writersInside : folder.readersInside).push(item);
    }
  }

  /** Many steps that wait for the same many others share one item, so the links stay linear in number. */
  #collapse(list: Item[]): Item[] {
    if (list.length > 1) list.push(this.#join(list.splice(0)));
    return list;
  }

  #find(path: string): { own: PathNode<Item>; folders: PathNode<Item>[] } {
    const folders: PathNode<Item>[] = [];
    let own = this.#root;
    for (const name of path === "." ? [] : fold(path).split("/")) {
      const child = own.children.get(name) ?? new PathNode<Item>();
      own.children.set(name, child);
      folders.push(own);
      own = child;
    }
    return { own, folders };
  }
}
