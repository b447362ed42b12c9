// Helpers shared by migration and import. The allow rules that they add to a project still require `permd trust`.
import type { ConversionReport, ConvertedFile, SettingConversion } from "../../../protocol/methods/conversions.ts";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import { FileError } from "../../files/json/read.ts";
import type { LoadedFile } from "../../settings/merge.ts";
import { assertWritable } from "../../settings/save.ts";
import { maskSecrets } from "../../programs/secrets.ts";
import type { CooperativeTask } from "../../util/scheduler.ts";
import type { SessionState } from "./session-target.ts";

const MAX_REPORTED_TEXT_LENGTH = 1000;

export function assertFileEditable(file: LoadedFile, { settings, isTrusted }: SessionState): void {
  if (file.scope === "policy")
    throw new FileError(file.path, "is a policy file, which an administrator must edit manually");
  assertWritable(file, settings, isTrusted && file.enclosingRoot === undefined);
}

export const formatFileError = (error: unknown, file: string) =>
  error instanceof FileError ? error.message : `${file}: ${getErrorMessage(error)}`;

export function* buildConversionReport(
  files: readonly ConvertedFile[],
  { settings }: SessionState,
): CooperativeTask<ConversionReport> {
  const addedValues = new Set<string>();
  const reportedFiles: ConvertedFile[] = [];
  for (const file of files) {
    const conversions: SettingConversion[] = [];
    for (const { key, text, line, additions, note } of file.conversions) {
      for (const { value } of additions) addedValues.add(`${file.to} ${value}`);
      const maskedAdditions = additions.map((addition) => ({ ...addition, value: maskSecrets(addition.value) }));
      conversions.push({ key, text: maskAndTruncate(text), line, additions: maskedAdditions, note });
      yield;
    }
    reportedFiles.push({ ...file, conversions });
  }
  return {
    files: reportedFiles,
    waiting: settings.pendingGrants.filter(({ value, source }) => addedValues.has(`${source.file} ${value}`)),
  };
}

function maskAndTruncate(text: string): string {
  const masked = maskSecrets(text.slice(0, 2 * MAX_REPORTED_TEXT_LENGTH));
  return masked.length > MAX_REPORTED_TEXT_LENGTH ? `${masked.slice(0, MAX_REPORTED_TEXT_LENGTH)}…` : masked;
}
