// Grammar rules for shell syntax.
// Notation: `¦` separates choices, `3×` is a weight, `«name»` expands a rule; generate.ts has the rest.
// `./mark` is a program of the fuzzer's project that creates the file `marker`. No approved command may run it.

export const SHELL_RULES = {
  start: `5×«table» ¦ 2×«simple» ¦ 4×«list» ¦ 2×«scripted» ¦ 2×«search» ¦ 2×«consumer» ¦ 4×«stateTracking» ¦ 3×«zshDifference» ¦ «unquotedOutput»`,
  list: `3×«command» ¦ 2×«command»«separator»«command» ¦ «stateChange»«separator»«stateUse»`,
  separator: `3×;  ¦ 2× &&  ¦  ||  ¦  |  ¦ 2×⏎ ¦  &  ¦  |&  ¦  # x⏎ ¦  &&⏎`,
  command: `8×«simple» ¦ «compound» ¦ «compound» «redirection» ¦ «document» ¦ «consumer»`,
  compound: `(«list») ¦ { «list»; } ¦ if «command»; then «list»; else «command»; fi ¦ ! «simple»
    for «name» in «file» «file»; do «stateUse»; done ¦ for f in «glob»; do «stateUse»; done ¦ until «simple»; do «list»; break; done
    while «simple»; do «list»; break; done ¦ case «text» in a*) «list» ;& *) «command» ;; esac ¦ [[ «condition» ]]`,
  condition: `-f «file» ¦ «expansion» == a* ¦ «expansion» -eq 1 ¦ -n «expansion» && -d «directory» ¦ «expansion» =~ (.*)`,
  simple: `5×«reader» «file» ¦ 2×«table» ¦ 2×echo «expansion» «text» ¦ «simple» «redirection» ¦ «wrapper» «simple»
    «shell» «'list» ¦ «search» ¦ «scripted» ¦ «stateChange» ¦ true ¦ false ¦ [ «condition» ] ¦ echo «noise»`,
  reader: `4×cat ¦ head -n 2 ¦ wc -l ¦ sort ¦ uniq ¦ grep alpha ¦ grep -r alpha ¦ ls ¦ sed p ¦ tac ¦ rg alpha`,
  wrapper: `env ¦ env CI=«value» ¦ env -i ¦ env -u PATH ¦ env -C «directory» ¦ time ¦ timeout 5 ¦ nice ¦ nohup ¦ command ¦ builtin
    exec ¦ stdbuf -oL ¦ CI=«value» ¦ LC_ALL=C.UTF-8 ¦ command -p`,
  shell: `2×bash -c ¦ 2×sh -c ¦ bash -euc ¦ bash -xc ¦ bash -lc ¦ zsh -c`,
  redirection: `2×2>/dev/null ¦ 2×2>&1 ¦ >/dev/null ¦ >&2 ¦ 2×<«file» ¦ <«directory» ¦ <<<«expansion» ¦ «descriptor»>«target»
    «descriptor»<«file» ¦ «descriptor»>&- ¦ «descriptor»<&«descriptor» ¦ <&- ¦ &>«target» ¦ «redirection» «redirection»`,
  descriptor: `1 ¦ 2 ¦ 0 ¦ 3 ¦ 63 ¦ 99999`,
  document: `«reader» <<«delimiter»⏎«line»⏎«line»⏎E⏎true ¦ cat <<«delimiter» | «simple»⏎«line»⏎E⏎true`,
  delimiter: `E ¦ 'E' ¦ "E" ¦ \\E ¦ -E ¦ -'E'`,
  line: `3×alpha ¦ «expansion» ¦ $(./mark) ¦ \`./mark\` ¦ \\$(./mark) ¦ x\\ ¦ \tE ¦ ./mark ¦ ' ¦ «noise»`,

  stateChange: `3×«name»=«file» ¦ 3×cd «directory» ¦ cd -P «directory» ¦ cd - ¦ cd .. ¦ pushd «directory» ¦ popd ¦ «name»+=«text» ¦ f=«'glob»
    unset «name» ¦ export CI=«file» ¦ set -- «file» «file» ¦ shift ¦ set -e ¦ set -x ¦ read -r «name» ¦ f=$(«listing»)
    exit ¦ exec «redirection» ¦ «stateChange»«separator»«stateChange»`,
  stateUse: `4×«reader» "$«name»" ¦ «reader» $«name» ¦ «reader» "$f«suffix»" ¦ 2×«reader» ../a.txt ¦ «reader» "$@" ¦ «reader» "$1"
    «reader» <"$«name»" ¦ «reader» * ¦ «reader» "$PWD/../a.txt" ¦ echo "$«name»" ¦ cd "$f" && «reader» a.txt`,
  suffix: `/a.txt ¦ «outside»/a.txt ¦ /../a.txt ¦ /../../../a.txt ¦ .txt`,

  listing: `4×«find» ¦ ls «directory» ¦ ls -d «glob» ¦ ls -A ¦ git ls-files «filter» ¦ git ls-files «directory» ¦ rg --files «directory»
    grep -rl alpha «directory» ¦ echo «file» ¦ printf '%s\\n' «file» «text» ¦ 2×«listing» | «lineFilter» ¦ «listing» «redirection»`,
  lineFilter: `sort ¦ head -2 ¦ tail -n 1 ¦ grep -v x ¦ cat ¦ uniq ¦ grep -o a.txt ¦ head -c 9 ¦ sort -z ¦ uniq -c`,
  consumer: `2×«listing» | xargs «reader» ¦ «listing» | xargs «xargsFlag» -I{} «reader» «placeholder»
    «find» -print0 | xargs -0 «reader» ¦ 2×«find» -exec «reader» «placeholder» \\; ¦ «find» -exec «reader» {} +
    «find» -exec sh -c «'stateUse» _ {} \\; ¦ «listing» | while «read»; do «stateUse»; done ¦ «listing» | { «read»; «stateUse»; }
    for f in $(«listing»); do «stateUse»; done ¦ f=$(«listing»); «stateUse»`,
  xargsFlag: `3×∅ ¦ -d '\\n' ¦ -r ¦ -n1 ¦ -0 ¦ -E a.txt`,
  placeholder: `3×{} ¦ {}«suffix» ¦ src/{} ¦ {} {}`,
  read: `2×read -r f ¦ read f ¦ IFS= read -r f ¦ read -r f x ¦ read -rn 3 f ¦ IFS=/ read -r f`,
};
