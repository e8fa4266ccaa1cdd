const SECRET_NAMES = [
  /^\.env(?:[._-].+)?$/,
  /\.env$/,
  /^\.(?:envrc|dev\.vars(?:\..+)?)$/,
  /^id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]+)?$/,
  /^ssh_host_\w+_key$/,
  /\.(?:pem|key|p8|p12|pfx|pkcs8|pkcs12|ppk|jks|jceks|keystore|keytab|kdbx|ovpn)$/,
  /^[._]netrc$/,
  /^\.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|boto|my\.cnf|vault-token|terraformrc)$/,
  /^(?:credentials(?:\.tfrc)?|client_secret[\w.-]*|service[_-]?account[_-]?key|application_default_credentials)\.json$/,
  /\.tfstate(?:\.backup)?$/,
  /^kubeconfig$/,
];

const SECRET_PATHS =
  /(?:^|\/)\.(?:aws\/credentials|docker\/config\.json|kube\/config|gem\/credentials|cargo\/credentials(?:\.toml)?)$/;

/** Files that show which values to set, and hold none. */
const TEMPLATE = /(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults|schema)s?(?:$|[._-])/;

/** `.env.ts` and `.env.d.ts` are programs about the environment. */
const CODE_OR_PROSE = /\.(?:[cm]?[jt]sx?|py|rb|go|md)$/;

/** Whether a file exists to hold credentials. Such a file is never sent to a model, whatever is in it. */
export function isSecretFile(path: string): boolean {
  const lowerPath = path.toLowerCase().replaceAll("\\", "/");
  const name = lowerPath.slice(lowerPath.lastIndexOf("/") + 1);
  if (SECRET_PATHS.test(lowerPath)) return true;
  return SECRET_NAMES.some((pattern) => pattern.test(name)) && !TEMPLATE.test(name) && !CODE_OR_PROSE.test(name);
}
