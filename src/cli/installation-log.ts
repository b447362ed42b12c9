// Writes directly to the audit log, because `install` and `uninstall` must work without a daemon.
import { userInfo } from "node:os";
import type { InstallationEntry } from "../../protocol/audit.ts";
import { VERSION } from "../../protocol/wire/version.ts";
import { AUDIT_FORMAT_VERSION, getWriterIdentity, openAuditFile } from "../files/audit-file.ts";
import { readText } from "../files/json/read.ts";
import {
  hashPolicyTexts,
  listDropInFiles,
  SYSTEM_DROP_IN_DIRECTORY,
  SYSTEM_POLICY_FILE,
} from "../files/policy-files.ts";
import { readRecord } from "../files/socket-records.ts";
import { getHomeDirectory, getSocketPath } from "../files/socket.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import { printError } from "./output.ts";

function hashPolicyFiles(): string | undefined {
  const files = [
    SYSTEM_POLICY_FILE,
    ...listDropInFiles(SYSTEM_DROP_IN_DIRECTORY),
    readRecord(getSocketPath(), "policy"),
  ];
  return hashPolicyTexts(files.map((file) => (file ? readText(file) : undefined)));
}

export function logInstallation(fields: Pick<InstallationEntry, "event" | "agent" | "scope" | "files">): void {
  const { SUDO_USER: sudoUser } = process.env;
  // sudo may keep the user's HOME, where root must not create the log.
  const isSudoRoot = sudoUser !== undefined && fields.scope === "system";
  const file = openAuditFile(isSudoRoot ? userInfo().homedir : getHomeDirectory(process.env));
  const entry = {
    v: AUDIT_FORMAT_VERSION,
    time: new Date().toISOString(),
    ...fields,
    version: VERSION,
    sudoUser,
    ...getWriterIdentity(),
    policyHash: tryOrUndefined(hashPolicyFiles),
  };
  file.write(`${JSON.stringify(entry)}\n`);
  file.close();
  if (file.error) printError(`warning: the ${fields.event} was not logged: ${file.error}`);
}
