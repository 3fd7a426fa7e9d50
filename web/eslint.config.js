import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

/** The same in every language. */
const NAMES =
  "/^(Comporta|SQL|SQL Server|JSON|YAML|CSV|Parquet|Ctrl.*|Oracle|InterSystems IRIS|Lakehouse|Datalake|Join|Union|Python)$/";
const WORDS = `Literal[value=/^[A-Z]\\w*[a-z]|[a-z] [a-z]/]:not([value=${NAMES}])`;
const SHOWN = "/^(aria-label|label|title|description|about|placeholder|message|text|verb|hint|error)$/";
const SENTENCE = "/(^|\\s)[A-Z][a-z]+ [a-z]+/";
const HOLDERS = [
  `JSXAttribute[name.name=${SHOWN}]`,
  `JSXAttribute[name.name=${SHOWN}] > JSXExpressionContainer`,
  `Property[key.name=${SHOWN}]`,
  ":matches(JSXElement, JSXFragment) > JSXExpressionContainer",
];
const UNTRANSLATED = [
  "JSXText[value=/[A-Za-z]{3}/]",
  ...HOLDERS.flatMap((holder) => [
    `${holder} > ${WORDS}`,
    `${holder} > :matches(ConditionalExpression, LogicalExpression) > ${WORDS}`,
  ]),
  `:not(CallExpression[callee.name='t']) > Literal[value=${SENTENCE}]:not(Property > .key)`,
  `TemplateElement[value.raw=${SENTENCE}]`,
];

const UNGUARDED = [
  "[callee.object.name='api'][callee.property.name=/^(POST|PUT|DELETE)$/]",
  "[callee.name=/^(createResource|saveResources|removeResource|startRun)$/]",
].map((write) => `JSXAttribute[name.name=/^on[A-Z]/] CallExpression${write}`);

export default defineConfig({ ignores: ["src/api/schema.d.ts"] }, js.configs.recommended, typescript.configs.strict, {
  files: ["src/**/*.{ts,tsx}"],
  plugins: { "react-hooks": hooks },
  rules: {
    "react-hooks/rules-of-hooks": "error",
    "react-hooks/exhaustive-deps": "error",
    "max-lines": ["error", 220],
    "no-restricted-imports": [
      "error",
      {
        name: "@tanstack/react-query",
        importNames: ["useMutation"],
        message: "Use useAction, with which a double click does the work once.",
      },
    ],
    "no-restricted-syntax": [
      "error",
      {
        selector: UNGUARDED.join(", "),
        message: "Go through useAction, with which a double click does the work once.",
      },
      {
        selector: "JSXAttribute[name.name='dangerouslySetInnerHTML'], MemberExpression[property.name='innerHTML']",
        message: "Users' text stays text.",
      },
      { selector: UNTRANSLATED.join(", "), message: "Words go through t()." },
    ],
  },
});
