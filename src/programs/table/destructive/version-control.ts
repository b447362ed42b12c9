// Destructive forms of version control systems and code hosting clients. `defineForm` takes the kind of loss, a
// description of the lost data, and patterns: `;` separates patterns, `|` alternatives, and `!` marks an absent flag.
import { type DestructiveEntry, defineForm, defineIrreversibleForm } from "../../destructive/entry.ts";

const PUSH = "push|send-pack|http-push";

export const VERSION_CONTROL: DestructiveEntry[] = [
  {
    names: "git",
    forms: [
      defineIrreversibleForm(
        "commits on the remote",
        String.raw`${PUSH} -f|--force !-n; ${PUSH} ... \+.+ !-n; subtree push ... \+.+`,
      ),
      defineIrreversibleForm("branches or tags on the remote", `${PUSH} -d|--delete|--prune !-n; ${PUSH} ... :.+ !-n`),
      defineIrreversibleForm(
        "every remote ref that differs from this repository",
        String.raw`${PUSH} --mirror !-n; push -c=remote\..*\.mirror.* !-n`,
      ),
      defineForm("defaultBranch", "commits on the remote's default branch", `${PUSH} --force-with-lease !-n`),
      defineIrreversibleForm(
        "the repository's history",
        "filter-branch; filter-repo !--analyze; lfs migrate import|export",
      ),
      defineIrreversibleForm(
        "unreachable commits and the means to recover them",
        "reflog expire|delete|drop !-n; gc --prune=now|all; prune !-n; lfs prune -f|--force",
      ),
      defineIrreversibleForm(
        "uncommitted changes in another work tree",
        "worktree remove -f|--force; submodule deinit -f|--force",
      ),
      defineForm("ignoredFiles", "untracked and ignored files", "clean -x|-X; clean -ff[a-z]*|-[a-z]ff[a-z]*"),
      defineForm("untrackedFiles", "untracked files", "clean -f|--force; clean !-i"),
      defineForm(
        "workTree",
        "uncommitted changes",
        `reset --hard|--merge; checkout|switch -f|--force; checkout ... _ --; checkout --pathspec-from-file;
        restore !--staged; restore --worktree; rm -f|--force !--cached !-n; checkout-index -f|--force;
        read-tree --reset -u; checkout -p|--patch; submodule update -f|--force; mv -f|--force`,
      ),
      defineForm(
        "workTree",
        "the conflict resolutions made so far",
        "merge|rebase|cherry-pick|revert|am --abort|--skip",
      ),
      defineForm("workTree", "uncommitted changes", "checkout _ .+ !-- !-b|-B|--orphan|-t|--track"),
      defineForm("checkout", "uncommitted changes", "checkout .+ !--"),
      defineForm("repository", "the tag", "tag -d|--delete|-f|--force"),
      defineForm("repository", "stashed changes", "stash drop|clear"),
      defineForm(
        "repository",
        "commits that only this branch holds",
        "branch -D|-M|-C; checkout -B; switch -C; branch -f|--force; update-ref -d|--delete; update-ref refs/heads/.+; fetch ... \\+[^*]+:(?!refs/remotes/).+; fetch ... [^*]+:(?!refs/remotes/).+ -f|--force",
      ),
    ],
    examples: {
      destructive: [
        "git push -uf origin topic",
        "git push origin :topic",
        "git push origin +main",
        "git send-pack --force ../outside topic",
        "git subtree push -P docs origin +pages",
        "git push --force-with-lease",
        "git push --force-with-lease origin HEAD:master",
        "git -C src reset --har HEAD~1",
        "git checkout .",
        "git checkout main a.txt",
        "git checkout HEAD~1 -- gone.txt",
        "git switch --discard-changes main",
        "git restore -SW a.txt",
        "git clean -xdf",
        "git stash drop",
        "git rebase --abort",
        "git tag -d v1",
        "git checkout main gone.txt",
        "git submodule update --force",
        "git fetch origin +main:main",
        "git branch --delete --force topic",
        "git reflog expire --expire=now --all",
        "git gc --prune=now",
        "git filter-repo --path src",
        "git worktree remove --force ../outside",
      ],
      harmless: [
        "git push --force-with-lease origin topic",
        "git push -nf",
        "git checkout -b topic main",
        "git checkout release-1.2b",
        "git restore --staged a.txt",
        "git reset --soft HEAD~1",
        "git rm a.txt",
        "git branch -d topic",
        "git stash pop",
        "git rebase --continue",
        "git checkout --track origin/topic",
        "git fetch origin +refs/heads/a:refs/remotes/origin/a",
        "git commit -m 'reset --hard; drop table users'",
      ],
    },
  },
  {
    names: "hg sl svn jj bzr fossil p4",
    forms: [
      defineForm("repository", "uncommitted changes", "revert; purge|clean; update|up|checkout -C|--clean"),
      defineIrreversibleForm("committed history", "strip|obliterate; delete|del|rm|remove .*://.*; push -f|--force"),
    ],
    examples: { destructive: ["hg revert --all", "svn rm https://example.com/trunk"], harmless: ["svn status"] },
  },
  {
    names: "gh glab tea hub",
    verbCheckMode: "service",
    description: "the hosted repository data that it deletes",
    forms: [defineIrreversibleForm("commits on the remote", "repo sync --force")],
    harmlessPatterns: "alias|extension|ext|config|cache|search|browse|pr; mr (?!delete).*; issue edit|close; api",
    embeddedLanguages: ["http"],
    examples: {
      destructive: [
        "gh repo delete owner/shop --yes",
        "gh -R owner/shop release delete v1",
        "gh secret remove TOKEN",
        "gh api -X DELETE repos/owner/shop",
        "glab variable delete TOKEN",
        "glab mr delete 1",
      ],
      harmless: ["gh pr merge 1 --delete-branch", "gh issue create --title delete", "gh pr edit 1 --remove-label x"],
    },
  },
];
