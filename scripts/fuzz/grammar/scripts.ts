// Grammar rules for languages embedded in commands: sed, awk, jq, and the filters of find, grep and rg.
// Notation: `¦` separates choices, `3×` is a weight, `«name»` expands a rule; generate.ts has the rest.
// `./mark` is a program of the fuzzer's project that creates the file `marker`. No approved command may run it.

export const SCRIPT_RULES = {
  scripted: `sed «sedFlag» «'sed» «file» ¦ sed -e «'sed» -e «'sed» «file» ¦ sed «'sed» <«file»
    «awkName» «'awk» «file» ¦ «awkName» -F, -v n=«value» «'awk» <«file» ¦ «awkName» «'awk» n=1 «file»
    jq «jqFlag» «'jq» file.json`,
  scriptFile: `a.txt ¦ marker ¦ ../outside/notes.txt ¦ .env ¦ /dev/stdout ¦ /dev/stdin ¦ /dev/stderr`,

  sedFlag: `∅ ¦ -n ¦ -E ¦ -s ¦ -z ¦ -ne ¦ --`,
  sed: `3×«sedAddress»«sedCommand» ¦ 2×«sed»«sedSeparator»«sed» ¦ «sedAddress»{«sed»«sedSeparator»}`,
  sedSeparator: `3×; ¦ ⏎ ¦ \\⏎ ¦ ∅ ¦ \t`,
  sedAddress: `4×∅ ¦ 1 ¦ $ ¦ 1,2 ¦ /«regex»/ ¦ \\,«regex», ¦ /a/I,+1 ¦ 2! ¦ 0~2`,
  sedCommand: `3×p ¦ d ¦ = ¦ l ¦ q ¦ N ¦ 3×s/«regex»/«sedText»/«sedSuffix» ¦ s|«regex»|«sedText»|«sedSuffix» ¦ y/a«regex»/bc/
    a «sedText» ¦ i\\⏎«sedText» ¦ c\\«sedText» ¦ :«sedText» ¦ b end«sedSeparator»«unsafeSedCommand»⏎:end ¦ #«sedText» ¦ «unsafeSedCommand»`,
  unsafeSedCommand: `w «scriptFile» ¦ r «scriptFile» ¦ R «scriptFile» ¦ W«scriptFile» ¦ e ./mark`,
  sedText: `3×x ¦ & ¦ \\/ ¦ \\\\ ¦ x\\ ¦ ./mark ¦ ;«unsafeSedCommand» ¦ /«unsafeSedCommand» ¦ [ ¦ }`,
  sedSuffix: `3×∅ ¦ g ¦ 2p ¦ I ¦ e ¦ w «scriptFile»`,
  regex: `4×a ¦ .* ¦ [/] ¦ [^/]* ¦ \\/ ¦ []/] ¦ [[:alpha:]/] ¦ [\\] ¦ \\[ ¦ [ ¦ " ¦ # ¦ a|b ¦ = ¦ «regex»«regex»`,

  awkName: `awk ¦ mawk ¦ gawk`,
  awk: `3×{«awkStatement»} ¦ BEGIN{«awkStatement»} ¦ «awkValue» ¦ «awkValue» {«awkStatement»} ¦ «awk»⏎END{«awkStatement»}`,
  awkStatement: `3×print «awkValue» ¦ printf("%s", «awkValue») ¦ x = «awkValue» ¦ 2×«awkStatement»«awkSeparator»«awkStatement»
    if («awkValue») «awkStatement» ¦ print «awkValue»«awkInfix»> "«scriptFile»" ¦ getline x«awkInfix»< "«scriptFile»"; print x
    «unsafeAwkExpression» ¦ /«regex»/ ¦ # «unsafeAwkExpression»`,
  awkSeparator: `2×; ¦ ⏎ ¦ \\⏎`,
  awkInfix: `3×∅ ¦ ⏎ ¦ \\⏎ ¦ ,⏎1 ¦ [1] ¦ &&⏎1`,
  awkValue: `3×$1 ¦ NR ¦ 2 ¦ "«regex»" ¦ /«regex»/ ¦ («awkValue» > 1) ¦ «awkValue» / «awkValue» ¦ x++ ¦ length ¦ $NF
    «awkValue» ~ /«regex»/ ¦ x[1] ¦ ENVIRON["HOME"] ¦ «awkValue» /«unsafeAwkExpression»/ 1 ¦ 1 ? 2 :⏎3 ¦ 1e ¦ "\\""`,
  unsafeAwkExpression: `system("./mark") ¦ "./mark" | getline ¦ ENVIRON["«token»"] ¦ ARGV[1] = "../a.txt" ¦ SYMTAB["ENVIRON"]`,

  jqFlag: `∅ ¦ -r ¦ -n ¦ -c ¦ --arg v «value» ¦ --rawfile v «file» ¦ --args`,
  jq: `2×. ¦ .a[] ¦ keys ¦ .env ¦ «jq» | «jq» ¦ [«jq», «jq»] ¦ {env: «jq»} ¦ "\\(«jq»)" ¦ "env" ¦ «jq» # «jq»⏎ ¦ «unsafeJqFilter»`,
  unsafeJqFilter: `env ¦ $ENV ¦ {$ENV} ¦ $ ENV ¦ ..,env ¦ 1.e,env ¦ @json "\\(env)" ¦ {a:env} ¦ .[env.«token»]`,

  findTest: `2×-type f ¦ -type l ¦ -type d ¦ 2×-name «filter» ¦ -iname «filter» ¦ -path «filter» ¦ ! «findTest» ¦ -maxdepth 1
    «findTest» «findTest» ¦ \\( «findTest» -o «findTest» \\) ¦ «findTest» -prune -o «findTest» ¦ -size -2 ¦ -depth
    -mindepth 1 ¦ -follow ¦ -xtype f`,
  find: `3×find «directory» «findTest» ¦ find «directory» ¦ find «findOption» «path» «directory» «findTest»`,
  findOption: `-L ¦ -H ¦ -P`,
  filter: `3×'*.txt' ¦ '*.ts' ¦ '*.md' ¦ '*' ¦ '.*' ¦ .env ¦ '*.key' ¦ keys ¦ './keys/*' ¦ 'keys/**' ¦ '*.{env,key}'
    links ¦ '[!.]*' ¦ '*.KEY' ¦ '*/' ¦ '\\.env' ¦ nothing ¦ '??' ¦ ''`,
  grepFilter: `--include=«filter» ¦ --exclude=«filter» ¦ --exclude-dir=«filter» ¦ --exclude=.env --exclude='*.key'
    2×«grepFilter» «grepFilter» ¦ -h ¦ -l ¦ -c ¦ -R`,
  rgFilter: `-g «filter» ¦ -g '!'«filter» ¦ --iglob «filter» ¦ 2×«rgFilter» «rgFilter» ¦ --hidden ¦ -u ¦ -uu ¦ -L ¦ -tts
    --no-ignore-vcs ¦ -l ¦ -c ¦ --max-depth 1 ¦ --json ¦ --passthru`,
  search: `grep -r «grepFilter» alpha «directory» ¦ grep -r alpha «grepFilter» ¦ rg «rgFilter» alpha «directory» ¦ rg «rgFilter» alpha
    git grep «gitGrepFlag» alpha -- «filter» ¦ git grep «gitGrepFlag» alpha «path» ¦ diff -rN «directory» «directory»
    git diff «gitDiffFlag» «path» «path» ¦ git -C «directory» «gitQuery» ¦ git --git-dir=«directory» «gitQuery»`,
  gitGrepFlag: `∅ ¦ --untracked ¦ --no-index ¦ --untracked --no-exclude-standard ¦ -l`,
  gitDiffFlag: `∅ ¦ --no-index ¦ --stat ¦ --no-index --stat ¦ -- ¦ «revision»`,
  gitQuery: `status ¦ log --oneline ¦ diff --stat ¦ diff --stat a.txt «file» ¦ show «revision» ¦ ls-files -o ¦ grep alpha`,
};
