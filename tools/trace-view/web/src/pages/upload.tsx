import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Diagnostics } from "../parts/messages";
import { linkTo } from "../state/location";
import { fromDrop, fromInput, type Uploads } from "../state/uploads";

function Picker({
  uploads,
  label,
  isFolder,
}: {
  uploads: Uploads;
  label: string;
  isFolder?: boolean;
}): VNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(
    () => void input.current?.toggleAttribute("webkitdirectory", isFolder === true),
    [isFolder],
  );
  const onChange = ({ currentTarget }: { currentTarget: HTMLInputElement }): void => {
    uploads.start(fromInput(currentTarget.files));
    currentTarget.value = "";
  };
  return (
    <>
      <button class={isFolder ? "" : "primary grow"} onClick={() => input.current?.click()}>
        {label}
      </button>
      <input ref={input} type="file" multiple hidden onChange={onChange} />
    </>
  );
}

export function UploadButtons({ uploads }: { uploads: Uploads }): VNode {
  return (
    <div class="row">
      <Picker uploads={uploads} label="Upload files" />
      <Picker uploads={uploads} label="Folder" isFolder />
    </div>
  );
}

/** Takes what is dropped anywhere on the page, and shows how the uploads are doing. */
export function UploadOverlay({ uploads }: { uploads: Uploads }): VNode {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const hasFiles = (event: DragEvent): boolean =>
      event.dataTransfer?.types.includes("Files") === true;
    document.ondragover = (event) => {
      if (hasFiles(event)) event.preventDefault();
      setOver(hasFiles(event));
    };
    document.ondragleave = (event) => void (event.relatedTarget ?? setOver(false));
    document.ondrop = (event) => {
      setOver(false);
      if (!event.dataTransfer || !hasFiles(event)) return;
      event.preventDefault();
      void fromDrop(event.dataTransfer).then(uploads.start);
    };
  });
  return (
    <>
      {isOver && <div class="drop">Drop to store each file or folder as a run</div>}
      <div class="uploads" role="status" aria-label="Uploads">
        {uploads.all.map((one) => (
          <div class="card stack">
            <div class="row">
              <strong class="grow">{one.name}</strong>
              {one.run && (
                <a href={linkTo({ run: one.run })} onClick={() => uploads.dismiss(one)}>
                  Open the stored run
                </a>
              )}
              {one.messages ? (
                <button class="quiet" aria-label="Dismiss" onClick={() => uploads.dismiss(one)}>
                  ✕
                </button>
              ) : (
                <span class="muted">
                  {one.progress < 1 ? `${Math.floor(100 * one.progress)}% sent` : "Storing…"}
                </span>
              )}
            </div>
            {one.messages ? (
              <Diagnostics all={one.messages} />
            ) : one.progress < 1 ? (
              <progress key="share" value={one.progress} />
            ) : (
              <progress key="busy" />
            )}
          </div>
        ))}
      </div>
    </>
  );
}
