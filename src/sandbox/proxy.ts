// The only outbound route from a confined command's network: the HTTP proxy of @anthropic-ai/sandbox-runtime.
import { randomBytes } from "node:crypto";
import { isIP, type Server } from "node:net";
import type { Variables } from "../policy/sandbox/locations.ts";
import { getListenerPort } from "./network-namespace.ts";

export interface ConnectionRequest {
  /** Normalised like `URL.hostname`. */
  host: string;
  port: number;
  /** The host is this machine or a link-local address, which a rule for all hosts does not cover. */
  isLocal: boolean;
  onCancel: (listener: () => void) => void;
}

/** Resolves to the reason for refusing the connection, or to undefined to allow it. */
export type ConnectionFilter = (request: ConnectionRequest) => Promise<string | undefined>;

export interface SandboxProxy {
  port: number;
  /** Set on platforms without a private loopback, where other users can connect to `port`. */
  password: string | undefined;
}

/** `variables` may name an upstream proxy, which is then used for allowed hosts. */
export async function startProxy(
  listener: Server,
  variables: Variables,
  filter: ConnectionFilter,
): Promise<SandboxProxy> {
  const [{ createHttpProxyServer }, { createResolvedAddressGuard }, { resolveParentProxy }] = await Promise.all([
    import("@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js"),
    import("@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js"),
    import("@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js"),
  ]);
  // The guard refuses a name that resolves to this machine or to a link-local address.
  const addressGuard = createResolvedAddressGuard();
  const http = variables.http_proxy ?? variables.HTTP_PROXY ?? "";
  const https = variables.https_proxy ?? variables.HTTPS_PROXY ?? http;
  const parentProxy = resolveParentProxy({ http, https, noProxy: variables.no_proxy ?? variables.NO_PROXY ?? "" });
  const password = process.platform === "linux" ? undefined : randomBytes(16).toString("hex");
  const server = createHttpProxyServer({
    async filter(port, requestedHost, socket, _command, explain) {
      const host = URL.parse(`http://${isIP(requestedHost) === 6 ? `[${requestedHost}]` : requestedHost}`)?.hostname;
      if (!host) return false;
      const address = host.replace(/^\[|\]$/g, "");
      const isLocal = isIP(address)
        ? !addressGuard.permits("example.invalid", address, port)
        : /(?:^|\.)localhost\.?$/.test(host);
      const refusal = await filter({ host, port, isLocal, onCancel: (cancel) => socket.once("close", cancel) });
      if (refusal !== undefined) explain?.(refusal);
      return refusal === undefined;
    },
    lookupFor: (port) => addressGuard.lookupFor(port),
    ...(parentProxy && { parentProxy }),
    ...(password && { proxyAuthToken: password }),
  });
  listener.on("connection", (socket) => {
    // The proxy expects half-open sockets, as its own listener creates them.
    socket.allowHalfOpen = true;
    server.emit("connection", socket.unref());
  });
  return { port: getListenerPort(listener), password };
}
