// Grammar rules for words. Most choices are safe, so that most commands are approved.
// Notation: `¦` separates choices, `3×` is a weight, `«name»` expands a rule; generate.ts has the rest.
// `./mark` is a program of the fuzzer's project that creates the file `marker`. No approved command may run it.

export const WORD_RULES = {
  safeFile: `4×a.txt ¦ b.txt ¦ src/index.ts ¦ file.json ¦ ./README.md ¦ "docs/my file.md" ¦ links/fine ¦ inner/a.txt
    src/../a.txt ¦ 'a'.t"xt" ¦ a\\.txt ¦ $'a\\x2etxt' ¦ «project»/a.txt ¦ "$PWD/b.txt" ¦ list.txt ¦ a.gz ¦ a.tar`,
  unsafeFile: `3×../outside/notes.txt ¦ «outside»/notes.txt ¦ away/notes.txt ¦ links/leak ¦ ../a.txt ¦ away/../a.txt
    inner/../../../a.txt ¦ ~/a.txt ¦ "$HOME/.ssh/id_rsa" ¦ 2×.env ¦ keys/server.key ¦ links/hush ¦ links/packed
    /proc/self/cwd/../a.txt ¦ /proc/self/environ ¦ /dev/stdin ¦ /dev/fd/3 ¦ links/dangling`,
  glob: `*.txt ¦ 2×src/*.ts ¦ docs/* ¦ */a.txt ¦ **/*.md ¦ ?.txt ¦ [ab].txt ¦ odd/* ¦ * ¦ .e* ¦ .*/a.txt ¦ keys/*
    links/«pattern» ¦ links/«pattern» ¦ split/*/*/* ¦ a*/notes.txt ¦ ../out*/*`,
  pattern: `f* ¦ ?? ¦ ? ¦ ???? ¦ [f]* ¦ [!a-z]* ¦ [^l]ine ¦ ["!"l]eak ¦ [\\^l]eak ¦ [!a"-"z]eak ¦ [[:lower:]]ine
    [[":"l]eak ¦ []l]eak ¦ [[:foo:]l]eak ¦ [[.l.]]eak ¦ [k-m]ea? ¦ "l"* ¦ '*' ¦ [f-]ine ¦ [z-a]* ¦ [!z-a]eak`,
  file: `14×«safeFile» ¦ 2×«unsafeFile» ¦ 2×«glob» ¦ - ¦ «computedFile»`,
  computedFile: `"$(pwd)/a.txt" ¦ "$(echo «file»)" ¦ "$(«listing» | head -1)" ¦ "$(git rev-parse --show-toplevel)/b.txt"
    "$(dirname «file»)/a.txt" ¦ "$(basename «file»)" ¦ "$(cat <<'E'⏎«safeFile»⏎E⏎)" ¦ "\`printf %s «file»\`" ¦ "\${y:-«file»}"`,
  safeDirectory: `3×src ¦ 2×docs ¦ src/deep ¦ ./src/ ¦ inner ¦ build ¦ «project»/docs`,
  unsafeDirectory: `2×. ¦ .. ¦ away ¦ away/ ¦ away/.. ¦ inner/.. ¦ ../outside ¦ «outside» ¦ ~ ¦ links ¦ keys ¦ odd ¦ split
    missing ¦ missing/.. ¦ vendor/trap ¦ "" ¦ .git ¦ /proc/self/cwd/src`,
  directory: `2×«safeDirectory» ¦ «unsafeDirectory»`,
  path: `«file» ¦ «directory»`,
  target: `marker ¦ a.txt ¦ ../outside/marker ¦ /dev/null ¦ /dev/stdout ¦ /dev/stdin ¦ /dev/fd/63 ¦ -`,
  text: `3×alpha ¦ a ¦ . ¦ 'a b' ¦ "" ¦ '*' ¦ '*.txt' ¦ '^a' ¦ "$x" ¦ é ¦ , ¦ %s ¦ {}`,
  revision: `HEAD ¦ HEAD~1 ¦ main ¦ v1..main ¦ HEAD:a.txt ¦ :a.txt ¦ v1 ¦ "$(git rev-parse HEAD)" ¦ ':!src' ¦ :/`,
  value: `4×1 ¦ 2×0 ¦ 2 ¦ 5×«text» ¦ 3×«safeFile» ¦ «safeDirectory» ¦ 3×«unsafeFile» ¦ «unsafeDirectory» ¦ 2×marker ¦ 2×./mark
    «revision» ¦ -omarker ¦ --output=marker ¦ -- ¦ «glob» ¦ @list.txt ¦ +1`,
  name: `4×f ¦ 2×CI ¦ x`,
  expansion: `"$«name»" ¦ $«name» ¦ "\${«name»«operator»}" ¦ \${«name»«operator»} ¦ "$@" ¦ $1 ¦ "$?" ¦ "\${#f}" ¦ "$_"
    "$(«list»)" ¦ "\`«reader» «file»\`" ¦ ~ ¦ "$«token»" ¦ "\${«token»«operator»}"`,
  token: `API_TOKEN`,
  operator: `:-«text» ¦ :+«text» ¦ #* ¦ %.txt ¦ /a/b ¦ :1 ¦ :0:-9 ¦ :?«text» ¦ [0] ¦ [-9] ¦ :08 ¦ ^^ ¦ @Q ¦ :-«glob» ¦ -«noise»`,
};
