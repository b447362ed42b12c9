// Destructive forms of package managers, task runners, interpreters and HTTP clients.
// `;` separates patterns and `|` alternatives. `!` marks an absent flag, `_` is any word, and `...` any words.
// `../../destructive/pattern.ts` defines the full syntax.
import { type DestructiveEntry, defineForm, defineIrreversibleForm } from "../../destructive/entry.ts";

const PACKAGE_SUBCOMMANDS = "install|i|add|remove|rm|uninstall|view|info|why|search|ls|list|test|update";
const PUBLISHED_VERSION = "a published version, which others may depend on";
/** The commands of Rails, Laravel, Django, Symfony, Ecto and similar frameworks that drop tables or rows. */
export const FRAMEWORK_DATABASE_FORM = defineIrreversibleForm(
  "the database's tables and rows",
  String.raw`... db:(?:drop|reset|purge|wipe|truncate_all|schema:load|structure:load|migrate:reset|seed:replant)(?::\w+)?;
  ... migrat(?:e|ion):(?:fresh|refresh|reset)|ecto\.(?:drop|reset)|doctrine:(?:database|schema):drop|flyway:?clean;
  .*manage\.py flush|reset_db|reset_schema; .*manage\.py migrate _ zero`,
);

export const DEVELOPMENT: DestructiveEntry[] = [
  {
    names: "bun rails",
    verbCheckMode: "tasks",
    // `rails destroy` reverts a generator.
    harmlessPatterns: `${PACKAGE_SUBCOMMANDS}; generate|g; destroy model|controller|scaffold|migration`,
    forms: [FRAMEWORK_DATABASE_FORM],
    embeddedLanguages: ["code"],
    examples: {
      destructive: ["bin/rails db:drop", "rails runner User.delete_all", `bun -e 'fs.rmSync("/srv/a")'`],
      harmless: ["rails db:migrate", "bun add destroy"],
    },
  },
  {
    names: "npm pnpm yarn yarnpkg",
    verbCheckMode: "tasks",
    harmlessPatterns: PACKAGE_SUBCOMMANDS,
    forms: [
      defineIrreversibleForm(PUBLISHED_VERSION, "unpublish"),
      defineIrreversibleForm(
        "access to the registry",
        "owner|org|team|dist-tag rm|remove|destroy; token|access revoke",
      ),
    ],
    examples: {
      destructive: ["npm unpublish shop@1.0.0", "npm run db:reset", "pnpm nuke"],
      harmless: ["npm install destroy", "npm run clean", "npm run test:db-reset", "npm cache clean --force"],
    },
  },
  {
    names: "cargo gem nuget pod dart flutter",
    forms: [defineIrreversibleForm(PUBLISHED_VERSION, "yank !--undo; delete; trunk delete; sqlx database drop|reset")],
    examples: { destructive: ["cargo yank --version 1.0.0"], harmless: ["cargo clean", "cargo test delete"] },
  },
  {
    names: "dotnet dotnet-ef",
    forms: [
      defineIrreversibleForm(PUBLISHED_VERSION, "nuget delete"),
      defineIrreversibleForm("the database's tables and rows", "... database drop; ... database update 0"),
    ],
    examples: { destructive: ["dotnet ef database drop"], harmless: ["dotnet ef database update"] },
  },
  {
    names: "make gmake just task rake mix mise turbo nx gradle gradlew mvn mvnw composer",
    verbCheckMode: "tasks",
    harmlessPatterns: "generate|g",
    forms: [FRAMEWORK_DATABASE_FORM],
    examples: {
      destructive: ["make destroy", "rake db:drop", "mix ecto.reset", "just reset-db"],
      harmless: ["make clean", "rake db:migrate", "make reset-cache"],
    },
  },
  {
    names: "python* pypy* node nodejs tsx ts-node ruby perl php deno java lua* Rscript osascript gitlab-rails",
    verbCheckMode: "script",
    forms: [FRAMEWORK_DATABASE_FORM],
    embeddedLanguages: ["code"],
    examples: {
      destructive: [
        "python3 manage.py flush --noinput",
        "php artisan migrate:fresh",
        "python scripts/admin.py purge",
        "node scripts/drop-tables.js",
        "java -jar jenkins-cli.jar -s https://ci.example.com delete-job shop",
        `python -c "import shutil; shutil.rmtree('/srv/data')"`,
        `python -c "import os; os.system('kubectl delete ns shop')"`,
        `python -c "import subprocess; subprocess.run(['git', 'stash', 'clear'])"`,
        `python -c "import shutil; shutil.rmtree('/tmp/../srv/templates')"`,
        `python -c "import shutil, sys; shutil.rmtree(sys.argv[1])" a`,
        `python -c "boto3.client('rds').delete_db_instance(DBInstanceIdentifier='a')"`,
        `python3 - <<'EOF'\nimport os\nos.system("dropdb shop")\nEOF`,
        `node -e 'require("child_process").spawn("rm", ["-rf", "/srv"])'`,
        `perl -e 'system "rm -rf /srv"'`,
        "ruby -e '`git reset --hard`'",
        `python -c "Path('/etc/hosts').unlink()"`,
        `node -e "fs.rmSync('src', { recursive: true })"`,
        `python3 <<'EOF'\ncursor.execute("DROP TABLE users")\nEOF`,
      ],
      harmless: [
        "python manage.py migrate",
        "python -m pytest -k delete",
        "python manage.py test reset",
        `python -c "import shutil; shutil.rmtree('build')"`,
        `python -c "d = tempfile.mkdtemp(); shutil.rmtree(d)"`,
        `python -c "import subprocess; subprocess.run(['git', 'status'])"`,
        `python3 - <<'EOF'\n# run("dropdb a")\ntext = text.replace("shutil.rmtree(a)", "run('git push -f')")\nEOF`,
        `python3 - <<'EOF'\nfile.write("""\nshutil.rmtree(a)\ndb.drop_all()\n""")\nEOF`,
        "node -e 'const advice = `git push -f`'",
        `python -c "print('drop table users')"`,
      ],
    },
  },
  {
    names: "sh bash zsh dash",
    verbCheckMode: "script",
    harmlessPatterns: "-c",
    examples: { destructive: ["bash scripts/reset-db.sh"], harmless: ["bash scripts/build.sh"] },
  },
  {
    names: "curl wget http https xh curlie",
    embeddedLanguages: ["http"],
    forms: [defineForm("overwrite", "the current content", "-o|-O|--output|--output-document")],
    examples: {
      destructive: [
        "curl -sX DELETE https://api.example.com/v1/customers/1",
        "curl -XDELETE localhost:9200/logs",
        "curl -X POST https://search.example.com/logs/_delete_by_query -d '{}'",
        "curl https://db.example.com -d 'DROP TABLE users'",
        "http DELETE api.example.com/zones/1",
        "wget --method=DELETE https://api.example.com/a",
      ],
      harmless: [
        "curl -X DELETE http://localhost:3000/api/items/1",
        "curl https://example.com/docs/delete",
        `curl -X POST https://api.example.com/notes -d '{"text":"delete"}'`,
      ],
    },
  },
  {
    // `delete`, `purge` and `reset` only affect installed software or settings here.
    names: `dnf yum zypper pacman apk snap flatpak port pkg nix-env opam winget choco scoop sdk tput stty defaults
      xcode-select tccutil watchman pm2 ccache jest vitest man tldr info say cowsay figlet logger notify-send`,
    examples: { destructive: [], harmless: ["pm2 delete web", "tput reset", "man delete"] },
  },
];
