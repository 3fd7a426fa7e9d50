import type { CompletionContext } from "@codemirror/autocomplete";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import type { Text as Lines } from "@codemirror/state";
import { EditorView, tooltips } from "@codemirror/view";
import { ActionIcon, Box, Modal, Stack } from "@mantine/core";
import { IconArrowsMaximize } from "@tabler/icons-react";
import { useCallback, useEffect, useRef, useState } from "react";

import { t } from "../i18n";
import { CodeEditor } from "../ui/CodeEditor";
import { Remarks } from "../ui/remarks";
import { completions, type Language, type Vocabulary } from "./completion";
import type { FormFinding } from "./form";
import { type Learning, LearningNote, useOnFocus } from "./learning";

export interface CodeProps {
  label: string;
  value: string;
  /** Without it the text is read-only. */
  onChange?: (value: string) => void;
  /** Those with a `within` are marked in the text. */
  findings?: FormFinding[];
  placeholder?: string;
}

// A narrow panel that scrolls would cut the list of completions.
const SMALL = [
  tooltips({ position: "fixed" }),
  EditorView.theme({ ".cm-content, .cm-gutter": { minHeight: "150px" } }),
];
const LARGE = [
  EditorView.contentAttributes.of({ "data-autofocus": "" }),
  EditorView.theme({ ".cm-content, .cm-gutter": { minHeight: "65vh" } }),
];

function diagnostics(findings: FormFinding[], doc: Lines): Diagnostic[] {
  return findings.flatMap(({ within, severity, message }) => {
    if (!within || within[0] >= doc.lines) return [];
    const line = doc.line(within[0] + 1);
    const from = Math.min(line.from + within[1], line.to);
    const length = /^(\$?\{[^}]*\}|\w+|.?)/.exec(doc.sliceString(from, line.to))?.[0].length ?? 0;
    return [{ from, to: from + length, severity, message }];
  });
}

type Props = CodeProps & { language: Language; words: Vocabulary; learning: Learning };

function Code({ language, words, learning, findings = [], large, ...editor }: Props & { large?: boolean }) {
  const [view, setView] = useState<EditorView>();
  const latest = useRef(words);
  useEffect(() => {
    latest.current = words;
  });
  const complete = useCallback((at: CompletionContext) => completions(at, language, latest.current), [language]);
  const focus = useOnFocus(learning);
  const marks = JSON.stringify(findings);
  useEffect(() => {
    view?.dispatch(setDiagnostics(view.state, diagnostics(JSON.parse(marks), view.state.doc)));
  }, [view, marks]);
  return (
    <div {...(editor.onChange && focus)}>
      <CodeEditor
        {...editor}
        language={language === "csharp" ? "text" : language}
        complete={complete}
        extensions={large ? LARGE : SMALL}
        onCreateEditor={setView}
        autoFocus={large}
        maxHeight={large ? "65vh" : "360px"}
      />
    </div>
  );
}

/** A code editor that completes, marks findings and can be enlarged. */
export function CodeField(props: Props) {
  const [large, setLarge] = useState(false);
  return (
    <Stack gap={4}>
      <Box pos="relative">
        <Code {...props} />
        <ActionIcon
          pos="absolute"
          bottom={6}
          right={6}
          size="sm"
          variant="default"
          aria-label={t("Enlarge {{name}}", { name: props.label })}
          onClick={() => setLarge(true)}
        >
          <IconArrowsMaximize size={14} />
        </ActionIcon>
      </Box>
      <LearningNote learning={props.learning} />
      <Modal
        opened={large}
        onClose={() => setLarge(false)}
        title={props.label}
        size="min(1200px, 92vw)"
        closeOnEscape={false}
      >
        <Stack gap="xs" data-in-editor>
          <Code {...props} large />
          <Remarks findings={props.findings ?? []} />
        </Stack>
      </Modal>
    </Stack>
  );
}
