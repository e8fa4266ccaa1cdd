/** Every wait of the service. */
export interface Timing {
  /** A review starts this long after the last push, so that a burst is reviewed once. */
  quietMs: number;
  /** Before each further attempt. */
  retryPausesMs: number[];
  /** A worker that has been silent this long has lost its jobs and its reservations. */
  leaseMs: number;
  /** What a run may take beyond `deadlineMinutes`, to fetch and to publish. */
  overtimeMs: number;
  /** A worker whose event loop stands still this long ends itself. By then it has lost its jobs anyway. */
  frozenMs: number;
  /** Between two looks for missed and postponed reviews. */
  catchUpMs: number;
}

export const TIMING: Readonly<Timing> = {
  quietMs: 3_000,
  retryPausesMs: [10_000, 60_000, 300_000, 900_000],
  leaseMs: 30_000,
  overtimeMs: 600_000,
  frozenMs: 120_000,
  catchUpMs: 600_000,
};
