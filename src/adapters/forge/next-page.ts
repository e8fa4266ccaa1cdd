/**
 * Makes a list's `Link` header lead to the address that was asked. A forge behind a proxy names its public address
 * there, where our token must not go; and some lists come with no link, only a count or a page number.
 */
export function withOwnNextLink(send: typeof fetch): typeof fetch {
  return async (input, init) => {
    const response = await send(input, init);
    const url = new URL(input instanceof Request ? input.url : input);
    const query = await nextQuery(url, response);
    if (query === undefined) response.headers.delete("link");
    else response.headers.set("link", `<${url.origin}${url.pathname}${query}>; rel="next"`);
    return response;
  };
}

async function nextQuery(url: URL, response: Response): Promise<string | undefined> {
  const { headers } = response;
  const link = headers.get("link");
  if (link) {
    const next = /<([^<>]+)>;\s*rel="next"/.exec(link)?.[1];
    return next === undefined ? undefined : new URL(next, url).search;
  }
  const page = Number(url.searchParams.get("page") ?? 1);
  if (!headers.get("x-next-page") && !(await countPromisesMore(response, page))) return undefined;
  const query = new URLSearchParams(url.search);
  query.set("page", String(page + 1));
  return `?${query.toString()}`;
}

/** The server may cap the page size, so only the page itself tells how far the list has come. */
async function countPromisesMore(response: Response, page: number): Promise<boolean> {
  const total = Number(response.headers.get("x-total-count"));
  if (!response.ok || !total) return false;
  const items: unknown = await response.clone().json();
  return Array.isArray(items) && items.length > 0 && page * items.length < total;
}
