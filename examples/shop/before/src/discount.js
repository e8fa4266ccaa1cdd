/** Takes `percent` off an amount: 20 means a fifth. */
export function applyDiscount(cents, percent) {
  return Math.round(cents * (1 - percent / 100));
}
