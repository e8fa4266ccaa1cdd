import { BlockList, isIP } from "node:net";
import { ReticleError } from "../../core/error.ts";
import { isLoopback } from "../../settings/merge.ts";
import type { Environment } from "../../settings/settings.ts";

/** The proxy that the usual variables name for this address. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const scheme = url.protocol.slice(0, -1);
  const variable = [`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`, "all_proxy", "ALL_PROXY"].find((name) =>
    env[name]?.trim(),
  );
  if (variable === undefined || isExempt(url, env.no_proxy || env.NO_PROXY || "")) return undefined;

  const value = env[variable]?.trim() ?? "";
  const address = value.includes("://") ? value : `http://${value}`;
  const proxy = /^https?:/i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  // A proxy on another machine cannot reach this one's loopback.
  if (isLoopback(url.hostname) && !(proxy && isLoopback(proxy.hostname))) return undefined;
  if (proxy) return proxy;
  // The value may hold a password, so it is not shown.
  throw new ReticleError("settings", `${variable} is not an HTTP proxy's address. Set it like http://proxy:3128.`);
}

function isExempt(url: URL, noProxy: string): boolean {
  const host = url.hostname.replace(/^\[|]$/g, "");
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  return noProxy
    .toLowerCase()
    .split(/[\s,]+/)
    .some((entry) => entry === "*" || (entry.includes("/") ? inSubnet(host, entry) : matchesHost(host, port, entry)));
}

function matchesHost(host: string, port: string, entry: string): boolean {
  const [, name = entry, onlyPort = port] = /^(\[.+]|[^:]+):(\d+)$/.exec(entry) ?? [];
  const domain = name.replace(/^\*?\.|^\[|]$/g, "");
  return domain !== "" && onlyPort === port && (host === domain || host.endsWith(`.${domain}`));
}

function inSubnet(host: string, entry: string): boolean {
  const [, network = "", bits = ""] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  const version = isIP(host);
  if (version === 0 || isIP(network) !== version || Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const subnet = new BlockList();
  subnet.addSubnet(network, Number(bits), family);
  return subnet.check(host, family);
}
