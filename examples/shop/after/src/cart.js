import { applyDiscount } from "./discount.js";

const MEMBER_RATE = 0.1;

export function cartTotal(items, customer) {
  const cents = items.reduce((sum, item) => sum + item.cents * item.quantity, 0);
  return customer.isMember ? applyDiscount(cents, MEMBER_RATE) : cents;
}
