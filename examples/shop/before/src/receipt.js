import { formatCents } from "./format.js";

export function receiptLine(item) {
  return `${item.quantity} x ${item.name}: ${formatCents(item.cents * item.quantity)}`;
}
