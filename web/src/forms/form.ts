/** What every field of a form shares. */
import { type ComponentType, createContext, use } from "react";

import type { Api } from "../api/client";
import type { Schema } from "./schema";

export type Path = (string | number)[];
export type Remark = Pick<Api["Finding"], "where" | "message" | "severity" | "within">;

export interface FieldProps {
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
  findings: Remark[];
  variables: string[];
  /** By the schema's `x-editor`. */
  editors: Record<string, ComponentType<FieldProps>>;
}

export const FormContext = createContext<Form>({ root: {}, readOnly: false, findings: [], variables: [], editors: {} });

export function useForm() {
  return use(FormContext);
}

export function under<T extends Remark>(findings: T[], path: Path): T[] {
  return findings.filter(({ where }) => path.every((step, place) => where[place] === step));
}
