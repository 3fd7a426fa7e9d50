import { acceptCompletion, autocompletion, completionKeymap, type CompletionSource } from "@codemirror/autocomplete";
import { python } from "@codemirror/lang-python";
import { PostgreSQL, sql } from "@codemirror/lang-sql";
import { yaml } from "@codemirror/lang-yaml";
import { EditorState, type Extension, Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { useComputedColorScheme } from "@mantine/core";
import CodeMirror from "@uiw/react-codemirror";
import { useMemo } from "react";

import { t } from "../i18n";

const LANGUAGES = { sql: () => sql({ dialect: PostgreSQL, upperCaseKeywords: true }), python, yaml, text: () => [] };
const SETUP = {
  foldGutter: false,
  highlightActiveLine: false,
  highlightActiveLineGutter: false,
  closeBrackets: false,
  autocompletion: false,
  completionKeymap: false,
};

/** Enter always starts a line. Tab takes the offered word, and with none on offer moves on, as in any other field. */
const COMPLETING = [
  autocompletion({ defaultKeymap: false }),
  Prec.highest(
    keymap.of([...completionKeymap.filter(({ key }) => key !== "Enter"), { key: "Tab", run: acceptCompletion }]),
  ),
];

/** CodeMirror's own words. */
const PHRASES = EditorState.phrases.of({
  Completions: t("Completions"),
  Diagnostics: t("Diagnostics"),
  Find: t("Find"),
  Replace: t("Replace"),
  "Go to line": t("Go to line"),
  go: t("go"),
  next: t("next"),
  previous: t("previous"),
  all: t("all"),
  "match case": t("match case"),
  regexp: t("regexp"),
  "by word": t("by word"),
  replace: t("replace"),
  "replace all": t("replace all"),
  close: t("close"),
});

interface Props {
  label: string;
  language: keyof typeof LANGUAGES;
  value: string;
  /** Without it the text is read-only. */
  onChange?: (value: string) => void;
  /** Offered beside the language's own words. It and `extensions` must keep their identity between renders. */
  complete?: CompletionSource;
  extensions?: Extension;
  minHeight?: string;
  maxHeight?: string;
  placeholder?: string;
  autoFocus?: boolean;
  onCreateEditor?: (view: EditorView) => void;
}

export function CodeEditor({ label, language, value, onChange, complete, extensions, ...shape }: Props) {
  const all = useMemo(
    () => [
      LANGUAGES[language](),
      COMPLETING,
      PHRASES,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label }),
      complete ? EditorState.languageData.of(() => [{ autocomplete: complete }]) : [],
      extensions ?? [],
    ],
    [label, language, complete, extensions],
  );
  return (
    <CodeMirror
      className="code"
      theme={useComputedColorScheme()}
      value={value}
      onChange={onChange}
      readOnly={!onChange}
      extensions={all}
      basicSetup={SETUP}
      indentWithTab={false}
      {...shape}
    />
  );
}
