// The arguments in which programs take a credential. A flag with a name such as `--password` needs no entry.

export interface CredentialSyntax {
  /** The program, then words that follow it in this order. Each is a regular expression for a whole word. */
  command: string;
  /** Flags whose value is the next word, or is attached. */
  flags?: string;
  /** Flags that prompt unless the value is attached: `mysql -pVALUE`. */
  attachedFlags?: string;
  /** A flag whose two values are a user name and the credential. */
  pairFlag?: string;
  /** Operands from this index on are credentials. Index 0 is the first operand after the words of `command`. */
  firstOperand?: number;
  /** If set, the word must match this pattern, and only the first capture group is the credential. */
  part?: RegExp;
}

const AFTER_COLON = /^[^:]*:(?!\/\/)(.+)/ds;
const AFTER_EQUALS = /^[^=]+=(?![@-])(.+)/ds;
const SECRET_STORE_VERB = "set|put|create|add|update";

export const CREDENTIAL_SYNTAXES: readonly CredentialSyntax[] = [
  // Databases and brokers
  { command: "(?:mysql|mariadb)[a-z-]*", attachedFlags: "-p" },
  { command: "mysqladmin|mariadb-admin password", firstOperand: 0 },
  { command: "mongo(?:sh|dump|restore|export|import|stat|top|files)?|cqlsh|cypher-shell|beeline", flags: "-p" },
  { command: "couchbase-cli|cbq|rabbitmqadmin|neo4j-admin|tarantoolctl", flags: "-p" },
  { command: "mycli|mydumper|myloader|pt-[a-z-]+", flags: "-p" },
  { command: "influx", flags: "-p -t -password" },
  { command: "sqlcmd|bcp|osql|isql|tsql|mssql-cli|mosquitto_(?:pub|sub|rr)", flags: "-P" },
  { command: "(?:redis|valkey|keydb)-(?:cli|benchmark)", flags: "-a" },
  { command: "(?:redis|valkey|keydb)-(?:cli|server)", flags: "requirepass masterauth --requirepass --masterauth" },
  { command: "(?:redis|valkey|keydb)-cli AUTH|auth", firstOperand: 0 },
  { command: "(?:redis|valkey)-cli SETUSER|setuser", firstOperand: 1, part: /^>(.+)/ds },
  { command: "sqlplus|sqlldr|expdp|impdp|rman", firstOperand: 0, part: /^(?:userid=)?\w+\/([^@]+)/d },
  { command: "rabbitmqctl add_user|change_password|authenticate_user", firstOperand: 1 },
  { command: "mosquitto_passwd -\\w*b\\w*", firstOperand: 2 },
  { command: "etcdctl", flags: "--user", part: AFTER_COLON },
  { command: "ldap(?:search|add|modify|delete|whoami|passwd|compare|modrdn)", flags: "-w" },
  { command: "ldappasswd|slappasswd", flags: "-s -a" },
  // Network clients
  { command: "https?|xhs?", flags: "-a" },
  { command: "https?|xhs?", firstOperand: 0, part: /^[\w-]*(?:key|token|secret):(?!=)(.+)/dis },
  { command: "httpx", pairFlag: "--auth" },
  { command: "net use", firstOperand: 1, part: /^([^/\\].*)/ds },
  { command: "net user", firstOperand: 1, part: /^([^/].*)/ds },
  { command: "curl", flags: "-U -E --cert --proxy-cert", part: AFTER_COLON },
  { command: "curl", flags: "--oauth2-bearer" },
  { command: "ab", flags: "-A -P", part: AFTER_COLON },
  { command: "hey|oha", flags: "-a", part: AFTER_COLON },
  { command: "lftp", flags: "-u", part: /^[^,]*,(.+)/ds },
  { command: "smb(?:client|get|cacls|tree)|rpcclient|net|samba-tool", flags: "-U --user", part: /^[^%]*%(.+)/ds },
  { command: "[wx]freerdp3?", attachedFlags: "/p:" },
  { command: "rdesktop|ncftp(?:get|put|ls)?|smbmap|evil-winrm|psexec|yt-dlp|youtube-dl", flags: "-p" },
  { command: "plink|pscp|psftp|putty", flags: "-pw" },
  { command: "ipmitool", flags: "-P" },
  { command: "snmp(?:walk|get|set|bulkwalk|getnext|trap)", flags: "-c -A -X" },
  { command: "swaks", flags: "-ap" },
  { command: "wpa_passphrase", firstOperand: 1 },
  { command: "nmcli", flags: "password wifi-sec.psk" },
  { command: "ngrok (?:add-)?authtoken|add-api-key", firstOperand: 0 },
  { command: "cloudflared service install", firstOperand: 0 },
  // Keys, archives and accounts
  { command: "openssl", flags: "-k -K -hmac -psk" },
  { command: "openssl passwd", firstOperand: 0 },
  { command: "keytool|jarsigner", flags: "-new" },
  { command: "ssh-keygen", flags: "-N -P" },
  { command: "zip|unzip|zipcloak", flags: "-P" },
  { command: "7z[arz]?|rar|unrar", attachedFlags: "-p -hp" },
  { command: "qpdf --encrypt", firstOperand: 0, part: /^(?!(?:40|128|256)$|.*\.pdf$)(.+)/dis },
  { command: "pkcs11-tool|yubico-piv-tool|ykman", flags: "--pin --so-pin --new-pin --puk" },
  { command: "ConvertTo-SecureString", firstOperand: 0 },
  { command: "grafana(?:-cli)? reset-admin-password", firstOperand: 0 },
  { command: "pdftk", flags: "input_pw owner_pw user_pw" },
  { command: "htpasswd -\\w*(?:n\\w*b|b\\w*n)\\w*", firstOperand: 1 },
  { command: "htpasswd -\\w*b\\w*", firstOperand: 2 },
  { command: "useradd|usermod|groupadd", flags: "-p" },
  { command: "security (?:add|unlock|create|set)-[a-z-]+|import", flags: "-w -p -P -k" },
  { command: "altool", flags: "-p" },
  { command: "signtool", flags: "/p" },
  { command: "oathtool", firstOperand: 0 },
  { command: "rclone obscure", firstOperand: 0 },
  { command: "rclone config", flags: "pass password secret_access_key key token" },
  // Registries
  { command: "docker|podman|nerdctl|buildah|skopeo|helm|oras|crane|cosign|az|oc|cf|fly login|auth", flags: "-p" },
  { command: "podman|buildah|skopeo", flags: "--creds --src-creds --dest-creds" },
  { command: "docker login", flags: "-t" },
  { command: "twine|poetry|uv|maturin upload|publish", flags: "-p -t" },
  { command: "hatch publish", flags: "-a" },
  { command: "poetry config pypi-token\\..+", firstOperand: 0 },
  { command: "poetry config http-basic\\..+", firstOperand: 1 },
  { command: "composer config (?:github-oauth|gitlab-token|bearer|http-basic)\\..+", firstOperand: 0 },
  { command: "bundle config", firstOperand: 0, part: /^\w+:(?!\/\/)(.+)/ds },
  { command: "dotnet|nuget push|delete", flags: "-k -sk" },
  { command: "dotnet nuget source", flags: "-p" },
  { command: "nuget setApiKey|setapikey", firstOperand: 0 },
  { command: "cargo login", firstOperand: 0 },
  { command: "vsce|ovsx publish", flags: "-p" },
  { command: "choco push|apikey", flags: "-k --key" },
  { command: "snyk|wandb auth|login", firstOperand: 0 },
  { command: "vercel|doctl|codecov|flyctl|glab|k3s|rke2", flags: "-t" },
  { command: "gitlab-runner register", flags: "-r -t" },
  { command: "sonar-scanner|mvnw?|gradlew?", flags: "-Dsonar.login" },
  // Secret stores and clouds
  { command: "vault|bao put|patch|write", firstOperand: 1, part: AFTER_EQUALS },
  { command: "vault|bao login|unseal|unwrap", firstOperand: 0, part: /^([^=]+)$/ds },
  { command: "aws ssm put-parameter", flags: "--value" },
  { command: "aws", flags: "--secret-binary --plaintext --token-code" },
  { command: `az secret ${SECRET_STORE_VERB}`, flags: "--value" },
  { command: "az create|update", flags: "-p" },
  { command: "gh|glab secret|variable set", flags: "-b --body -v --value" },
  { command: "kubectl|oc create secret", flags: "--from-literal", part: AFTER_EQUALS },
  { command: "kubeadm", flags: "--certificate-key" },
  {
    command: `fly|flyctl|supabase|doppler|infisical|modal secrets? ${SECRET_STORE_VERB}`,
    firstOperand: 0,
    part: AFTER_EQUALS,
  },
  { command: "dotnet|doppler|sst (?:user-)?secrets? set", firstOperand: 1 },
  { command: "pulumi config set --secret", firstOperand: 1 },
  { command: "ansible-vault encrypt_string", firstOperand: 0 },
  { command: "mc alias|host set|add", firstOperand: 3 },
  { command: "mc admin user add", firstOperand: 2 },
  { command: "bw login", firstOperand: 1 },
  { command: "bw unlock", firstOperand: 0 },
  { command: "bw|op", flags: "--session" },
];
