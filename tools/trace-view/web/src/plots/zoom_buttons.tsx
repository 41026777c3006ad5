import type { VNode } from "preact";

interface Props {
  isZoomed: boolean;
  /** How the pointer zooms. */
  hint: string;
  /** Above 1 is closer. */
  onZoom: (factor: number) => void;
  onReset: () => void;
}

export function ZoomButtons({ isZoomed, hint, onZoom, onReset }: Props): VNode {
  return (
    <div class="zoom-buttons" title={hint}>
      {isZoomed && (
        <button aria-label="Reset the zoom" onClick={onReset}>
          Reset
        </button>
      )}
      <button aria-label="Zoom out" onClick={() => onZoom(1 / 2)}>
        −
      </button>
      <button aria-label="Zoom in" onClick={() => onZoom(2)}>
        +
      </button>
    </div>
  );
}
