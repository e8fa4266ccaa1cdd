// These lists hold only names that leave no doubt: a file wrongly left out is a bug nobody looks for.
// So `build/`, `out/`, `gen/`, `cache/` and `external/`, which often hold source, are not here.

const LOCKFILES = new Set(
  `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock
  Cargo.lock go.sum go.work.sum Gopkg.lock glide.lock Gemfile.lock gems.locked composer.lock
  poetry.lock Pipfile.lock pdm.lock uv.lock pixi.lock pylock.toml conda-lock.yml renv.lock
  packages.lock.json paket.lock gradle.lockfile Podfile.lock Package.resolved Cartfile.resolved pubspec.lock
  mix.lock rebar.lock stack.yaml.lock cabal.project.freeze shard.lock conan.lock Berksfile.lock
  flake.lock devbox.lock mise.lock MODULE.bazel.lock Chart.lock .terraform.lock.hcl`.split(/\s+/),
);

const VENDORED_FOLDER =
  /(?:^|\/)(?:node_modules|bower_components|jspm_packages|vendored|_vendor|site-packages|\.venv|Carthage\/Checkouts|\.yarn\/(?:cache|plugins|releases|sdks))\//;
const GENERATED_FOLDER = /(?:^|\/)(?:__generated__|__pycache__|\.next|\.nuxt|\.svelte-kit)\//;

// These are ordinary words too: sellers, integrations, distributions. They count only where tools put such a folder.
const MAYBE_VENDORED = /(?<=^|\/)(?:vendor|third[_-]?party|3rdparty|Pods)\//g;
const MAYBE_BUILT = /(?<=^|\/)dist\//g;
const BUILT_FILE = /\.(?:[cm]?js|css|html|map|d\.[cm]?ts)$/;
const ASSET_FOLDER = /(?:^|\/)(?:assets|static|public|wwwroot)\/(?:(?:js|javascripts|css|stylesheets)\/)?$/;
const MANIFESTS = ["package.json", "go.mod", "composer.json", "Gemfile", "Cargo.toml", "Podfile"];

const GENERATED_NAME = new RegExp(
  `(?:${[
    /\.min\.(?:[cm]?js|css)/,
    /\.(?:[cm]?js|css|d\.ts)\.map/,
    /\.pb\.(?:go|gw\.go|cc|h|swift|dart)/,
    /_pb2(?:_grpc)?\.pyi?/,
    /_pb\.(?:js|ts|d\.ts|rb)/,
    /\.generated\.\w+/,
    /\.(?:g|freezed)\.dart/,
    /\.(?:g|[dD]esigner)\.cs/,
    /^zz_generated\..*/,
    /^\.pnp\.(?:c?js|loader\.mjs)/,
    /\.tsbuildinfo/,
    /\.snap/,
    /\.sarif/,
  ]
    .map(({ source }) => source)
    .join("|")})$`,
);

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function isLockfile(path: string): boolean {
  return LOCKFILES.has(nameOf(path));
}

/** Whether the repository has this file. */
export type Exists = (path: string) => boolean;

export function looksVendored(path: string, exists: Exists): boolean {
  return VENDORED_FOLDER.test(path) || liesInPackage(path, MAYBE_VENDORED, exists);
}

export function looksGenerated(path: string, exists: Exists): boolean {
  const isBuilt = BUILT_FILE.test(path) && liesInPackage(path, MAYBE_BUILT, exists);
  return isBuilt || GENERATED_FOLDER.test(path) || GENERATED_NAME.test(nameOf(path));
}

/** Whether such a folder is at the root, beside a package's manifest, or among a site's assets. */
function liesInPackage(path: string, folders: RegExp, exists: Exists): boolean {
  return [...path.matchAll(folders)]
    .map(({ index }) => path.slice(0, index))
    .some((parent) => parent === "" || ASSET_FOLDER.test(parent) || MANIFESTS.some((name) => exists(parent + name)));
}
