import Type, { type Static } from "typebox";
import { defineRequest, EmptyObject } from "./define.ts";

export const Status = Type.Object({
  version: Type.String(),
  protocolVersion: Type.Integer(),
  pid: Type.Integer(),
  startedAt: Type.String({ description: "ISO 8601." }),
  socket: Type.Optional(Type.String({ description: "The socket path. Omitted for a private daemon." })),
  policyFile: Type.Optional(Type.String({ description: "The file given to `serve --policy`." })),
  auditLog: Type.String(),
  auditError: Type.Optional(Type.String({ description: "The error of the last audit log write, if it failed." })),
  stateError: Type.Optional(Type.String({ description: "Why session state is not being stored, or was lost." })),
  isConfined: Type.Optional(
    Type.Boolean({ description: "A client in a sandbox started the daemon, so some files may be hidden from it." }),
  ),
  sessions: Type.Integer({ description: "The number of sessions in memory." }),
  clients: Type.Integer(),
  approvers: Type.Integer(),
  approverTimeoutMs: Type.Integer({
    description: "How long a host that can prompt by itself should wait for approvers.",
  }),
  pending: Type.Integer(),
  memoryBytes: Type.Integer({ description: "Resident set size." }),
});
export type Status = Static<typeof Status>;

export const daemonMethods = {
  status: defineRequest("The daemon's version and state.", EmptyObject, Status),
  shutdown: defineRequest(
    "Stops the daemon, once open requests are answered. Sessions without a `key` end.",
    EmptyObject,
    EmptyObject,
  ),
};
