// The rules for the page's scripts. tsc finds undefined names, so they are not listed here.
const faults = [
  "array-callback-return", "no-async-promise-executor", "no-cond-assign", "no-const-assign", "no-constant-binary-expression", "no-constant-condition",
  "no-dupe-else-if", "no-dupe-keys", "no-duplicate-case", "no-duplicate-imports", "no-empty", "no-eval", "no-fallthrough", "no-implied-eval",
  "no-import-assign", "no-loss-of-precision", "no-new-func", "no-self-assign", "no-self-compare", "no-unreachable", "no-unsafe-finally",
  "no-unsafe-negation", "no-unsafe-optional-chaining", "no-unused-vars", "no-useless-escape", "no-var", "prefer-const", "use-isnan", "valid-typeof",
];

export default [{
  rules: {
    ...Object.fromEntries(faults.map((name) => [name, "error"])),
    eqeqeq: ["error", "always", { null: "ignore" }],
    // Text only ever goes into the page as text nodes.
    "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "outerHTML" }, { property: "insertAdjacentHTML" }],
  },
}];
