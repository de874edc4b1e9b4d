/** Which paths hold secrets. Every pattern here is matched against a folded path. */

function oneOf(...lists: string[]): string {
  return `(?:${lists.join(" ").trim().split(/\s+/).join("|").replaceAll(".", "\\.")})`;
}

function anyOf(...sources: string[]): RegExp {
  return new RegExp(sources.join("|"), "s");
}

/** Guarded as a whole name, `.env`, and as an ending, `prod.env`. */
const ENDINGS = oneOf(
  "env envrc flaskenv dev.vars tfvars tfstate tfplan",
  "pem key p8 p12 pfx ppk jks keystore keytab keychain kdbx ovpn publishsettings",
  "npmrc yarnrc pypirc netrc authinfo pgpass pg_service.conf my.cnf mylogin.cnf htpasswd",
  "s3cfg boto dockercfg terraformrc databrickscfg sentryclirc claude.json vault-token vault[_-]pass(?:word)?",
  "(?:bash|zsh|psql|mysql)_history",
);

/** Guarded wherever a word of the name starts with one. */
const NAMES = oneOf(
  "id_(?:rsa|dsa|ecdsa|ed25519) ssh_host_[a-z0-9]+_key secring.gpg",
  "_netrc kubeconfig rclone.conf local.settings.json",
);

/** The keys that Google's consoles hand out. Their names go on with the project's. */
const JSON_KEYS = oneOf("service[_-]?account client[_-]?secret firebase-adminsdk");

/** What editors, file managers and people put after a name to mark a copy, and before it. */
const COPY_WORDS = oneOf("bak bkp? backup old orig(?:inal)? copy saved? te?mp new prev(?:ious)? sw[a-p] un~ local");
const COPY = `(?:[._-]?(?:[ ~#(\\d]|${COPY_WORDS}(?![a-z])))[^/]*`;
const BEFORE_COPY = `(?:[.#~]*|\\._|copy[^/]* of |${COPY_WORDS}[._-])`;

const STAGES = oneOf("dev(?:elopment)? test stag(?:e|ing) prod(?:uction)? live");
const SETTINGS = oneOf("json[c5]? ya?ml toml ini cfg conf properties xml plist");
/** Not `secret-santa.json`: only a dot, a stage or the mark of a copy may follow the word. */
const QUALIFIERS = `(?:\\..*|[_-]${STAGES}(?![a-z]).*|${COPY})?`;

/** A name that goes on after a guarded one is a copy of it, or a variant: `server.key.bak`, `.env copy`, `#.env#`. */
const SECRET_NAME = anyOf(
  `\\.${ENDINGS}${COPY_WORDS}?(?![a-z])`,
  `(?<![a-z])${NAMES}(?![a-z])`,
  `${JSON_KEYS}.*\\.json(?![a-z])`,
  `(?:secrets?|credentials?|creds)${QUALIFIERS}\\.${SETTINGS}(?![a-z])`,
  `(?:secrets|credentials|accesskeys)${QUALIFIERS}\\.(?:txt|csv|db)(?![a-z])`,
  `(?:^${BEFORE_COPY}credentials|\\.git-credentials|\\.secrets?)(?:${COPY})?$`,
  // Git's objects, packed to travel.
  `[^.]\\.bundle(?:${COPY})?$`,
);

const SOURCE_ENDINGS = oneOf(
  "[cm]?[jt]sx? py[ic]? rb go rs java class kt scala swift c cc cpp h hpp cs php lua exs? dart sh tf sql proto",
  "vue svelte s?css html? mdx? rst adoc svg png jpe?g",
);

const TEMPLATE_WORDS = oneOf("example sample template");

