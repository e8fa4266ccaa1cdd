import assert from "node:assert/strict";
import test from "node:test";
import { cartTotal } from "../src/cart.js";

await test("a member gets a tenth off", () => {
  assert.equal(cartTotal([{ cents: 500, quantity: 2 }], { isMember: true }), 900);
});
