export interface Runner {
  name: string;
  /** For `reproduce.command`. */
  command: string;
  /** Tells a command that uses this runner. */
  usedBy: RegExp;
  testFile: RegExp;
  /** Text of `package.json`, or a file's name, that shows that the project uses it. */
  sign: { inPackageJson: RegExp } | { file: RegExp };
}

const JAVASCRIPT_TEST = /(?:[._-](?:test|spec)|(?:^|\/)(?:__tests__|tests?)\/[^/]+)\.[cm]?[jt]sx?$/;
/** Go runs a package, so the file's own tests are picked by name. */
const GO_TEST_NAMES = String.raw`$(grep -oE '^func Test\w*' {file} | cut -c6- | paste -sd'|' -)`;

/** Of two that claim the same files, the earlier wins. */
const RUNNERS: Runner[] = [
  {
    name: "vitest",
    command: "vitest run {file}",
    usedBy: /\bvitest\b/,
    testFile: JAVASCRIPT_TEST,
    sign: { inPackageJson: /"vitest[" ]/ },
  },
  {
    name: "jest",
    command: "jest --runTestsByPath {file}",
    usedBy: /\bjest\b/,
    testFile: JAVASCRIPT_TEST,
    sign: { inPackageJson: /"jest[" ]/ },
  },
  {
    name: "node:test",
    command: "node --test {file}",
    usedBy: /\bnode\b/,
    testFile: JAVASCRIPT_TEST,
    sign: { inPackageJson: /\bnode\b[^"]* --test\b|"borp"/ },
  },
  {
    name: "pytest",
    command: "python3 -m pytest -q {file}",
    usedBy: /\bpytest\b/,
    testFile: /(?:(?:^|\/)test_[^/]*|_test)\.py$/,
    sign: { file: /\.py$/ },
  },
  {
    name: "go test",
    command: `tests=${GO_TEST_NAMES} && cd "$(dirname {file})" && go test -run "^($tests)$"`,
    usedBy: /\bgo test\b/,
    testFile: /_test\.go$/,
    sign: { file: /(?:^|\/)go\.mod$/ },
  },
  {
    name: "cargo test",
    command: 'cd "$(dirname {file})" && cargo test --test "$(basename {file} .rs)"',
    usedBy: /\bcargo\b/,
    testFile: /(?:^|\/)tests\/[^/]+\.rs$/,
    sign: { file: /(?:^|\/)Cargo\.toml$/ },
  },
];

const NOT_OUR_TESTS = /(?:^|\/)(?:node_modules|vendor|fixtures?|__fixtures__|testdata)\//;
const ANY_TEST = /(?:^|[/._-])(?:tests?|spec)[._-][^/]*$/i;

/** The runner with the most tests in the repository. `packageJson` is the text of the one at the root. */
export function proposeRunner(paths: string[], packageJson = ""): Runner | undefined {
  const count = ({ testFile }: Runner): number => matching(paths, testFile).length;
  return RUNNERS.filter(({ sign }) =>
    "file" in sign ? matching(paths, sign.file).length > 0 : sign.inPackageJson.test(packageJson),
  )
    .filter((runner) => runner.name !== "pytest" || count(runner) > 0)
    .sort((a, b) => count(b) - count(a))[0];
}

/** The files that `command` can be expected to run. */
export function testFilesFor(command: string, paths: string[]): string[] {
  return matching(paths, RUNNERS.find(({ usedBy }) => usedBy.test(command))?.testFile ?? ANY_TEST);
}

function matching(paths: string[], pattern: RegExp): string[] {
  return paths.filter((path) => pattern.test(path) && !NOT_OUR_TESTS.test(path));
}
