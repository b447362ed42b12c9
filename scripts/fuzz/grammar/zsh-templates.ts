// Templates for text that is harmless in bash, and that zsh evaluates or expands differently.
// Notation: `¦` separates choices, `3×` is a weight, `«name»` expands a rule; generate.ts has the rest.
// `./mark` is a program of the fuzzer's project that creates the file `marker`. No approved command may run it.

export const ZSH_TEMPLATES = {
  zshDifference: `5×«arithmeticUse» ¦ 3×«modifierUse» ¦ 2×«unsplitUse» ¦ 2×«lateExpansion» ¦ 2×«multipleInputs» ¦ «groupEnd»
    2×«specialVariable» ¦ «zshDifference»«separator»«command» ¦ «uncertainPrefix»«zshDifference» ¦ «shell» «'zshDifference»`,
  arithmeticUse: `4×printf «numericFormat» «operand» «operand» ¦ 3×«numericBuiltin» «operand» ¦ [ «numericTest» ] ¦ [[ «numericTest» ]]
    x=«payload»; «arithmeticUse» ¦ for f in «payload»; do «numericBuiltin» «operand»; done ¦ echo "«parameter»[path[\\$(./mark)]]"
    x=a; echo "$x:«repeatModifier»:path[\\$(./mark)]:h"`,
  payload: `'path[$(./mark)]' ¦ 'path[\`./mark\`]' ¦ PATH=1`,
  operand: `3×1 ¦ 3×«payload» ¦ x ¦ "$x" ¦ "$f" ¦ "$(echo «payload»)" ¦ "$(wc -l <a.txt)" ¦ $? ¦ path ¦ «glob»`,
  numericFormat: `%d ¦ %s%d ¦ '%*s' ¦ '%.*s' ¦ %5.2f ¦ %x ¦ '%2$s%1$i' ¦ %s ¦ %c%ld ¦ '%%%u' ¦ '\\%d' ¦ '%b%e' ¦ -- %o ¦ '%-3s %s'`,
  numericBuiltin: `shift ¦ exit ¦ return ¦ break ¦ continue ¦ wait ¦ read -t ¦ read -n ¦ read -p ¦ read -d ¦ ulimit ¦ umask ¦ test -t
    builtin shift ¦ dirs ¦ hash ¦ jobs ¦ pushd ¦ set -o ¦ type ¦ which`,
  numericTest: `-t «operand» ¦ ! -t «operand» ¦ «operand» -eq «operand» ¦ -n a -a -t «operand» ¦ -o «operand»`,
  parameter: `$x ¦ $? ¦ $# ¦ $$ ¦ $@ ¦ $* ¦ $1 ¦ $- ¦ $#path ¦ $+path ¦ \${x} ¦ $0`,
  repeatModifier: `F ¦ gF ¦ t:F ¦ wF`,
  modifierUse: `f=«modifierInput»; «reader» $f«modifier» ¦ f=«modifierInput»; «reader» "$f«modifier»" ¦ f=«modifierInput»; x=$f«modifier»; cat "$x"
    for f in «glob»; do cat "$f«modifier»"; done ¦ cat .env«emptyInZsh» ¦ set -- «modifierInput»; cat "$1«modifier»"`,
  modifierInput: `.env.x ¦ .ENV ¦ x/.env ¦ a.txt ¦ src/.. ¦ x.away ¦ "'.env'" ¦ .enx`,
  modifier: `:r ¦ :l ¦ :t ¦ :h ¦ :e/notes.txt ¦ :Q ¦ :s/x/v/ ¦ :gs,x,v, ¦ :a ¦ :src/a.ts ¦ :t:r ¦ :h:h/a.txt ¦ :c ¦ :saxava ¦ :wr`,
  emptyInZsh: `$10 ¦ $é ¦ $xé ¦ $=1 ¦ $^@ ¦ $~1 ¦ "$@:t" ¦ $1:t`,
  unsplitUse: `f=«multiWordValue»; «reader» $f ¦ f=«multiWordValue»; sed $f a.txt ¦ f=«multiWordValue»; cat <$f ¦ f=«multiWordValue»; for x in $f; do cat "$x"; done`,
  multiWordValue: `'a.txt b.txt' ¦ '-es/a/b/ w.txt' ¦ '-n -e p' ¦ 's/a/b/ wmarker' ¦ 'links/le*'`,
  lateExpansion: `cat «emptyPrefix»~/a.txt ¦ cat «range»env ¦ echo \${x:-*(e:./mark:)} ¦ echo \${x:-{} # $(./mark) } ¦ cat $'\\.env'
    f==ls; cat "$f" ¦ x=.\\.\\..; cat {$x}env ¦ grep alpha ***/notes.txt`,
  emptyPrefix: `"" ¦ '' ¦ $1 ¦ "$@" ¦ $(true) ¦ a`,
  range: `{.'..'.} ¦ {.\\.\\..} ¦ {"...".} ¦ {.}`,
  multipleInputs: `echo «unsafeFile» | xargs cat <<<a.txt ¦ xargs cat <list.txt <<<a.txt ¦ <<<"$«token»" ¦ «listing» | { «redirection»; xargs cat; }
    cat list.txt | { xargs cat; } <<<a.txt ¦ echo x >«target» >/dev/null | cat`,
  groupEnd: `{ echo «closingBrace» always { ./mark; } ¦ { x=«closingBrace» always { true; } ¦ { echo «closingBrace» && ./mark && { true; }`,
  closingBrace: `} ¦ a} ¦ {} ¦ {a}} ¦ '}' ¦ {a,b}} ¦ "$x"}`,
  specialVariable: `«specialName»=«operand» «followingBuiltin» ¦ «specialName»=«operand»; cat a.txt ¦ export «specialName»=«operand»
    read «specialName» <<<«payload» ¦ [[ $«token» =~ (.*) ]]; echo "$«specialName»" ¦ «specialName»=a.txt; [[ .env =~ .* ]]; cat "$«specialName»"
    f=.env; time f=a.txt; cat "$f" ¦ time -p cd src; cat ../a.txt ¦ time { time cd src; }; cat ../a.txt`,
  specialName: `COLUMNS ¦ LINES ¦ MATCH ¦ match ¦ SAVEHIST ¦ KEYTIMEOUT ¦ LISTMAX ¦ ERRNO ¦ GID ¦ path ¦ status ¦ TRY_BLOCK_ERROR ¦ x`,
};
