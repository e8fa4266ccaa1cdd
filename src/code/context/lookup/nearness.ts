import { posix } from "node:path";
import type { Codebase } from "../codebase.ts";
import { folderDistance, moduleNameOf, remotenessOf, shareLanguage } from "../paths.ts";

/** How files stand to the one that a claim is about. */
export interface Nearness {
  /** A sort order: that file, the product's code before tests, its language, what it imports, nearby folders. */
  orderOf(path: string): number[];
  isImported(path: string): boolean;
}

export async function nearnessTo(codebase: Codebase, nearPath: string): Promise<Nearness> {
  const imports = await importsOf(codebase, nearPath);
  const isImported = (path: string): boolean => {
    const name = moduleNameOf(path);
    const folder = posix.basename(posix.dirname(path));
    // A bare `utils` in an import names the nearby one; for another, its folder must be named too.
    const isNearby = name === folder || folderDistance(nearPath, path) <= 1;
    return shareLanguage(nearPath, path) && imports.some((words) => words.has(name) && (isNearby || words.has(folder)));
  };

  const orders = new Map<string, number[]>();
  const orderOf = (path: string): number[] => {
    let order = orders.get(path);
    if (!order) {
      const isPackageMate = /\.(go|java|cs)$/.test(path) && folderDistance(nearPath, path) === 0;
      const isKnown = isPackageMate || isImported(path);
      const foreignness = remotenessOf(path) + (shareLanguage(nearPath, path) ? 0 : 0.5);
      order = path === nearPath ? [0, 0, -1] : [foreignness, Number(!isKnown), folderDistance(nearPath, path)];
      orders.set(path, order);
    }
    return order;
  };
  return { orderOf, isImported };
}

/** The words of each import statement. */
async function importsOf(codebase: Codebase, path: string): Promise<Set<string>[]> {
  const file = (await codebase.open(path, "RIGHT")) ?? (await codebase.open(path, "LEFT"));
  if (!file) return [];
  const { imports } = await file.outline();
  return imports.map(
    ([first, last]) =>
      new Set(
        file.lines
          .slice(first - 1, last)
          .join(" ")
          .split(/[^\w-]+/),
      ),
  );
}
