// Command templates for the warm-up. They are only evaluated, never run, and name no path outside its temporary home.
// They must vary as real commands do: V8 discards optimised code on reaching a new branch or object shape.
// A word in capitals, such as `FILE`, is a parameter that `commands.ts` replaces with a sample value.

export const COMMON_TEMPLATES = String.raw`git status --short
git status
git -C DIRECTORY status -sb
git log --oneline -5 main..HEAD
git log -1 --format='%h %s' -- FILE
git diff --stat HEAD~1 -- FILE
git diff FILE
git diff --cached --name-only
git --no-pager show HASH --stat
git show main:src/a.ts
git branch --show-current
git rev-parse HEAD
git grep -n "name" -- '*.ts'
git ls-files DIRECTORY
git fetch origin main
git add FILE FILE
git add -A
git commit -m "TEXT"
git push -u origin NAME
git checkout -b fix/NAME
git checkout -- FILE
git stash
gh pr view NUMBER --json title,state --jq '.title'
gh api repos/a/b/issues/NUMBER
gh pr create --title "TEXT" --body "TEXT"
ls -la src/*.ts
ls DIRECTORY
ls -la DIRECTORY 2>/dev/null
pwd
which node
cat FILE
cat FILE 2>/dev/null
sed -n 'NUMBER,NUMBERp' FILE
sed -n '/^class /,/^}/p' FILE
sed -i 's/NAME/NAME = 1/g' FILE
nl -ba FILE
head -n 20 FILE
tail -f FILE
wc -l FILE FILE
diff -u FILE FILE
grep -n "NAME\|class NAME" FILE
grep -A5 -B 2 -E 'a|b' FILE
grep -rn "NAME" DIRECTORY --include="*.ts"
grep -rl name .
rg -n 'NAME|fn NAME\(' DIRECTORY FILE -g '!*.json'
rg --files DIRECTORY
rg "NAME" --type ts
find DIRECTORY -maxdepth 2 -type f -name "*.ts"
find . -name '*.md' -not -path '*/node_modules/*' -exec wc -l {} +
jq -r '.name' package.json
cd DIRECTORY
echo "exit: $?"
echo '--- tests ---'
printf '%s\n' "$HOME"
sleep 5
test -d DIRECTORY
mkdir -p build/out
cp FILE build/
mv FILE src/b.ts
rm -rf build
rm FILE
chmod +x FILE
npm test -- FILE 2>&1
npm run NAME 2>&1
npm install
pnpm --filter web lint
yarn test
bun test FILE
npx tsc --noEmit > build/log.txt 2>&1
npx vitest run FILE --reporter=dot
node -e "console.log(require('./package.json').name)"
python3 -c "import json; print(1)"
python -m pytest -q FILE
uv run ruff check DIRECTORY
.venv/bin/python FILE
cargo test --lib -p a NAME 2>&1
go test ./... -run TestA -count=1
make check
bash -c 'cat FILE'
docker compose ps
docker exec db psql -c "SELECT 1"
kubectl get pods -n web
curl -s https://example.com/NAME/NAME
curl -sS -X POST http://localhost:3000/a -d '{"a":1}'
ps aux
CI=1 timeout 60 ./scripts/test.sh --all
export NODE_ENV=test
custom-tool list --format=json
cd PROJECT
cd PROJECT/DIRECTORY
cat PROJECT/NAME/NAME.md
ls PROJECT/NAME/
python NAME.py
python3 FILE --NAME=NUMBER
node FILE
npm run build
pytest FILE -k NAME
task run NAME:NAME
git diff main...HEAD --stat
git log --oneline -NUMBER
git show HASH -- FILE
git status -sb
gh pr checks NUMBER --repo NAME/NAME
gh run list --branch NAME --limit 5 --json status,url
grep -r "NAME" FILE
grep -n "TEXT" FILE FILE
sed -n 'NUMBER,NUMBERp' FILE
rg -n "NAME|NAME.*NAME" FILE DIRECTORY
echo "=== TEXT ==="`.split("\n");

