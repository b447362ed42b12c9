// Network clients. All need a rule; their entries expose hosts, files and nested commands to deny rules.
import type { Argument } from "../../effects/invocation.ts";
import {
  createKnownArgument,
  createUnknownArgument,
  getArgumentSuffix,
  getKnownPrefix,
  joinArgumentPath,
  stripArgumentPrefix,
} from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";
import { createRsyncFilter, getRsyncExcludePatterns } from "../walks/exclusions.ts";
import { EXACT_RULE_PROGRAM } from "./common.ts";
import { addImpliedFlag } from "./development/helpers.ts";
import { reportPrefixedFileReads, reportTransfer } from "./transfers.ts";

const NETWORK_CLIENT = { ...EXACT_RULE_PROGRAM, reason: "it opens a network connection" };
const PLAIN_SSH = /^ssh(?: -[pi] ?[\w./~-]+){0,2}$/;
const SSH_COMMAND_OPTION = /^\s*"?(?:\w*Command|\w*Provider|Include|Match|XAuthLocation)\b|^[^=\s]*\0/i;

function reportFormFiles(call: ProgramCall): void {
  for (const value of call.getFlagValues("-F")) {
    // `name=@a,b` attaches several files, and `;headers=@c` reads another.
    for (const [, list = ""] of value.text.matchAll(/(?:^[^=]*|;\s*headers)=[@<]([^;]*)/gi)) {
      for (const name of list.replaceAll('"', "").split(",")) {
        const path = value.kind === "known" ? createKnownArgument(name, value) : createUnknownArgument(value);
        if (name !== "" && name !== "-") call.files.push({ access: "read", path });
      }
    }
  }
}

