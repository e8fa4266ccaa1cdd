import { posix } from "node:path";
import { isSecretFile } from "../../code/secrets/secret-files.ts";

/** The regular files of one tree. */
export interface Files {
  read: (path: string) => Promise<string | undefined>;
  list: () => Promise<string[]>;
}

/** A tree's symbolic links. Reading one gives where it points. */
export type Links = Files;

const MAX_LINKS_FOLLOWED = 8;
/** Where tools keep their rules, as in `.cursor/rules`. To list what every link leads to would take a read for each. */
const TOOL_FOLDER = /(?:^|\/)\.[^/.]+(?:\/[^/.]+)?$/;

/** The same tree, in which a link stands for what it points to, if that is in the tree and is no secret file. */
export function followingLinks(files: Files, links: Links): Files {
  let linkPaths: Promise<Set<string>> | undefined;
  const listLinks = (): Promise<Set<string>> => (linkPaths ??= links.list().then((paths) => new Set(paths)));

  const resolve = async (path: string, linksLeft = MAX_LINKS_FOLLOWED): Promise<string | undefined> => {
    const known = await listLinks();
    const link = path
      .split("/")
      .map((_, index, names) => names.slice(0, index + 1).join("/"))
      .find((prefix) => known.has(prefix));
    if (link === undefined) return path;
    const target = linksLeft > 0 ? await links.read(link) : undefined;
    if (target === undefined || posix.isAbsolute(target)) return undefined;
    const next = posix.join(posix.dirname(link), target, path.slice(link.length)).replace(/\/$/, "");
    return next.split("/")[0] === ".." || isSecretFile(next) ? undefined : resolve(next, linksLeft - 1);
  };

  return {
    async read(path) {
      const real = await resolve(path);
      return real === undefined ? undefined : files.read(real);
    },
    async list() {
      const paths = await files.list();
      const lists = [paths];
      for (const link of await listLinks()) {
        const folder = TOOL_FOLDER.test(link) ? await resolve(link) : undefined;
        const inside = folder === undefined ? [] : paths.filter((path) => path.startsWith(folder + "/"));
        lists.push(inside.length > 0 ? inside.map((path) => link + path.slice(folder?.length)) : [link]);
      }
      return lists.flat();
    },
  };
}
