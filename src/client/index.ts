// What the package exports.
export type * from "../../protocol/audit.js";
export type * from "../../protocol/decision.js";
export type { CheckResult, Outcome } from "../../protocol/methods/checks.js";
export type { ChatMessage, ClassifierHealth } from "../../protocol/methods/classifier.js";
export type { Status } from "../../protocol/methods/daemon.js";
export type { Topic } from "../../protocol/methods/events.js";
export type { Prompt } from "../../protocol/methods/prompts.js";
export type { NotificationName, Params, RequestName, Result } from "../../protocol/methods.js";
export type * from "../../protocol/sessions.js";
export { ErrorCode, PermdError } from "../../protocol/wire/errors.js";
export { PROTOCOL_VERSION } from "../../protocol/wire/version.js";
export type { HostModel } from "./classifier.js";
export { Client, type ClientEvents, connect } from "./client.js";
export type { Requester, RequestOptions } from "./connection.js";
export type { OpenOptions } from "./open.js";
export type { Session, SessionRequest } from "./session.js";
export type { SdkOptions, SessionOptions } from "./session-options.js";
