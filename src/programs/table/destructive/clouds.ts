// Destructive forms of container, cluster, infrastructure and cloud tools.
// `;` separates patterns and `|` alternatives. `!` marks an absent flag, `_` is any word, and `...` any words.
// `../../destructive/pattern.ts` defines the full syntax.
import { type DestructiveEntry, defineIrreversibleForm } from "../../destructive/entry.ts";

const VOLUMES = "the data in container volumes";
const CLOUD_RESOURCES = "cloud resources and their data";
const INFRASTRUCTURE = "the managed infrastructure and its data";
const OBJECTS = "stored objects";

export const CLOUDS: DestructiveEntry[] = [
  {
    names: "docker podman nerdctl finch docker-compose podman-compose",
    forms: [
      defineIrreversibleForm(
        VOLUMES,
        `volume rm|remove|prune; system prune --volumes; down|rm -v|--volumes; compose|container down|rm -v|--volumes;
        system|machine reset|rm; up -V|--renew-anon-volumes; compose up -V|--renew-anon-volumes`,
      ),
      defineIrreversibleForm(
        "every stopped container or unused image, including those of other projects",
        `system|container|pod|network|image prune; rm|rmi -a|--all; rm|rmi \0; container|image|pod rm -a|--all; container|image rm \0; ... down --rmi=all`,
      ),
      defineIrreversibleForm("containers or images on another host", "rm|rmi -f|--force -H|--host|--context"),
      defineIrreversibleForm("swarm services or secrets", "stack|service|secret|config|node rm|remove; swarm leave"),
    ],
    examples: {
      destructive: [
        "docker volume rm data",
        "docker compose -f a.yml down -v",
        "docker-compose down --volumes",
        "docker system prune -af",
        "docker container rm -f $(docker ps -aq)",
        "docker exec db psql -c 'DROP TABLE users'",
        "docker compose exec db rm -rf /var/lib/mysql",
      ],
      harmless: [
        "docker compose down",
        "docker rm -f test-db",
        "docker run --rm -v data:/data alpine ls",
        "docker exec web rm -rf /tmp/x",
        "docker builder prune",
      ],
    },
  },
  {
    names: "kubectl oc k microk8s k3s kubecolor",
    forms: [
      defineIrreversibleForm(
        "cluster resources and their data",
        String.raw`delete (?!(?:pods?|po|jobs?)(?:/|$)).*; delete ... (?!pods?/|po/|jobs?/)\w+/.*; delete --all|-l|--selector|-A|--all-namespaces|--force|-f|--filename|-k|--kustomize;
        kubectl delete; delete-project|reset; drain; replace|apply --force|--prune`,
      ),
    ],
    examples: {
      destructive: [
        "kubectl -n shop delete pvc data",
        "kubectl delete pods --all",
        "kubectl delete -f app.yaml",
        "kubectl delete pod/a pvc/b",
      ],
      harmless: ["kubectl delete pod web-1", "kubectl delete ns shop --dry-run=client", "kubectl apply -f app.yaml"],
    },
  },
  {
    names: "helm helmfile flux argocd istioctl linkerd skaffold kapp",
    verbCheckMode: "service",
    description: "the release's cluster resources",
    harmlessPatterns: "repo|plugin|template|search; upgrade|install",
    forms: [
      defineIrreversibleForm(
        "the release's cluster resources",
        "uninstall|un; app sync --prune; upgrade|rollback --force|--force-replace",
      ),
    ],
    examples: {
      destructive: ["helm uninstall shop", "helm -n shop delete web", "argocd app delete shop"],
      harmless: ["helm repo remove stable", "helm upgrade shop . --reset-values"],
    },
  },
  {
    names: "terraform tofu terragrunt pulumi cdk cdktf sst serverless sls sam copilot-cli amplify vagrant atmos",
    remoteCommands: "ssh -c|--command=.+",
    verbCheckMode: "service",
    description: INFRASTRUCTURE,
    harmlessPatterns: "plan|preview|diff; run-all|terraform plan; config|plugin|box",
    forms: [
      defineIrreversibleForm(
        INFRASTRUCTURE,
        "apply -destroy|--destroy|-replace|--replace; down; taint|force-unlock; state push; terraform clean",
      ),
    ],
    examples: {
      destructive: [
        "terraform -chdir=prod destroy",
        "terraform apply -destroy",
        "terraform state rm a.b",
        "sls remove",
        "vagrant ssh -c 'rm -rf /srv'",
      ],
      harmless: ["terraform plan -destroy", "terraform apply"],
    },
  },
  {
    names: "ansible",
    forms: [defineIrreversibleForm("data on the managed hosts", String.raw`-a|--args=.*state=absent.* !-C|--check`)],
    remoteCommands: "!-C|--check -a|--args=.+",
    examples: {
      destructive: ["ansible all -m file -a 'path=/srv state=absent'", "ansible db -m shell -a 'dropdb shop'"],
      harmless: ["ansible all -m ping"],
    },
  },
  {
    names: "ansible-playbook",
    verbCheckMode: "script",
    description: "data on the managed hosts",
    forms: [defineIrreversibleForm("data on the managed hosts", "-e|--extra-vars=.*state=absent.* !-C|--check")],
    harmlessPatterns: "-C|--check|--syntax-check|--list-.*",
    examples: { destructive: ["ansible-playbook destroy.yml"], harmless: ["ansible-playbook site.yml"] },
  },
  {
    names: "aws awslocal",
    verbCheckMode: "service",
    description: CLOUD_RESOURCES,
    harmlessPatterns: "configure; _ _ help; s3 cp|ls|presign; _ reset-.*",
    forms: [
      defineIrreversibleForm(OBJECTS, "s3 sync --delete; s3 mv s3:.* --recursive"),
      defineIrreversibleForm(
        CLOUD_RESOURCES,
        `_ close-account|release-address|disable-key|leave-organization;
        _ change-resource-record-sets --change-batch=.*DELETE.*; _ batch-write-item --request-items=.*DeleteRequest.*`,
      ),
    ],
    examples: {
      destructive: [
        "aws --profile prod ec2 terminate-instances --instance-ids i-1",
        "aws s3 rm s3://shop --recursive",
        "aws s3 sync . s3://shop --delete",
        "aws ecr batch-delete-image --repository-name shop",
        "aws kms schedule-key-deletion --key-id 1",
        "aws athena start-query-execution --query-string 'DROP TABLE a'",
      ],
      harmless: [
        "aws s3 cp a.txt s3://shop/delete",
        "aws ec2 terminate-instances --dry-run",
        "aws kms cancel-key-deletion --key-id 1",
        "aws lambda invoke --function-name delete out.json",
      ],
    },
  },
  {
    names: "gsutil s3cmd s5cmd mc mcli azcopy b2 ossutil hdfs hadoop",
    verbCheckMode: "service",
    description: OBJECTS,
    harmlessPatterns: "cp|copy|put|alias; -n",
    forms: [
      defineIrreversibleForm(
        OBJECTS,
        `rsync -d !-n; mirror --remove; sync --delete.*; dfs|fs -rm|-rmr|-expunge; namenode -format; -m rm|rb`,
      ),
    ],
    examples: {
      destructive: ["gsutil -m rm -r gs://shop", "mc rb --force prod/shop", "azcopy remove https://a.example.com/b"],
      harmless: ["gsutil cp a.txt gs://shop"],
    },
  },
  {
    names: `gcloud az azd doctl hcloud linode-cli linode vultr-cli scw oci ibmcloud aliyun openstack civo exo yc ovhai
      eksctl kops kubeadm kind k3d minikube talosctl rancher clusterctl nomad consul ceph rbd rados virsh vboxmanage
      VBoxManage multipass lxc incus limactl colima qm pct govc databricks`,
    verbCheckMode: "service",
    description: CLOUD_RESOURCES,
    harmlessPatterns: "config|components|extension|auth|topic; account clear",
    remoteCommands: "... ssh --command=.+; ... run-command invoke --scripts=.+",
    embeddedLanguages: ["http"],
    forms: [
      defineIrreversibleForm(
        CLOUD_RESOURCES,
        `storage rsync --delete-unmatched-destination-objects; deployment _ create --mode=complete; undefine; down;
        ... stop -purge; ... snapshot restore; sql backups restore`,
      ),
    ],
    examples: {
      destructive: [
        "gcloud --project shop run services delete web",
        "gcloud storage rm -r gs://shop",
        "az storage blob delete-batch -s shop",
        "az rest --method delete --url https://example.com/a",
        "eksctl delete cluster shop",
        "gcloud compute ssh web --command 'rm -rf /srv'",
        "az devops invoke --http-method DELETE --area git",
      ],
      harmless: ["gcloud compute instances describe delete", "az group create --name delete", "gcloud config unset a"],
    },
  },
];
