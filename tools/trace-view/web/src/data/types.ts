// The requests and answers of docs/viewer-routes.md.

import type { LayerRoutes, LayerSubject } from "./layer_types";
import type { TimelineRoutes } from "./timeline_types";

export type Cell = string | number | null;

export type Unit =
  | "text"
  | "symbol"
  | "path"
  | "json"
  | "number"
  | "count"
  | "bytes"
  | "ns"
  | "us"
  | "ms"
  | "percent"
  | "fraction";

export interface Column {
  name: string;
  unit: Unit;
  is_empty: boolean;
  full_bar?: number;
}

export interface Frame {
  frame: number;
  name: string;
  size: number;
  name_column: string;
  depth_column: string;
  leaf_column: string;
  columns: Column[];
  /** The rows that an exported page had no room for. */
  left_out?: number;
}

/** Its position in the whole table, then its cells. */
export type Row = [number, ...Cell[]];

export interface Diagnostic {
  severity: "note" | "warning" | "loss";
  code: string;
  text: string;
}

export interface Figure {
  key: string;
  unit: Unit;
  value: Cell;
}

export interface Report {
  name: string;
  is_whole: boolean;
  headline: string;
  details: string[];
  summary: Figure[];
  diagnostics: Diagnostic[];
  tables: Frame[];
  documents: string[];
  graph: string;
  modules: string[];
  module: string;
}

export type Options = Record<string, string>;

export type Subject = { options?: Options } & (
  | { run: string; report: string }
  | { base: string; new: string; mode: string }
  | LayerSubject
  | { sql: string }
  | { operation: string; run?: string }
  | { operations: true; run?: string }
);

export interface Run {
  id: string;
  name: string;
  format: string;
  is_stored: boolean;
  /** Of a run that is not stored. */
  path?: string;
  created?: string;
  events?: number;
  tags?: Record<string, string>;
}

export interface Workspace {
  store: string;
  runs: Run[];
  named: string[];
  compared: string[];
  mode: string;
  options: Options;
  most_upload_bytes: number;
  /** By each option that has a control, its label. That is empty if the name in words will do. */
  labels: Record<string, string>;
  dumps?: { ref: string; test: string };
}

/** An option of the command line. */
export interface Control {
  name: string;
  /** Empty if the name in words will do. */
  label: string;
  help: string;
  /** Empty for a flag. */
  value_name: string;
  /** The default, or else an example. It may be empty. */
  placeholder: string;
  /** Empty if it takes any text. */
  choices: string[];
}

/** A report, or a mode of comparison. */
export interface Kind {
  name: string;
  description: string;
  controls: Control[];
}

export interface Parser {
  name: string;
  code: string;
  is_imported: boolean;
}

export interface TreeNode {
  key: string;
  text: string;
  items: TreeNode[];
}

export type Step =
  | { step: "contains"; column: string; text: string }
  | { step: "limit"; column: string; relation: string; number: string }
  | { step: "keep"; columns: string[]; marks: string }
  | { step: "unique"; columns: string[] }
  | { step: "sort"; column: string; descending: boolean }
  | { step: "add"; column: string; name: string; values: Cell[] }
  | { step: "thin"; rows: number };

/** With `group`, a report's first table is split by name. */
export type Tables = { frame: number; columns: string[] } | { subject: Subject; group?: boolean };

export type FileRequest = { format: string } & Tables;

export interface SheetsState {
  progress: string;
  sign_in_url: string;
  link: string;
  failure: string;
  diagnostics: Diagnostic[];
}

export interface NewRun {
  run: string;
  diagnostics: Diagnostic[];
}

interface Page {
  frame: number;
  offset: number;
  count: number;
}

type Nothing = Record<string, never>;

/** Each is its request and its answer. */
export interface Routes extends LayerRoutes, TimelineRoutes {
  workspace: [Nothing, Workspace];
  reports: [{ run: string }, Kind[]];
  "has-content": [{ subject: Subject }, boolean];
  modes: [{ base: string; new: string }, Kind[]];
  control: [{ name: string }, Control];
  "keep-run": [{ run: string }, NewRun];
  "rename-run": [{ run: string; name: string }, Nothing];
  "delete-run": [{ run: string }, Nothing];
  open: [{ subject: Subject; accepts_part?: boolean }, Report];
  rows: [Page, Row[]];
  /** Only a worker asks for `templates`, and it has its own type for that answer. */
  values: [Page & { columns: string[]; templates?: boolean }, { size: number; columns: Cell[][] }];
  derive: [{ frame: number } & Step, Frame];
  trees: [{ texts: string[] }, (TreeNode | null)[]];
  file: [FileRequest, { download: number; extension: string; diagnostics: Diagnostic[] }];
  sheets: [Tables & { title: string; spreadsheet?: string }, { export: number }];
  "sheets-state": [{ export: number }, SheetsState];
  parsers: [Nothing, Parser[]];
  "save-parser": [{ name: string; code: string; replaces?: string }, Nothing];
  "delete-parser": [{ name: string }, Nothing];
}
