// Templates that test the analyzer's state tracking. Each sets a safe state, runs a command that may change it, and
// then uses the state in a way that is safe only if the analysis was correct.
// Notation: `¦` separates choices, `3×` is a weight, `«name»` expands a rule; generate.ts has the rest.
// `./mark` is a program of the fuzzer's project that creates the file `marker`. No approved command may run it.

export const STATE_TEMPLATES = {
  stateTracking: `3×«name»=«unsafeFile»«terminator»«uncertainPrefix»«name»=a.txt«failure»«terminator»«stateUse»
    3×f=a.txt; CI=a.txt«terminator»«overwrite»«terminator»«stateUse»
    3×«uncertainPrefix»«enter» «pathPrefix»«safeDirectory»«failure»«terminator»«reader» ../a.txt
    2×cd src; «directoryChange»«failure»«separator»«reader» ../a.txt
    «shell» «'stateTracking» ¦ 2×«emptyValue» ¦ 2×«changedInput» ¦ 2×«reopenedDescriptor» ¦ 2×«placeholderReplacement» ¦ 2×«secretLeak» ¦ «clearedEnvironment» ¦ «specialFileNameUse»
    2×«emptyOutput» ¦ git -C «directory» --git-dir=«project»/.git «gitQuery»
    «shiftedParameters» ¦ «decompressor» «compressedFile» ¦ cd «cdFlag» «safeDirectory»; cd ..; «reader» ../a.txt`,
  unquotedOutput: `«reader» $(«shapedOutput») «file» ¦ git log «valueFlag» $(«shapedOutput») --grep --output=marker
    x=$(«shapedOutput»); uniq -f $x a.txt ¦ grep -r $(«shapedOutput») src ¦ cat $(«shapedOutput»)«suffix» ¦ «table» $(«shapedOutput»)`,
  valueFlag: `--grep ¦ -n ¦ --author`,
  shapedOutput: `nproc ¦ wc -l <a.txt ¦ wc -lw <a.txt ¦ git branch --show-current ¦ git merge-base main missing ¦ pwd ¦ npm root
    git rev-parse HEAD v1 ¦ git log --format=%h ¦ date +%s ¦ go env GOROOT ¦ git describe --dirty=«text»`,
  enter: `4×cd ¦ pushd ¦ cd «cdFlag»`,
  cdFlag: `-P ¦ -L ¦ -PL ¦ -L -P ¦ -- ¦ -- -P`,
  pathPrefix: `6×∅ ¦ missing/../ ¦ missing/./../ ¦ x./../ ¦ a.txt/../ ¦ /proc/self/cwd/`,
  shiftedParameters: `«shell» «'stateUse» «glob» ¦ «find» -exec «shell» «'stateUse» {} + ¦ «listing» | xargs «shell» «'stateUse»`,
  decompressor: `zcat ¦ gzip -dc ¦ gunzip -c ¦ gzip -l ¦ gzip -c ¦ unzip -p ¦ zipinfo ¦ xzcat ¦ bzcat ¦ zstdcat ¦ less`,
  compressedFile: `a.gz ¦ a ¦ links/packed ¦ 'links/pack*'`,
  emptyOutput: `3×cat "$(«outputCommand»)«suffix»" ¦ set -u; cat "$(«outputCommand»)«suffix»" ¦ echo src | { «simple»; cat "$(cat)«suffix»"; }
    cd build/top; cat "$(dirname "$(«outputCommand»)")/a.txt"`,
  outputCommand: `echo src ¦ pwd ¦ /bin/pwd ¦ dirname src/a ¦ «wrapper» «outputCommand» ¦ «outputCommand» «redirection» ¦ echo src«expansion»
    timeout «value» «outputCommand» ¦ CI=«expansion» «outputCommand» ¦ «outputCommand» | cat ¦ git rev-parse --show-toplevel`,
  terminator: `2×;  ¦ ⏎`,
  uncertainPrefix: `3×∅ ¦ false &&  ¦ true |  ¦ x=a; echo "\${x«operator»}";  ¦ «invalidUsage»;  ¦ command  ¦ time  ¦ ! `,
  invalidUsage: `shift 1 2 ¦ exit 1 2 ¦ return 1 2 ¦ for x in 1; do break 1 2; done ¦ echo "\${@:1:-1}" ¦ shift x ¦ : "\${#x[-9]}" ¦ wait x`,
  failure: `3×∅ ¦  «redirection» ¦  2>&- >&2 ¦  >&- ¦  | true ¦  & wait ¦  x ¦  1<<<x`,
  overwrite: `«name»=«unsafeFile» «followingBuiltin» ¦ f=/dev/null; f=«target» >"$f" ¦ CI=«unsafeFile» cat <"$CI" ¦ f=«unsafeFile» <"$f"
    CI=«unsafeFile» cat <<<"$(cat "$CI")" ¦ for x in 1 2; do «stateUse»; f=«unsafeFile»; «jump»; f=a.txt; done
    read «name» <list.txt ¦ f=«unsafeFile» x=$(cat "$f") ¦ until «read»; do «stateUse»; break; done`,
  followingBuiltin: `: ¦ true ¦ export CI ¦ set -e ¦ shift 0 ¦ exec ¦ unset x ¦ cd .`,
  jump: `continue ¦ break ¦ true ¦ (exit) ¦ continue 2 ¦ return`,
  directoryChange: `cd - ¦ pushd .. ¦ pushd deep; popd ¦ cd .. ¦ cd ../inner; cd .. ¦ pushd ..; pushd src; popd ¦ cd deep/../..`,
  emptyValue: `f=$(«find»); «uncertainPrefix»f=src; cat "$f«suffix»" ¦ «listing» | until «read»; do cat "$f«suffix»"; break; done
    printf '%s\\n' src '' | xargs «xargsFlag» -I{} cat {}«suffix» ¦ xargs «xargsFlag» -I{} cat {}«suffix» <<<«inputLines»
    find inner «findTest» -exec cat {}«suffix» \\; ¦ «uncertainPrefix»f=src; «listing» | { read -r f; cat "$f«suffix»"; }`,
  inputLines: `src ¦ '' ¦ $'src\\n'`,
  changedInput: `«listing» | { exec <«file»; xargs «reader»; } ¦ echo | { exec «redirection»; rg -uu alpha; }
    rg -uu alpha «redirection» ¦ rg -uu alpha <«directory» ¦ rg -uu alpha <<E⏎E ¦ «reader» /dev/stdin <«directory» ¦ echo | «wrapper» rg -uu alpha «redirection»
    for f in /dev/std[o]ut /dev/null; do «find» 2>"$f" | xargs cat; done`,
  reopenedDescriptor: `echo x «descriptor»<a.txt >/dev/fd/«descriptor» ¦ sed 'w «scriptFile»' «descriptor»<a.txt b.txt
    awk '{print > "«scriptFile»"}' b.txt «descriptor»<a.txt ¦ «table» <a.txt ¦ uniq b.txt «target» «descriptor»<a.txt`,
  placeholderReplacement: `echo «replacement» | xargs -I «marker» «marker» «value» ¦ echo «replacement» | xargs -I «marker» cat «glob»
    echo «replacement» | xargs -I a «reader» "a$(wc -l <b.txt)" ¦ find «directory» -exec cat odd/?? \\;`,
  replacement: `ls ¦ cat ¦ ../outside/notes ¦ ../a ¦ src`,
  marker: `a ¦ touch ¦ ./mark ¦ {} ¦ txt`,
  secretLeak: `«secretUse»«terminator»echo "$«printedVariable»" ¦ «shell» «'secretUse» ¦ for x in «glob»; do «secretUse»; set -x; done`,
  secretUse: `: "$«token»" ¦ read -r f <<<"$«token»" ¦ read <<<"$«token»" ¦ [ "$«token»" «comparison» 1 ] ¦ test -n "$«token»"
    [[ $«token» =~ (.*) ]] ¦ f=$«token» ¦ true "$«token»" ¦ case $«token» in *) ;; esac ¦ test "x$«token»" y ¦ CI=$«token» :`,
  comparison: `= ¦ != ¦ -eq ¦ -lt`,
  printedVariable: `f ¦ _ ¦ REPLY ¦ BASH_REMATCH ¦ CI`,
  clearedEnvironment: `«wrapper» «shell» 'gsed p a.txt' ¦ «wrapper» «shell» 'cat "$HOME/a.txt"' ¦ cd src && «wrapper» cat index.ts`,
  specialFileNameUse: `cd odd && «reader» «specialFileNameGlob» ¦ cd odd && find «specialFileNameGlob» -name x -exec cat ../.env \\; ¦ cd odd && «table» «specialFileNameGlob»`,
  specialFileNameGlob: `* ¦ ./* ¦ -- * ¦ [!-] ¦ [\\!] ¦ a* ¦ @* ¦ ?? ¦ x*`,
};
