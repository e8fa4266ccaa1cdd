/** Takes `rate` off an amount: 0.2 means a fifth. */
export function applyDiscount(cents, rate) {
  return Math.round(cents * (1 - rate));
}
