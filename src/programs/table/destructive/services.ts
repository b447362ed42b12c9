// Clients of hosted services. Their subcommands are checked for destructive verbs, so few need explicit forms.
// `;` separates patterns and `|` alternatives. `!` marks an absent flag, `_` is any word, and `...` any words.
// `../../destructive/pattern.ts` defines the full syntax.
import { FRAMEWORK_DATABASE_FORM } from "./development.ts";
import { type DestructiveEntry, defineIrreversibleForm } from "../../destructive/entry.ts";

export const SERVICES: DestructiveEntry[] = [
  {
    names: `heroku fly flyctl vercel vc netlify ntl railway render firebase wrangler cf dokku kamal modal convex eas koyeb
      platform upsun appwrite eb copilot-aws shopify sanity contentful`,
    verbCheckMode: "service",
    description: "the hosted application's resources or data",
    harmlessPatterns: "plugins.*|logs|dev|run|deploy; completion.*",
    remoteCommands: "ssh console -C|--command=.+",
    forms: [
      FRAMEWORK_DATABASE_FORM,
      defineIrreversibleForm(
        "the hosted application's resources or data",
        "down; pg:backups:restore|pg:copy|pg:push|config:unset|env:unset; secrets unset; import --replace.*; ... time-travel restore; volume detach; app stop; secret create --force",
      ),
    ],
    examples: {
      destructive: [
        "heroku pg:reset DATABASE_URL",
        "fly volumes destroy vol_1",
        "npx wrangler d1 execute shop --command 'DELETE FROM users'",
        "firebase firestore:delete --all-collections",
        "vercel env rm TOKEN",
        "heroku run rails db:drop",
        "heroku pg:psql -c 'DROP TABLE users'",
      ],
      harmless: ["vercel deploy", "wrangler kv key get delete"],
    },
  },
  {
    names: "vault bao op doppler infisical bw bws chamber akeyless sops berglas aws-vault",
    verbCheckMode: "service",
    description: "stored secrets",
    harmlessPatterns: "run|exec|read|configure; kv put|patch; clear",
    forms: [
      defineIrreversibleForm("stored secrets", "secrets|auth|audit disable; secrets unset; ... snapshot restore"),
    ],
    examples: {
      destructive: ["vault kv destroy -versions=1 secret/a", "vault secrets disable kv", "op item delete db"],
      harmless: ["vault kv list secret"],
    },
  },
  {
    names: `fastly flarectl cloudflared cli53 dnscontrol akamai bunny deck kongctl apigeecli tyk certbot tailscale
      crane skopeo regctl oras jf jfrog circleci jenkins-cli jcli gitlab-runner gitlab-ctl
      gitlab-rake gitlab-backup buildkite-agent bk drone travis
      tkn argo sentry-cli datadog-ci dog dogshell newrelic pd grafana-cli grr amtool promtool mimirtool logcli honeycomb
      stripe braintree square paddle twilio sendgrid mailgun postmark resend ldcli split flipt unleash flagsmith auth0
      okta kcadm hf huggingface-cli wandb mlflow dvc airflow prefect dagster`,
    verbCheckMode: "service",
    description: "the service's resources or data",
    harmlessPatterns: "plugins|config|trigger|listen|fixtures; cache",
    forms: [
      defineIrreversibleForm(
        "the service's resources or data",
        "gateway sync; sync -s|--state; subscriptions? cancel; ... roll; cleanse; (?:gitlab:backup:)?restore; gc -c|--cloud",
      ),
    ],
    examples: {
      destructive: ["stripe customers delete cus_1", "fastly purge --all", "twilio api:core:keys:remove --sid 1"],
      harmless: ["stripe trigger customer.deleted", "sentry-cli releases list"],
    },
  },
  {
    names: "ldapdelete",
    forms: [defineIrreversibleForm("directory entries", "!-n")],
    examples: { destructive: ["ldapdelete -r ou=people,dc=example"] },
  },
];
