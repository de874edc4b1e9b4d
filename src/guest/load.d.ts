/** Each unit's exports, by its name. Global, because the kernel loads the units and the units import the kernel. */
type Units = typeof import("./units.ts");
