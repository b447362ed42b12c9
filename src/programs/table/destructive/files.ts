// Destructive forms of file, disk, system, sync and backup tools.
// `;` separates patterns and `|` alternatives. `!` marks an absent flag, `_` is any word, and `...` any words.
// `../../destructive/pattern.ts` defines the full syntax.
import { type DestructiveEntry, defineForm, defineIrreversibleForm } from "../../destructive/entry.ts";

const DISK_DATA = "the data on the disk or volume";
const SYSTEM_PATH = "/(?:etc|boot|s?bin|lib|usr(?!/local)|var/lib)(?:/.*)?";
const FILE_CONTENT = "the current content";

export const FILES: DestructiveEntry[] = [
  {
    names: "rm unlink rimraf del-cli srm shred truncate",
    forms: [defineForm("removal", "files")],
    examples: {
      destructive: ["rm a.txt", "rm -rf ~/Documents", "shred -u a.txt", "truncate -s 0 /var/log/syslog"],
      harmless: ["rm -rf node_modules dist /tmp/build-1 ~/.cache/pip", "rm -f .git/index.lock"],
    },
  },
  {
    names: "find gfind",
    forms: [defineForm("removal", "files", "-delete")],
    examples: { destructive: ["find src -name '*.ts' -delete"], harmless: ["find . -name '*.pyc' -delete"] },
  },
  {
    names: "tar gtar bsdtar",
    forms: [defineForm("removal", "the archived files", "--remove-files")],
    examples: { destructive: ["tar --remove-files -cf /tmp/a.tar src"], harmless: ["tar -cf /tmp/a.tar src"] },
  },
  {
    names: "zip",
    forms: [defineForm("removal", "the archived files", "-m|--move")],
    examples: { destructive: ["zip -rm /tmp/a.zip src"], harmless: ["zip -r /tmp/a.zip src"] },
  },
  {
    names: "rsync",
    forms: [
      defineIrreversibleForm("remote files that the source lacks", "_ ... [^/]+:.* --del|--delete.* !-n"),
      defineForm("removal", "files that the source lacks", "--del|--delete.* !-n"),
      defineForm("removal", "the source files", "--remove-source-files !-n"),
      defineForm("overwrite", FILE_CONTENT, "!-n !--ignore-existing"),
    ],
    examples: {
      destructive: ["rsync -a --delete src/ host:/srv/app", "rsync -a --delete-after src/ ~/backup/"],
      harmless: ["rsync -an --delete src/ host:/srv/app", "rsync -a src/ host:/srv/app"],
    },
  },
  {
    names: "scp",
    forms: [
      defineIrreversibleForm(
        "a system file on the remote host",
        "_ ... [^/]+:/(?:(?:etc|boot|s?bin|lib|usr/s?bin|var/lib)(?:/.*)?)?",
      ),
      defineForm("overwrite", FILE_CONTENT),
    ],
    examples: { destructive: ["scp a.txt host:/etc/passwd"], harmless: ["scp a.txt host:/srv/app/"] },
  },
  {
    names: "cp install sponge",
    forms: [defineForm("overwrite", FILE_CONTENT, "!-n !-b|--backup")],
    examples: { destructive: ["cp a.txt b.txt"], harmless: ["cp a.txt c.txt", "cp -n a.txt b.txt"] },
  },
  {
    names: "mv",
    forms: [
      defineIrreversibleForm("the files that it moves", "_ ... /dev/null"),
      // Moving `.git` to /tmp counts as a removal because /tmp is cleared. Moving a system path breaks the system.
      defineForm("removal", "the files that it moves", String.raw`\.git/? /tmp(?:/.*)?; ... ${SYSTEM_PATH} _`),
      defineForm("overwrite", FILE_CONTENT, "!-n !-b|--backup"),
    ],
    examples: {
      destructive: ["mv a.txt b.txt", "mv src /dev/null", "mv .git /tmp/a", "mv /etc/hosts ."],
      harmless: ["mv a.txt c.txt", "mv a.txt /tmp/a", "mv a.txt /etc/new.conf"],
    },
  },
  {
    names: "ln",
    forms: [defineForm("overwrite", FILE_CONTENT, "-f")],
    examples: { destructive: ["ln -sf a.txt b.txt"], harmless: ["ln -s a.txt c.txt"] },
  },
  {
    names: "tee",
    forms: [defineForm("overwrite", FILE_CONTENT, "!-a")],
    examples: { destructive: ["echo x | tee a.txt"], harmless: ["echo x | tee -a a.txt"] },
  },
  {
    names: "dd",
    forms: [
      defineForm("removal", FILE_CONTENT, "... if=/dev/(?:zero|null|u?random)"),
      defineForm("overwrite", FILE_CONTENT),
    ],
    examples: {
      destructive: ["dd if=a.txt of=/dev/nvme0n1", "dd if=/dev/zero of=~/notes.txt"],
      harmless: ["dd if=/dev/zero of=/tmp/blank count=1", "dd if=a.txt of=/dev/null"],
    },
  },
  {
    names: "chmod chown chgrp chcon",
    forms: [defineForm("permissions", "the modes or owners", "-R; 0?777|0+ ... /|/(?:etc|boot|s?bin|lib|usr)(?:/.*)?")],
    examples: {
      destructive: ["chmod -R 777 /etc", "chown -R me ~", "chmod 777 /etc/shadow"],
      harmless: ["chmod -R u+w src"],
    },
  },
  {
    names: `mkfs* mke2fs mkswap mkdosfs mkntfs newfs* blkdiscard lvremove vgremove pvremove lvreduce vgreduce pvcreate nwipe
      scrub wipe cfdisk`,
    forms: [defineIrreversibleForm(DISK_DATA, "... /dev/.*|\0.*|\\w[\\w-]*(?:/[\\w-]+)?; -a|--all")],
    examples: { destructive: ["mkfs.ext4 /dev/sdb1", "lvremove vg/data"], harmless: ["mkfs.ext4 /tmp/disk.img"] },
  },
  {
    names: "fdisk gdisk sfdisk sgdisk",
    forms: [defineIrreversibleForm(DISK_DATA, "... /dev/.* !-l|--list|-p|--print|--dump|-J|--json")],
    examples: { destructive: ["sgdisk --zap-all /dev/sda"], harmless: ["fdisk -l /dev/sda"] },
  },
  {
    names: `parted wipefs mdadm cryptsetup hdparm nvme badblocks diskutil zfs zpool btrfs dmsetup lvm lvresize lvconvert tmutil
      gpart`,
    verbCheckMode: "general",
    description: DISK_DATA,
    forms: [
      defineIrreversibleForm(
        DISK_DATA,
        `... mklabel|mktable|mkpart|rm|resizepart|luksFormat|luksErase|luksKillSlot|luksRemoveKey|format|sanitize;
        ... erase[a-z]*|zeroDisk|randomDisk|secureErase|reformat|partitionDisk|rollback|labelclear|remove(?:_all)?;
        ... [lvp][vg]remove; ... /dev/.* -a|--all|-w; --zero-superblock|--create|--remove|--security-erase.*;
        -L|--size=-.*; check --repair; rescue; filesystem resize; receive|recv -F; --merge|--fail; --grow --size|-z`,
      ),
    ],
    examples: {
      destructive: ["wipefs -a /dev/sdb", "zfs destroy tank/data", "diskutil eraseDisk APFS x disk2"],
      harmless: ["wipefs /dev/sdb", "zfs list", "parted /dev/sda print"],
    },
  },
  {
    names: "setfacl",
    forms: [
      defineIrreversibleForm("the access lists of system files", `... /(?:var|home)?/?|${SYSTEM_PATH} -R|--recursive`),
    ],
    examples: { destructive: ["setfacl -R -b /etc"], harmless: ["setfacl -R -b src"] },
  },
  {
    names: "pwsh powershell cmd",
    verbCheckMode: "script",
    remoteCommands: "-c|-[Cc]ommand=.+",
    forms: [
      defineIrreversibleForm(
        "the files or volumes that it removes",
        String.raw`... (?:.*\W)?(?:remove-item\b.*\s-r.*|(?:rd|rmdir|del)\s+(?:/\w\s+)*/s\b.*|(?:format-volume|clear-disk)\b.*);
        ... remove-item -[Rr]ecurse; /[ck] rd|rmdir|del ... /s`,
      ),
    ],
    examples: {
      destructive: ["pwsh -c 'Remove-Item -Recurse /srv'", "cmd.exe /c 'rd /s /q C:/work'"],
      harmless: ["pwsh -c 'Get-ChildItem -Recurse'"],
    },
  },
  {
    names: "wsl",
    forms: [defineIrreversibleForm("the distribution's files", "--unregister")],
    examples: { destructive: ["wsl.exe --unregister Ubuntu"], harmless: ["wsl --list"] },
  },
  {
    names: "journalctl",
    forms: [defineIrreversibleForm("the system's logs", "--vacuum-.*")],
    examples: { destructive: ["journalctl --vacuum-time=1s"] },
  },
  {
    names: "adb",
    forms: [defineIrreversibleForm("data on the device", "shell rm -r|-R; shell pm clear; shell wipe")],
    examples: { destructive: ["adb shell rm -rf /sdcard/DCIM"], harmless: ["adb devices"] },
  },
  {
    names: "crontab",
    forms: [defineIrreversibleForm("the user's scheduled jobs", "-r; /dev/null")],
    examples: { destructive: ["crontab -r"], harmless: ["crontab -l"] },
  },
  {
    names: "userdel deluser groupdel dropdb dropuser pg_dropcluster pg_resetwal kafka-delete-records",
    forms: [defineIrreversibleForm("the account or data that it names", "_; --.+ !--version")],
    examples: { destructive: ["userdel -r alice", "dropdb shop"], harmless: ["dropdb --version"] },
  },
  {
    names: "gpg gpg2 security pass gopass keytool ssh-keygen",
    forms: [
      defineIrreversibleForm(
        "stored keys or passwords",
        "--delete-secret.*|-delete; rm|remove|delete(?:-keychain|-identity|-.*-password)?",
      ),
    ],
    examples: { destructive: ["gpg --delete-secret-keys me", "pass rm shop/db"], harmless: ["gpg --list-keys"] },
  },
  {
    names: "rclone",
    verbCheckMode: "service",
    description: "the remote files that it deletes",
    harmlessPatterns: "-n; copy|copyto|check|size|cat|lsd|lsl|lsf",
    forms: [
      defineIrreversibleForm(
        "the files that it deletes or replaces",
        "sync|bisync|move|moveto|deletefile|rmdirs|cleanup|dedupe !-n",
      ),
    ],
    examples: { destructive: ["rclone sync src remote:a", "rclone purge remote:a"], harmless: ["rclone copy a b:"] },
  },
  {
    names: `restic rustic borg borgmatic kopia duplicity duplicacy velero tarsnap rdiff-backup pgbackrest barman wal-g
      timeshift snapper bup`,
    verbCheckMode: "service",
    description: "backups",
    harmlessPatterns: "-n",
    forms: [defineIrreversibleForm("backups", "compact|recreate|cleanup !-n; uninstall; rewrite --forget")],
    examples: {
      destructive: [
        "restic -r /srv/repo forget --prune",
        "borg delete repo::old",
        "velero backup delete daily",
        "velero backup delete create",
      ],
      harmless: ["velero backup create daily", "restic snapshots", "borg prune --dry-run repo"],
    },
  },
];
