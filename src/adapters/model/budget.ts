import type { Budget, BudgetRequest, Reservation } from "../../ports/model.ts";

type Grant = Reservation & { grantedUsd: number };

/** Far below any price, and far above the rounding errors of adding prices up. */
const ROUNDING_USD = 1e-12;

/** A cap for one process. What is spent and what is reserved never add up to more. */
export function createBudget(capUsd: number): Budget {
  let spentUsd = 0;
  const open = new Set<Grant>();
  const waiting = new Set<() => void>();

  function grant(grantedUsd: number): Grant {
    const reservation: Grant = {
      grantedUsd,
      async settle(costUsd) {
        if (!open.delete(reservation)) return;
        spentUsd += costUsd;
        for (const reconsider of waiting) reconsider();
      },
    };
    open.add(reservation);
    return reservation;
  }

  function decide({ minUsd, maxUsd, keepBackUsd, signal }: BudgetRequest): Grant | undefined | "wait" {
    const unspentUsd = capUsd - spentUsd - keepBackUsd;
    if (signal?.aborted || unspentUsd + ROUNDING_USD < minUsd) return undefined;
    const freeUsd = [...open].reduce((usd, { grantedUsd }) => usd - grantedUsd, unspentUsd);
    if (freeUsd + ROUNDING_USD >= maxUsd) return grant(maxUsd);
    // Calls cost far less than they reserve, so waiting usually beats a smaller grant.
    return open.size > 0 ? "wait" : grant(Math.max(minUsd, freeUsd));
  }

  return {
    reserve: (request) =>
      new Promise((resolve) => {
        const reconsider = (): void => {
          const decision = decide(request);
          if (decision === "wait") return;
          waiting.delete(reconsider);
          request.signal?.removeEventListener("abort", reconsider);
          resolve(decision);
        };
        waiting.add(reconsider);
        request.signal?.addEventListener("abort", reconsider);
        reconsider();
      }),
  };
}

/** Grants what both would. `first` is held while `second` is awaited, so it should be the one that is not shared. */
export function bothBudgets(first: Budget, second: Budget): Budget {
  return {
    async reserve(request) {
      const held = await first.reserve(request);
      if (!held) return undefined;
      let other: Grant | undefined;
      try {
        other = await second.reserve({ ...request, maxUsd: held.grantedUsd });
      } finally {
        if (!other) await held.settle(0);
      }
      if (!other) return undefined;
      const grants = [held, other];
      return {
        grantedUsd: other.grantedUsd,
        async settle(costUsd) {
          await Promise.all(grants.map((each) => each.settle(costUsd)));
        },
      };
    },
  };
}

/** Tells of each call that the budget turns away. One that was merely interrupted is none. */
export function watchDenials(budget: Budget, onDenied: () => void): Budget {
  return {
    async reserve(request) {
      const grant = await budget.reserve(request);
      if (!grant && !request.signal?.aborted) onDenied();
      return grant;
    },
  };
}
