/** Remembers each answer, and forgets a failure so that the next caller tries again. */
export function memoize<Keys extends string[], T>(load: (...keys: Keys) => Promise<T>): (...keys: Keys) => Promise<T> {
  const answers = new Map<string, Promise<T>>();
  return (...keys) => {
    const key = keys.join("\0");
    const known = answers.get(key);
    if (known) return known;
    const answer = load(...keys);
    answers.set(key, answer);
    answer.catch(() => answers.delete(key));
    return answer;
  };
}
