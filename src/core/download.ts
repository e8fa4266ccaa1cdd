/** What the embedded provider wants to fetch. */
export interface DownloadRequest {
  name: string;
  bytes: number;
}

/** Yes, no, or a function that asks the user. */
export type DownloadConsent = boolean | ((request: DownloadRequest) => Promise<boolean>);
