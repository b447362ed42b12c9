// Finds the programs that the sandbox needs. PATH is not searched, because a project can put programs on it.
import { existsSync, readFileSync } from "node:fs";
import { tryOrUndefined } from "../files/symlinks.ts";

const PROGRAM_DIRECTORIES = [
  "/usr/bin",
  "/bin",
  "/usr/local/bin",
  "/run/current-system/sw/bin",
  "/home/linuxbrew/.linuxbrew/bin",
];
const PACKAGE_NAMES = {
  bwrap: "bubblewrap",
  nsenter: "util-linux",
  bash: "bash",
  mkfifo: "coreutils",
  cat: "coreutils",
};
const INSTALL_COMMANDS = {
  "apt-get": "sudo apt-get install",
  dnf: "sudo dnf install",
  pacman: "sudo pacman -S",
  zypper: "sudo zypper install",
  apk: "sudo apk add",
};

export const findProgram = (name: string) =>
  PROGRAM_DIRECTORIES.map((directory) => `${directory}/${name}`).find(existsSync);

/** Throws an error that has the install command if `name` is missing. */
export function requireProgram(name: keyof typeof PACKAGE_NAMES): string {
  const path = findProgram(name);
  if (path) return path;
  const installCommand = Object.entries(INSTALL_COMMANDS).find(([manager]) => findProgram(manager))?.[1];
  const advice = installCommand
    ? `Run: ${installCommand} ${PACKAGE_NAMES[name]}`
    : `Install the package ${PACKAGE_NAMES[name]}`;
  throw new Error(`${name} is not installed. ${advice}`);
}

/** Adds the likely cause to the error output of bubblewrap or nsenter. */
export function explainStartFailure(errorOutput: string): string {
  const message = errorOutput.trim().split("\n")[0] || "the sandbox did not start";
  if (/unknown option/i.test(message)) return `${message}. Install bubblewrap 0.8 or later`;
  if (!/namespace|uid map|not permitted|permission denied/i.test(message)) return message;
  const appArmorSetting = tryOrUndefined(() =>
    readFileSync("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "utf8"),
  );
  return appArmorSetting?.trim() === "1"
    ? `${message}. AppArmor restricts user namespaces: give bwrap an AppArmor profile that allows "userns"`
    : `${message}. This system or container does not let the user create namespaces`;
}
