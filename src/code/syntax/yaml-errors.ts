// A static import, loaded through this file: the bundle gives a dynamic import of CommonJS no named exports.
import { parseAllDocuments } from "yaml";

export function countYamlErrors(text: string): number {
  return parseAllDocuments(text, { logLevel: "silent" }).reduce((sum, document) => sum + document.errors.length, 0);
}
