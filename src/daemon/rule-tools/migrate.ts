// Replaces the legacy keys in the settings files of a session.
import type { ConversionReport, ConvertedFile } from "../../../protocol/methods/conversions.ts";
import { readText } from "../../files/json/read.ts";
import type { LoadedFile } from "../../settings/merge.ts";
import { createMigrationTask } from "../../settings/migrate.ts";
import { replaceSettings } from "../../settings/save.ts";
import { runTaskCooperatively } from "../../util/scheduler.ts";
import { assertFileEditable, buildConversionReport, formatFileError } from "./conversions.ts";
import type { SessionState } from "./session-target.ts";

export async function migrateSettingsFiles(
  getSessionState: () => SessionState,
  dryRun: boolean,
): Promise<ConversionReport> {
  const sessionState = getSessionState();
  const files: ConvertedFile[] = [];
  for (const file of new Map(sessionState.settings.files.map((loadedFile) => [loadedFile.path, loadedFile])).values()) {
    const { content, loadError: error } = file.state;
    if (error || content.warnings.some(({ code }) => code === "legacy-key")) {
      files.push(await migrateFile(file, sessionState, dryRun));
    }
  }
  return runTaskCooperatively(buildConversionReport(files, getSessionState()));
}

async function migrateFile(file: LoadedFile, sessionState: SessionState, dryRun: boolean): Promise<ConvertedFile> {
  const result: ConvertedFile = { scope: file.scope, from: file.path, to: file.path, conversions: [], changes: false };
  try {
    const originalText = readText(file.path) ?? "";
    const { conversions, text } = await runTaskCooperatively(createMigrationTask(file.path, originalText));
    result.conversions = conversions;
    assertFileEditable(file, sessionState);
    if (!dryRun && text !== originalText) await replaceSettings(file, originalText, text);
    return { ...result, changes: text !== originalText };
  } catch (error) {
    return { ...result, problem: formatFileError(error, file.path) };
  }
}
