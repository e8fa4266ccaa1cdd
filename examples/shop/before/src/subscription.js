import { applyDiscount } from "./discount.js";

export function yearlyPrice(plan) {
  return applyDiscount(plan.monthlyCents * 12, 15);
}
