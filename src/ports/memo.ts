/** Gives the JSON value that an earlier run made for this key. If there is none, it makes one and keeps it. */
export type Memo = <Value>(key: unknown[], make: () => Value | Promise<Value>) => Promise<Value>;

export const NO_MEMO: Memo = async (_key, make) => make();
