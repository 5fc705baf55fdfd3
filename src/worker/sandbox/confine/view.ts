import { lstatSync, readlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin, realPath } from "../../../files.ts";

/**
 * What a command finds at and below a path. `private` is an empty folder of its own, `hidden` an empty one that
 * it cannot write to, and `frozen` is read-only even inside a writable folder.
 */
export type Right = "private" | "hidden" | "readable" | "writable" | "frozen";

export interface Region {
  path: string;
  right: Right;
}

export interface Link {
  path: string;
  target: string;
}

/** For one path, a later right wins. */
const PRECEDENCE: Right[] = ["hidden", "private", "readable", "writable", "frozen"];

/** The file system as one command sees it: readable, except where the deepest region around a path says otherwise. */
export class View {
  /** Real paths, outermost first. A region that would have the same right as the one around it is left out. */
  readonly regions: Region[] = [];
  /** Symbolic links on the way to a region that lie in a concealed folder, and so have to be put back. */
  readonly links: Link[];

  constructor(wanted: Record<Right, string[]>) {
    const found = PRECEDENCE.flatMap((right) =>
      [...new Set(wanted[right])].flatMap((name) => {
        const path = realPath(name);
        return path ? [{ path, right, links: path === name ? [] : linksOn(name) }] : [];
      }),
    );
    // A command could have planted a link in a folder that it can write to, so such a link opens nothing.
    const writable = found.filter(({ right }) => right === "writable");
    const isPlanted = (link: Link) => writable.some(({ path }) => isWithin(link.path, path));
    const trusted = found.filter(({ right, links }) => conceals(right) || !links.some(isPlanted));

    const winners = new Map(trusted.map(({ path, right }) => [path, right]));
    const concealed = new Set(trusted.filter(({ right }) => conceals(right)).map(({ path }) => path));
    for (const [path, right] of [...winners].sort(([a], [b]) => a.length - b.length)) {
      const inherited = this.rightAt(path);
      const needless = right === inherited || (right === "readable" && !conceals(inherited) && !concealed.has(path));
      if (!needless && path !== "/") this.regions.push({ path, right });
    }
    const links = trusted.flatMap(({ links }) => links).filter(({ path }) => conceals(this.rightAt(path)));
    this.links = [...new Map(links.map((link) => [link.path, link])).values()];
  }

  rightAt(path: string): Right {
    return this.regions.findLast((region) => isWithin(path, region.path))?.right ?? "readable";
  }

  pathsWith(...rights: Right[]): string[] {
    return this.regions.filter(({ right }) => rights.includes(right)).map(({ path }) => path);
  }
}

export function conceals(right: Right): boolean {
  return right === "hidden" || right === "private";
}

function linksOn(name: string): Link[] {
  const links: Link[] = [];
  let folder = "/";
  for (const part of name.split("/")) {
    const path = join(folder, part);
    if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) {
      const target = readlinkSync(path);
      links.push({ path, target }, ...linksOn(resolve(dirname(path), target)));
    }
    folder = realPath(path) ?? path;
  }
  return links;
}
