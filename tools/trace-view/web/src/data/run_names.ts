import type { Workspace } from "./types";

const endOf = (path: string, parts: number): string =>
  path.split("/").filter(Boolean).slice(-parts).join("/") || path;

/** Names each unstored run by the shortest end of its path that tells it from the others. */
export function withShortNames(workspace: Workspace): Workspace {
  const paths = workspace.runs.filter((run) => !run.is_stored).map(({ name }) => name);
  const shorten = (path: string): string => {
    const others = paths.filter((other) => other !== path);
    for (let parts = 1; parts < path.split("/").length; parts++) {
      const end = endOf(path, parts);
      if (others.every((other) => endOf(other, parts) !== end)) return end;
    }
    return path;
  };
  const runs = workspace.runs.map((run) =>
    run.is_stored ? run : { ...run, name: shorten(run.name), path: run.name },
  );
  return { ...workspace, runs };
}
