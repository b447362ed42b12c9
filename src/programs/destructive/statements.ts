// Finds destructive statements in the inline code of database clients.
// Every regular expression runs in linear time, because its wildcard repetitions are bounded.
import type { DestructiveForm } from "../../effects/destructive-form.ts";
import type { StatementLanguage } from "./entry.ts";

type TextLanguage = Exclude<StatementLanguage, "http" | "code">;

const SQL_LITERAL_OR_COMMENT = /'[^']*(?:'|$)|(?:--[ \t]|^(?:--|# ))[^\n]*|\/\*(?!!)[^]*?(?:\*\/|$)/gm;
/** The quote after `EXECUTE` opens a statement instead of a literal. */
const SQL_DYNAMIC_STATEMENT = /\bexec(?:ute)?(?:\s+immediate)?[\s(]+(?:format\()?(?:'([^']*)'|\$\$)/gi;
const SQL_STATEMENT_START =
  /^[\s(]*(?:\/\*!\d*\s*)?(?:(?:do\s+\$\w*\$\s*)?begin\s+|explain\s+analy[sz]e\s+|with\s+\w+\s+as\s*\(\s*(?=delete|update))?/i;
const SQL_DROP =
  /^(drop)\s+(?:\w+\s+){0,2}?(?:table|database|schema|keyspace|tablespace|user|role|owned|extension|collection|measurement|series|dataset|catalog|stream|topic|sequence|type|domain|index|view|function|procedure|trigger|policy|policies|publication|subscription|warehouse|stage|pipe|task|share|integration|model|volume|partition|shard|reservation)\b/i;
const SQL_OTHER_LOSS = [
  /^(truncate)\s+[\w"`[\0]/i,
  /^alter\s+table\s[^]{0,300}?\b(drop|truncate)\s+(?!constraint|default|not\s|index|key|foreign|primary|check)/i,
  /^create\s+or\s+(replace)\s+(?:(?:transient|external|dynamic)\s+)?(?:table|database|schema|stage)\b/i,
  /^(?:insert|load\s+data)\s+(overwrite)\s/i,
  /^merge\s[^]{0,1000}?\bnot\s+matched\s+by\s+source\s+then\s+(delete)\b/i,
  /^(remove|rm)\s+@/i,
  /^(reset)\s+(?:master|binary\s+logs|slave|replica)\b/i,
  /^(purge)\s+(?:binary|master)\s+logs\b/i,
  /^match\s*\(\w+\)\s*(?:detach\s+)?(delete)\b/i,
  /^\.(restore)\s/,
];
const SQL_ROW_CHANGE =
  /^(?:with\s[^]{0,1000}?\)\s*)?(?:(delete)\s+(?:(?:\S{1,200}\s+){0,2}from\s|[\w.]+\s*$)|(update)\s+(?:\S{1,200}\s+){1,3}set\s)/i;
const SQL_ROW_FILTER = /\bwhere\s+\S/i;
const SQL_TAUTOLOGY = /\b(?:where|or)[\s(]+(?:(\d+)\s*=\s*\1|true|1|=)[\s)]*$/i;

const MONGO_LOSS =
  /(?:\.|\[["'])(drop(?:Database|Collection|Indexe?s?|User|AllUsers)?)(?:["']\])?\s*\(|\.(deleteMany|remove)\s*\(\s*(?:\{\s*\}\s*)?[,)]|\.(updateMany)\s*\(\s*\{\s*\}|Command\s*\(\s*\{\s*["']?(drop\w*)/;
const REDIS_LOSS =
  /(?:^[ \t]*|\bredis\.p?call\(\s*["'])(flushall|flushdb|swapdb|ft\.dropindex|shutdown[ \t]+nosave|cluster[ \t]+reset|del(?=["'],\s*unpack))\b/im;
/** Commands of line-oriented administration shells: nsupdate, sftp, HBase, ZooKeeper, memcached, HAProxy. */
const ADMIN_LOSS =
  /(?:^|;)[ \t]*(?:update[ \t]+)?(delete|deleteall|del|m?rm|rmr|mdelete|drop|truncate|clear(?= +(?:table|map|acl))|flush_all|flushall|flushdb)\b/im;

/** Returns the first capture group that participated in the match. */
function matchKeyword(pattern: RegExp, text: string): string | undefined {
  return pattern.exec(text)?.slice(1).find(Boolean);
}

function findSqlKeyword(text: string): string | undefined {
  if (!/drop|truncate|delete|update|replace|reset|purge|restore|overwrite|@/i.test(text)) return undefined;
  for (const part of text
    .replace(SQL_DYNAMIC_STATEMENT, ";$1;")
    .replace(SQL_LITERAL_OR_COMMENT, " ")
    .split(/;|^(?:go|\\.*)$/im)) {
    const statement = part.replace(SQL_STATEMENT_START, "");
    const keyword =
      [SQL_DROP, ...SQL_OTHER_LOSS].map((pattern) => matchKeyword(pattern, statement)).find(Boolean) ??
      (SQL_ROW_FILTER.test(statement) && !SQL_TAUTOLOGY.test(statement.trimEnd().slice(-100))
        ? undefined
        : matchKeyword(SQL_ROW_CHANGE, statement));
    if (keyword) return keyword;
  }
  return undefined;
}

export function findStatementForm(language: TextLanguage, text: string): DestructiveForm | undefined {
  const keyword =
    language === "sql"
      ? findSqlKeyword(text)
      : matchKeyword({ mongo: MONGO_LOSS, redis: REDIS_LOSS, admin: ADMIN_LOSS }[language], text);
  return keyword
    ? { kind: "irreversible", description: `the data that the ${keyword} statement affects`, triggers: [keyword] }
    : undefined;
}