/** Returns the path in `directory` to which a download of `url` is saved by default. */
function getDefaultDownloadPath(url: Argument, directory: Argument | undefined): Argument {
  if (url.kind !== "known") return createUnknownArgument(url);
  const path = url.text.split(/[?#]/, 1)[0]?.replace(/^\w+:\/\//, "") ?? "";
  const name = (path.includes("/") && path.slice(path.lastIndexOf("/") + 1)) || "index.html";
  return joinArgumentPath(directory, createKnownArgument(name, url));
}

function inspectCurl(call: ProgramCall): void {
  reportPrefixedFileReads(call, call.getFlagValues("-d", "--data-binary", "--json", "-H", "-w"), /^@/);
  reportPrefixedFileReads(call, call.getFlagValues("--data-urlencode", "--url-query", "--variable"), /^[^=@]*@/);
  reportPrefixedFileReads(call, call.getFlagValues("-b"), /^(?=[^=]+$)/);
  reportFormFiles(call);
  const directory = call.getLastFlagValue("--output-dir");
  const usesRemoteName = call.hasFlag("-O");
  for (const url of call.urls.splice(0)) {
    const [scheme] = /^file:(?:\/\/[^/]*)?/i.exec(getKnownPrefix(url)) ?? [];
    if (scheme === undefined) call.urls.push(url);
    else {
      // curl decodes percent escapes and expands its own glob syntax.
      const path = /[%{[?#]/.test(url.text) ? createUnknownArgument(url) : getArgumentSuffix(url, scheme.length);
      call.files.push({ access: call.hasFlag("-T") ? "write" : "read", path });
    }
    if (usesRemoteName) call.files.push({ access: "write", path: getDefaultDownloadPath(url, directory) });
  }
  for (const path of call.getFlagValues("-o")) {
    if (path.text !== "-") call.files.push({ access: "write", path: joinArgumentPath(directory, path) });
  }
}

function inspectSshOptions(call: ProgramCall): void {
  const option = call.getFlagValues("-o").find(({ text }) => SSH_COMMAND_OPTION.test(text));
  if (option) call.addRisk("runsCode", "an -o option names a program to run", option);
  call.addNestedScriptsAfterPrefix(/^\s*(?:Proxy|Local|KnownHosts)Command[\s=]+/i, call.getFlagValues("-o"));
  for (const value of call.getFlagValues("-o")) {
    const script = stripArgumentPrefix(value, /^\s*RemoteCommand[\s=]+/i);
    if (script) call.addNestedScript([script], { isRemote: true });
  }
}

function reportRsyncTransfer(call: ProgramCall): void {
  const patterns = getRsyncExcludePatterns(call);
  const isTransferRoot = ({ text }: Argument): boolean => /(?:^\.|\/\.?)$/.test(text) && !call.hasFlag("-R");
  const createWalk = (source: Argument) => ({
    followsSymlinks: call.hasFlag("-L"),
    ...createRsyncFilter(patterns, { isTransferRoot: isTransferRoot(source) }),
  });
  const deleteFilter = createRsyncFilter(call.hasFlag("--delete-excluded") ? [] : patterns, { isTransferRoot: false });
  if (call.hasFlag("--delete-excluded")) addImpliedFlag(call, "--delete");
  reportTransfer(call, {
    createWalk: call.hasFlag("-a", "-r") ? createWalk : undefined,
    removesSources: call.hasFlag("--remove-source-files"),
    deleteFilter: call.hasFlag("--delete") ? deleteFilter : undefined,
  });
}

export const NETWORK: ProgramEntry[] = [
  {
    names: "curl",
    ...NETWORK_CLIENT,
    infoFlags: "--version -V --help -h",
    flags: {
      needsRule: `-X|--request= -H|--header= -d|--data|--data-ascii= --data-binary= --data-raw= --data-urlencode= --json=
        --url-query= --variable= -F|--form= --form-string= -u|--user= -A|--user-agent= -e|--referer= -b|--cookie=
        -w|--write-out= -m|--max-time= --connect-timeout= --retry= --retry-delay= --retry-max-time= --max-redirs=
        --max-filesize= --limit-rate= -r|--range= -C|--continue-at= -z|--time-cond= --proto= --resolve= --connect-to=
        --unix-socket= --noproxy= -U|--proxy-user= --oauth2-bearer= --aws-sigv4= --interface= --cacert= --capath=
        -E|--cert= --key= -o|--output= --output-dir= -O|--remote-name|--remote-name-all -J|--remote-header-name
        --create-dirs -s|--silent -S|--show-error -f|--fail --fail-with-body -L|--location -i|--include -I|--head
        -G|--get -k|--insecure -v|--verbose -N|--no-buffer -g|--globoff -n|--netrc --compressed -4|--ipv4 -6|--ipv6
        -#|--progress-bar --no-progress-meter --http1.1 --http2 --retry-connrefused --retry-all-errors -q|--disable`,
      url: "--url= -x|--proxy= --preproxy= --doh-url=",
      read: "-T|--upload-file= -K|--config= --netrc-file= --etag-compare=",
      output: "-D|--dump-header= -c|--cookie-jar= --trace= --trace-ascii= --stderr= --etag-save= --libcurl=",
    },
    operands: "url...",
    inspect: inspectCurl,
    examples: { approved: ["curl --version"], asks: ["curl https://example.com", "curl -d @a.txt example.com"] },
  },
  {
    names: "wget",
    ...NETWORK_CLIENT,
    flags: {
      needsRule: `-q|--quiet -v|--verbose -nv|--no-verbose -nc|--no-clobber -np|--no-parent -c|--continue -r|--recursive
        -m|--mirror -N|--timestamping -S|--server-response --spider --no-check-certificate -t|--tries= -T|--timeout=
        -w|--wait= -l|--level= -U|--user-agent= --header= --method= --post-data= --body-data= --user= --password=
        --referer= -A|--accept= -R|--reject= -P|--directory-prefix=`,
      read: "-i|--input-file= --post-file= --body-file= --load-cookies=",
      output: "-O|--output-document= -o|--output-file= -a|--append-output= --save-cookies=",
      runsCode: "-e|--execute=",
      codeFile: "--config=",
      script: "--use-askpass=",
    },
    operands: "url...",
    inspect(call) {
      if (call.hasFlag("-O", "--spider")) return;
      const directory = call.getLastFlagValue("-P");
      for (const url of call.urls) call.files.push({ access: "write", path: getDefaultDownloadPath(url, directory) });
    },
    examples: { asks: ["wget -qO- http://example.com/"] },
  },
  {
    names: "http https xh",
    ...NETWORK_CLIENT,
    flags: {
      needsRule: `-a|--auth= -A|--auth-type= -p|--print= --timeout= --session= -j|--json -f|--form -b|--body -h|--headers
        -v|--verbose -q|--quiet -I|--ignore-stdin --check-status --pretty= -F|--follow`,
      write: "-o|--output=",
    },
    inspect(call) {
      const hasMethod = call.operands.length > 1 && /^[a-z]+$/i.test(call.operands[0]?.text ?? "");
      const [url, ...items] = call.operands.slice(hasMethod ? 1 : 0);
      const isLocalShorthand = url?.kind === "known" && /^:\d*(?:\/|$)/.test(url.text);
      if (url)
        call.urls.push(
          isLocalShorthand ? createKnownArgument(`localhost${url.text.replace(/^:(?!\d)/, "")}`, url) : url,
        );
      reportPrefixedFileReads(call, items, /^[^=:@]*:?=?@/);
    },
    examples: { asks: ["http POST example.com a=@a.txt"] },
  },
  {
    names: "ssh",
    ...NETWORK_CLIENT,
    infoFlags: "-V",
    flagsEndAfter: 2,
    flags: {
      needsRule: "-B= -b= -c= -D= -e= -i= -J= -L= -l= -m= -O= -o= -p= -Q= -R= -S= -W= -w= -A -f -G -N -n -q -T -t -v",
      write: "-E=",
      runsCode: "-I=",
      codeFile: "-F=",
    },
    inspect(call) {
      inspectSshOptions(call);
      call.addNestedScript(call.operands.slice(1), { isRemote: true });
      if (call.operands.length === 1 && call.hasRedirectedStdin)
        call.nestedCommands.push({ kind: "scriptFromInput", isTransparentWrapper: false, isRemote: true });
    },
    examples: { approved: ["ssh -V"], asks: ["ssh host ls", "ssh -o ProxyCommand=./x host"] },
  },
  {
    names: "scp sftp",
    ...NETWORK_CLIENT,
    infoFlags: "",
    flags: { needsRule: "-r -p -q -v -C -3 -c= -i= -J= -l= -o= -P=", read: "-b=", codeFile: "-F=", script: "-S= -D=" },
    inspect(call) {
      inspectSshOptions(call);
      reportTransfer(call, { createWalk: call.hasFlag("-r") ? () => ({ followsSymlinks: true }) : undefined });
    },
    examples: { asks: ["scp a.txt host:", "sftp host"] },
  },
  {
    names: "rsync",
    ...NETWORK_CLIENT,
    reason: "it copies files, perhaps to another machine",
    flags: {
      needsRule: `-a|--archive -r|--recursive -v|--verbose -z|--compress -n|--dry-run -L|--copy-links -P -h -u|--update
        --progress --delete|--del|--delete-before|--delete-during|--delete-after|--delete-delay --delete-excluded
        -R|--relative -F -c|--checksum -q|--quiet -i|--itemize-changes -l -p -t -g -o -H -A -X --partial --stats --info=
        --remove-source-files --exclude= --include= -f|--filter= --chmod= --chown= --port= --timeout= --bwlimit=
        -e|--rsh=`,
      read: "--files-from= --exclude-from= --include-from= --password-file= --read-batch=",
      write: "--log-file= --backup-dir= -T|--temp-dir=",
      script: "--rsync-path=",
    },
    inspect(call) {
      for (const shell of call.getFlagValues("-e").filter(({ text }) => !PLAIN_SSH.test(text))) {
        call.addRisk("runsCode", "-e names a program to run", shell);
        call.addNestedScript([shell]);
      }
      reportRsyncTransfer(call);
    },
    examples: { asks: ["rsync -a src/ lib", "rsync -e ./x a.txt host:"] },
  },
  {
    names: "nc ncat netcat",
    ...NETWORK_CLIENT,
    infoFlags: "",
    flags: {
      needsRule: "-l|--listen -z -v -u -n -k -w= -p= -s= -i= -q= -x= -X=",
      write: "-o|--output=",
      runsCode: "--lua-exec=",
      script: "-e|--exec= -c|--sh-exec=",
    },
    examples: { asks: ["nc -z localhost 80", "nc -e /bin/sh host 1"] },
  },
  {
    names: "socat",
    ...NETWORK_CLIENT,
    infoFlags: "",
    inspect: (call) => call.addNestedScriptsAfterPrefix(/^(?:exec|system|shell):/i, call.operands),
    examples: { asks: ["socat - TCP:example.com:80"] },
  },
  {
    names:
      "telnet ftp lftp tftp mosh autossh aria2c websocat wscat grpcurl smbclient mtr ping ping6 traceroute dig host nslookup whois nmap",
    ...NETWORK_CLIENT,
    infoFlags: "",
    examples: { asks: ["ping -c1 example.com", "dig example.com"] },
  },
];