export const RARE_TEMPLATES = String.raw`for name in a b; do echo "$name"; done
for file in src/*.ts; do head -1 "$file"; done
if [ -f FILE ]; then cat FILE; fi
name=$(git rev-parse HEAD)
cat "$FILE_NAME"
ls src/{a,b}.ts
(cd DIRECTORY && ls)
{ cat FILE; ls; } >> build/log.txt
while read -r line; do echo "$line"; done < FILE
for index in $(seq 1 3); do sleep 2; done
for name in a b; do cat src/$name.ts; done
directory=DIRECTORY; ls "$directory"/*.ts $directory
git diff $(git merge-base HEAD main)..HEAD -- ':!*.lock'
git log -p -3 --follow FILE
git show 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b
git diff HEAD
wc -l $(find src -name '*.ts')
ls -R DIRECTORY
ls build/*.js
cat ~/.config/tool/*/settings.json
cat .env
grep -n "name(\"a\", \$b)" FILE
echo "$name:8080 $(date +%s) $((1 + 2))"
time npm test &
! grep -q a FILE
kill %1 &> build/log.txt
PATH="$HOME/bin:$PATH" go vet ./...
env NODE_ENV=test npm exec -- jest --testPathPattern='a.*b'
./scripts/a-script-with-a-long-name.sh --input test/unit/fixtures/first/second/third/fourth/a.json --output build/a.json
npx eslint src/**/*.ts
ls -d src/[a-c]* 2>/dev/null | xargs -I{} basename {}
git diff main...HEAD -- . ':!build'
git diff HEAD~2^ -- FILE
git diff --check
git diff .env
git rebase --onto origin/main HASH
git cat-file -t HASH
git remote show origin
git push
git push --force-with-lease
git stash && git checkout origin/main && git checkout -
git fetch && git log -1 --format='%H%n%s' origin/main
git -C ../other show NAME:NAME/a.json
git reset --hard HASH
git add "a b.txt" && git commit -m "feat(NAME): TEXT"
ssh -i ~/.ssh/NAME deploy@example.com "cd NAME && docker compose logs --tail 5 | grep -c NAME"
ssh example.com "echo $NAME > $(hostname).txt"
bun run FILE --help
bun -e 'const rows = db.query("SELECT 1").all(); console.log(rows)'
node --input-type=module -e "import { a } from './a.js'; console.log(a * 2, '*')"
python3 -X dev -c "pass"
uv run --python 3.13 ~/NAME/NAME.py
cat .claude/settings.json .mcp.json
cat ~/NAME/NAME/NAME.txt | python3 -c "import sys, json; print(json.load(sys.stdin)['a'])"
gh pr view NUMBER --json reviews --jq '.reviews[] | select(.state == "A") | "\(.id)\n\(.body)"'
gh api graphql -f query='{ viewer { login } }'
curl -L --fail -H "Authorization: Bearer $TOKEN" https://example.com/NAME/HASH/NAME?page=2
kill $(lsof -ti :NUMBER) 2>/dev/null; npm start &>/dev/null &
for id in HASH HASH; do git log -1 --format=%s $id; done
for id in $(gh api repos/a/b/issues --jq '.[].id'); do gh api "repos/a/b/issues/$id" --jq .title; done
for file in src/*.ts; do name=$(basename "$file"); echo "$(basename $file): $name $(wc -l < $file)"; done
for file in "src/a.ts" "src/b.ts"; do [ -f "$file" ] && echo "$file" || continue; done
for id in $(git log --format=%h -3); do text=$(git show -s $id | grep -o a); if [ -n "$text" ]; then echo "$text"; fi; done
git log --format="%h %s" -5 | while read line; do id=$(echo $line | cut -d' ' -f1); git show --stat $id; done
[ -f FILE ] && echo "" && wc -c < FILE || echo "missing"
case "$1" in a) ls ;; *) pwd ;; esac
DEBUG=1 NAME=NAME npm test
env PATH=~/NAME/NAME/NAME/NAME/NAME/NAME/bin:$PATH pnpm run NAME
rm -f NAME.db NAME.db-wal && timeout 5 yarn run NAME:NAME || true
go test -tags=NAME ./NAME -run "NAME$" -v
sed -i "/a\['b'\]/a \\    NAME = 1" FILE
find PROJECT -type f \( -name "*.md" -o -name "*.txt" \)
du -sh . --exclude NAME
sudo make install`.split("\n");

/** Each must come last in a command line, because it may end in a here-document. */
export const MULTILINE_TEMPLATES = [
  "# List the files\nls -l \\\n  FILE",
  "python3 - <<'EOF'\nprint(1)\nEOF",
  "cat > notes.txt <<EOF\na – b\nEOF",
  "cat <<'EOF' > NAME.py\nimport os\n\n# TEXT\nprint(f\"{os.getpid()}\")\nEOF",
  "git commit -m \"$(cat <<'EOF'\nTEXT\n\nTEXT\nEOF\n)\"",
  'gh api repos/a/b/pulls/NUMBER/comments -f body="TEXT \\`NAME\\`\nTEXT"',
];

/** Commands that follow a `|`. */
export const FILTER_TEMPLATES = String.raw`head -NUMBER
head -n 20
tail -NUMBER
tail -n 5
grep -v '^#'
grep -iE "NAME|NAME"
sort -u
wc -l
sed -n 'NUMBER,NUMBERp'
jq .
awk '{print $1}'
xargs grep -l a`.split("\n");
