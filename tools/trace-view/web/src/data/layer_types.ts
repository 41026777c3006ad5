// The requests and answers of the page Layers.

import type { Control } from "./types";

export type LayerSubject = { ref: string; test: string; layer?: number };

export interface LayerRoutes {
  folder: [{ side: "ref" | "test"; path: string }, { folders: string[]; files: string[] }];
  "layer-controls": [Record<string, never>, Control[]];
}
