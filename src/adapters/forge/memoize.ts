import { LRUCache } from "lru-cache";

const MAX_REMEMBERED = 2_000;

/** Remembers each answer, and forgets a failure so that the next caller tries again. */
export function memoize<Keys extends string[], T>(load: (...keys: Keys) => Promise<T>): (...keys: Keys) => Promise<T> {
  const answers: LRUCache<string, Promise<T>, { keys: Keys }> = new LRUCache({
    max: MAX_REMEMBERED,
    memoMethod(key, _stale, { context }) {
      const answer = load(...context.keys);
      answer.catch(() => answers.delete(key));
      return answer;
    },
  });
  return (...keys) => answers.memo(keys.join("\0"), { context: { keys } });
}