/** Code, documents, public keys and templates that are only named after a secret. */
const HARMLESS_NAME = anyOf(
  `^(?![.#~]*\\.env).*\\.(?:${SOURCE_ENDINGS}|pub)(?:\\.(?:map|snap|${COPY_WORDS}))?[~#]?$`,
  "\\.d\\.ts$",
  `[._-](?:${TEMPLATE_WORDS}|dist|tmpl|tpl|j2)$`,
  `(?:^\\.?|[._-])${TEMPLATE_WORDS}\\.(?:env|tfvars)$`,
  `[._-](?:${TEMPLATE_WORDS}|dist|schema)\\.${SETTINGS}$`,
);

function folder(names: string): string {
  return `(?:^|/)${oneOf(names)}(?:${COPY})?/`;
}

function file(name: string): string {
  const [stem, ending] = name.split(".");
  return `${BEFORE_COPY}${stem}${ending ? `(?:${COPY})?\\.${ending}` : ""}(?![a-z])[^/]*$`;
}

/** Files whose name says nothing without their folder's. */
const TOOL_FILES = `.kube/config .docker/config.json .config/containers/auth.json .config/gh/hosts.yml .config/hub
  .config/glab-cli/config.yml .config/doctl/config.yaml .config/sops/age/keys.txt .fly/config.yml .kaggle/kaggle.json
  .m2/settings.xml .gradle/gradle.properties .bundle/config .composer/auth.json .config/composer/auth.json
  .pi/agent/auth.json .codex/auth.json .local/share/opencode/auth.json .huggingface/token .cache/huggingface/token
  .azure/accesstokens.json .azure/msal_token_cache .azure/service_principal_entries`.split(/\s+/);

const GIT_FOLDER = `${folder(".git")}(?:(?:modules|worktrees)/.*/)?`;

const SECRET_PLACE = anyOf(
  folder(".ssh .aws .gnupg .oci .secrets .password-store .config/gcloud .config/github-copilot .wrangler/config"),
  ...TOOL_FILES.map((path) => {
    const slash = path.lastIndexOf("/");
    return folder(path.slice(0, slash)) + file(path.slice(slash + 1));
  }),
  // A repository keeps every file that was ever staged, and a remote's address may hold a token.
  `${GIT_FOLDER}(?:${oneOf("objects lfs annex lost-found rr-cache rebase-apply git-crypt")}/|rebase-merge/patch$)`,
  GIT_FOLDER + file("config"),
  `\\.git(?:${COPY})?/(?:objects/|config$)`,
  folder(".git-rewrite .hg/store .svn/pristine .jj/repo/store"),
);

/** A bare repository, or a separate or shared store, can have any name. */
const GIT_OBJECT =
  /(?:^|\/)objects\/(?:[^/]*\/)?(?:[0-9a-f]{2}\/(?:[0-9a-f]{38}|tmp_obj_)|pack\/(?:[^/]*\.pack$|tmp_pack_))/;

/**
 * The path of a secret that is in no dot folder holds one of these characters, followed by its pattern. They are rare,
 * so that a scan for them seldom stops.
 */
export const SECRET_HINTS = {
  ".": `${ENDINGS}|bundle|git|gpg|conf(?![a-z])|settings`,
  c: "re[dt]|count.*\\.json|(?<=objec)ts/",
  k: "ubeconfig|(?<=adminsdk|accessk)",
  _: "[rd]sa|ecdsa|ed25519|host_|netrc",
};

/** Every `SECRET_PLACE` has this in it. That pattern takes longer to compile than most scripts take to run. */
const DOT_NAME = /(?:^|\/)\.|\.git/;

export function isSecret(path: string): boolean {
  if (DOT_NAME.test(path) && SECRET_PLACE.test(path)) return true;
  const name = path.slice(path.lastIndexOf("/") + 1);
  // A CI workflow is code, whatever it is about.
  return (
    SECRET_NAME.test(name) && !HARMLESS_NAME.test(name) && !/(?:^|\/)\.github\/workflows\/[\w-]+\.ya?ml$/.test(path)
  );
}

/** It may hold a secret, so it cannot be read. It can be written, so that a script can make a repository of its own. */
export function isGitObject(path: string): boolean {
  return GIT_OBJECT.test(path);
}
