/** The finder and the verifier must rate by the same scale. */
export const SEVERITY_SCALE = `  - critical: in ordinary use, data is lost or corrupted, security is breached, or the product stops working.
  - high: in ordinary use, a feature gives wrong results, crashes or hangs; or the harm is critical but needs uncommon conditions.
  - medium: a feature fails only for uncommon inputs, settings or timing; or there is a leak or slowdown that users will notice.
  - low: a small annoyance, such as a misleading message, or a fault that only this project's developers meet.
  - info: no effect on behaviour.`;
