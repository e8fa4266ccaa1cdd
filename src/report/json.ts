import type { Plan, Review } from "../core/report.ts";

/** What `JSON.stringify` leaves as it is, yet a terminal or a CI runner acts on: controls, `##[`, our own markers. */
const ACTIVE = /[\x7f-\x9f\u061c\u200e\u200f\u2028\u2029\u202a-\u202e\u2066-\u2069]|#(?=#(?:vso)?\[)|<(?=!--)/gi;

export function renderJson(report: Review | Plan): string {
  return inertJson(report);
}

/** Parses back to the same value, and is safe to print. */
export function inertJson(value: unknown): string {
  const json = JSON.stringify(value, null, 2);
  return `${json.replace(ACTIVE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`;
}
