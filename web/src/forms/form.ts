/** What every field of a form shares. */
import { type ComponentType, createContext, use } from "react";

import type { Api } from "../api/client";
import type { Path, Remark } from "../ui/remarks";
import type { Schema } from "./schema";

export type FormFinding = Remark & Pick<Api["Finding"], "within">;

export interface FieldProps {
  /** For people. The key is the last of `path`. */
  name: string;
  schema: Schema;
  path: Path;
  required: boolean;
  value: unknown;
  /** Undefined removes the key. */
  onChange: (value: unknown) => void;
}

export interface Form {
  root: Schema;
  readOnly: boolean;
  /** Their `where` starts at the form's root. */
  findings: FormFinding[];
  variables: string[];
  /** By the schema's `x-editor`. */
  editors: Record<string, ComponentType<FieldProps>>;
}

export const FormContext = createContext<Form>({ root: {}, readOnly: false, findings: [], variables: [], editors: {} });

export function useForm() {
  return use(FormContext);
}
