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
  /(?:^|\/)(?:node_modules|bower_components|jspm_packages|vendored|_vendor|third[_-]?party|3rdparty|site-packages|\.venv|Pods|Carthage\/Checkouts|\.yarn\/(?:cache|plugins|releases|sdks))\//;
const VENDOR_FOLDER = /(?:^|\/)vendor\//;
/** Beneath one of these, a folder named `vendor` is more likely about sellers than about other people's code. */
const VENDOR_AS_A_TOPIC =
  /(?:^|\/)(?:components|controllers|features|models|pages|routes|services|views)\/(?:.*\/)?vendor\//;

const GENERATED_FOLDER = /(?:^|\/)(?:dist|__generated__|generated|__pycache__|\.next|\.nuxt|\.svelte-kit)\//;
const GENERATED_NAME = new RegExp(
  `(?:${[
    /[.-]min\.(?:[cm]?js|css)/,
    /\.(?:[cm]?js|css|d\.ts)\.map/,
    /\.pb\.(?:go|gw\.go|cc|h|swift|dart)/,
    /_pb2(?:_grpc)?\.pyi?/,
    /_pb\.(?:js|ts|d\.ts|rb)/,
    /[._]generated\.\w+/,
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

export function looksVendored(path: string): boolean {
  return VENDORED_FOLDER.test(path) || (VENDOR_FOLDER.test(path) && !VENDOR_AS_A_TOPIC.test(path));
}

export function looksGenerated(path: string): boolean {
  return GENERATED_FOLDER.test(path) || GENERATED_NAME.test(nameOf(path));
}
