export type LanguageId =
  | "typescript"
  | "tsx"
  | "javascript"
  | "python"
  | "go"
  | "java"
  | "ruby"
  | "rust"
  | "c"
  | "cpp"
  | "csharp"
  | "php"
  | "shell";

const EXTENSIONS: Record<LanguageId, string[]> = {
  typescript: ["ts", "mts", "cts"],
  tsx: ["tsx"],
  javascript: ["js", "mjs", "cjs", "jsx"],
  python: ["py", "pyi", "pyw"],
  go: ["go"],
  java: ["java"],
  ruby: ["rb", "rake", "gemspec", "ru"],
  rust: ["rs"],
  c: ["c", "h"],
  cpp: ["cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "ipp", "inl", "cu"],
  csharp: ["cs"],
  php: ["php", "phtml"],
  shell: ["sh", "bash"],
};

const RUBY_FILES = new Set(["Gemfile", "Rakefile"]);

const BY_EXTENSION = new Map(
  Object.entries(EXTENSIONS).flatMap(([language, extensions]) =>
    extensions.map((extension) => [extension, language as LanguageId]),
  ),
);

/** Undefined for a file that no grammar reads. */
export function languageOf(path: string): LanguageId | undefined {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (RUBY_FILES.has(name)) return "ruby";
  const dot = name.lastIndexOf(".");
  return dot === -1 ? undefined : BY_EXTENSION.get(name.slice(dot + 1).toLowerCase());
}
