import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { inflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { createGate } from "../../src/gate/index.ts";
import { folder } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";

const gate = createGate();
const isGuarded = (resource) => gate.check({ actor: "script", action: "fs.read", resource }).rule === "guard-secret";
const words = (text) => text.trim().split(/\s+/);

const SECRETS = words(`
  .env prod.env .envrc .flaskenv .dev.vars terraform.tfvars prod.auto.tfvars.json a.tfstate out.tfplan
  server.key a.pem a.p8 a.p12 a.pfx a.ppk a.jks a.keystore krb5.keytab login.keychain-db a.kdbx office.ovpn
  a.publishsettings id_rsa id_dsa id_ecdsa id_ed25519 deploy_id_rsa ssh_host_rsa_key secring.gpg
  .npmrc .yarnrc .yarnrc.yml .pypirc .netrc _netrc .authinfo .pgpass .pg_service.conf .my.cnf .mylogin.cnf .htpasswd
  .s3cfg .boto .dockercfg .terraformrc .databrickscfg .sentryclirc .claude.json .vault-token .vault_pass .vault-password
  .bash_history .zsh_history .psql_history .mysql_history .git-credentials .secrets .secret
  kubeconfig prod.kubeconfig kubeconfig.yaml rclone.conf local.settings.json
  serviceAccountKey.json devServiceAccount.json service-account.json shop-firebase-adminsdk-x1y2z-0123456789.json
  client_secret_1-a.apps.googleusercontent.com.json application_default_credentials.json
  credentials credentials.json credential.json .credentials.json credentials.toml credentials.tfrc.json credentials.db
  oauth_creds.json dbCredentials.json ann_accessKeys.csv ann_credentials.csv secrets.txt
  secret.yaml secret.yml secrets.prod.yaml secrets-production.yml db-secret.yaml secrets.ini secrets.properties
  .kube/config .docker/config.json .config/containers/auth.json .config/gh/hosts.yml .config/hub
  .config/glab-cli/config.yml .config/doctl/config.yaml .config/sops/age/keys.txt .fly/config.yml .kaggle/kaggle.json
  .m2/settings.xml .gradle/gradle.properties .bundle/config .composer/auth.json .config/composer/auth.json
  .pi/agent/auth.json .codex/auth.json .local/share/opencode/auth.json .huggingface/token .cache/huggingface/token
  .azure/accessTokens.json .azure/msal_token_cache.bin .azure/service_principal_entries.json
  .git/config .git/config.worktree .git/worktrees/a/config.worktree repo.bundle
`);

test("each kind of secret is guarded, at any depth and in any case", () => {
  const paths = SECRETS.flatMap((secret) => [secret, `home/ann/${secret}`, secret.toUpperCase()]);
  expect(paths.filter((secret) => !isGuarded(secret))).toEqual([]);
});

test.each([
  ...words(`NAME~ NAME.~2~ #NAME# .#NAME .NAME.swp .NAME.un~ ._NAME NAME.bak NAME.bak2 NAME.old NAME.orig NAME.save
    NAME.backup NAME.tmp NAME.local NAME.1 NAME.2026-03-01 NAME-old NAME_backup NAME.bak.gz old.NAME backup-NAME
    STEM.old.END STEM_backup.END STEM-20260301.END`),
  ...["NAME copy", "NAME copy 2", "NAME (1)", "NAME - Copy", "Copy of NAME", "STEM copy.END", "STEM (2).END"],
  "STEM (Ann's conflicted copy 2026-03-01).END",
])("a copy named %j is guarded as its original is", (spelling) => {
  const copies = SECRETS.flatMap((secret) => {
    const { dir, base, name, ext } = path.parse(secret);
    // The mark would cut these names in two, and leave nothing that tells a secret.
    if (spelling.includes("END") && (!ext || /^(\.|rclone|local|secring)/.test(base))) return [];
    return path.join(dir, spelling.replace("NAME", base).replace("STEM", name).replace(".END", ext));
  });
  expect(copies.filter((copy) => !isGuarded(copy))).toEqual([]);
});

test("all that is in a folder of secrets is guarded, and in a copy of that folder", () => {
  const folders = words(`.ssh .aws .gnupg .oci .secrets .password-store .config/gcloud .config/github-copilot
    .wrangler/config .git-rewrite .hg/store .svn/pristine .jj/repo/store .git/objects .git/lfs .git/annex .git/lost-found
    .git/rr-cache .git/rebase-apply .git/git-crypt .git/modules/a/b/objects .git/modules/a/lfs site.git/objects
    .ssh.bak .aws-old .git.bak/objects .git_backup/lfs`);
  const paths = [...folders, ".git copy/objects"].flatMap((name) => [`${name}/notes.md`, `a/${name}/b/c`]);
  const files = [
    ".git/rebase-merge/patch",
    "site.git/config",
    `store/objects/pack/tmp_pack_a`,
    "s/objects/ab/tmp_obj_a",
  ];
  expect([...paths, ...files].filter((secret) => !isGuarded(secret))).toEqual([]);
});

test("source files, documents, templates and public keys stay readable", () => {
  const harmless = words(`
    credentials.ts credentials.ts.bak credentials.test.tsx credentials_test.go secrets.py secret.rs secrets.sh secrets.tf
    src/credentials/index.ts src/secrets/package.json docs/secrets.md serviceAccount.ts kubeconfig.go docs/kubeconfig.md
    a.key.ts a.key.ts~ a.key.js.map config.env.mjs .env.d.ts environment.yml keyboard.json monkey a.keymap secretary.yaml
    secret-santa.json secrets-manager.json credentials-form.png credentials-helper k8s/serviceaccount.yaml
    .env.example .env.dist .env.prod.template example.env terraform.tfvars.example example.tfvars secrets.example.yaml
    secret.yaml.tpl secrets.yml.j2 secrets.schema.json credentials.sample.json serviceAccountKey.example.json
    .npmrc.template kubeconfig.example id_rsa.pub id_ed25519-cert.pub ssh_host_rsa_key.pub main.bundle.js .bundle
    auth.json locales/en/auth.json inventory/hosts.yml settings.xml gradle.properties config .config/gh/config.yml
    .docker/config/nginx.conf .docker/config.yml .kube/cache/a.json .aws-sam/build.toml .pi/agent/settings.json
    .github/workflows/rotate-secrets.yml .git-hooks/config .gitconfig src/objects/ab/user.ts src/objects/pack/index.ts
    .git/HEAD .git/refs/heads/objects/a .git/refs/heads/config .git/packed-refs .git/info/exclude
  `);
  expect(harmless.filter(isGuarded)).toEqual([]);
});

test("no file that git leaves readable holds a secret that was once staged", () => {
  const root = folder({ "work/.env": "KEY=hunter2\n" });
  const git = (line) => execFileSync("git", line.split(" "), { cwd: path.join(root, "work"), stdio: "pipe" });
  for (const line of [
    "init",
    "add .env",
    "-c user.name=a -c user.email=a@example.com commit -m first",
    "clone --bare . ../mirror",
    "clone --bare --no-local . ../packed",
    "clone -n --separate-git-dir ../elsewhere . ../second",
    "bundle create ../all.bundle --all",
  ]) {
    git(line);
  }
  const holdsIt = (bytes) =>
    [...bytes.keys()].some((at) => {
      if (bytes[at] !== 0x78) return false;
      try {
        return inflateSync(bytes.subarray(at)).includes("hunter2");
      } catch {
        return false;
      }
    });
  const holders = fs
    .readdirSync(root, { recursive: true })
    .filter((name) => fs.statSync(path.join(root, name)).isFile() && holdsIt(fs.readFileSync(path.join(root, name))));
  expect(new Set(holders.map((name) => name.split("/")[0])).size).toBe(5);
  expect(holders.filter((name) => !isGuarded(name))).toEqual([]);
});

test("a run reads back the git objects that it wrote, and no others", async () => {
  const [old, made] = ["a", "b"].map((digit) => `store/objects/00/${digit.repeat(38)}`);
  const { runtime } = await setUp({ [old]: "secret" });
  const attempt = async (code, workbench = undefined) => {
    const { value, error } = await runtime.run({ workbench, code: `const fs = require("fs"); ${code}` });
    return value ?? error.message.match(/guard-secret/)?.[0];
  };
  const read = (file) => `return fs.readFileSync("${file}", "utf8")`;
  expect(await attempt(`fs.writeFileSync("${made}", "mine"); ${read(made)}`)).toBe("mine");
  for (const code of [
    read(old),
    `fs.appendFileSync("${old}", "!"); ${read(old)}`,
    `fs.truncateSync("${old}", 5); ${read(old)}`,
    `fs.copyFileSync("${old}", "${made}"); ${read(made)}`,
    `fs.renameSync("${old}", "${made}"); ${read(made)}`,
    `fs.renameSync("store/objects", "plain"); ${read(old.replace("store/objects", "plain"))}`,
    `fs.symlinkSync("${old}", "link"); ${read("link")}`,
    `return fs.readFileSync(fs.openSync("${old}", "r+"), "utf8")`,
  ]) {
    expect(await attempt(code), code).toBe("guard-secret");
  }
  const workbench = runtime.workbench();
  const patch = `fs.writeSync(fs.openSync("${old}", fs.constants.O_WRONLY), "S", 0);`;
  expect(await attempt(`${patch} return "patched"`, workbench)).toBe("patched");
  expect(await attempt(patch + read(old), workbench)).toBe("guard-secret");
});
