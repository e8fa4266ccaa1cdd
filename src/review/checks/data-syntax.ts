export interface Versions {
  path: string;
  after: string;
  /** Asked for only once `after` has failed. */
  readBefore: () => Promise<string | undefined>;
}

export interface Fault {
  offset: number;
  problem: string;
}
